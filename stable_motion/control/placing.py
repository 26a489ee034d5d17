"""Choose the kind of task that a model is on a robot."""

from stable_motion.control.cartesian_task import CartesianTask
from stable_motion.control.joint_task import JointTask
from stable_motion.control.kinematics import Arm
from stable_motion.control.policy_task import PolicyTask
from stable_motion.control.settings import Settings
from stable_motion.control.task import Task
from stable_motion.model import Model
from stable_motion.policy import Policy

_POSITION_NAMES = ["x", "y", "z"]


def moves_hand(model: Model) -> bool:
    """Poses, rotations and columns x y z (or up to 3 unnamed) move the hand; others, joints."""
    names = model.names or _POSITION_NAMES[: model.size]
    positions = model.size <= 3 and names == _POSITION_NAMES[: model.size]
    moves = bool(model.geometry.columns) or (model.space == "euclidean" and positions)
    return moves and not isinstance(model, Policy)


def place(model: Model, settings: Settings, arm: Arm | None = None) -> Task:
    if isinstance(model, Policy):
        return PolicyTask(model, settings, arm)
    return CartesianTask(model, settings) if moves_hand(model) else JointTask(model, settings, arm)
