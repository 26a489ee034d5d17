"""A policy placed on a robot whose joints do not move as they are commanded."""

import re
from collections.abc import Sequence

import numpy as np

from stable_motion.arrays import Array, Indices, norm
from stable_motion.control.joint_task import JointTask
from stable_motion.control.kinematics import Arm
from stable_motion.control.settings import Settings
from stable_motion.control.task import APPROACH
from stable_motion.errors import StableMotionError
from stable_motion.policy import Policy

_AT_REST = 0.05  # of the logged commands: the most that holding the goal may seem to take
_MOST_AMPLIFIED = 10.0
_ADVICE = (
    "Log positions in rad and velocity commands in rad/s, each held until the joints have "
    "followed it: about 0.25 s."
)


class PolicyTask(JointTask):
    """The log shows that commands u move the joints at about R u.

    The drive is given R u, so that its limits and its judgement of the arm are about the true
    motion, and what it makes of that is sent through the inverse of R. Where no limit bends the
    motion, the command is the policy's own, slowed down.
    """

    model: Policy

    def __init__(self, policy: Policy, settings: Settings, arm: Arm | None) -> None:
        control = policy.control
        if control.dt is None or len(control.input_range[0]) != policy.size:
            raise StableMotionError(
                "To run on a robot, a policy needs a log with `dt`, whose states are the joints' "
                "positions and whose inputs are their velocity commands."
            )
        if settings.command != "joint_velocity" or settings.scale != 1.0:
            raise StableMotionError("A policy needs `command` joint_velocity, and `scale` 1.")
        super().__init__(policy, settings, arm)
        self._inputs = _input_order(policy)[self._robot_order]
        self._response = np.array(control.response)[self._robot_order][:, self._inputs]
        lower, upper = policy.input_range[:, self._inputs]
        self._covered = np.minimum(-lower, upper)
        # Such an arm rests without commands, so what the policy gives at the goal is its error.
        self._rest = policy.command(policy.goal)[self._inputs]
        motions, gains, _ = np.linalg.svd(self._response)
        if gains[-1] < 1.0 / _MOST_AMPLIFIED:
            raise StableMotionError(
                f"In the policy's log, {settings.joints[np.abs(motions[:, -1]).argmax()]} moves by "
                f"under a tenth of its commands. {_ADVICE}"
            )
        if (drifts := np.abs(self._rest) >= _AT_REST * self._covered).any():
            raise StableMotionError(
                f"In the policy's log, {settings.joints[drifts.argmax()]} seems to drift without "
                f"commands, or is not commanded both ways. {_ADVICE}"
            )
        self._inverse = np.linalg.inv(self._response)

    def set_goal(self, values: Sequence[float]) -> None:
        taught = self._taught_goal[self._robot_order]
        if len(values) and (len(values) != len(taught) or not np.allclose(values, taught)):
            raise StableMotionError(
                "A policy leads only to the goal that it was learned for. Learn another from the "
                "same log."
            )
        super().set_goal(())

    def velocity(self, at: Array, dt: float, speed: float) -> Array:
        self._at, state = at, self._to_model(at)
        self.motion.step(state, 0.0)  # for V
        velocity = self._response.dot(self.model.command(state)[self._inputs] - self._rest)
        gentle = APPROACH * self.motion.remaining / (float(norm(velocity)) + 1e-300)
        return velocity * min(speed, gentle)

    def derated(self, speeds: Array, *others: Array) -> list[Array]:
        caps = [np.minimum(speeds, self._covered), *others]
        return [
            limit / max(1.0, (np.abs(self._inverse).dot(limit) / cap).max())
            for limit, cap in zip((speeds, *others), caps, strict=True)
        ]

    def commanded(self, motion: Array) -> Array:
        return self._inverse.dot(motion)


def _input_order(policy: Policy) -> Indices:
    """For each state, the input that is named after its joint; unnamed ones are in their order."""
    labels = policy.control.input_names
    if labels is None:
        return np.arange(policy.size)
    found = [
        [i for i, label in enumerate(labels) if re.search(_whole(name), label, re.IGNORECASE)]
        for name in policy.names or ()
    ]
    if sorted(found) != [[index] for index in range(policy.size)]:
        raise StableMotionError(
            f"The policy's inputs are {', '.join(labels)}, which does not tell which joint each "
            "commands. Name them after the joints, as in cmd_elbow_joint."
        )
    return np.ravel(found)


def _whole(name: str) -> str:
    return rf"(?<![^\W_]){re.escape(name)}(?![^\W_])"
