"""Write a timed trajectory from rest to rest, at the taught pace and without a robot's limits."""

import csv
import io
from argparse import ArgumentParser, Namespace
from pathlib import Path

from stable_motion.cli.arguments import accept_negative_lists, add_model, numbers
from stable_motion.errors import StableMotionError


def configure(parser: ArgumentParser) -> None:
    accept_negative_lists(parser)
    add_model(parser)
    parser.add_argument(
        "--from",
        dest="start",
        nargs="+",
        metavar="STATE",
        help="numbers, with commas or spaces between (default: the first taught start)",
    )
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE.csv", help="the table to write"
    )
    parser.add_argument("--dt", type=float, default=0.01, help="seconds (default: %(default)s)")
    parser.add_argument("--seed", type=int, help="draws a route and a variation (default: typical)")
    parser.add_argument("--route", type=int, help="the taught route to take, as `plot` numbers it")


def run(args: Namespace) -> int:
    import stable_motion as sm
    from stable_motion.evaluate.trajectory import timed_trajectory
    from stable_motion.files import as_cell, write_atomically

    if Path(args.output).suffix.lower() == ".onnx":
        raise StableMotionError(f"{args.output} is a model's name; give a .csv file to write.")
    model = sm.load(args.model)
    start = model.state(numbers(args.start) if args.start else model.starts[0], "--from")
    states = timed_trajectory(model, start, args.dt, args.seed, args.route)

    names = model.names or [f"x{column}" for column in range(model.size)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["t", *map(as_cell, names)])
    writer.writerows([f"{i * args.dt:.9g}", *state] for i, state in enumerate(states.tolist()))
    write_atomically(args.output, text.getvalue().encode())
    print(f"Saved {args.output}: {len(states)} states over {(len(states) - 1) * args.dt:.2f} s.")
    return 0
