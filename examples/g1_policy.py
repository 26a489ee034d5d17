"""Log a simulated G1 whose velocity commands are miscalibrated, and learn a policy from the log.

    python examples/g1_policy.py [--output FOLDER]
    stable-motion demo once:=true robot:=g1_miscalibrated model:=out/g1_policy.onnx

The shipped `g1_policy` is its result.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import stable_motion as sm
from stable_motion import cli
from stable_motion.control.settings import read_robot
from stable_motion.sim.plant import TIME_STEP
from stable_motion.sim.robot import SimulatedRobot

GOAL = [-0.5, -0.7, -0.1, 0.2, 0.3, -0.2, 0.0]
DT = 0.25  # s for which a command is held: long enough for the joints' springs to follow
SPEED = 0.5  # rad/s
ROOM = 0.4  # rad from the goal
NOISE = 2e-4  # rad, of the encoders


def write_log(path, count=2400, seed=0):
    """Ten minutes of random commands. One that takes a joint too far is undone by the next."""
    random, settings = np.random.default_rng(seed), read_robot("g1_miscalibrated")[0]
    settings = settings.model_copy(update={"robot": "g1_miscalibrated"})
    robot = SimulatedRobot(settings, sm.load("g1_raise"))  # any model of these joints places it
    robot.arm.reset(np.array(GOAL))
    rows, undoing = [], False
    for index in range(count):
        q = robot.arm.positions + random.normal(0.0, NOISE, len(GOAL))
        undoing = not undoing and np.abs(q - GOAL).max() > ROOM
        u = -rows[-1][-len(q) :] if undoing else random.uniform(-SPEED, SPEED, len(q))
        rows.append(np.array([index * DT, *q, *u]))
        robot.command(u)
        for _ in range(round(DT / TIME_STEP / 2)):
            robot.step(2)
    header = ",".join(["t", *settings.joints, *(f"cmd_{name}" for name in settings.joints)])
    np.savetxt(path, rows, "%.6f", ",", header=header, comments="")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--output", type=Path, default=Path("out"))
    folder = parser.parse_args().output
    folder.mkdir(parents=True, exist_ok=True)
    write_log(log := folder / "g1_log.csv")
    goal, policy = ",".join(map(str, GOAL)), folder / "g1_policy.onnx"
    return cli.main(["train-policy", str(log), "--goal", goal, "-o", str(policy)])


if __name__ == "__main__":
    sys.exit(main())
