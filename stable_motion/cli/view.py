"""Watch, disturb and teach a motion in a browser."""

from argparse import ArgumentParser, Namespace

from stable_motion.cli.arguments import add_assignments, assignments
from stable_motion.cli.demo import start


def configure(parser: ArgumentParser) -> None:
    add_assignments(
        parser,
        "a model file or a shipped one's name, then any of `demo`'s arguments, such as "
        "robot, sim, port, control and folder",
        metavar="[MODEL] NAME:=VALUE",
    )


def run(args: Namespace) -> int:
    words = list(args.arguments)
    # The one who opens the page starts the motion, and does the pushing.
    given = {"view": "true", "autostart": "false", "disturbance": "none"}
    if words and ":=" not in words[0]:
        given["model"] = words.pop(0)
    return start(given | assignments(words))
