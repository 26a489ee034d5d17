"""Check that a model, a URDF and the settings fit together, and build what they describe."""

from stable_motion.control.body import body_of
from stable_motion.control.kinematics import Arm
from stable_motion.control.placing import moves_hand, place
from stable_motion.control.settings import Settings
from stable_motion.control.task import Task
from stable_motion.errors import StableMotionError
from stable_motion.model import Model


def build_arm(settings: Settings, urdf: str) -> Arm | None:
    """The kinematics, which a robot that measures and takes poses does without."""
    arm = None
    if settings.state == "pose":
        if not settings.base_frame:
            raise StableMotionError("Set `base_frame` to the frame that poses are given in.")
    elif not settings.joints:
        raise StableMotionError("Set `joints` to the controller's joints, in its order.")
    else:
        arm = Arm(urdf, settings)
        body_of(arm, settings).watched(settings)
    return arm


def build_task(model: Model, settings: Settings, arm: Arm | None) -> Task:
    if arm and (moves_hand(model) or settings.workspace) and not settings.tip_frame:
        raise StableMotionError("Set `tip_frame` to the URDF link of the hand.")
    _check_frames(model, settings, arm.base_frame if arm else settings.base_frame)
    if settings.goal_frame:
        _check_goal_frame(model, settings, arm)
    return place(model, settings, arm)


def _check_goal_frame(model: Model, settings: Settings, arm: Arm | None) -> None:
    frame = settings.goal_frame
    if not moves_hand(model):
        raise StableMotionError("A joint-space model's goal has no frame; leave `goal_frame` out.")
    if arm and (ours := set(arm.tree.between(arm.base_frame, frame)) & set(settings.joints)):
        raise StableMotionError(
            f"`goal_frame` {frame!r} moves with {min(ours)}, which is one of `joints`. To move the "
            "hand against that frame, make it `base_frame`."
        )


def _check_frames(model: Model, settings: Settings, base_frame: str) -> None:
    """The taught poses mean something only in the frames that they were taught in."""
    taught, placed = model.metadata, settings.goal or settings.goal_frame
    another_tip = taught.tip_frame and settings.tip_frame not in ("", taught.tip_frame)
    if another_tip and not (placed and settings.tool):
        raise StableMotionError(
            f"The model was taught with `tip_frame` {taught.tip_frame!r}, not "
            f"{settings.tip_frame!r}. Use that frame, or place the motion with both `goal` and "
            "`tool`."
        )
    if taught.base_frame not in ("", base_frame) and not placed:
        raise StableMotionError(
            f"The model was taught with `base_frame` {taught.base_frame!r}, not {base_frame!r}. "
            "Use that frame, or place the motion with `goal`."
        )
