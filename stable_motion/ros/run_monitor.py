"""Tell a person how a run goes, picture it, and with `once` end the launch with its outcome."""

import sys

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped

from stable_motion.arrays import Array
from stable_motion.ros import messages
from stable_motion.ros.node import LATCHED, ConfiguredNode, run
from stable_motion.ros.scene import HAND_TOPIC, STATUS_TOPIC, SceneSettings
from stable_motion.sim.outcome import judge

_ENDINGS = ("reached", "stopped", "stalled", "fault")
_AFTERMATH = 0.5  # s to go on watching, since a fault shows before the arm is at rest


class RunMonitor(ConfiguredNode[SceneSettings]):
    def __init__(self) -> None:
        super().__init__("run_monitor", SceneSettings)
        self._travelled: list[Array] = []  # true poses; only a simulation publishes them
        self._watching = False
        self._judged = ""  # the last run that was summed up
        self._ended = self._told = 0.0
        self.create_subscription(DiagnosticStatus, STATUS_TOPIC, self._on_status, LATCHED)
        self.create_subscription(PoseStamped, HAND_TOPIC, self._on_hand, 10)

    def _on_hand(self, message: PoseStamped) -> None:
        if not self._watching:
            self._travelled.clear()
        self._travelled.append(messages.read(message))

    def _on_status(self, status: DiagnosticStatus) -> None:
        now, values = self.seconds(), {pair.key: pair.value for pair in status.values}
        if status.message not in _ENDINGS:
            self._watching, self._ended = status.message == "running", 0.0
            if self._watching and now > self._told + 1.0 and values["distance"] != "nan":
                self._told = now
                self.get_logger().info(f"distance to the goal: {float(values['distance']):.3f}")
        elif not self._ended:
            self._ended = now
        elif now > self._ended + _AFTERMATH and self._judged != values["run"]:
            self._judged = values["run"]
            arrived = self._sum_up(status.message, values)
            self._watching = False
            if self.settings.once:
                self.exit_code = 0 if arrived else 1

    def _as_run(self, values: dict[str, str]) -> SceneSettings:
        """The model and the goal may have been changed since the launch."""
        goal = tuple(map(float, values["goal"].split()))
        return self.settings.model_copy(
            update={"model": values["model"], "goal": goal, "goal_frame": ""}
        )

    def _sum_up(self, state: str, values: dict[str, str]) -> bool:
        arrived, summary = state == "reached", f"Outcome: {state}."
        if self._travelled and int(values["ticks"]):
            outcome = judge(self._as_run(values), self._travelled)
            arrived = arrived and outcome.at_goal
            summary += f" {outcome.summary}"
            if self.settings.picture:
                outcome.draw(summary, self.settings.picture)
                summary += f" Picture: {self.settings.picture}."
            due = int(values["ticks"]) + int(values["missed_ticks"])
            summary += f" Missed {values['missed_ticks']} of {due} ticks."
        self.get_logger().info(summary)
        return arrived


def main() -> int:
    return run(RunMonitor)


if __name__ == "__main__":
    sys.exit(main())
