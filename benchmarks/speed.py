"""Steps, rollouts, kinematics and controller ticks in Python, each beside its baseline.

python benchmarks/speed.py [steps | kinematics | ticks ...]
"""

import sys
import time
from itertools import cycle

import numpy as np
import pink
import pinocchio as pin
from common import baseline_network, side_by_side, table, verdict
from synthetic import demonstrations

import stable_motion as sm
from stable_motion.control.controller import Controller
from stable_motion.control.ik import DifferentialIK
from stable_motion.control.kinematics import Arm
from stable_motion.control.limits import stoppable
from stable_motion.control.poses import pose_difference
from stable_motion.control.settings import Settings, configure
from stable_motion.control.urdf import read_urdf
from stable_motion.learn.fit import METHODS
from stable_motion.sim.loop import Loop

SPACES = [("euclidean", 3), ("euclidean", 30), ("torus", 3), ("rotation", 3), ("pose", 6)]
COMMANDS = ("joint_position", "joint_trajectory", "joint_velocity", "pose", "twist")
TICKS = [
    *(("g1", "g1_pour", command) for command in COMMANDS),
    ("g1", "g1_insert", "joint_position"),
    ("g1", "g1_place", "joint_position"),
    ("panda", "panda_place", "joint_position"),
    ("g1_upper", "g1_lift", "joint_position"),
    ("g1_miscalibrated", "g1_policy", "joint_velocity"),
]
DT = 0.001


def stepper(model):
    """Steps along a whole motion, again and again, so that every part of the field is timed."""
    path = model.rollout(model.starts[:1], model.duration / 200, 199)[0]
    motion, states = model.start(path[0], seed=0), cycle(path)
    return lambda: motion.step(next(states), DT)


def rollout_microseconds(model, count):
    """For each state, over one duration from starts all over the data's box."""
    points = np.random.default_rng(0).uniform(*model.box, (count, model.dimension))
    starts, begin = model.geometry.unchart(points), time.perf_counter()
    model.rollout(starts, model.max_dt, 400)
    return (time.perf_counter() - begin) / (400 * count) * 1e6


def steps():
    rows, baseline = [], baseline_network()
    for method in METHODS:
        for space, dimension in SPACES:
            model = sm.fit(demonstrations(space, dimension), method)
            times = side_by_side({"step": stepper(model), "baseline": baseline})
            each = [rollout_microseconds(model, n) / times["step"] for n in (1000, 10_000)]
            name = f"{method}, {space}, {model.size}"
            rows.append([name, times["step"], times["step"] / times["baseline"], *each])
    heads = ["Step, us", "Of the baseline", "A state of 1,000, of a step", "Of 10,000"]
    table(["Method, space, size", *heads], rows, digits=3)
    hard = [row for row in rows if row[0].startswith("sfmds_hard")]
    return [
        *(verdict(f"step, {row[0]}, of the baseline", row[2], 0.6) for row in hard),
        *(verdict(f"rollout, {row[0]}, of a step", row[3], 0.1) for row in rows),
    ]


def solvers(robot):
    """Ours and pink's: from joint positions and a pose to velocities within the joints' limits."""
    settings = configure({"robot": robot, "model": "none"}, Settings)
    arm = Arm(urdf := read_urdf(settings), settings)
    random = np.random.default_rng(0)
    postures = arm.lower + (arm.upper - arm.lower) * random.uniform(0.3, 0.7, (200, len(arm.lower)))
    ik, ends = DifferentialIK(arm.lower, arm.upper), np.array([arm.lower, arm.upper])
    braking = np.full(len(arm.lower), settings.max_joint_acceleration)
    ours_at = cycle([(q, arm.tool(q + 0.01)[0]) for q in postures])

    def ours():
        q, target = next(ours_at)
        pose, jacobian = arm.tool(q)
        twist = 5.0 * pose_difference(target, pose)
        return ik.solve(q, jacobian, twist, stoppable(ends - q, braking, DT))

    whole = pin.buildModelFromXML(urdf)
    locked = [i for i in range(1, whole.njoints) if whole.names[i] not in settings.joints]
    model = pin.buildReducedModel(whole, locked, pin.neutral(whole))
    order = [settings.joints.index(name) for name in list(model.names)[1:]]
    state = pink.Configuration(model, model.createData(), postures[0, order])
    hand, posture = (
        pink.FrameTask(settings.tip_frame, 1.0, 0.2, gain=5 * DT),
        pink.PostureTask(0.01),
    )
    posture.set_target_from_configuration(state)
    targets = []
    for q in postures[:, order]:
        state.update(q + 0.01)
        targets.append((q, state.get_transform_frame_to_world(settings.tip_frame)))
    theirs_at = cycle(targets)

    def theirs():
        q, target = next(theirs_at)
        state.update(q)
        hand.set_target(target)
        return pink.solve_ik(state, [hand, posture], DT, solver="daqp")

    return len(order), {"ours": ours, "pink": theirs}


def kinematics():
    rows = []
    for robot in ("g1", "panda", "talos", "g1_upper"):
        joints, calls = solvers(robot)
        times = side_by_side(calls)
        rows.append([robot, joints, *times.values(), times["ours"] / times["pink"]])
    table(["Robot", "Joints", "Kinematics and QP, us", "pink, us", "Of pink's"], rows)
    return [verdict(f"kinematics and QP, {row[0]}, of pink's", row[-1], 1 / 3) for row in rows]


def recorded_states(model, settings):
    """What the controller is told during a motion in MuJoCo, for each tick."""
    loop, told = Loop(model, settings), []
    observe = loop.controller.sensor.observe
    loop.controller.sensor.observe = lambda *state: (told.append(state), observe(*state))
    loop.start()
    while loop.controller.state == "running" and (len(told) < 9 or loop.controller.steering):
        loop.tick()
    return loop.urdf, told


def tick_times(robot, name, command, baseline, self_collision):
    """The same motion without the simulator, whose cache misses are not the controller's."""
    given = {"robot": robot, "model": name, "command": command, "rate": 1 / DT}
    given["self_collision"] = self_collision
    model, settings = sm.load(name), configure(given, Settings)
    urdf, (first, *told) = recorded_states(model, settings)
    controller, ticks, baselines = Controller(model, settings, urdf), [], []
    controller.sensor.observe(*first)
    controller.start(first[0] + DT)
    for index, state in enumerate(told):
        controller.sensor.observe(*state)
        begin = time.perf_counter()
        controller.tick(state[0])
        controller.prepare()
        ticks.append(1e6 * (time.perf_counter() - begin))
        if index % 200 == 0:
            baselines.append(side_by_side({"": baseline}, 3, 30)[""])
    assert controller.status.distance < 0.01, "the replay must be the motion that was recorded"
    usual = np.median(baselines)
    return [np.mean(ticks), np.quantile(ticks, 0.99), np.mean(ticks) / usual]


def ticks():
    baseline = baseline_network()
    rows = [
        [
            ", ".join(case[1:]),
            *tick_times(*case, baseline, False),
            *tick_times(*case, baseline, True),
        ]
        for case in TICKS
    ]
    heads = ["Mean, us", "99 %", "Mean, of the baseline"]
    table(["Tick", *heads, *(f"With self-collision: {head}" for head in heads)], rows)
    return [verdict(f"tick, {row[0]}, of the baseline", row[3], 1.5) for row in rows]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (steps, kinematics, ticks)}
    met = [each for name in sys.argv[1:] or parts for each in parts[name]()]
    sys.exit(0 if all(met) else 1)
