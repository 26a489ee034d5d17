"""The processes that `humanoid.launch.py` and `stable-motion demo` both start.

`ros2 launch` imports this from ROS's own Python, so it may need nothing but PyYAML.
"""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from stable_motion.errors import StableMotionError, unknown
from stable_motion.files import find, read_bytes, shipped
from stable_motion.ros.arguments import (
    ARGUMENTS,
    PARAMETERS,
    SIMULATED,
    SIMULATION_DOMAIN,
    behind_injector,
    parameters,
    typed,
)

_SIMULATORS = {"mujoco": "mujoco_sim", "gazebo": "gazebo_bridge"}
_VELOCITIES = ("joint_velocity", "twist")
_TO_JOIN = ("ROS_DOMAIN_ID", "ROS_AUTOMATIC_DISCOVERY_RANGE", "FASTRTPS_DEFAULT_PROFILES_FILE")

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
    if given["sim"] not in (*_SIMULATORS, "none"):
        raise unknown("sim", given["sim"], [*_SIMULATORS, "none"])
    if _flag(given, "gui") and given["sim"] != "gazebo":
        raise StableMotionError("`gui` opens Gazebo's window; give sim:=gazebo with it.")
    for name in ("port", "control", "folder"):
        if name in given and not _flag(given, "view"):
            raise StableMotionError(f"`{name}` is the browser page's; give view:=true with it.")
    if given["sim"] != "none":
        return _simulation(given, environment)
    if "model" not in given or given.get("disturbance", "none") != "none":
        raise StableMotionError("With sim:=none, give model:=FILE and no disturbance.")
    nodes = _Nodes(given, {})
    processes = nodes.generator()
    if _flag(given, "once"):
        processes.append(nodes.process("run_monitor", {"once": True}))
    processes += _onlookers(given, nodes)
    return Plan(None, processes, dict(environment), "No simulation: call ~/start to move.")


class _Nodes:
    """Makes processes that share the namespace and the generator's parameters."""

    def __init__(self, given: Mapping[str, str], defaults: Mapping[str, Any]) -> None:
        self.namespace = given.get("namespace", "").strip("/")
        if not re.fullmatch(r"([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", self.namespace, re.ASCII):
            raise StableMotionError(
                f"`namespace` {self.namespace!r} must be a ROS name, such as left_arm."
            )
        self.shared = {**defaults, **parameters({k: given[k] for k in given if k in PARAMETERS})}
        self.remaps = [f"__ns:=/{self.namespace}"]
        self._robot = _peek(given["robot"], "config", "parameters", dict)

    def setting(self, name: str) -> Any:
        return self.shared.get(name, self._robot.get(name))

    def generator(self, **values: Any) -> list[Process]:
        if self.setting("command") not in _VELOCITIES:
            return [self.process("motion_generator", values)]
        watched = values | {"watchdog": True}
        return [self.process("motion_generator", watched), self.process("watchdog", values)]

    def process(self, executable: str, values: Mapping[str, Any], *remaps: str) -> Process:
        options = [("-r", remap) for remap in (*self.remaps, *remaps)]
        options += [
            ("-p", f"{name}:={json.dumps(value, ensure_ascii=False)}")
            for name, value in (self.shared | dict(values)).items()
            if value != []
        ]
        return Process(executable, [word for option in options for word in option])


def _simulation(given: Mapping[str, str], environment: Mapping[str, str]) -> Plan:
    robot = _peek(given["robot"], "config", "simulation", dict)
    nodes = _Nodes(given, SIMULATED | {"autostart": True, "model": str(robot.get("model", ""))})
    timed = {"use_sim_time": given["sim"] == "gazebo"}
    if nodes.shared.pop("use_sim_time", timed["use_sim_time"]) != timed["use_sim_time"]:
        raise StableMotionError(
            "Gazebo runs on simulated time and MuJoCo on the wall clock; leave `use_sim_time` out."
        )
    if nodes.namespace:  # each of two simulations has its own time
        nodes.remaps.append(f"/clock:=/{nodes.namespace}/clock")
    scene: dict[str, Any] = {"sim": given["sim"], "picture": given.get("picture", "")}
    scene |= {name: _flag(given, name) for name in ("once", "gui")}
    processes = [nodes.process("run_monitor", scene), *nodes.generator(**timed)]

    relayed = []
    disturbance = given.get("disturbance", str(robot.get("disturbance", "push")))
    if disturbance != "none":
        scene["disturbance"] = disturbance
        processes.append(nodes.process("disturbance_injector", scene | timed))
        default = "ee_pose" if nodes.setting("state") == "pose" else "joint_states"
        relayed.append(nodes.setting("state_topic") or default)
        if _peek(disturbance, "config/disturbances", "commands", list):
            relayed.append(nodes.setting("command_topic"))
    remaps = [f"{topic}:={behind_injector(topic)}" for topic in relayed]
    processes.append(nodes.process(_SIMULATORS[given["sim"]], scene, *remaps))
    processes += _onlookers(given, nodes)
    isolated = isolate(environment, given.get("domain", ""))
    exports = " ".join(f"{name}={shlex.quote(isolated[name])}" for name in _TO_JOIN)
    notice = f"Simulating on this machine only. To join from another terminal: export {exports}"
    return Plan(nodes.process("preflight", scene | _page(given)), processes, isolated, notice)


def _onlookers(given: Mapping[str, str], nodes: _Nodes) -> list[Process]:
    wanted = {"viewer": "view", "marker_publisher": "markers"}
    scene = {"sim": given["sim"]} | _page(given)
    return [nodes.process(node, scene) for node, flag in wanted.items() if _flag(given, flag)]


def _page(given: Mapping[str, str]) -> dict[str, Any]:
    if not _flag(given, "view"):
        return {}
    port = given.get("port", "8080")
    if not (port.isdecimal() and int(port) < 2**16):
        raise StableMotionError(f"`port` is {port!r}, but should be from 0 to 65535.")
    control = _flag(given, "control") if "control" in given else given["sim"] != "none"
    page = {"view": True, "port": int(port), "control": control}
    return page | {name: given[name] for name in ["folder"] if name in given}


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
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(shipped("config") / "simulation_dds.xml"),
    }


def _flag(given: Mapping[str, str], name: str) -> bool:
    value = typed(name, given.get(name, "false"))
    if not isinstance(value, bool):
        raise StableMotionError(f"`{name}` is {given[name]!r}, but should be true or false.")
    return value


def _peek(name: str, folder: str, key: str, kind: type) -> Any:
    """A part of a YAML file, or an empty one: the nodes read it properly, and say what is wrong."""
    try:
        part = yaml.safe_load(read_bytes(find(name, "", folder, ".yaml"), limit=2**20))[key]
    except (StableMotionError, yaml.YAMLError, KeyError, TypeError):
        return kind()
    return part if isinstance(part, kind) else kind()
