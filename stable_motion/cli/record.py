"""Record demonstrations from a live topic; Enter starts and stops each."""

from argparse import ArgumentParser, Namespace

from stable_motion.errors import require
from stable_motion.files import as_path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", help="gets demo_1.csv and so on, after any that it holds")
    parser.add_argument(
        "--topic",
        default="joint_states",
        metavar="NAME",
        help="of JointState, PoseStamped or TransformStamped (default: %(default)s)",
    )


def run(args: Namespace) -> int:
    require("ros")
    from stable_motion.demos.takes import Takes
    from stable_motion.ros.node import run as spin
    from stable_motion.ros.recorder import Recorder

    takes = Takes(as_path(args.folder))
    return spin(lambda: Recorder(takes, args.topic))
