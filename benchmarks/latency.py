"""The generator beside a bare echo node, at 1 kHz: its start, its answers, and a long run.

python benchmarks/latency.py [SECONDS of the long run]

This process is an ideal arm for both nodes, and sends them its states half a period apart.
"""

import array
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path

import numpy as np
import pinocchio as pin
import psutil
import rclpy
from common import launch_seconds, table, verdict
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.experimental import EventsExecutor
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

import stable_motion as sm
from stable_motion.control.poses import moved, to_se3
from stable_motion.control.settings import Settings, configure
from stable_motion.ros import messages
from stable_motion.ros.bringup import isolate
from stable_motion.ros.node import LATCHED, STATES
from stable_motion.sim.robot import SimulatedRobot

PERIOD = 0.001
POUR = {"robot": "g1", "model": "g1_pour"}
CASES = {
    "joint_position": POUR,
    "joint_trajectory": POUR | {"command": "joint_trajectory"},
    "joint_velocity": POUR | {"command": "joint_velocity"},
    "pose": POUR | {"command": "pose", "state": "pose"},
    "twist": POUR | {"command": "twist", "state": "pose"},
    "joint_position, gmr_sontag": {"robot": "g1", "model": "g1_place"},
    "joint_position, 17 joints": {"robot": "g1_upper", "model": "g1_lift"},
}


class Line:
    """The states to one node, and its commands, with the times of both."""

    def __init__(self, node, namespace, settings, state):
        self.sent, self.heard, self.last = array.array("d"), array.array("d"), None
        self._states = node.create_publisher(type(state), f"{namespace}/{settings.states_from}", 10)
        kind = messages.COMMAND_TYPES[settings.command]
        node.create_subscription(kind, f"{namespace}/commands", self._hear, STATES)

    def send(self, state):
        self.sent.append(time.perf_counter())
        self._states.publish(state)

    def _hear(self, command):
        self.heard.append(time.perf_counter())
        self.last = command

    def during(self, spans):
        """The microseconds from each state to the next command, and the % of ticks with none."""
        sent, heard, waits, gaps = np.array(self.sent), np.array(self.heard), [], []
        for begin, end in spans:
            answers = heard[(begin < heard) & (heard < end)]
            asked = sent[(answers[0] < sent) & (sent < answers[-1])]
            waits.append(answers[np.searchsorted(answers, asked)] - asked)
            gaps.append(np.diff(answers) / PERIOD)
        gaps = np.concatenate(gaps)
        missed = np.maximum(np.floor(gaps + 0.01) - 1.0, 0.0).sum() / gaps.sum()
        return 1e6 * np.concatenate(waits), 100 * missed


class Bench:
    def __init__(self, node, parameters):
        self.parameters = parameters | {
            "rate": 1 / PERIOD,
            "speed": 0.4,
            "command_topic": "commands",
        }
        self.settings = settings = configure(self.parameters, Settings)
        robot = SimulatedRobot(settings, sm.load(settings.model))
        self._first, self._state = robot.arm.positions, JointState(name=list(settings.joints))
        if settings.state == "pose":
            self._first, self._state = pin.SE3ToXYZQUAT(robot.tip()), PoseStamped()
        self._values, self.status, self._reason = self._first, "silent", ""
        self.ours, self.echo = (Line(node, n, settings, self._state) for n in ("ours", "echo"))
        self._turns = cycle([self.ours, self.echo])
        self._start = node.create_client(Trigger, "ours/motion_generator/start")
        node.create_subscription(
            DiagnosticStatus, "ours/motion_generator/status", self._on, LATCHED
        )
        node.create_timer(PERIOD / 2, self._report)
        self._executor = EventsExecutor()
        self._executor.add_node(node)

    def generator(self):
        given = [
            word for pair in self.parameters.items() for word in ("-p", "{}:={}".format(*pair))
        ]
        module = "stable_motion.ros.motion_generator"
        return process("-m", module, "--ros-args", "-r", "__ns:=/ours", *given)

    def echo_node(self):
        command = messages.command_message(self.settings)
        content = serialize_message(messages.write(command, np.resize(self._first, 17), "", 0.0))
        kinds = [f"{m.__module__.split('.')[0]}/{type(m).__name__}" for m in (self._state, command)]
        script = str(Path(__file__).with_name("echo.py"))
        return process(script, self.settings.states_from, *kinds, content.hex())

    def until(self, condition):
        deadline = time.monotonic() + 60.0
        while not condition():
            if time.monotonic() > deadline:
                sys.exit(f"Timed out while the generator was {self.status}: {self._reason}")
            self._executor.spin_once(timeout_sec=0.05)

    def motion(self):
        """Run from the start to the goal; gives the span of time in which commands were due."""
        self._values, self.ours.last, calm = self._first, None, time.monotonic() + 0.5
        self.until(lambda: time.monotonic() > calm and self._start.service_is_ready())
        self._start.call_async(Trigger.Request())
        self.until(lambda: self.status == "running")
        begin = time.perf_counter()
        self.until(lambda: self.status != "running")
        if self.status != "reached":
            sys.exit(f"A motion ended as {self.status}: {self._reason}")
        return begin, time.perf_counter()

    def close(self):
        self._executor.shutdown()

    def _on(self, status):
        self.status, self._reason = status.message, status.values[0].value

    def _report(self):
        line = next(self._turns)
        if line is self.echo and self.ours.last is not None and self.status == "running":
            self._obey(messages.read(self.ours.last))
        line.send(messages.write(self._state, self._values, self.settings.base_frame, time.time()))

    def _obey(self, command):
        if self.settings.commands_position:
            self._values = command
        elif self.settings.commands_joints:
            self._values = self._values + PERIOD * command
        else:
            self._values = pin.SE3ToXYZQUAT(moved(to_se3(self._values), PERIOD * command))


@contextmanager
def process(*arguments):
    started = psutil.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL)
    try:
        yield started
    finally:
        started.terminate()
        started.wait()


@contextmanager
def bench_for(parameters):
    with ExitStack() as stack:
        rclpy.init(args=[])
        stack.callback(rclpy.shutdown)
        node = rclpy.create_node("arm")
        stack.callback(node.destroy_node)
        bench = Bench(node, parameters)
        stack.callback(bench.close)
        yield bench


def compare(parameters, seconds):
    """Motions for at least that long. Memory is read after each, from the second on."""
    with bench_for(parameters) as bench, bench.generator() as generator, bench.echo_node():
        bench.until(lambda: bench.status == "ready" and bench.echo.heard)
        spans, memory = [], []
        while not spans or sum(end - begin for begin, end in spans) < seconds:
            spans.append(bench.motion())
            memory.append(generator.memory_info().rss / 1e6)
    (ours, missed), (echo, echo_missed) = bench.ours.during(spans), bench.echo.during(spans)
    medians = np.median(ours), np.median(echo)
    growth = memory[-1] - memory[1] if len(memory) > 2 else ""
    return [*medians, np.divide(*medians), np.quantile(ours, 0.99), missed, echo_missed, growth]


def start_up(parameters):
    """Seconds until the generator is ready, until the echo node answers, and of the imports."""
    imports = launch_seconds("-c", "import rclpy, pinocchio, onnxruntime")
    with bench_for(parameters) as bench:
        begin = time.perf_counter()
        with bench.generator():
            bench.until(lambda: bench.status == "ready")
            ready = time.perf_counter() - begin
    with bench_for(parameters) as bench:
        begin = time.perf_counter()
        with bench.echo_node():
            bench.until(lambda: bench.echo.heard)
    return ready, bench.echo.heard[0] - begin, imports


def main(seconds=600):
    environment = isolate(os.environ, "89")
    os.environ.clear()
    os.environ.update(environment)
    starts = []
    for robot, model in (("panda", "panda_place"), ("g1", "g1_pour"), ("g1_upper", "g1_lift")):
        runs = [start_up({"robot": robot, "model": model}) for _ in range(5)]
        ready, echo, imports = np.median(runs, axis=0)
        starts.append([robot, ready, echo, imports, ready / imports])
    table(["Robot", "Ready, s", "Echo node, s", "Imports, s", "Of the imports"], starts)
    rows = [[name, *compare(parameters, 0.0)] for name, parameters in CASES.items()]
    rows.append([f"joint_position, for {seconds} s", *compare(POUR, float(seconds))])
    heads = ["Median, us", "Echo's", "Ratio", "99 %, us", "Missed, %", "Echo's", "Growth, MB"]
    table(["Command", *heads], rows)
    print()
    *_, missed, echo_missed, growth = rows[-1]
    met = [verdict(f"start to ready, {row[0]}, of the imports", row[-1], 2) for row in starts]
    met += [verdict(f"state to command, {row[0]}, of the echo's", row[3], 2) for row in rows]
    met.append(verdict("ticks missed beyond the echo's, %", missed - echo_missed, 0.1))
    met.append(verdict("growth of memory, MB", growth or 0.0, 1))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
