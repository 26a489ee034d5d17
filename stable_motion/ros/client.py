"""Run motions on a `motion_generator` from a script, one after another."""

import time
from collections.abc import Callable, Sequence
from numbers import Real
from types import TracebackType
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from stable_motion.arrays import as_array
from stable_motion.errors import StableMotionError
from stable_motion.files import PathLike, as_path
from stable_motion.ros.node import LATCHED, prefer_udp

_FAILURES = ("stopped", "stalled", "fault")
_SILENCE = 5.0  # s without a status, which comes four times a second
_STOPPING = 3.0  # s


class Client:
    """Has a ROS context of its own, so it works with or without the script's.

    `node` is the generator's name, with its namespace. `domain` defaults to ROS_DOMAIN_ID.
    """

    def __init__(self, node: str = "motion_generator", *, domain: int | None = None) -> None:
        prefer_udp()
        self._name, self._context = node, rclpy.Context()
        rclpy.init(
            args=[],
            context=self._context,
            domain_id=domain,
            signal_handler_options=SignalHandlerOptions.NO,  # Ctrl-C must leave us able to stop
        )
        self._node = ours = rclpy.create_node("motion_client", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(ours)
        self._status: dict[str, str] = {}
        self._heard = 0.0
        try:
            ours.create_subscription(DiagnosticStatus, f"{node}/status", self._on_status, LATCHED)
        except rclpy.exceptions.NameValidationException:
            self.close()
            raise StableMotionError(f"{node!r} is no ROS name, as left/motion_generator.") from None
        self._start, self._stop = (
            ours.create_client(Trigger, f"{node}/{s}") for s in ("start", "stop")
        )
        self._set = ours.create_client(SetParametersAtomically, f"{node}/set_parameters_atomically")

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        if not self._context.ok():
            return
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.try_shutdown()

    def run(
        self,
        model: PathLike,
        goal: Sequence[float] | None = None,
        timeout: float = 60.0,
        *,
        goal_frame: str = "",
    ) -> dict[str, str]:
        """Stop any motion, run this one, and return the status's values once it has `reached`.

        `goal` is as the parameter, and by default as taught. Any other ending raises with its
        reason. So does `timeout`, in seconds on the wall clock; it and Ctrl-C stop the arm.
        """
        if not self._context.ok():
            raise StableMotionError("This client is closed; make another.")
        if not (isinstance(timeout, Real) and timeout > 0.0):
            raise StableMotionError(f"`timeout` is {timeout!r}; give seconds above 0, or math.inf.")
        path, deadline = as_path(model), time.monotonic() + timeout
        values = [] if goal is None else as_array(goal, "`goal`").ravel().tolist()
        parameters = [
            Parameter("model", value=str(path.resolve() if path.is_file() else path)),
            Parameter("goal", Parameter.Type.DOUBLE_ARRAY, values),
            Parameter("goal_frame", value=goal_frame or ""),
        ]
        try:
            self._halt(deadline)
            messages = [parameter.to_parameter_msg() for parameter in parameters]
            request = SetParametersAtomically.Request(parameters=messages)
            if not (result := self._call(self._set, request, deadline).result).successful:
                raise StableMotionError(result.reason)
            self._until(lambda: self._status.get("state", "waiting") != "waiting", deadline)
            return self._follow(model, deadline)
        except (KeyboardInterrupt, TimeoutError) as cause:
            seen = self._described()
            self._stop_quietly()
            if isinstance(cause, KeyboardInterrupt):
                raise
            raise StableMotionError(f"{model} did not end within {timeout:g} s: {seen}") from None

    def _follow(self, model: PathLike, deadline: float) -> dict[str, str]:
        """Only a status with the number that the start gave is this run's."""
        if not (answer := self._call(self._start, Trigger.Request(), deadline)).success:
            raise StableMotionError(answer.message)
        run, self._status = int(answer.message.split()[-1]), {}
        self._until(lambda: int(self._status.get("run", 0)) >= run and self._over(run), deadline)
        if int(self._status["run"]) != run:
            raise StableMotionError(f"Another run took the place of {model}.")
        if self._status["state"] in _FAILURES:
            raise StableMotionError(f"{model} ended as {self._described()}")
        return self._status | {"state": "reached"}  # a newer goal may have made it `ready` since

    def _over(self, run: int) -> bool:
        return int(self._status["run"]) > run or self._status["state"] != "running"

    def _halt(self, deadline: float) -> None:
        """A fault shows while the arm still brakes, so ask until it is at rest."""
        while self._call(self._stop, Trigger.Request(), deadline).message == "braking":
            time.sleep(0.05)
        self._status = {}

    def _stop_quietly(self) -> None:
        try:
            if self._stop.service_is_ready():
                self._halt(time.monotonic() + _STOPPING)
        except (TimeoutError, StableMotionError):
            pass  # the cause that is being raised says more

    def _call(self, service: Any, request: Any, deadline: float) -> Any:
        self._until(service.service_is_ready, deadline)
        answer = service.call_async(request)
        self._until(answer.done, deadline)
        return answer.result()

    def _until(self, condition: Callable[[], bool], deadline: float) -> None:
        began = time.monotonic()
        while not condition():
            if not time.monotonic() < deadline:
                raise TimeoutError
            if self._heard and time.monotonic() > max(self._heard, began) + _SILENCE:
                self._stop.call_async(Trigger.Request())
                raise StableMotionError(f"{self._name} has fallen silent. Check that it runs.")
            self._executor.spin_once(timeout_sec=0.02)

    def _described(self) -> str:
        if not self._status:
            return f"no status from {self._name}. Check that it runs, and ROS_DOMAIN_ID."
        return ": ".join(filter(None, [self._status["state"], self._status["reason"]])) + "."

    def _on_status(self, status: DiagnosticStatus) -> None:
        self._status = {pair.key: pair.value for pair in status.values} | {"state": status.message}
        self._heard = time.monotonic()
