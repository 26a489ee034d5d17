"""Tracking of a moving goal in MuJoCo, and the node's rate with everything switched on."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import table, verdict

import stable_motion as sm
from stable_motion.arrays import norm
from stable_motion.control.poses import parse_pose
from stable_motion.control.settings import Settings, configure
from stable_motion.sim.loop import Loop

COMMANDS = ("joint_position", "joint_velocity", "joint_trajectory", "twist", "pose")
RATES = (10, 30, 100)
RUNS = 3
SCENARIO = """obstacles:
  - {start: 0.5, size: 0.05, position: [0.45, -0.42, 0.24], velocity: [-0.05, 0.04, 0], travel: 2}
  - {shape: box, size: [0.6, 1.0, 0.04], position: [0.55, 0, -0.08]}
"""


def loop_of(robot, model, command):
    settings = configure({"robot": robot, "model": model, "command": command}, Settings)
    return Loop(sm.load(model), settings).start()


def vase(command):
    """The largest error, in mm, from 8 s on; the insertion is over after 6."""
    loop, errors = loop_of("g1_vase", "g1_insert", command).run(8.0), []
    robot, held = loop.robot, parse_pose(loop.settings.goal, "goal")
    while loop.run(0.02).controller.commanding:
        joints = dict(zip(robot.reported, robot.reported_state()[0], strict=True))
        goal = robot.kinematics.tree.pose("pelvis", loop.settings.goal_frame, joints) * held
        errors.append(norm(goal.translation - robot.hand().translation))
    return 1000 * max(errors)


def streamed(command, rate):
    """In mm: the error on a circle at 5 cm/s, and the overshoots of a dead stop and of a jump."""
    loop = loop_of("g1", "g1_pour", command).run(1.0)

    def send(offsets):
        began, errors = loop.now, []
        for index, offset in enumerate(offsets):
            goal = loop.model.goal + np.pad(offset, (0, 4))
            errors.append(loop.robot.hand().translation - goal[:3])
            loop.controller.set_goal_pose(loop.now, "pelvis", goal)
            while loop.now < began + (index + 1) / rate - 1e-9:
                loop.tick()
        return 1000 * np.array(errors)

    times = np.arange(12 * rate) / rate
    circle = 0.05 * np.column_stack([0.0 * times, np.cos(times) - 1.0, np.sin(times)])
    heading = (circle[-1] - circle[-2]) / norm(circle[-1] - circle[-2])
    tracking = norm(send(circle)[9 * rate :]).max()
    stop = send([circle[-1]] * round(0.7 * rate)).dot(heading).max()
    jump = -send([circle[-1] - [0.0, 0.06, 0.0]] * 3 * rate)[:, 1].min()
    return tracking, stop, max(jump, 0.0)


def everything(scenario):
    """The share of ticks missed, in %: the vase among obstacles, with the page served."""
    arguments = ["demo", "once:=true", "robot:=g1_vase", "view:=true", "domain:=89"]
    command = [sys.executable, "-m", "stable_motion", *arguments, f"disturbance:={scenario}"]
    demo = subprocess.run(command, capture_output=True, text=True)
    if demo.returncode or "going round" not in demo.stderr:
        sys.exit(f"The demo did not pass its obstacle and arrive:\n{demo.stderr}")
    missed, due = map(int, re.search(r"Missed (\d+) of (\d+)", demo.stderr).groups())
    return 100 * missed / due


if __name__ == "__main__":
    rows = []
    for command in COMMANDS:
        tracking, stops, jumps = np.transpose([streamed(command, rate) for rate in RATES])
        rows.append([command, vase(command), *tracking, stops.max(), jumps.max()])
    heads = [f"Streamed at {rate} Hz" for rate in RATES]
    table(["Command", "Vase", *heads, "Past a dead stop", "Past a jump"], rows)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "scene.yaml").write_text(SCENARIO)
        missed = [everything(Path(folder) / "scene.yaml") for _ in range(RUNS)]
    print(f"\nTicks missed at 500 Hz, %: {', '.join(f'{share:.2f}' for share in missed)}")
    met = [
        verdict("tracking, mm", max(max(row[1:5]) for row in rows), 5),
        verdict("ticks missed in the worst run, %", max(missed), 1),
    ]
    sys.exit(0 if all(met) else 1)
