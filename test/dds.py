"""Helpers for tests over real DDS between processes."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.experimental import EventsExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from stable_motion.ros.node import LATCHED

SHELL_DOMAIN = int(os.environ["ROS_DOMAIN_ID"])
SIM_DOMAIN = 93
DEMO = [sys.executable, "-m", "stable_motion", "demo", "once:=true", f"domain:={SIM_DOMAIN}"]


class Peer:
    """A node of the test's own, on one domain."""

    def __init__(self, domain):
        self.context = rclpy.Context()
        rclpy.init(
            args=[],
            context=self.context,
            domain_id=domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node("test_peer", context=self.context)
        self.executor = EventsExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.statuses = self.collect(DiagnosticStatus, "motion_generator/status", LATCHED)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.shutdown()

    def collect(self, kind, topic, qos=None):
        received = []
        qos = qos or QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.node.create_subscription(kind, topic, received.append, qos)
        return received

    def until(self, condition, timeout=90.0):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"timed out; last status: {self.statuses[-1:]}"
            self.executor.spin_once(timeout_sec=0.02)

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def reaches(self, state):
        self.until(lambda: self.statuses and self.statuses[-1].message == state)
        return {pair.key: pair.value for pair in self.statuses[-1].values}

    def call(self, kind, name, node="motion_generator", **fields):
        client = self.node.create_client(kind, f"{node}/{name}")
        self.until(client.service_is_ready)
        answer = client.call_async(kind.Request(**fields))
        self.until(answer.done)
        return answer.result()


@contextmanager
def running(command, **options):
    """A process whose `output()` can be read at any time, and that is gone afterwards."""
    with tempfile.NamedTemporaryFile("r") as log, open(log.name, "a") as sink:
        process = subprocess.Popen(command, stdout=sink, stderr=sink, **options)
        process.output = lambda: (log.seek(0), log.read())[1]
        try:
            yield process
        finally:
            process.terminate()
            process.wait(30)
