"""A bare rclpy node that answers each state with one fixed command: the baseline of latency.py."""

import sys
from importlib import import_module

import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message


def kind(name):
    package, message = name.split("/")
    return getattr(import_module(f"{package}.msg"), message)


if __name__ == "__main__":
    topic, state, command, content = sys.argv[1:]
    rclpy.init(args=[])
    node = rclpy.create_node("echo", namespace="echo")
    answer = deserialize_message(bytes.fromhex(content), kind(command))
    commands = node.create_publisher(type(answer), "commands", 1)
    qos = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.create_subscription(kind(state), topic, lambda _: commands.publish(answer), qos)
    executor = EventsExecutor()
    executor.add_node(node)
    while True:
        executor.spin_once(timeout_sec=0.05)  # as the generator does
