"""Wall time of every reader, call and command, on synthetic poses and on ten times as many."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from common import example, launch_seconds, table, verdict
from synthetic import WRITERS, demonstrations

import stable_motion as sm
from stable_motion.learn.fit import METHODS
from stable_motion.ros.bringup import isolate

COUNTS = (10, 100)  # demonstrations
ROWS = 1000
PROGRAM = "-m", "stable_motion"


def seconds(call, *arguments):
    begin = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - begin


def until_said(words, *arguments, folder):
    """For commands that wait for a person: the seconds until they say so."""
    begin, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, *PROGRAM, *arguments],
        cwd=folder,
        env=isolate(os.environ, "89") if arguments[0] == "record" else None,
        stdin=pipe,
        stdout=pipe,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        if not any(words in line for line in process.stdout):
            sys.exit(f"`stable-motion {arguments[0]}` ended early.")
        taken = time.perf_counter() - begin
        process.terminate()
        process.communicate()
    return taken


def readers(folder, demos):
    times = {}
    for name, write in WRITERS.items():
        (place := folder / name).mkdir()
        for index, take in enumerate(zip(demos.times, demos.states, strict=True)):
            write(place / f"take_{index}", *take)
        assert len(sm.read_demos(place)) == len(demos)  # which also takes the imports out
        times[f"read_demos, {name}"] = seconds(sm.read_demos, place)
    return times


def calls(folder):
    demos = sm.read_demos(folder / "csv")
    times = {f"fit, {method}": seconds(sm.fit, demos, method) for method in METHODS}
    return times | {"load": seconds(sm.load, folder / "m.onnx")}


def commands(folder, count):
    rows = np.hstack(example("policies").PLANTS["two_links"].log(count * ROWS))
    header = "a,b,p,q,u1,u2,next_a,next_b,next_p,next_q"
    np.savetxt(folder / "log.csv", rows, "%.9g", ",", header=header, comments="")
    lines = {
        "train": "train csv -o m.onnx",
        "check": "check m.onnx",
        "check, with the recordings": "check m.onnx csv",
        "check --contraction": "check m.onnx --contraction",
        "check --disturbance": "check m.onnx --disturbance 0.003",
        "train-policy, on as many rows": "train-policy log.csv --goal 1,-0.5,0,0 -o p.onnx",
        "rollout, at 100 Hz and 1 kHz": f"rollout m.onnx --dt {0.1 / count} -o out/m.csv",
        "plot": "plot m.onnx -o m.png",
        "stress, as many episodes": f"stress g1_pour -n {count}",
    }
    run = partial(launch_seconds, *PROGRAM, folder=folder)
    return {f"stable-motion {name}": run(*line.split()) for name, line in lines.items()}


def starts(folder):
    """These take no input of any size."""
    runs = [
        [launch_seconds(*PROGRAM, "--help"), launch_seconds("-c", "import numpy")] for _ in range(9)
    ]
    said = partial(until_said, folder=folder)
    return {
        **dict(zip(["stable-motion --help", "import numpy"], np.median(runs, axis=0), strict=True)),
        "stable-motion record, until it listens": said("Waiting", "record", "takes"),
        "stable-motion demo, until the arm moves": said("] running", "demo", "domain:=89"),
        "stable-motion view, until the page is up": said(
            "page is", "view", "port:=0", "domain:=89"
        ),
    }


def main():
    for method in METHODS:  # takes the imports out of the timed fits
        sm.fit(demonstrations("euclidean", 2), method)
    columns = []
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as name:
            folder, demos = Path(name), demonstrations("pose", 6, count, ROWS)
            columns.append(readers(folder, demos) | commands(folder, count) | calls(folder))
    few, many = columns
    rows = [[name, few[name], many[name], many[name] / few[name]] for name in few]
    table(["Seconds", *(f"{count} takes of {ROWS} rows" for count in COUNTS), "Ratio"], rows)
    with tempfile.TemporaryDirectory() as name:
        times = starts(name)
    table(["Start", "Seconds"], times.items())
    print()
    fits = [row for row in rows if row[0].startswith("fit")]
    met = [verdict(f"{row[0]}, 100 demonstrations against 10", row[-1], 2) for row in fits]
    ratio = times["stable-motion --help"] / times["import numpy"]
    return 0 if all([*met, verdict("--help, of importing NumPy", ratio, 3)]) else 1


if __name__ == "__main__":
    sys.exit(main())
