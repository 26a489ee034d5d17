"""Audit a model again; the exit code is 1 if it fails."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from stable_motion.cli.arguments import add_model
from stable_motion.cli.reading import add_reading_options, describe, read
from stable_motion.errors import StableMotionError

if TYPE_CHECKING:
    from stable_motion import Demonstrations, Model
    from stable_motion.arrays import Array


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("recordings", nargs="*", help="compare with these, not the model's own")
    parser.add_argument(
        "--contraction",
        action="store_true",
        help="also learn a metric, and say where and how fast neighbouring motions draw together",
    )
    parser.add_argument(
        "--disturbance",
        type=float,
        metavar="SIZE",
        help="also say how near the goal it ends, with up to this speed (m/s, rad/s) added",
    )
    add_reading_options(parser)


def run(args: Namespace) -> int:
    import stable_motion as sm
    from stable_motion.evaluate.audit import audit, report

    model, taught = sm.load(args.model), None
    if args.recordings and isinstance(model, sm.Policy):
        raise StableMotionError(
            "A policy has no demonstrations to compare with; give only the file."
        )
    if args.recordings:
        motions = read(args, **_as_taught(model, args))
        demos = min(motions, key=lambda each: (_charted(model, each)[0][-1] ** 2).sum())
        print(describe(demos))
        taught = _charted(model, demos)
    result = audit(model, taught)
    about = model.metadata
    print(f"{about.method} in {about.space} space; convergence is {about.convergence}.")
    print(report(result, model), flush=True)
    if args.disturbance is not None:
        print(sm.check_disturbance(model, args.disturbance), flush=True)
    if args.contraction:
        print(sm.check_contraction(model))
    return 0 if result.passed else 1


def _as_taught(model: "Model", args: Namespace) -> dict[str, Any]:
    """The options that the model implies."""
    from stable_motion.demos.demonstrations import are_axes

    about, names = model.metadata, model.names
    if args.urdf:
        frames = {"base_frame": about.base_frame, "tip_frame": about.tip_frame}
        return {"space": model.space, **frames}
    if model.space == "euclidean" and are_axes(names):
        return {"space": "position"}
    of_joints = not model.geometry.columns and not are_axes(names)
    return {"space": model.space, "joints": names if of_joints and not args.columns else None}


def _charted(model: "Model", demos: "Demonstrations") -> "list[Array]":
    columns = [name.casefold() for name in demos.names or ()]
    names = [name.casefold() for name in model.names or columns]
    if demos.size != model.size or set(names) != set(columns):
        raise StableMotionError(
            f"The recordings have columns {', '.join(demos.names or ())}, but the model has "
            f"{', '.join(model.names or [str(model.size)])}."
        )
    order = [columns.index(name) for name in names]
    return [model.geometry.chart_path(states[:, order]) for states in demos.states]
