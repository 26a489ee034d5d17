"""Judge a loop's commands against its limits, from the log alone."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import minimum_filter1d

from stable_motion.arrays import Array, norm
from stable_motion.control.poses import parse_pose, pose_difference, to_se3
from stable_motion.sim.loop import Loop

_ORDERS = ("speed", "acceleration", "jerk")
_ROUNDING = 1.0 + 1e-4
_CATCH_UP = 0.4  # s in which a command that a push left behind must have turned round


def exceeded(peaks: dict[str, float]) -> list[str]:
    return [
        f"{name} is {load:.3f} times its limit"
        for name, load in peaks.items()
        if not load <= _ROUNDING
    ]


def loads(loop: Loop) -> dict[str, float]:
    """The peak of each limited quantity, over its limit. The arm is at rest before and after."""
    settings, arm, result = loop.settings, loop.robot.kinematics, {}
    times, commands, positions = loop.columns()
    speeds = velocities(loop)
    series = np.pad(speeds, ((2, 2), (0, 0)))
    for order in _ORDERS:
        if settings.commands_joints:
            limit = arm.per_joint(
                getattr(settings, f"max_joint_{order}"), getattr(settings, f"max_linear_{order}")
            )
            limit = np.minimum(limit, arm.max_speed) if order == "speed" else limit
            result[f"joint {order}"] = float(np.abs(series / limit).max())
        else:
            result |= _hand_loads(loop, series, order)
        series = np.diff(series, axis=0) / loop.dt
    if not settings.commands_joints:
        return result

    if settings.commands_position:
        beyond = np.maximum(arm.lower - commands, commands - arm.upper)[:, ~arm.continuous]
        shares = 1.0 + 2.0 * beyond / (arm.upper - arm.lower)[~arm.continuous]
        allowed = np.maximum(1.0, np.minimum.accumulate(shares))  # a start outside may come back
        result["joint range"] = float((shares / allowed).max(initial=0.0))
        result["lead"] = _lead(loop, times[1:], commands, positions)
    if (tool := loop.controller.arm) and tool.has_tip:
        every = max(1, round(0.01 / loop.dt))
        postures = commands if settings.commands_position else positions
        moving = zip(postures[::every], speeds[::every] @ loop.robot.response.T, strict=False)
        twists = np.array([tool.with_other_hands(q, tool.tool(q)[1]).dot(v) for q, v in moving])
        result |= _hand_loads(loop, twists, "speed")
    return result


def velocities(loop: Loop) -> Array:
    """The commanded velocities of the joints or the tool."""
    settings, (_, commands, positions) = loop.settings, loop.columns()
    tool = parse_pose(settings.tool, "tool")
    if settings.command == "pose":
        poses = [to_se3(pose) * tool for pose in commands]
        return np.array([pose_difference(to, start) for start, to in pairwise(poses)]) / loop.dt
    if settings.command == "twist" and tool.translation.any():
        levers = [loop.robot.kinematics.tool(q)[0].rotation @ tool.translation for q in positions]
        return commands + np.pad(np.cross(commands[:, 3:], levers), ((0, 0), (0, 3)))
    return np.diff(commands, axis=0) / loop.dt if settings.commands_position else commands


def _hand_loads(loop: Loop, twists: Array, order: str) -> dict[str, float]:
    peaks = norm(twists.reshape(-1, 2, 3)).max(axis=0)
    return {
        f"{kind} {order}": float(peak) / getattr(loop.settings, f"max_{kind}_{order}")
        for kind, peak in zip(("linear", "angular"), peaks, strict=True)
    }


def _lead(loop: Loop, times: Array, commands: Array, positions: Array) -> float:
    """The largest lead that lasted, and that the command was not giving back.

    A push can move the arm faster than the command may follow, so a large lead alone is no fault.
    """
    ahead = (commands - positions)[1:]
    lasting = np.abs(ahead)
    for fault in loop.scenario.states:  # by this much the sensor misplaces the arm
        lasting -= (abs(fault.bias) + 2.0 * fault.noise) * np.c_[list(map(fault.covers, times))]
    size = round(_CATCH_UP / loop.dt) | 1
    lasting = minimum_filter1d(lasting, size, axis=0, mode="constant", origin=size // 2)
    kept = (ahead * np.diff(commands, axis=0) >= 0.0) & np.c_[loop.steered[-len(ahead) :]]
    return float((lasting * kept / loop.robot.leads).max())
