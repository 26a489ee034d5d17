"""The `stable-motion` command. Each module has `configure(parser)` and `run(args)`.

Modules import what they need inside `run`, so that `--help` and errors come at once.
"""

import argparse
import sys
from collections.abc import Sequence

from stable_motion import StableMotionError, __version__
from stable_motion.cli import check, demo, plot, record, rollout, stress, train, train_policy, view


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stable-motion", description="Learn a stable motion, and run it on a robot arm."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (record, train, train_policy, check, rollout, plot, demo, view, stress):
        name = module.__name__.rpartition(".")[2].replace("_", "-")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run)
        module.configure(command)
    return parser


def parse(argv: Sequence[str] | None = None) -> argparse.Namespace:
    parser = make_parser()
    args, rest = parser.parse_known_args(argv)
    # argparse takes positional words in one stretch, but NAME:=VALUE may follow an option too.
    if rest and not ("arguments" in args and all(":=" in word for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    args.arguments = [*getattr(args, "arguments", ()), *rest]
    return args


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(argv)
    try:
        return int(args.run(args))
    except StableMotionError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
