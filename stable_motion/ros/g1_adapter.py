"""The node between a real G1's /lowstate and /arm_sdk and the topics of a ros2_control arm."""

import sys
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import SetBool, Trigger

from stable_motion.control.g1_adapter import AdapterSettings, G1Adapter
from stable_motion.control.unitree import ARMS, JOINTS
from stable_motion.errors import StableMotionError
from stable_motion.ros import messages
from stable_motion.ros.node import STEADY, ConfiguredNode, run

_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


def _answer(act: Callable[[Any], None]) -> Callable[[Any, Any], Any]:
    def serve(request: Any, response: Any) -> Any:
        try:
            act(request)
            response.success = True
        except StableMotionError as refusal:
            response.message = str(refusal)
        return response

    return serve


class ArmController(Node):
    """One arm, as a forward position controller with the parameters that the generator checks."""

    def __init__(self, adapter: G1Adapter, side: str, namespace: str) -> None:
        super().__init__("arm_controller", namespace=namespace, use_global_arguments=False)
        self._adapter, self._side = adapter, side
        self.declare_parameter("joints", list(JOINTS[ARMS[side]]))
        self.declare_parameter("interface_name", "position")
        self.states = self.create_publisher(JointState, "joint_states", 10)
        limp = _answer(lambda request: adapter.set_limp(side, request.data))
        self.create_service(SetBool, "~/limp", limp)
        self._commands: Any = None

    def listen(self) -> None:
        """Subscribe only while commands would move the arm, so that no run starts otherwise."""
        wanted = self._adapter.accepts(self._side)
        if wanted and self._commands is None:
            self._commands = self.create_subscription(
                Float64MultiArray, "commands", self._on_command, _NEWEST
            )
        elif self._commands is not None and not wanted:
            self.destroy_subscription(self._commands)
            self._commands = None

    def _on_command(self, message: Float64MultiArray) -> None:
        self._adapter.command(time.monotonic(), self._side, messages.read(message))


class G1AdapterNode(ConfiguredNode[AdapterSettings]):
    def __init__(self) -> None:
        super().__init__("g1_adapter", AdapterSettings)
        try:
            from unitree_hg.msg import LowCmd, LowState
        except ImportError:
            raise StableMotionError(
                "This needs the unitree_hg messages. Build and source Unitree's unitree_ros2."
            ) from None
        self._adapter = adapter = G1Adapter(self.settings)
        own, both = self.get_namespace(), self.settings.arms == "both"
        self.companions = [
            ArmController(adapter, side, f"{own.rstrip('/')}/{side}" if both else own)
            for side in self.settings.sides
        ]
        self._state, self._command, self._said = JointState(name=list(JOINTS)), LowCmd(), ""
        self._commands = self.create_publisher(LowCmd, "/arm_sdk", 10)
        self.create_subscription(LowState, "/lowstate", self._on_state, _NEWEST)
        self.create_service(Trigger, "~/engage", _answer(self._engage))
        self.create_service(Trigger, "~/release", _answer(lambda _: adapter.release()))
        self.create_timer(1.0 / self.settings.rate, self._tick, clock=STEADY)

    @property
    def needed(self) -> bool:
        return self._adapter.state != "released"

    def wind_down(self) -> None:
        self._adapter.release()

    def _engage(self, _: Any) -> None:
        publishers = self.get_publishers_info_by_topic(self._commands.topic_name)
        if sum(info.node_name == self.get_name() for info in publishers) > 1:
            raise StableMotionError("Another adapter has /arm_sdk. Run one, with `arms` both.")
        self._adapter.engage(time.monotonic())

    def _on_state(self, state: Any) -> None:
        if self._adapter.observe(time.monotonic(), state):
            self._state.velocity = messages.doubles(self._adapter.velocities)
            messages.write(self._state, self._adapter.positions, "", self.seconds())
            for arm in self.companions:
                arm.states.publish(self._state)

    def _tick(self) -> None:
        adapter = self._adapter
        if adapter.tick(time.monotonic(), self._command):
            self._commands.publish(self._command)
        for arm in self.companions:
            arm.listen()
        if (line := ": ".join(filter(None, [adapter.state, adapter.notice]))) != self._said:
            self._said = line
            self.get_logger().info(line)


def main() -> int:
    return run(G1AdapterNode)


if __name__ == "__main__":
    sys.exit(main())
