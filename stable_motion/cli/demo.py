"""Start what humanoid.launch.py starts, without `ros2 launch`."""

import os
from argparse import ArgumentParser, Namespace

from stable_motion.cli.arguments import add_assignments, assignments
from stable_motion.errors import require


def configure(parser: ArgumentParser) -> None:
    add_assignments(
        parser,
        "launch arguments: sim, robot, model, disturbance, command, namespace, once, picture, "
        "gui, domain, view, port, control, folder, markers, and motion_generator's parameters, "
        "such as goal, tool and speed",
    )


def run(args: Namespace) -> int:
    return start(assignments(args.arguments))


def start(arguments: dict[str, str]) -> int:
    from stable_motion.ros.bringup import plan
    from stable_motion.ros.supervise import supervise

    processes = plan(arguments, os.environ)
    require("ros")
    return supervise(processes)
