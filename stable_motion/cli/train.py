"""Learn a model from recordings, audit it, and draw it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stable_motion.cli.arguments import accept_negative_lists, numbers
from stable_motion.errors import StableMotionError


def configure(parser: ArgumentParser) -> None:
    accept_negative_lists(parser)
    parser.add_argument("recordings", nargs="+", help="CSV or LASA .mat files, or folders of them")
    parser.add_argument(
        "-o", "--output", required=True, metavar="MODEL.onnx", help="a .png is saved beside it"
    )
    parser.add_argument(
        "--method", default="sfmds_hard", help="%(default)s (default), sfmds_soft or gmr_sontag"
    )
    parser.add_argument("--space", help="torus for continuous joints; otherwise found from columns")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument(
        "--workspace",
        nargs="+",
        metavar="BOUNDS",
        help="a box that motions stay in: each column's least value, then each one's greatest",
    )
    for end in ("base", "tip"):
        parser.add_argument(
            f"--{end}-frame",
            default="",
            metavar="LINK",
            help=f"the {end} of the recorded poses; the node then refuses to take another for it",
        )
    parser.add_argument("--device", default="cpu", help="where to train: cpu (default) or cuda")


def run(args: Namespace) -> int:
    output = Path(args.output)
    if output.suffix.lower() != ".onnx":  # also keeps a slip from overwriting a recording
        raise StableMotionError(f"The model's name must end in .onnx, and {output} does not.")

    from tqdm import tqdm

    import stable_motion as sm
    from stable_motion.evaluate.audit import report
    from stable_motion.evaluate.plots import plot_model, save

    demos = sm.read_demos(args.recordings, args.space)
    columns = ", ".join(demos.names or ())
    print(f"Read {len(demos)} demonstrations in {demos.space} space: {columns}.", *demos.notes)
    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm(desc=args.method, total=1.0, bar_format=layout, leave=False) as bar:
        model = sm.fit(
            demos,
            args.method,
            args.seed,
            workspace=args.workspace and numbers(args.workspace),
            device=args.device,
            progress=lambda done: bar.update(done - bar.n),
        )
    frames = {"base_frame": args.base_frame, "tip_frame": args.tip_frame}
    model.metadata = model.metadata.model_copy(update=frames)
    model.save(output)
    print(f"The motion takes {model.duration:.1f} s and ends at {model.goal.round(4).tolist()}.")
    if model.routes > 1:
        print(f"The demonstrations take {model.routes} routes; a motion's seed picks among them.")
    if model.metadata.convergence == "sampled":
        print("This method has no proof of convergence: the audit is its only evidence.")
    if model.metadata.audit:
        print(report(model.metadata.audit))
    picture = output.with_suffix(".png")
    save(plot_model(model), picture)
    print(f"Saved {output} and {picture}.")
    return 0
