import numpy as np
import pytest
from conftest import SPACES, difference, taught, write_csv

import stable_motion as sm
from stable_motion.demos.clean import clean


@pytest.fixture
def table(tmp_path):
    return write_csv(tmp_path / "demo.csv", taught("pose"))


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


def columns_reversed(text):
    return "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines())


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", " "),
        lambda text: text.replace(",", ", "),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", ",\n"),
        lambda text: text.replace("\n", "\n\n,,,,,,,\n"),
        lambda text: "\ufeff" + text.upper(),
        lambda text: "Pouring, first time\nThe time is in seconds\n\n" + text,
        lambda text: "# " + text,
        lambda text: text.replace("\n", ",remarks\n"),
        columns_reversed,
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, rewrite):
    expected = sm.read_demos(table)
    table.write_bytes(rewrite(table.read_text()).encode())
    demos = sm.read_demos(table)
    assert (demos.space, demos.names) == ("pose", expected.names)
    assert np.array_equal(demos.states[0], expected.states[0])


def with_row(row):
    return lambda lines: [*lines[:4], row, *lines[4:]]


@pytest.mark.parametrize(
    ("rewrite", "message"),
    [
        (with_row("0.05,1,nan,1,0,0,0,1"), "line 5: column 'y' holds 'nan'"),
        (with_row("0.05,1,,1,0,0,0,1"), "line 5: column 'y' holds nothing"),
        (with_row("0.05,1,1,1,0,0,0,1,9"), "line 5 has a value under no heading"),
        (with_row("0.05,1,1,1,0,0,0,0"), "not of length 1"),
        (with_row("0.0,1,1,1,0,0,0,1"), "Time does not increase"),
        (lambda lines: lines[1:], "no header row"),
        (lambda lines: lines[:1], "0 samples"),
        (lambda lines: [], "no header row"),
        (lambda lines: [lines[0].replace("qw", "w"), *lines[1:]], "a pose needs exactly"),
        (lambda lines: [lines[0].replace("qw", "x"), *lines[1:]], "two columns named 'x'"),
        (lambda lines: [lines[0], *(f"{t},1,1,1,0,0,0,1" for t in range(50))], "Nothing moves"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(table, rewrite, message):
    table.write_text("\n".join(rewrite(table.read_text().splitlines())))
    with pytest.raises(sm.StableMotionError, match=message) as refusal:
        sm.read_demos(table)
    assert table.name in str(refusal.value)


def test_joints_are_matched_by_name_across_files(tmp_path):
    demos = taught("euclidean")
    write_csv(tmp_path / "a.csv", demos, names=["Elbow", "wrist"])
    second = write_csv(tmp_path / "b.CSV", demos, names=["Elbow", "wrist"])
    second.write_text(columns_reversed(second.read_text()))
    read = sm.read_demos(tmp_path)
    assert read.names == ("Elbow", "wrist")
    assert np.array_equal(*read.states)


def test_demonstrations_with_different_goals_get_no_invented_one():
    demos = taught("euclidean")
    with pytest.raises(sm.StableMotionError, match="demonstration 2 ends"):
        clean(sm.Demonstrations(demos.times, [*demos.states[:2], demos.states[2][::-1]]))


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


def test_lasa_is_read_and_a_damaged_file_is_not(lasa, tmp_path):
    demos = sm.read_demos(lasa / "Angle.mat")
    assert (len(demos), demos.names) == (7, ("x", "y"))
    (tmp_path / "half.mat").write_bytes((lasa / "Angle.mat").read_bytes()[:5000])
    with pytest.raises(sm.StableMotionError, match="LASA's layout"):
        sm.read_demos(tmp_path / "half.mat")
