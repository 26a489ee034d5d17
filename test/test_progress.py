"""Motions that cross or retrace themselves."""

from functools import cache

import numpy as np
import pytest
from conftest import QUICK, SPACES, taught, trained, waved
from rig import Rig
from scipy.signal import find_peaks

import stable_motion as sm
from stable_motion.demos.clean import clean
from stable_motion.evaluate.metrics import path_error
from stable_motion.evaluate.plots import plot_model
from stable_motion.evaluate.trajectory import timed_trajectory
from stable_motion.learn.samples import sample

CASES = [("euclidean", "sfmds_hard"), ("pose", "gmr_sontag")]
both = pytest.mark.parametrize(("space", "method"), CASES)
DT = 0.004


@cache
def wave(space, method):
    return sm.fit(waved(space), **QUICK[method])


def error(model, path):
    return path_error(model.geometry.chart_path(path), model.taught_paths[0], model.metadata.reach)


def follow(motion, state, steps, share=1.0):
    path = [state]
    for _ in range(steps):
        path.append(path[-1] + share * (motion.step(path[-1], DT) - path[-1]))
    return np.array(path)


@pytest.mark.parametrize("space", SPACES)
def test_progress_is_used_only_where_it_is_needed(space):
    assert sample(clean(waved(space))).progress
    assert not sample(clean(taught(space))).progress


def test_a_short_press_at_the_end_of_a_reach_is_kept():
    path = np.column_stack([np.interp(range(300), [0, 200, 299], [0.5, 0, 0]), np.zeros(300)])
    path[200:, 1] = -0.03 * np.sin(np.linspace(0.0, np.pi, 100))
    model = sm.fit(sm.Demonstrations([np.linspace(0.0, 4.0, 300)], [path]), **QUICK["gmr_sontag"])
    assert model.rollout(model.starts, 0.01, 600)[0, :, 1].min() < -0.025


@both
def test_one_demonstration_of_a_wave_from_the_goal_back_to_it_is_reproduced(space, method):
    model = wave(space, method)
    assert model.metadata.convergence == "proved"
    assert np.allclose(model.starts[0], model.goal, atol=0.01)
    assert error(model, timed_trajectory(model, model.goal, 0.01)) < 0.02
    assert max(error(model, path) for path in model.rollout([model.goal] * 8, 0.02, 500, 1)) < 0.03
    assert plot_model(model).axes


@both
def test_step_and_rollout_agree_and_v_falls_with_progress(space, method):
    model = wave(space, method)
    motion, state = model.start(model.goal), model.goal
    values, progress = [], [motion.progress]
    for expected in model.rollout([state], 0.01, 800)[0, 1:]:
        state = motion.step(state, 0.01)
        assert np.allclose(state, expected, atol=1e-6)
        values.append(model.lyapunov([state], progress=motion.progress)[0])
        progress.append(motion.progress)
    assert (np.diff(values) <= 0.0).all()
    assert progress[0] > 1.45
    assert abs(progress[-1]) < 1e-3
    assert model.lyapunov([model.goal], progress=0.0)[0] < 1e-20 < model.lyapunov([model.goal])[0]


@pytest.mark.parametrize("noise", [0.0, 0.001])
@pytest.mark.parametrize("steps", range(0, 1200, 170))
def test_progress_waits_for_a_held_arm_and_then_goes_on(steps, noise):
    model, random = wave(*CASES[0]), np.random.default_rng(steps)
    motion = model.start(model.goal)
    before = follow(motion, model.goal, steps)
    progress = motion.progress
    for jitter in random.normal(0.0, noise * model.metadata.reach, (3000, 2)):
        motion.step(before[-1] + jitter, DT)
    assert progress - motion.progress < 0.1
    assert error(model, np.vstack([before, follow(motion, before[-1], 2000)])) < 0.02


def test_an_arm_at_a_fifth_of_the_speed_makes_the_whole_wave():
    model = wave(*CASES[0])
    assert error(model, follow(model.start(model.goal), model.goal, 9000, share=0.2)) < 0.02


def test_a_motion_can_begin_at_a_given_progress():
    model = wave(*CASES[0])
    first = model.start(model.goal)
    state = follow(first, model.goal, 900)[-1]
    second = model.start(state, progress=first.progress)
    assert model.start(state).progress > first.progress + 0.2
    assert np.allclose(follow(second, state, 200), follow(first, state, 200))
    with pytest.raises(sm.StableMotionError, match="one finite number"):
        model.start(state, progress=np.nan)
    with pytest.raises(sm.StableMotionError, match="no progress coordinate"):
        trained("euclidean").lyapunov([state], progress=1.0)


def test_without_progress_a_wave_is_refused_and_a_missed_one_is_caught_by_the_audit(monkeypatch):
    with pytest.raises(sm.StableMotionError, match="crosses or retraces"):
        sm.fit(waved("euclidean"), "gmr_sontag", steps=50, retraces=False)
    monkeypatch.setattr("stable_motion.learn.samples.revisits", lambda _: False)
    assert sm.fit(waved("euclidean"), **QUICK["gmr_sontag"]).has_progress


@pytest.mark.parametrize("command", ["joint_position", "joint_velocity"])
def test_the_g1_makes_every_swing_although_it_starts_at_its_goal_and_is_held(command):
    rig = Rig("g1_wave", command=command, hold_timeout=10.0, rate=100)
    rig.robot.reset(rig.model.goal)
    rig.start().run(7.0)
    motion = rig.controller.task.motion
    rig.hold().run(1.0)
    progress = motion.progress
    rig.run(5.0)
    assert 0.3 < progress < motion.progress + 0.03
    rig.obeying = True
    assert rig.finish().state == "reached"
    rig.assert_within_limits()
    yaw = rig.columns()[2][:, 2]
    assert len(find_peaks(-yaw, height=0.5, prominence=0.4)[0]) == 2
    assert np.abs(rig.columns()[2][-1] - rig.model.goal).max() < 0.01
