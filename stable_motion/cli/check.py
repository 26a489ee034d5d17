"""Audit a model again; the exit code is 1 if it fails."""

from argparse import ArgumentParser, Namespace

from stable_motion.errors import StableMotionError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a model file, or a shipped one's name")
    parser.add_argument("recordings", nargs="*", help="compare with these, not the model's own")


def run(args: Namespace) -> int:
    import stable_motion as sm
    from stable_motion.evaluate.audit import audit, report

    model, taught = sm.load(args.model), None
    if args.recordings:
        demos = sm.read_demos(args.recordings, model.space)
        columns = list(demos.names or ())
        names = model.names or columns
        if demos.size != model.size or set(names) != set(columns):
            raise StableMotionError(
                f"The recordings have columns {', '.join(columns)}, but the model has "
                f"{', '.join(model.names or [str(model.size)])}."
            )
        order = [columns.index(name) for name in names]
        taught = [model.geometry.chart_path(states[:, order]) for states in demos.states]
    result = audit(model, taught)
    about = model.metadata
    print(f"{about.method} in {about.space} space; convergence is {about.convergence}.")
    print(report(result))
    return 0 if result.passed else 1
