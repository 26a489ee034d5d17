"""The options that say how to read recordings, which `train` and `check` share."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from stable_motion.demos.options import Reading

if TYPE_CHECKING:
    from stable_motion import Demonstrations


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading", "A message says so if one of these is needed.")
    for option in fields(Reading):
        kind = float if isinstance(option.default, float) else str
        group.add_argument(f"--{option.name.replace('_', '-')}", type=kind, **option.metadata)
    group.add_argument(
        "--split", action="store_true", help="into motions, wherever the gripper opens or closes"
    )


def read(args: Namespace, **defaults: Any) -> "list[Demonstrations]":
    import stable_motion as sm

    given = {option.name: getattr(args, option.name) for option in fields(Reading)}
    options = defaults | {name: value for name, value in given.items() if value is not None}
    if args.split:
        return sm.read_motions(args.recordings, **options)
    return [sm.read_demos(args.recordings, **options)]


def describe(demos: "Demonstrations") -> str:
    count = f"{len(demos)} demonstration{'s' * (len(demos) > 1)}"
    heading = f"Read {count} in {demos.space} space: {', '.join(demos.names or ())}."
    return "\n  ".join([heading, *demos.notes])
