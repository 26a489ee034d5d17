"""Run seeded episodes in MuJoCo with random starts, pushes and faults; fail if any goes wrong."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from stable_motion.cli.arguments import add_assignments, add_model, assignments
from stable_motion.errors import StableMotionError, require

_MAX_EPISODES = 100_000


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    add_assignments(parser, "motion_generator's parameters, such as robot, command, goal and tool")
    parser.add_argument(
        "-n",
        "--episodes",
        type=int,
        default=100,
        metavar="N",
        help="how many (default: %(default)s)",
    )
    parser.add_argument(
        "--obstacles", action="store_true", help="put obstacles in the way, and judge contact"
    )
    parser.add_argument(
        "--seed", type=int, default=0, help="of the episodes (default: %(default)s)"
    )
    parser.add_argument("--jobs", type=int, default=0, help="processes (default: one for a core)")
    parser.add_argument(
        "-o",
        "--output",
        default="stress",
        metavar="NAME",
        help="writes NAME.json and NAME.png (default: %(default)s)",
    )


def run(args: Namespace) -> int:
    require("sim")
    from tqdm import tqdm

    from stable_motion.control.settings import Settings, configure
    from stable_motion.files import write_atomically
    from stable_motion.model import check_seed
    from stable_motion.ros.arguments import SIMULATED, parameters
    from stable_motion.sim.stress import Report, episodes

    check_seed(args.seed)
    if not 1 <= args.episodes <= _MAX_EPISODES or args.jobs < 0:
        raise StableMotionError(
            f"Give --episodes from 1 to {_MAX_EPISODES:,}, and --jobs of 1 or more."
        )
    given = SIMULATED | parameters(assignments(args.arguments)) | {"model": args.model}
    if "robot" not in given:
        given["robot"] = robot_of(args.model)
    settings = configure(given | {"autostart": False}, Settings)
    name = args.output.removesuffix(".json").removesuffix(".png")
    trial = f"{name}.{os.getpid()}.trial"  # better to know now than after the episodes
    write_atomically(trial, b"")
    os.remove(os.path.expanduser(trial))

    cores = os.cpu_count() or 1
    jobs = min(args.jobs or cores, cores)
    results = episodes(settings, args.episodes, args.seed, jobs, args.obstacles)
    progress = tqdm(results, total=args.episodes, unit="episode", leave=False, disable=None)
    report = Report(settings, args.seed, list(progress))
    print(report)
    report.save_json(f"{name}.json")
    report.save_picture(f"{name}.png")
    print(f"Saved {name}.json and {name}.png.")
    return 1 if report.failed else 0


def robot_of(model: str) -> str:
    """The shipped robot that shows the model, or has its joints, or its tip; otherwise the G1."""
    from stable_motion.control.settings import read_robot
    from stable_motion.files import shipped
    from stable_motion.loading import load

    taught = load(model).metadata

    def suits(file: Path) -> tuple[bool, ...]:
        robot, simulation = read_robot(str(file))
        shows = simulation is not None and simulation.model == model
        return (
            shows,
            set(taught.names or ()) == set(robot.joints),
            taught.tip_frame == robot.tip_frame,
        )

    best = max(sorted(shipped("config").glob("*.yaml")), key=suits)
    return best.stem if any(suits(best)) else "g1"
