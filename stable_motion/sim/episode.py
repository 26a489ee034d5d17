"""One seeded episode of a stress test: a random start, and random disturbances."""

import math
import re
from typing import Any

import numpy as np

from stable_motion.arrays import norm
from stable_motion.control.controller import Status
from stable_motion.errors import StableMotionError
from stable_motion.sim.disturbances import Scenario
from stable_motion.sim.loop import Loop
from stable_motion.sim.verdict import Episode, conclude, shortfalls
from stable_motion.sim.violations import velocities

_STOPPING: dict[str, dict[str, Any]] = {
    "blackout": {"dropout": 1.0},
    "nan": {"nan": True},
    "jump": {"bias": 0.3},
    "freeze": {"freeze": True},
}
_REASONS = {
    "blackout": "stale",
    "nan": "no usable number|NaN",
    "jump": "jumps",
    "freeze": "repeats unchanged|has not followed",
}
_STOPPING_SHARE = 0.2
_MOST_REFUSALS = 200
_HARDEST_PUSH = 150.0  # N
_SETTLE = 3.0  # s after the last command and the last disturbance
# The most that is added to a command: rad, rad/s, m or m/s.
_COMMAND_BIAS = {"joint_velocity": 0.1, "twist": 0.03, "pose": 0.01}


def run_episode(loop: Loop, seed: int, index: int) -> Episode:
    """It depends on `seed` and `index` alone, not on the episodes before it."""
    random = np.random.default_rng([seed, index])
    refused = start(loop, random)
    first = loop.robot.arm.positions.tolist()
    scenario, fault, fault_time = _draw(loop, random)
    loop.play(scenario)
    status, seconds = finish(loop)
    spans = (*scenario.pushes, *scenario.states, *scenario.commands)
    calm = max((span.start + span.duration for span in spans if span.duration), default=0.0)
    loop.run(max(0.0, calm - seconds) + _SETTLE)

    blind, late = _went_on(loop, fault, fault_time)
    failures = [f"it went on for {blind:.2f} s after the {fault}"] * late
    if not late and (status.state == "reached" or not blind):
        fault = ""
    if not fault:
        failures += shortfalls(loop, status)
    elif status.state not in ("fault", "stalled") or not re.search(_REASONS[fault], status.reason):
        failures.append(f"the {fault} was not given as the reason")
    return conclude(
        loop,
        failures,
        index=index,
        refused=refused,
        start=first,
        stopping_fault=fault,
        seconds=seconds,
    )


def start(loop: Loop, random: np.random.Generator) -> int:
    """Start near a taught start or anywhere in the box, by halves. Returns the refusals."""
    model, anywhere = loop.model, random.random() < 0.5
    lower, upper = model.box
    for refused in range(_MOST_REFUSALS):
        point = model.taught_paths[random.integers(len(model.taught_paths))][0]
        point = point + 0.1 * (upper - lower) * random.uniform(-1.0, 1.0, len(point))
        point = np.clip(random.uniform(lower, upper) if anywhere else point, lower, upper)
        variation = int(random.integers(2**31)) if random.random() < 0.5 else loop.settings.seed
        loop.robot.reset(model.geometry.unchart(point))
        loop.renew(loop.settings.model_copy(update={"seed": variation}))
        try:
            loop.start()
        except StableMotionError as error:
            refusal = error
        else:
            return refused
    raise StableMotionError(f"All of {_MOST_REFUSALS} random starts were refused. {refusal}")


def finish(loop: Loop) -> tuple[Status, float]:
    """How the run ends, given ample time, and its seconds."""
    status = loop.finish(within=60.0 + 5.0 * loop.controller.prediction.duration)
    return status, loop.now - loop.began


def _draw(loop: Loop, random: np.random.Generator) -> tuple[Scenario, str, float]:
    """A scenario, and its stopping fault and time, if any.

    Passing disturbances are over before the arm is due: nothing corrects what comes after a run.
    """
    settings, busy = loop.settings, 0.8 * loop.controller.prediction.duration / loop.settings.speed

    def span(part: int = 0, parts: int = 1) -> dict[str, float]:
        room = busy / parts + loop.dt
        duration = min(random.uniform(0.2, 1.2), 0.8 * room)
        return {"start": part * room + random.uniform(0.0, room - duration), "duration": duration}

    states: list[dict[str, Any]] = [
        poor_sensor(loop, random),
        span() | {"bias": random.uniform(-0.02, 0.02) * _size(loop)},
    ]
    most = _COMMAND_BIAS.get(settings.command, 0.3 * settings.lead)
    commands = [span() | {"bias": random.uniform(-most, most), "noise": 0.1 * most}]
    count = int(random.integers(1, 3))
    pushes = [span(part, count) | push(loop, random) for part in range(count)]
    fault, time = "", math.inf
    if random.random() < _STOPPING_SHARE:
        fault, time = str(random.choice(list(_STOPPING))), random.uniform(0.1, 0.8) * busy
        states.append({"start": time} | _STOPPING[fault])
    drawn = {"pushes": pushes, "states": states, "commands": commands}
    return Scenario.parse(drawn | {"seed": int(random.integers(2**31))}, "Episode"), fault, time


def poor_sensor(loop: Loop, random: np.random.Generator) -> dict[str, Any]:
    return {
        "noise": random.uniform(0.0, 0.001 * _size(loop)),
        "delay": random.uniform(0.0, 0.3 * loop.settings.state_timeout),
        "dropout": random.uniform(0.0, 0.1),
    }


def _size(loop: Loop) -> float:
    """Of a sensor's error: metres at the hand, for a radian."""
    return 0.3 if loop.settings.state == "pose" else 1.0


def push(loop: Loop, random: np.random.Generator) -> dict[str, Any]:
    """A force on the tip that bends the most yielding joint by 0.3 to 1.5 times the lead.

    It is never more than every motor could bear in any direction; that would be a collision.
    """
    robot, direction = loop.robot, random.normal(size=3)
    direction /= norm(direction)
    arm = robot.kinematics
    to_root = arm.tree.pose(arm.tree.root, arm.base_frame, {}).rotation
    pose, jacobian = arm.tool(robot.arm.positions)
    centre = pose.rotation.dot(robot.design.centres[loop.settings.tip_frame])
    levers = jacobian[:3] + np.cross(jacobian[3:], centre, axis=0)
    ours = slice(len(robot.joints))
    bend = np.abs(direction.dot(levers) / robot.design.stiffness[ours] / robot.leads)
    strain = norm(levers.T) / robot.design.effort[ours]
    force = 1.0 / max(bend.max() / random.uniform(0.3, 1.5), strain.max(), 1.0 / _HARDEST_PUSH)
    return {"force": (force * to_root.dot(direction)).tolist()}


def _went_on(loop: Loop, fault: str, time: float) -> tuple[float, bool]:
    """For how long the commands followed the flow after a stopping fault, and if that is too long.

    A freeze shows only under a moving command, so what counts for it is how far that has gone.
    """
    after = np.array(loop.steered) & (loop.columns()[0] >= time)
    seconds, deadline = float(after.sum() * loop.dt), 1.3 * loop.settings.state_timeout + 0.05
    if fault != "freeze":
        return seconds, seconds > deadline + 2.0 * loop.dt
    moves = velocities(loop)[-len(after) + 1 :] * after[1:, None] * loop.dt
    before = moves[: max(0, int(np.sum(loop.steered)) - round(deadline / loop.dt))]
    return seconds, bool((np.abs(before.sum(axis=0)) > loop.controller.drive.lead).any())
