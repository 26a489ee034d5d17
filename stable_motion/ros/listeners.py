"""Find who takes our commands, and ask them how they would read them."""

import time
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from std_msgs.msg import UInt32

from stable_motion.control.acceptance import PARAMETERS, objection
from stable_motion.control.settings import Settings

WATCHDOG = "watchdog"
REACH_TOPIC = f"{WATCHDOG}/reach"  # how many listeners it can stop, ten times a second
_DISCOVERY = 1.0  # s after which a listener is taken to have no parameter service
_ANSWER = 5.0  # s after which one that has it is taken to be no controller
_RETRY = 1.0
_SILENT = 1.0


class Listener:
    """One subscription to the commands."""

    def __init__(self, node: Node, name: str, asked: tuple[str, ...]) -> None:
        self.name = name
        self.client = node.create_client(GetParameters, f"{name}/get_parameters")
        self._answers: dict[str, Any] = dict.fromkeys(asked)
        self._seen, self._asked = time.monotonic(), 0.0

    @property
    def overdue(self) -> bool:
        # A subscription can be discovered seconds before its node's name is.
        expected = self._asked or self.name.endswith("_UNKNOWN_")
        return time.monotonic() - self._seen > (_ANSWER if expected else _DISCOVERY)

    def parameters(self) -> dict[str, Any] | None:
        """Those that it declares; None until it has answered."""
        missing = [name for name, call in self._answers.items() if not (call and call.done())]
        if not missing:
            values = {name: call.result().values for name, call in self._answers.items()}
            return {
                name: parameter_value_to_python(value[0])
                for name, value in values.items()
                if value and value[0].type
            }
        if time.monotonic() > self._asked + _RETRY and self.client.service_is_ready():
            self._asked = time.monotonic()
            for name in missing:  # one at a time, since an undeclared name empties the answer
                if self._answers[name]:
                    self.client.remove_pending_request(self._answers[name])
                self._answers[name] = self.client.call_async(GetParameters.Request(names=[name]))
        return None


class Listeners:
    """Attributes: `count`, of those that were found when last asked, watchdogs aside."""

    def __init__(self, node: Node, publisher: Any, settings: Settings, base_frame: str) -> None:
        self._node, self._publisher = node, publisher
        self._settings, self._base_frame = settings, base_frame
        self._known: dict[bytes, Listener] = {}
        self.count = 0

    def objection(self) -> str:
        """Why no command should be sent yet. It never blocks; call it until the answers are in."""
        topic = self._publisher.topic_name
        found = self._node.get_subscriptions_info_by_topic(topic)
        watchdogs = sum(info.node_name == WATCHDOG for info in found)
        others = {
            bytes(info.endpoint_gid) + info.node_name.encode(): info
            for info in found
            if info.node_name != WATCHDOG
        }
        self.count = len(others)
        for key in set(self._known) - set(others):
            self._node.destroy_client(self._known.pop(key).client)
        for key, info in others.items():
            if problem := self._check(key, info, topic):
                return problem
        if not others or self._publisher.get_subscription_count() <= watchdogs:
            return f"nothing subscribes to {topic}; `command_topic` must be the controller's"
        return ""

    def _check(self, key: bytes, info: Any, topic: str) -> str:
        settings = self._settings
        name = f"{info.node_namespace.rstrip('/')}/{info.node_name}"
        name = name if name.startswith("/") else f"/{name}"  # a bare DDS reader has no namespace
        if not info.topic_type.endswith(f"/{self._publisher.msg_type.__name__}"):
            return f"{name} takes {info.topic_type} on {topic}, and `command` is {settings.command}"
        if key not in self._known:
            self._known[key] = Listener(self._node, name, PARAMETERS[settings.command])
        listener = self._known[key]
        if (theirs := listener.parameters()) is not None:
            return objection(name, theirs, settings, self._base_frame)
        # A node whose own topic this is must be the controller. Others may only be recording.
        if listener.overdue and not topic.startswith(f"{name}/"):
            return ""
        return f"{name} has not yet answered for its parameters"


class WatchdogReports:
    """A watchdog is of use only if it is alive, and has found the controller for itself."""

    def __init__(self, node: Node) -> None:
        self._reach, self._heard = 0, 0.0
        node.create_subscription(UInt32, REACH_TOPIC, self._on_reach, 1)

    def objection(self, listeners: int) -> str:
        if time.monotonic() > self._heard + _SILENT:
            return "the watchdog is not running"
        return "the watchdog has not reached the controller" if self._reach < listeners else ""

    def _on_reach(self, message: UInt32) -> None:
        self._reach, self._heard = message.data, time.monotonic()
