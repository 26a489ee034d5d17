"""Run a model on an arm; with no arguments, on a simulated Unitree G1 that is pushed."""

import os

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from stable_motion.ros import bringup
from stable_motion.ros.arguments import ARGUMENTS


def start(context):
    arguments = {name: context.launch_configurations[name] for name in ARGUMENTS}
    plan = bringup.plan(arguments, os.environ)

    def node(process, afterwards):
        def on_exit(event, context):
            if context.is_shutdown:
                return None
            if event.returncode != 0:  # only an exception makes `ros2 launch` exit non-zero
                raise RuntimeError(f"{process.executable} failed; its reason is above")
            return afterwards

        return Node(
            package="stable_motion",
            executable=process.executable,
            ros_arguments=process.ros_arguments,
            env=plan.environment,
            output="screen",
            on_exit=on_exit,
        )

    nodes = [LogInfo(msg=plan.notice), *(node(each, [Shutdown()]) for each in plan.processes)]
    return [node(plan.preflight, nodes)] if plan.preflight else nodes


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])
