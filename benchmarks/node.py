"""Ticks missed and memory of the generator at 1 kHz, on the pushed G1: two poses, 17 joints."""

import re
import subprocess
import sys
import time

import psutil
from common import table, verdict

RUNS = 3
MODELS = {"g1_pour": "g1", "g1_place": "g1", "g1_lift": "g1_upper"}


def run(model):
    """Ticks missed and due, CPU share and peak megabytes of the generator over one slow run."""
    arguments = ["demo", "once:=true", "rate:=1000", "speed:=0.4", "domain:=89", f"model:={model}"]
    arguments.append(f"robot:={MODELS[model]}")
    demo = subprocess.Popen(
        [sys.executable, "-m", "stable_motion", *arguments], stderr=subprocess.PIPE, text=True
    )
    for line in demo.stderr:
        if "] running" in line:
            children = psutil.Process(demo.pid).children()
            node = next(c for c in children if "motion_generator" in c.cmdline()[2])
            cpu, began = sum(node.cpu_times()[:2]), time.monotonic()
        elif "] reached" in line:
            share = (sum(node.cpu_times()[:2]) - cpu) / (time.monotonic() - began)
            with open(f"/proc/{node.pid}/status") as status:
                peak = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]) * 1024 / 1e6
        elif "Outcome" in line:
            outcome = line
    if demo.wait():
        sys.exit("The demo did not arrive; run `make demo` to see why.")
    missed, due = map(int, re.search(r"Missed (\d+) of (\d+)", outcome).groups())
    return [model, due, 100 * missed / due, 100 * share, peak]


if __name__ == "__main__":
    rows = [run(model) for _ in range(RUNS) for model in MODELS]
    table(["Model", "Ticks", "Missed, %", "CPU, % of a core", "Peak memory, MB"], rows)
    print()
    met = [
        verdict("ticks missed in the worst run, %", max(row[2] for row in rows), 1),
        verdict("memory, MB", max(row[4] for row in rows), 250),
    ]
    sys.exit(0 if all(met) else 1)
