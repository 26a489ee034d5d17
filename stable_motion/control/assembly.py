"""Check that a model, a URDF and the settings fit together, and build what they describe."""

from stable_motion.control.kinematics import Arm
from stable_motion.control.placing import moves_hand
from stable_motion.control.settings import Settings
from stable_motion.errors import StableMotionError
from stable_motion.model import Model


def build_arm(model: Model, settings: Settings, urdf: str) -> Arm | None:
    """The kinematics, which a robot that measures and takes poses does without."""
    arm = None
    if settings.state == "pose":
        if not settings.base_frame:
            raise StableMotionError("Set `base_frame` to the frame that poses are given in.")
    elif not settings.joints:
        raise StableMotionError("Set `joints` to the controller's joints, in its order.")
    elif (moves_hand(model) or settings.workspace) and not settings.tip_frame:
        raise StableMotionError("Set `tip_frame` to the URDF link of the hand.")
    else:
        arm = Arm(urdf, settings)
    _check_frames(model, settings, arm.base_frame if arm else settings.base_frame)
    return arm


def _check_frames(model: Model, settings: Settings, base_frame: str) -> None:
    """The taught poses mean something only in the frames that they were taught in."""
    taught = model.metadata
    another_tip = taught.tip_frame and settings.tip_frame not in ("", taught.tip_frame)
    if another_tip and not (settings.goal and settings.tool):
        raise StableMotionError(
            f"The model was taught with `tip_frame` {taught.tip_frame!r}, not "
            f"{settings.tip_frame!r}. Use that frame, or place the motion with both `goal` and "
            "`tool`."
        )
    if taught.base_frame not in ("", base_frame) and not settings.goal:
        raise StableMotionError(
            f"The model was taught with `base_frame` {taught.base_frame!r}, not {base_frame!r}. "
            "Use that frame, or place the motion with `goal`."
        )
