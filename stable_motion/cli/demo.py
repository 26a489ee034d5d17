"""Start what humanoid.launch.py starts, without `ros2 launch`."""

import os
from argparse import ArgumentParser, Namespace

from stable_motion.errors import StableMotionError, require


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "arguments",
        nargs="*",
        metavar="NAME:=VALUE",
        help="launch arguments: sim, robot, model, disturbance, command, namespace, once, picture, "
        "domain, and motion_generator's parameters, such as goal, scale, tool and speed",
    )


def run(args: Namespace) -> int:
    from stable_motion.ros.bringup import plan
    from stable_motion.ros.supervise import supervise

    for argument in args.arguments:
        if ":=" not in argument:
            raise StableMotionError(f"Write {argument!r} as NAME:=VALUE, such as model:=pour.onnx.")
    processes = plan(dict(argument.split(":=", 1) for argument in args.arguments), os.environ)
    require("ros")
    return supervise(processes)
