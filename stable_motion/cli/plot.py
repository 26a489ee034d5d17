"""Draw a model: demonstrations, reproductions and variations; in the plane, the field over V."""

from argparse import ArgumentParser, Namespace

from stable_motion.cli.arguments import add_model


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE.png", help="or .svg, .pdf")


def run(args: Namespace) -> int:
    import stable_motion as sm
    from stable_motion.evaluate.plots import plot_model, save

    save(plot_model(sm.load(args.model)), args.output)
    print(f"Saved {args.output}.")
    return 0
