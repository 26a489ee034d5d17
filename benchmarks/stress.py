"""`stable-motion stress` on each shipped model, with its robot's own settings, and among obstacles.

python benchmarks/stress.py [EPISODES] [MODEL | MODEL+obstacles ...]
"""

import json
import sys
import time
from pathlib import Path

from common import table, verdict

from stable_motion.cli import main
from stable_motion.files import shipped

COUNTS = ("arrived", "without_stopping_fault", "with_stopping_fault", "refused_starts", "contacts")
AMONG_OBSTACLES = ["g1_pour+obstacles", "g1_raise+obstacles", "panda_place+obstacles"]


def run(case, episodes):
    began, name, (model, *options) = time.monotonic(), f"out/stress/{case}", case.split("+")
    arguments = [model, *(f"--{option}" for option in options), "--episodes", episodes]
    if main(["stress", *arguments, "--output", name]) > 1:
        sys.exit(2)
    report = json.loads(Path(f"{name}.json").read_text())
    summary, simulated = report["summary"], sum(each["seconds"] for each in report["episodes"])
    worst = ", ".join(f"{value:.2g} {unit}" for unit, value in summary["worst_error"].items())
    speed = simulated / (time.monotonic() - began)
    return [case, *(summary.get(count, "") for count in COUNTS), worst, speed, summary["failed"]]


if __name__ == "__main__":
    episodes, *cases = sys.argv[1:] or ["1000"]
    models = sorted(file.stem for file in shipped("models").glob("*.onnx"))
    rows = [run(case, episodes) for case in cases or models + AMONG_OBSTACLES]
    heads = [
        "Arrived",
        "Of",
        "Stopped",
        "Refused",
        "Contacts",
        "Worst",
        "Times real time",
        "Failed",
    ]
    table(["Model", *heads], rows)
    print()
    sys.exit(0 if verdict("failed episodes", sum(row[-1] for row in rows), 0) else 1)
