"""What the nodes share: parameters from a settings record, and a life cycle that ends cleanly."""

import gc
import inspect
import os
import sys
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from stable_motion.control.settings import Settings, configure
from stable_motion.errors import StableMotionError
from stable_motion.ros.signals import catch_endings
from stable_motion.schema import Record

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATES = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)  # matches any publisher
STEADY = Clock(clock_type=ClockType.STEADY_TIME)  # for timers that go on when simulated time stops

_LINGER = 4.5  # s that a node may stay once it is told to end; `ros2 launch` insists after 5
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")

S = TypeVar("S", bound=Record)


class ConfiguredNode(Node, Generic[S]):
    """A node whose parameters are the fields of a settings record.

    Attributes:
        exit_code: Set it to end the process.
        companions: Other nodes to spin in this process.
        changeable: The parameters that can be set while it runs.
    """

    changeable: tuple[str, ...] = ()

    def __init__(self, name: str, schema: type[S]) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.exit_code: int | None = None
        self.companions: list[Node] = []
        given = {
            name: parameter.value
            for name, parameter in self.get_parameters_by_prefix("").items()
            if not name.startswith(_ROS_OWN)
        }
        values = {name: value for name, value in given.items() if value is not None}
        self.settings: S = (
            configure(values, schema)
            if issubclass(schema, Settings)
            else schema.parse(values, "Bad parameter")
        )
        for name, field in schema.model_fields.items():
            if name in given:
                self.undeclare_parameter(name)
            descriptor = ParameterDescriptor(
                description=field.description,
                read_only=name not in self.changeable,
                dynamic_typing=True,
            )
            value: Any = getattr(self.settings, name)
            value = (list(value) or None) if isinstance(value, tuple) else value
            self.declare_parameter(name, value, descriptor, ignore_override=True)
        self.sim_time = self.get_parameter("use_sim_time").value

    def seconds(self) -> float:
        """ROS time. Unless simulated it is the system's, which is far cheaper to read directly."""
        return float(self.get_clock().now().nanoseconds * 1e-9) if self.sim_time else time.time()

    @property
    def needed(self) -> bool:
        """Whether to go on spinning for a while, although the process was told to end."""
        return False

    def wind_down(self) -> None:
        """Called when the process is told to end, while it still spins."""

    def finish(self) -> None:
        """Called once however the process ends, while it can still publish."""


def prefer_udp() -> None:
    """Over Fast DDS's shared memory, a process that joins can hold `publish` up for 333 ms."""
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")


def run(make_node: Callable[[], ConfiguredNode[Any]]) -> int:
    """Spin a node until it sets its exit code or is told to end; return the process's code."""
    # rclpy's own handlers would shut the context down before a stop could be sent.
    told = catch_endings()
    prefer_udp()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        print(f"error: ROS cannot start with these arguments: {error}", file=sys.stderr)
        return 2
    try:
        node = make_node()
        executor = EventsExecutor()
        for each in (node, *node.companions):
            executor.add_node(each)
        # rclpy's logger looks its caller up like this. The first look-up indexes every module, and
        # would hold a running node up for long enough that states go stale.
        inspect.getmodule(inspect.currentframe())
        gc.freeze()  # a full collection of everything imported would take tens of ticks
        try:
            # Once at a time: a longer spin never returns while the callbacks overrun.
            while node.exit_code is None and not told:
                executor.spin_once(timeout_sec=0.05)
            node.wind_down()
            deadline = time.monotonic() + _LINGER
            while node.needed and time.monotonic() < deadline:
                executor.spin_once(timeout_sec=0.05)
        finally:
            node.finish()
            executor.shutdown()
            node.destroy_node()
        return node.exit_code or 0
    except StableMotionError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    finally:
        rclpy.try_shutdown()
