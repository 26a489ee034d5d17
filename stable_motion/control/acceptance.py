"""Compare our settings with a controller's own parameters, before it gets any command."""

from collections.abc import Mapping
from typing import Any

from stable_motion.control.settings import Settings

_STREAMING = ("interpolate_from_desired_state", "open_loop_control")  # Jazzy's name, and Humble's
_UNITS = "moveit_servo.command_in_type"
PARAMETERS = {
    "joint_position": ("joints", "interface_name"),
    "joint_velocity": ("joints", "interface_name"),
    "joint_trajectory": ("joints", *_STREAMING),
    "twist": (_UNITS,),
    "pose": ("robot_base_link", "end_effector_link"),
}
"""What to ask a controller for, by the kind of command."""


def objection(name: str, theirs: Mapping[str, Any], settings: Settings, base_frame: str) -> str:
    """Why the controller `name` would misread our commands. `theirs` has what it declares."""
    ours = list(settings.joints)
    joints = theirs.get("joints", ours)
    compared = set if settings.command == "joint_trajectory" else list  # those go by name
    if isinstance(joints, list) and compared(joints) != compared(ours):
        return f"`joints` must be as {name} has them: {', '.join(map(str, joints))}"
    wanted = settings.command.removeprefix("joint_")
    if (interface := theirs.get("interface_name", wanted)) != wanted:
        return f"{name} takes {interface} commands, and `command` is {settings.command}"
    if (flags := [theirs[flag] for flag in _STREAMING if flag in theirs]) and not any(flags):
        return f"{name} follows a stream only with `{_STREAMING[0]}` (Humble: `{_STREAMING[1]}`)"
    if theirs.get(_UNITS, "speed_units") != "speed_units":
        return f"{name} scales twists unless its `command_in_type` is speed_units"
    for parameter, setting, frame in (
        ("robot_base_link", "base_frame", base_frame),
        ("end_effector_link", "tip_frame", settings.tip_frame),
    ):
        if frame and theirs.get(parameter, frame) != frame:
            return f"`{setting}` must be {theirs[parameter]!r}, the `{parameter}` of {name}"
    return ""
