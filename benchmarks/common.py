"""What the benchmarks share: timing, the baseline network, and printing."""

import subprocess
import sys
import time
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import numpy as np


def example(name):
    """What a script of examples/ defines."""
    return SimpleNamespace(**run_path(str(Path(__file__).parents[1] / "examples" / f"{name}.py")))


def side_by_side(calls, repeats=15, batch=200):
    """Median microseconds a call. The calls take turns, so that all meet the same noise."""
    times = {name: [] for name in calls}
    for _ in range(repeats):
        for name, call in calls.items():
            begin = time.perf_counter()
            for _ in range(batch):
                call()
            times[name].append((time.perf_counter() - begin) / batch * 1e6)
    return {name: float(np.median(values)) for name, values in times.items()}


def launch_seconds(*arguments, folder=None):
    """The wall time of one Python process."""
    begin = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - begin


def baseline_network():
    """One call of an eager network of CONDOR's size on one thread, NumPy in and out."""
    import torch
    from torch import nn

    torch.set_num_threads(1)
    layers = []
    for width in (2, 300, 300, 300, 300):
        layers += [nn.Linear(width, 300), nn.LayerNorm(300), nn.GELU()]
    network = nn.Sequential(*layers, nn.Linear(300, 2)).eval().requires_grad_(False)
    state = np.ones((1, 2), np.float32)
    return lambda: network(torch.from_numpy(state)).numpy()


def table(header, rows, digits=2):
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)


def verdict(name, value, target, at_least=False):
    met = value >= target if at_least else value <= target
    bound = "at least" if at_least else "at most"
    print(f"{'met   ' if met else 'MISSED'} {name}: {value:.3g} ({bound} {target:g})", flush=True)
    return met
