"""States time the ticks where they can, and working ahead changes no command."""

import numpy as np
import pytest
from rig import Rig, every_mode

from stable_motion.control.cadence import Cadence
from stable_motion.control.pacing import Pacing
from stable_motion.control.settings import Settings
from stable_motion.control.watchdog import patience


def ticks(rate, states, seconds=4.0, phase=0.37):
    """The times of the ticks after the first second, and which of them a state set off."""
    timer = np.arange(phase / rate, seconds, 1.0 / rate)
    pacing, ticked = Pacing(rate), []
    for now, taken in sorted([*((t, None) for t in timer), *states], key=lambda event: event[0]):
        if pacing.on_timer(now) if taken is None else pacing.on_state(now, taken):
            ticked.append((now, taken is not None))
    times, answered = np.transpose([each for each in ticked if each[0] > 1.0])
    return times, answered.astype(bool)


def stream(rate, jitter=0.0, seconds=4.0, seed=0):
    taken = np.arange(0.0, seconds, 1.0 / rate)
    late = jitter / rate * np.random.default_rng(seed).random(len(taken))
    return list(zip(taken + late, taken, strict=True))


@pytest.mark.parametrize("phase", [0.01, 0.37, 0.99])
@pytest.mark.parametrize(("rate", "given"), [(1000, 1000), (500, 1000), (100, 500), (500, 500.2)])
def test_even_states_are_answered_at_once_and_at_the_rate(rate, given, phase):
    times, answered = ticks(rate, stream(given, jitter=0.1), phase=phase)
    assert answered.all()
    assert np.allclose(np.diff(times) * rate, 1.0, atol=0.11)


@pytest.mark.parametrize(
    ("rate", "states"),
    [(500, stream(100)), (500, stream(750)), (500, stream(500, jitter=3.0)), (50, stream(50))],
    ids=["slower", "no multiple", "uneven", "too slow to wait for"],
)
def test_other_states_leave_the_ticks_to_the_timer(rate, states):
    times, answered = ticks(rate, states)
    assert not answered.any()
    assert np.allclose(np.diff(times) * rate, 1.0)


@pytest.mark.parametrize("rate", [75, 100, 1000])
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("fault", ["silent", "frozen", "lossy"])
def test_the_timer_steps_in_before_a_tick_counts_as_late(rate, seed, fault):
    random, states = np.random.default_rng(seed), stream(rate, jitter=0.1, seed=seed)
    good, rest = states[: 2 * rate], states[2 * rate :]
    rest = {
        "silent": [],
        "frozen": [(now, good[-1][1]) for now, _ in rest],
        "lossy": [state for state in rest if random.random() < 0.7],
    }[fault]
    times, answered = ticks(rate, good + rest, phase=random.random())
    assert answered[0]
    assert not answered.all()
    assert times[-1] > 4.0 - 2.5 / rate
    assert np.diff(times).max() < min(2.3 / rate, patience(rate))


@pytest.mark.parametrize("rate", [100, 200])
def test_states_that_are_lost_from_a_faster_stream_cost_no_tick(rate):
    random = np.random.default_rng(0)
    states = [state for state in stream(1000, 0.1, seconds=20.0) if random.random() > 0.02]
    times, answered = ticks(rate, states, seconds=20.0)
    cadence = Cadence(Settings(rate=rate), times[0])
    assert answered.mean() > 0.98
    assert max(cadence.steps(now) for now in times[1:]) == 1


def test_a_state_in_two_messages_is_answered_when_it_is_whole():
    whole = stream(500)
    halves = [(now - 1e-4, taken - 0.002) for now, taken in whole[1:]]
    halves = [(now, before[1]) for (now, _), before in zip(halves, whole, strict=False)]
    times, answered = ticks(500, whole + halves)
    assert answered.all()
    assert set(times) <= {now for now, _ in whole}


def test_states_that_were_queued_behind_a_stall_neither_hide_it_nor_hurry_the_arm():
    cadence = Cadence(Settings(rate=1000.0), 0.0)
    times = [*(0.001 * np.arange(1, 11)), *(0.02 + 1e-5 * np.arange(10)), 0.021]
    steps = [cadence.steps(now) for now in times]
    assert cadence.missed == 9
    assert sum(steps) == 13


@every_mode
def test_working_ahead_keeps_the_commands(model, state, command):
    logs = []
    for ahead in (True, False):
        rig = Rig(model, state=state, command=command, self_collision=False)
        if not ahead:
            rig.controller.prepare = lambda: None
        logs.append(rig.start().run(1.5).columns()[1])
    assert np.ptp(logs[0], axis=0).max() > 0.02
    assert np.allclose(*logs, rtol=0.0, atol=1e-6)


def test_goals_that_come_between_ticks_do_not_hurry_a_wave():
    logs = []
    for ahead in (True, False):
        rig = Rig("g1_wave", rate=100, self_collision=False)
        if not ahead:
            rig.controller.prepare = lambda: None
        rig.start()
        for _ in range(500):
            rig.controller.set_goal_joints(rig.settings.joints, rig.model.goal)
            rig.tick()
        logs.append(rig.columns()[1])
    assert np.ptp(logs[0], axis=0).max() > 0.2
    assert np.allclose(*logs, rtol=0.0, atol=1e-6)
