"""The node that runs a model on an arm. It converts messages and keeps time; Controller decides."""

import sys
import time
from contextlib import suppress
from threading import Thread
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from stable_motion.control.controller import Controller, Status
from stable_motion.control.pacing import Pacing
from stable_motion.control.sensing import JointSensor, PoseSensor
from stable_motion.control.settings import Settings
from stable_motion.control.switch import CLEARED
from stable_motion.control.tree import Tree
from stable_motion.control.urdf import read_urdf
from stable_motion.errors import StableMotionError
from stable_motion.files import find
from stable_motion.loading import load
from stable_motion.ros import messages
from stable_motion.ros.listeners import Listeners, WatchdogReports
from stable_motion.ros.node import LATCHED, STATES, STEADY, ConfiguredNode, run
from stable_motion.ros.obstacle_markers import read_markers

_NO_URDF = Status("waiting", "no URDF: set `urdf`, or publish robot_description")
_PATH_POSES = 100
_SWITCH_INTERVAL = 2e-4  # s for which the check of a model may keep a tick waiting


class MotionGenerator(ConfiguredNode[Settings]):
    changeable = ("speed", "model", "goal", "goal_frame", "seed", "route")

    def __init__(self) -> None:
        super().__init__("motion_generator", Settings)
        settings = self.settings
        self._model = load(settings.model)
        self._controller: Controller | None = None
        self._command = messages.command_message(settings)
        self._commands = self.create_publisher(type(self._command), settings.command_topic, 1)
        self._statuses = self.create_publisher(DiagnosticStatus, "~/status", LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._paths = self.create_publisher(Path, "~/path", LATCHED)
        self._reported: Status | None = None
        self._diagnosed = 0.0
        self._checking: Thread | None = None  # a new model
        self._showing = False  # whether parameters are only being brought up to date

        urdf = read_urdf(settings)
        if urdf or settings.state == "pose":
            self._connect(urdf)
        if not urdf:
            self.create_subscription(String, "robot_description", self._on_urdf, LATCHED)
        self.create_service(Trigger, "~/start", self._on_start)
        self.create_service(Trigger, "~/stop", self._on_stop)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.create_timer(0.25, self._report, clock=STEADY)

    def finish(self) -> None:
        """Brake on our own time, since the ROS clock may have stopped."""
        if self._controller is None:
            return
        self._controller.stop("the process was told to end")
        now, period = self.seconds(), 1.0 / self.settings.rate
        while self._controller.commanding:
            time.sleep(period)
            now += period
            self._send(self._controller, now)
        self._report()

    def _on_urdf(self, message: String) -> None:
        if self._controller is None:
            self._connect(message.data)
        elif self._controller.frames.tree is None:
            self._controller.frames.tree = Tree(message.data)

    def _connect(self, urdf: str) -> None:
        self._controller = controller = Controller(self._model, self.settings, urdf)
        self._listeners = Listeners(self, self._commands, self.settings, controller.frames.base)
        self._watchdog = WatchdogReports(self) if self.settings.watchdog else None
        self._ask_listeners()
        sensor, pacing = controller.sensor, Pacing(self.settings.rate)

        def on_state(message: Any) -> None:
            now, stamp = self.seconds(), messages.seconds(message.header.stamp)
            if isinstance(sensor, JointSensor):
                sensor.observe(now, message.name, message.position, stamp, message.velocity)
            elif isinstance(sensor, PoseSensor):
                sensor.observe(now, message.header.frame_id, messages.read(message), stamp)
            if pacing.on_state(now, sensor.time):
                tick(now)

        def on_timer() -> None:
            if pacing.on_timer(now := self.seconds()):
                tick(now)

        def tick(now: float) -> None:
            state = controller.state
            self._send(controller, now)
            controller.prepare()
            if controller.state != state:
                self._report()

        def on_goal_pose(goal: PoseStamped) -> None:
            controller.set_goal_pose(self.seconds(), goal.header.frame_id, messages.read(goal))

        def on_goal_joints(goal: JointState) -> None:
            controller.set_goal_joints(goal.name, goal.position)

        def on_obstacles(markers: MarkerArray) -> None:
            now = self.seconds()
            read_markers(markers, controller.obstacles, now, sensor.joints(now))

        kind = JointState if isinstance(sensor, JointSensor) else PoseStamped
        self.create_subscription(kind, sensor.topic, on_state, STATES)
        self.create_subscription(PoseStamped, "~/goal_pose", on_goal_pose, 1)
        self.create_subscription(JointState, "~/goal_joints", on_goal_joints, 1)
        self.create_subscription(MarkerArray, "~/obstacles", on_obstacles, 100)
        self.create_timer(1.0 / self.settings.rate, on_timer)
        self.create_timer(0.02, self._take_model, clock=STEADY)
        self.create_timer(0.02, self._ask_listeners, clock=STEADY)

    def _ask_listeners(self) -> None:
        if self._controller is not None and not self._controller.commanding:
            objection = self._listeners.objection()
            if self._watchdog and not objection:
                objection = self._watchdog.objection(self._listeners.count)
            self._controller.objection = objection

    def _send(self, controller: Controller, now: float) -> None:
        command = controller.tick(now)
        if command is not None:
            frame = controller.frames.base
            self._commands.publish(messages.write(self._command, command, frame, now))

    def _on_start(self, _: Any, response: Trigger.Response) -> Trigger.Response:
        try:
            if self._controller is None:
                raise StableMotionError(f"Cannot start: {_NO_URDF.reason}.")
            self._ask_listeners()
            self._controller.start(self.seconds())
            response.success, response.message = True, f"run {self._controller.status.run}"
        except StableMotionError as refusal:
            response.message = str(refusal)
            self.get_logger().warning(response.message)
        self._report()
        return response

    def _on_stop(self, _: Any, response: Trigger.Response) -> Trigger.Response:
        if self._controller is not None:
            self._controller.stop()
            response.message = "braking" if self._controller.commanding else "at rest"
        else:
            self.settings = self.settings.model_copy(update={"autostart": False})
        response.success = True
        return response

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        given = {p.name: p.value for p in parameters if p.name in self.changeable}
        try:
            if given and not self._showing:
                self._change(given)
        except StableMotionError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _change(self, given: dict[str, Any]) -> None:
        """While commands are due, another thread checks a model, and the status tells."""
        settings = Settings.parse(self.settings.model_dump() | given, "Bad parameter")
        changes = {name: getattr(settings, name) for name in given if name != "speed"}
        controller = self._controller
        if controller is None:
            if "model" in changes:
                self._model = load(settings.model)
                settings = settings.model_copy(update=CLEARED | changes)
        elif "model" in changes:
            find(settings.model, "model", "models", ".onnx")
            switch = controller.propose(self.seconds(), changes)
            if controller.commanding:
                self._checking = Thread(target=switch.check, daemon=True)
                self._checking.start()
            else:
                switch.check()
                controller.switch(self.seconds())
        elif changes:
            controller.change(self.seconds(), changes)
        self.settings = settings
        if controller:
            controller.speed = settings.speed

    def _take_model(self) -> None:
        if self._controller and self._checking and not self._checking.is_alive():
            self._checking = None
            with suppress(StableMotionError):  # the status has the reason
                self._controller.switch(self.seconds())
            self._report()

    def _show_parameters(self, controller: Controller) -> None:
        """A refused model, a switch and a goal's message all leave parameters behind."""
        names = [name for name in self.changeable if name != "speed"]
        current = {name: getattr(controller.settings, name) for name in names}
        stale = [name for name in names if current[name] != getattr(self.settings, name)]
        if stale and not self._checking:
            self.settings, self._showing = self.settings.model_copy(update=current), True
            values = [Parameter(name, *_typed(getattr(self.settings, name))) for name in stale]
            self.set_parameters_atomically(values)
            self._showing = False

    def _report(self) -> None:
        status, last = self._controller.status if self._controller else _NO_URDF, self._reported
        message = messages.status_message(
            status, self.get_fully_qualified_name(), self.settings.robot
        )
        self._statuses.publish(message)
        self._reported = status
        changed = last is None or (status.state, status.reason) != (last.state, last.reason)
        if changed:
            self.get_logger().info(f"{status.state}{': ' if status.reason else ''}{status.reason}")
        if changed or time.monotonic() > self._diagnosed + 1.0:
            self._diagnosed = time.monotonic()
            report = messages.stamp(DiagnosticArray(status=[message]), self.seconds())
            self._diagnostics.publish(report)
        if self._controller is not None:
            self._show_parameters(self._controller)
        if self._controller is not None and status.run != (last.run if last else 0):
            self._publish_path(self._controller)

    def _publish_path(self, controller: Controller) -> None:
        now, frame, poses = self.seconds(), controller.frames.base, controller.prediction.path
        path = messages.stamp(Path(), now)
        path.header.frame_id = frame
        thinned = poses[:: -(1 + len(poses) // _PATH_POSES)][::-1]
        path.poses = [messages.write(PoseStamped(), pose, frame, now) for pose in thinned]
        self._paths.publish(path)


def _typed(value: Any) -> tuple[Any, Any]:
    """An empty list has no type of its own."""
    return (Parameter.Type.DOUBLE_ARRAY, list(value)) if isinstance(value, tuple) else (None, value)


def main() -> int:
    sys.setswitchinterval(_SWITCH_INTERVAL)
    return run(MotionGenerator)


if __name__ == "__main__":
    sys.exit(main())
