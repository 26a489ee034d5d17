import numpy as np
import pytest
from conftest import SPACES, difference, taught
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

import stable_motion as sm
from stable_motion.arrays import arc_length, norm
from stable_motion.demos.clean import clean
from stable_motion.evaluate.metrics import path_error


def test_idle_time_is_trimmed_through_noise():
    states = np.pad(taught("euclidean").states[0], ((200, 300), (0, 0)), "edge")
    states += np.random.default_rng(0).normal(0.0, 1e-4, states.shape)
    cleaned = clean(sm.Demonstrations([0.02 * np.arange(len(states))], [states]))
    assert 2.5 < cleaned.times[0][-1] < 3.0
    assert np.allclose(cleaned.states[0][[0, -1]], states[[0, -1]], atol=2e-3)


@pytest.mark.parametrize("space", SPACES)
def test_scattered_ends_meet_at_one_goal_and_starts_stay(space):
    demos = taught(space)
    cut = [150, 135, 125]
    shorter = sm.Demonstrations(
        [t[:n] for t, n in zip(demos.times, cut, strict=True)],
        [x[:n] for x, n in zip(demos.states, cut, strict=True)],
        space,
    )
    cleaned = clean(shorter)
    assert np.allclose([states[-1] for states in cleaned.states], cleaned.states[0][-1])
    for before, after in zip(shorter.states, cleaned.states, strict=True):
        assert np.abs(difference(space, after[0], before[0])).max() < 0.02
    assert clean(cleaned) is cleaned


@pytest.mark.parametrize("rows", [[0], [70], [70, 71, 72], [-1]])
def test_a_spike_is_left_out_and_never_becomes_the_goal(rows):
    demos = taught("euclidean", count=1)
    expected = clean(demos).states[0]
    demos.states[0][rows] = 0.0
    cleaned = clean(demos)
    assert f"{len(rows)} samples that were spikes" in cleaned.notes[0]
    assert np.allclose(cleaned.states[0][-1], expected[-1], atol=1e-3)
    assert np.abs(np.diff(cleaned.states[0], axis=0)).max() < 0.02


def test_lost_tracking_is_refused():
    demos = taught("euclidean", count=1)
    demos.states[0][-20:] = 0.0
    with pytest.raises(sm.StableMotionError, match="tracking was lost"):
        clean(demos)


def test_quaternion_sign_flips_change_nothing():
    demos, flipped = taught("pose"), taught("pose")
    for states in flipped.states:
        states[10:40, 3:] *= -1.0
    for first, second in zip(clean(demos).states, clean(flipped).states, strict=True):
        assert np.allclose(first, second)
    assert "6 quaternion sign flips" in " ".join(clean(flipped).notes)


def with_states(demos, states):
    return sm.Demonstrations([0.02 * np.arange(len(x)) for x in states], states, demos.space)


def error(cleaned, expected):
    return path_error(cleaned.states[0], expected.states[0], 0.2)


def test_a_pause_is_cut_out():
    demos = taught("euclidean", count=1)
    paused = np.repeat(demos.states[0], 1 + 500 * (np.arange(150) == 70), axis=0)
    paused += np.random.default_rng(0).normal(0.0, 2e-5, paused.shape)
    cleaned = clean(with_states(demos, [paused]))
    assert cleaned.times[0][-1] == pytest.approx(clean(demos).times[0][-1], abs=0.2)
    assert "s of pauses" in " ".join(cleaned.notes)


@pytest.mark.parametrize("size", [0.001, 0.01, 0.04])
def test_noise_is_smoothed_away(size):
    demos = taught("euclidean", count=1)
    states = CubicSpline(demos.times[0], demos.states[0])(np.linspace(0.0, 3.0, 1500))
    states += np.random.default_rng(0).normal(0.0, 0.2 * size, states.shape)
    cleaned = clean(sm.Demonstrations([np.linspace(0.0, 3.0, 1500)], [states]))
    assert error(cleaned, demos) < 0.003 + 0.5 * size
    assert arc_length(cleaned.states[0])[-1] < 1.1 * arc_length(demos.states[0])[-1]
    assert "noise" in " ".join(cleaned.notes)


@pytest.mark.parametrize("loss", ["unstamped", "stamped", "frozen"])
def test_lost_samples_are_bridged_at_the_speed_around_them(loss):
    demos = taught("euclidean", count=1)
    times, states, kept = demos.times[0], demos.states[0].copy(), np.r_[:40, 55:150]
    assert norm(states[55] - states[39]) > 0.03
    states[40:55] = states[39]
    lossy = {
        "unstamped": (times[: len(kept)], states[kept]),
        "stamped": (times[kept], states[kept]),
        "frozen": (times, states),
    }[loss]
    cleaned, expected = clean(sm.Demonstrations(*zip(lossy))), clean(demos)
    speeds = [norm(np.diff(d.states[0], axis=0)) / np.diff(d.times[0]) for d in (cleaned, expected)]
    assert speeds[0].max() < 1.3 * speeds[1].max()
    assert cleaned.times[0][-1] == pytest.approx(expected.times[0][-1], abs=0.1)
    assert error(cleaned, expected) < 0.003
    assert "Bridged 1 jumps" in " ".join(cleaned.notes)


def test_a_swapped_marker_is_cut_out():
    demos = taught("euclidean", count=1)
    swapped = demos.states[0] + 0.08 * (np.arange(150) // 6 == 12)[:, None]
    assert error(clean(with_states(demos, [swapped])), demos) < 0.005


def test_a_quick_motion_between_noisy_rests_is_no_jump():
    states = np.pad(taught("euclidean").states[0][::15], ((30, 30), (0, 0)), "edge")
    states += np.random.default_rng(0).normal(0.0, 1e-4, states.shape)
    cleaned = clean(sm.Demonstrations([0.1 * np.arange(70)], [states]))
    assert cleaned.times[0][-1] == pytest.approx(0.9, abs=0.11)


def test_a_slow_insertion_is_no_pause_and_a_tremor_is_no_motion():
    demos, random = taught("euclidean", count=1), np.random.default_rng(0)
    reach = demos.states[0]
    inserted = np.vstack([reach, reach[-1] + np.linspace(0.0, 0.02, 1000)[:, None]])
    assert clean(with_states(demos, [inserted])).times[0][-1] > 21.0
    tremor = gaussian_filter1d(random.normal(0.0, 0.002, (650, 2)), 3.0, axis=0)
    rested = np.pad(reach, ((250, 250), (0, 0)), "edge") + tremor
    assert clean(with_states(demos, [rested])).times[0][-1] < 4.0


def test_of_two_demonstrations_one_that_was_cut_off_does_not_move_the_goal():
    demos = taught("euclidean", count=2)
    cleaned = clean(with_states(demos, [demos.states[0], demos.states[1][:110]]))
    assert np.allclose(cleaned.states[0][-1], demos.states[0][-1])
    assert "demonstration 1: a fragment" in " ".join(cleaned.notes)


BUMP = np.sin(np.linspace(0.0, np.pi, 150))[:, None] * [0.0, 0.1]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda x: x[:25], "a fragment"),
        (lambda x: x[:90], "a fragment"),
        (lambda x: x[-35:], "a fragment"),
        (lambda x: x[::-1], "an outlier that ends"),
        (lambda x: x - BUMP, "an outlier that strays"),
        (lambda x: 0.0 * x, "Nothing moves"),
    ],
)
def test_a_fragment_or_an_outlier_is_named_and_changes_nothing(spoil, reason):
    demos = taught("euclidean", count=5)
    states = [*demos.states[:2], spoil(demos.states[0]), *demos.states[2:]]
    cleaned, expected = clean(with_states(demos, states)), clean(demos)
    (note,) = [note for note in cleaned.notes if "demonstration 2" in note]
    assert reason in note
    assert len(cleaned) == 5
    assert np.allclose(cleaned.states[0], expected.states[0])


@pytest.mark.parametrize(
    ("shifts", "groups"),
    [
        ([0, 0, 0.1], "demonstration 0, demonstration 1 at .*; demonstration 2 at"),
        ([0, 0.1], "demonstration 0 at .*; demonstration 1 at"),
        ([0, 0.03] * 3, "demonstration 0, demonstration 2, demonstration 4 at .*; demonstration 1"),
        ([0] * 8 + [0.1] * 2, "; demonstration 8, demonstration 9 at"),
    ],
)
def test_demonstrations_with_different_goals_get_no_invented_one(shifts, groups):
    demos = taught("euclidean", count=len(shifts))
    late = np.linspace(0.0, 1.0, 150)[:, None] * [0.0, 1.0]
    states = [x + shift * late for x, shift in zip(demos.states, shifts, strict=True)]
    with pytest.raises(sm.StableMotionError, match=f"2 different places: .*{groups}.*pose space"):
        clean(with_states(demos, states))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "1 to 1000"),
        (([range(5)], [np.ones((4, 2))]), "must be"),
        (([range(5)], [np.full((5, 2), np.nan)]), "NaN"),
        (([range(5)], [np.ones((5, 2))], "pose"), "7 numbers"),
        (([range(5)], [np.ones((5, 2))], "plane"), "Choose from"),
        (([range(5)], [np.ones((5, 2))], "torus", ["a", "a"]), "2 different labels"),
        (([range(5)], [np.eye(4)[[0] * 5]], "rotation", "wxyz"), "order qx qy qz qw"),
    ],
)
def test_bad_arrays_are_refused(arguments, message):
    with pytest.raises(sm.StableMotionError, match=message):
        sm.Demonstrations(*arguments)
