"""The processes that `humanoid.launch.py` and `stable-motion demo` both start.

`ros2 launch` imports this from ROS's own Python, so it may need nothing but PyYAML.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from stable_motion.errors import StableMotionError, unknown
from stable_motion.files import find

SIMULATION_DOMAIN = 87

ARGUMENTS = {
    "sim": "mujoco (default), or none for a robot that is already running.",
    "robot": "Robot file, or a shipped one's name; g1 by default.",
    "model": "Model file, or a shipped one's name. A simulation has a default.",
    "disturbance": "Scenario file, a shipped one's name, or none; push by default in simulation.",
    "command": "joint_position (default), joint_velocity, twist or pose.",
    "namespace": "Namespace of every node and topic.",
    "once": "true to exit when the motion ends, non-zero unless it reached the goal.",
    "picture": "Where to save a picture of a simulated run.",
    "domain": f"The simulation's ROS_DOMAIN_ID, never the shell's; {SIMULATION_DOMAIN} by default.",
}
_TEXTS = ["robot", "model", "command", "state", "urdf", "base_frame", "tip_frame"]
_LISTS = ["joints", "tool", "goal", "workspace"]
_SCALARS = [
    *("scale", "rate", "speed", "state_timeout", "seed", "route", "autostart", "use_sim_time"),
    *("lead", "linear_lead", "angular_lead"),
    *(f"{kind}_tolerance" for kind in ("joint", "linear", "angular")),
    *(f"max_{kind}_speed" for kind in ("joint", "linear", "angular")),
    *(f"max_{kind}_acceleration" for kind in ("joint", "linear", "angular")),
]
ARGUMENTS |= {
    name: "The motion_generator parameter of this name."
    for name in (*_TEXTS, *_LISTS, *_SCALARS)
    if name not in ARGUMENTS
}

# Whatever could send a simulation's traffic off this machine, or to the shell's own robots.
_DISCOVERY_SETTINGS = re.compile(
    r"ROS_(STATIC_PEERS|DISCOVERY_SERVER|SUPER_CLIENT|LOCALHOST_ONLY)|"
    r"(FASTRTPS|FASTDDS|CYCLONEDDS|ZENOH|RMW_FASTRTPS)_.*"
)


@dataclass(frozen=True)
class Process:
    """A node: `executable` is a script of the package, and a module beside this one."""

    executable: str
    ros_arguments: list[str]


@dataclass(frozen=True)
class Plan:
    """`preflight`, if any, runs first and must succeed. When one of `processes` exits, all end."""

    preflight: Process | None
    processes: list[Process]
    environment: dict[str, str]
    notice: str


def plan(arguments: Mapping[str, str], environment: Mapping[str, str]) -> Plan:
    """What to start for the launch arguments; an empty one has its default."""
    for name in arguments:
        if name not in ARGUMENTS:
            raise unknown("argument", name, ARGUMENTS)
    given = {"sim": "mujoco", "robot": "g1"} | {k: v for k, v in arguments.items() if v}
    if given["sim"] not in ("mujoco", "none"):
        raise unknown("sim", given["sim"], ["mujoco", "none"])
    namespace = given.get("namespace", "").strip("/")
    if namespace and not re.fullmatch(r"[A-Za-z_]\w*(/[A-Za-z_]\w*)*", namespace, re.ASCII):
        raise StableMotionError(f"`namespace` {namespace!r} must be a ROS name, such as left_arm.")
    parameters = {k: _value(k, v) for k, v in given.items() if k in (*_TEXTS, *_LISTS, *_SCALARS)}
    once = _value("once", given.get("once", "false"))
    if not isinstance(once, bool):
        raise StableMotionError(f"`once` is {given['once']!r}, but should be true or false.")
    extras = {"once": once, "picture": given.get("picture", "")}
    disturbance = given.get("disturbance", "push" if given["sim"] != "none" else "none")

    def process(executable: str, values: Mapping[str, Any], *remaps: str) -> Process:
        options = [("-r", remap) for remap in (f"__ns:=/{namespace}", *remaps)]
        options += [
            ("-p", f"{name}:={json.dumps(value, ensure_ascii=False)}")
            for name, value in (parameters | dict(values)).items()
            if value not in ("", [])
        ]
        return Process(executable, [word for option in options for word in option])

    if given["sim"] == "none":
        if "model" not in given or disturbance != "none":
            raise StableMotionError("With sim:=none, give model:=FILE and no disturbance.")
        processes = [process("motion_generator", {})] + [process("run_monitor", extras)] * once
        return Plan(None, processes, dict(environment), "No simulation: call ~/start to move.")

    if parameters.get("use_sim_time"):
        raise StableMotionError("MuJoCo runs on the wall clock; leave `use_sim_time` out.")
    parameters = {"autostart": True, "model": _default_model(given["robot"])} | parameters
    processes = [process("run_monitor", extras), process("motion_generator", {})]
    remaps = []
    if disturbance != "none":
        extras["disturbance"] = disturbance
        topic = "ee_pose" if given.get("state") == "pose" else "joint_states"
        remaps.append(f"{topic}:=sim/{topic}")
        processes.append(process("disturbance_injector", extras))
    processes.append(process("mujoco_sim", {}, *remaps))
    isolated = isolate(environment, given.get("domain", ""))
    notice = (
        "Simulating on this machine only. To join from another terminal: export "
        f"ROS_DOMAIN_ID={isolated['ROS_DOMAIN_ID']} ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST"
    )
    return Plan(process("preflight", extras), processes, isolated, notice)


def isolate(environment: Mapping[str, str], domain: str = "") -> dict[str, str]:
    """An environment that keeps ROS on loopback, on another domain than the given one's."""
    own = environment.get("ROS_DOMAIN_ID", "").strip()
    taken = int(own) if own.isdecimal() else 0
    domain = domain or str(SIMULATION_DOMAIN + (taken == SIMULATION_DOMAIN))
    if not domain.isdecimal() or not 1 <= int(domain) <= 101 or int(domain) == taken:
        raise StableMotionError(
            f"`domain` is {domain!r}, but should be from 1 to 101, and not this shell's "
            f"ROS_DOMAIN_ID ({taken}), where a real robot may be listening."
        )
    return {k: v for k, v in environment.items() if not _DISCOVERY_SETTINGS.fullmatch(k)} | {
        "ROS_DOMAIN_ID": str(int(domain)),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "SKIP_DEFAULT_XML_FILE": "1",
    }


def _value(name: str, text: str) -> Any:
    """An argument with the type that ROS needs; the nodes judge the value."""
    if name in _TEXTS:
        return text
    words = re.findall(r"[^\s,\[\]'\"]+", text)
    try:
        if name in _LISTS:
            return words if name == "joints" else [float(word) for word in words]
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        return int(text) if name in ("seed", "route") else float(text)
    except ValueError:
        return words if name in _LISTS else text


def _default_model(robot: str) -> str:
    try:
        content = yaml.safe_load(find(robot, "robot", "config", ".yaml").read_bytes())
        return str(content["simulation"]["model"])
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return ""  # the preflight reads the file properly, and says what is wrong with it
