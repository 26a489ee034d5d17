"""Learn a controller from a plant's log of states and inputs, and audit it."""

from argparse import ArgumentParser, Namespace

from stable_motion.cli.arguments import accept_negative_lists, model_path, numbers, progress_bar


def configure(parser: ArgumentParser) -> None:
    accept_negative_lists(parser)
    parser.add_argument("logs", nargs="+", help="tables or arrays, or folders of them")
    parser.add_argument(
        "-o", "--output", required=True, metavar="POLICY.onnx", help="the file to write"
    )
    parser.add_argument(
        "--goal", nargs="+", required=True, metavar="STATE", help="a number for each state"
    )
    for option, text in (
        ("--inputs", "columns; * matches (default: u, cmd, ...)"),
        ("--states", "columns (default: all others but the time)"),
    ):
        parser.add_argument(option, nargs="+", default=[], metavar="NAME", help=text)
    parser.add_argument("--dt", type=float, help="seconds of a step (default: from the log)")
    parser.add_argument("--seed", type=int, default=0, help="of the fit (default: %(default)s)")


def run(args: Namespace) -> int:
    import stable_motion as sm
    from stable_motion.demos.logs import read_log
    from stable_motion.evaluate.audit import report

    output = model_path(args.output)
    log = read_log(args.logs, args.states, args.inputs, args.dt)
    print(
        f"Read {len(log.states):,} transitions{f' of {log.dt:g} s' if log.dt else ''}, "
        f"and left out {log.left_out:,} at gaps and leaps.\n"
        f"  states  {', '.join(log.names or ())}\n  inputs  {', '.join(log.input_names or ())}",
        flush=True,
    )
    with progress_bar("policy") as progress:
        policy = sm.fit_policy(
            log.states,
            log.inputs,
            log.next_states,
            numbers(args.goal),
            args.seed,
            dt=log.dt,
            names=log.names,
            input_names=log.input_names,
            progress=progress,
        )
    if policy.metadata.audit:
        print(report(policy.metadata.audit, policy))
    policy.save(output)
    print(f"Saved {output}.")
    return 0
