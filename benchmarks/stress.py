"""`stable-motion stress` on each shipped model, with its robot's own settings.

python benchmarks/stress.py [EPISODES] [MODEL...]
"""

import json
import sys
import time
from pathlib import Path

from common import table, verdict

from stable_motion.cli import main
from stable_motion.files import shipped

COUNTS = ("arrived", "without_stopping_fault", "with_stopping_fault", "refused_starts")


def run(model, episodes):
    began, name = time.monotonic(), f"out/stress/{model}"
    if main(["stress", model, "--episodes", episodes, "--output", name]) > 1:
        sys.exit(2)
    report = json.loads(Path(f"{name}.json").read_text())
    summary, simulated = report["summary"], sum(each["seconds"] for each in report["episodes"])
    worst = ", ".join(f"{value:.2g} {unit}" for unit, value in summary["worst_error"].items())
    speed = simulated / (time.monotonic() - began)
    return [model, *map(summary.get, COUNTS), worst, speed, summary["failed"]]


if __name__ == "__main__":
    episodes, *models = sys.argv[1:] or ["1000"]
    models = models or sorted(file.stem for file in shipped("models").glob("*.onnx"))
    rows = [run(model, episodes) for model in models]
    heads = ["Model", "Arrived", "Of", "Stopped", "Refused", "Worst", "Times real time", "Failed"]
    table(heads, rows)
    print()
    sys.exit(0 if verdict("failed episodes", sum(row[-1] for row in rows), 0) else 1)
