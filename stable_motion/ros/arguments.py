"""The launch arguments, and the parameters that their texts stand for. Needs no other package."""

import re
from collections.abc import Mapping
from typing import Any

from stable_motion.errors import unknown

SIMULATION_DOMAIN = 87
SIMULATED: dict[str, Any] = {
    "hold_timeout": 10.0,  # a scenario may lean on the arm for long, and nobody is there to restart
    "state_topic": "",
    "command_topic": "commands",
}
"""What a simulation puts in place of a robot file's parameters."""

_TEXTS = [
    *("robot", "model", "command", "state", "urdf", "base_frame", "tip_frame"),
    *("state_topic", "command_topic", "goal_frame"),
]
_WORDS = ["joints", "allowed_contacts"]
_LISTS = [*_WORDS, "tool", "goal", "workspace"]
_KINDS = ("joint", "linear", "angular")
_SCALARS = [
    *("scale", "rate", "speed", "state_timeout", "hold_timeout", "seed", "route", "autostart"),
    *("use_sim_time", "lead", "linear_lead", "angular_lead"),
    *("self_collision", "clearance", "self_clearance", "hand_radius"),
    *(f"{kind}_tolerance" for kind in _KINDS),
    *(f"max_{kind}_{order}" for kind in _KINDS for order in ("speed", "acceleration", "jerk")),
]
PARAMETERS = (*_TEXTS, *_LISTS, *_SCALARS)

ARGUMENTS = {
    "sim": "mujoco (default), gazebo, or none for a robot that is already running.",
    "robot": "Robot file, or a shipped one's name; g1 by default.",
    "model": "Model file, or a shipped one's name. A simulation has a default.",
    "disturbance": "Scenario file, a shipped one's name, or none. A simulation has a default.",
    "command": "joint_position, joint_velocity, joint_trajectory, twist or pose.",
    "namespace": "Namespace of every node and topic.",
    "once": "true to exit when the motion ends, non-zero unless it reached the goal.",
    "picture": "Where to save a picture of a simulated run.",
    "gui": "true to open Gazebo's window.",
    "view": "true to serve a 3-D page on 127.0.0.1.",
    "port": "The page's port; 8080 by default, and 0 takes a free one.",
    "control": "Whether the page may command: true in a simulation, false with sim:=none.",
    "folder": "Where the page saves recordings and models; taught by default.",
    "markers": "true to publish markers for RViz.",
    "domain": f"The simulation's ROS_DOMAIN_ID, never the shell's; {SIMULATION_DOMAIN} by default.",
}
ARGUMENTS |= {
    name: "The motion_generator parameter of this name."
    for name in PARAMETERS
    if name not in ARGUMENTS
}


def parameters(texts: Mapping[str, str]) -> dict[str, Any]:
    for name in texts:
        if name not in PARAMETERS:
            raise unknown("parameter", name, PARAMETERS)
    return {name: typed(name, text) for name, text in texts.items()}


def typed(name: str, text: str) -> Any:
    """An argument with the type that ROS needs; the nodes judge the value."""
    if name in _TEXTS:
        return text
    words = re.findall(r"[^\s,\[\]'\"]+", text)
    try:
        if name in _LISTS:
            return words if name in _WORDS else [float(word) for word in words]
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        return int(text) if name in ("seed", "route") else float(text)
    except ValueError:
        return words if name in _LISTS else text


def behind_injector(topic: str) -> str:
    """The simulator's side of a topic that the injector passes on."""
    return f"sim/{topic.strip('/')}"
