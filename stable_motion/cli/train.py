"""Learn a model from recordings, audit it, and draw it."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from stable_motion.cli.arguments import accept_negative_lists, model_path, numbers, progress_bar
from stable_motion.cli.reading import add_reading_options, describe, read

if TYPE_CHECKING:
    from stable_motion import Demonstrations, Model

_RETRACES = {"auto": None, "yes": True, "no": False}


def configure(parser: ArgumentParser) -> None:
    accept_negative_lists(parser)
    parser.add_argument("recordings", nargs="+", help="bags, tables or arrays, or folders of them")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="MODEL.onnx",
        help="a .png is saved beside it; --split saves MODEL_1.onnx and so on",
    )
    parser.add_argument(
        "--method",
        default="sfmds_hard",
        help="%(default)s (default), sfmds_soft, gmr_sontag or contraction",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the fit (default: %(default)s)")
    parser.add_argument(
        "--workspace",
        nargs="+",
        metavar="BOUNDS",
        help="a box that motions stay in: each column's least value, then each one's greatest",
    )
    parser.add_argument(
        "--retraces",
        choices=_RETRACES,
        default="auto",
        help="whether the motion crosses or retraces itself (default: %(default)s)",
    )
    parser.add_argument("--device", default="cpu", help="where to train: cpu (default) or cuda")
    add_reading_options(parser)


def run(args: Namespace) -> int:
    output = model_path(args.output)
    models = [_learn(demos, args) for demos in read(args)]

    from stable_motion.evaluate.plots import plot_model, save

    # Only now, so that a refusal cannot leave new motions of a task beside old ones.
    for number, model in enumerate(models, start=1):
        path = output.with_stem(f"{output.stem}_{number}") if args.split else output
        model.save(path)
        save(plot_model(model), picture := path.with_suffix(".png"))
        print(f"Saved {path} and {picture}.")
    return 0


def _learn(demos: "Demonstrations", args: Namespace) -> "Model":
    import stable_motion as sm
    from stable_motion.evaluate.audit import report

    print(describe(demos), flush=True)
    with progress_bar(args.method) as progress:
        model = sm.fit(
            demos,
            args.method,
            args.seed,
            workspace=args.workspace and numbers(args.workspace),
            retraces=_RETRACES[args.retraces],
            device=args.device,
            progress=progress,
        )
    print(f"The motion takes {model.duration:.1f} s and ends at {model.goal.round(4).tolist()}.")
    if model.has_progress:
        print("It carries a progress coordinate, so that it can cross or retrace itself.")
    if model.routes > 1:
        print(f"The demonstrations take {model.routes} routes; a motion's seed picks among them.")
    if model.metadata.convergence == "sampled":
        print("This method has no proof of convergence: the audit is its only evidence.")
    if model.metadata.audit:
        print(report(model.metadata.audit))
    return model
