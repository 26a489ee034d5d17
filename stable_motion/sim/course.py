"""One seeded episode among obstacles that appear on the predicted path, and move."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from stable_motion.arrays import Array, norm
from stable_motion.control.poses import to_se3
from stable_motion.errors import StableMotionError
from stable_motion.sim import episode, verdict
from stable_motion.sim.contacts import Referee
from stable_motion.sim.disturbances import Intruder, Scenario
from stable_motion.sim.loop import Loop

COVERED = "covered goal"
_COVERED_SHARE, _MOVING_SHARE, _PUSHED_SHARE = 0.1, 0.4, 0.3
_SIZES = 0.03, 0.10  # m
_SPEEDS = 0.03, 0.10  # m/s
_APART = 0.03  # m beyond the clearance, between the arm and an obstacle that appears
_FREE = 0.005  # m beyond it, for the arm at a goal that counts as free
_PASSAGE = 0.12  # m that a moving obstacle leaves beside the parts that cannot give way
_RECOVERY = 0.6  # s after a push, by which the arm is its own master again
_LOOK = 0.01  # s between the referee's looks
_DRAWS, _STARTS = 60, 100


@lru_cache(maxsize=1)
def referee_of(loop: Loop) -> Referee:
    return Referee(loop.robot, loop.settings)


def run_course(loop: Loop, seed: int, index: int) -> verdict.Episode:
    """It depends on `seed` and `index` alone."""
    random, referee = np.random.default_rng([seed, index, 1]), referee_of(loop)
    covered, refused = random.random() < _COVERED_SHARE, 0
    for _ in range(_STARTS):
        refused += episode.start(loop, random)
        start = loop.robot.arm.positions.tolist()
        drawn = _lead_in(loop, random)
        referee.pose(loop.robot.reported_state()[0])
        if not referee.touching() and (obstacles := _draw(loop, referee, random, covered)):
            break
        refused += 1
    else:
        raise StableMotionError(
            "No obstacle fits between the arm's starts and its goal; the motion is too short."
        )
    loop.scenario = drawn.model_copy(update={"obstacles": obstacles})
    status, seconds = episode.finish(loop)
    loop.run(1.0)

    failures, shortfalls = [], verdict.shortfalls(loop, status)
    if covered and (status.state != "stalled" or "covers the goal" not in status.reason):
        failures.append("the covered goal was not given as the reason")
    if not covered and status.state != "stalled":  # a stall is counted, and allowed now and then
        failures += shortfalls
    contact, nearest = contacts(loop, referee, obstacles[0].start)
    return verdict.conclude(
        loop,
        failures + [contact] * bool(contact),
        index=index,
        refused=refused,
        start=start,
        stopping_fault=COVERED * covered,
        seconds=seconds,
        contact=contact,
        nearest=nearest,
    )


def contacts(loop: Loop, referee: Referee, since: float = 0.0) -> tuple[str, float]:
    """The first contact in a loop's log, if any, and the least distance to an obstacle."""
    nearest, frame = np.inf, loop.controller.frames.base
    every = max(1, round(_LOOK / loop.dt))
    for (time, *_), posture in zip(loop.log[::every], loop.postures[::every], strict=True):
        if time < since:
            continue
        referee.pose(posture)
        if links := referee.touching():
            return f"{links} at {time:.2f} s", 0.0
        for name, seen in loop.scenario.sightings(time, frame).items():
            if seen and (nearest := min(nearest, referee.gap(seen))) <= 0.0:
                return f"the arm touched {name} at {time:.2f} s", nearest
    return "", nearest


def _lead_in(loop: Loop, random: np.random.Generator) -> Scenario:
    """Run until the obstacles appear. Nothing can keep a pushed arm off one, so pushes go first."""
    drawn: dict[str, Any] = {"states": [episode.poor_sensor(loop, random)]}
    wait = random.uniform(0.0, 1.0)
    if random.random() < _PUSHED_SHARE:
        drawn["pushes"] = [{"start": wait, "duration": 0.3} | episode.push(loop, random)]
        wait += 0.3 + _RECOVERY
    loop.play(Scenario.parse(drawn | {"seed": int(random.integers(2**31))}, "Episode"))
    return loop.run(wait).scenario


def _draw(
    loop: Loop, referee: Referee, random: np.random.Generator, covered: bool
) -> tuple[Intruder, ...]:
    """One in the hand's way, and up to two more near it; none if the first finds no place."""
    path = np.array(loop.controller.prediction.path)
    path = path[norm(path[:, :3] - loop.robot.hand().translation).argmin() :]
    obstacles: list[Intruder] = []
    for slot in range(1 if covered else int(random.integers(1, 4))):
        for _ in range(_DRAWS):
            pose = to_se3(path[-1 if covered else random.integers(len(path))])
            scatter = 0.08 if slot else 0.01 * (random.random() < 0.7)
            place = pose.act(referee.palm) + random.normal(0.0, scatter, 3)
            moving = not covered and random.random() < _MOVING_SHARE
            obstacle = _intruder(loop.now - loop.began, place, moving, random)
            if _is_fair(loop, referee, obstacle, covered):
                obstacles.append(obstacle)
                break
        if not obstacles:
            break
    return tuple(obstacles)


def _intruder(time: float, place: Array, moving: bool, random: np.random.Generator) -> Intruder:
    """One that moves comes to `place` from any side, and stops there or goes on."""
    fields: dict[str, Any] = {"start": time, "size": random.uniform(*_SIZES)}
    if random.random() < 0.5:
        fields |= {"shape": "box", "size": random.uniform(*_SIZES, 3).tolist()}
        fields["turn"] = Rotation.random(None, random).as_rotvec().tolist()
    if moving:
        direction, arrival = random.normal(size=3), random.uniform(1.0, 3.0)
        velocity = random.uniform(*_SPEEDS) * direction / norm(direction)
        fields |= {"velocity": velocity.tolist(), "travel": arrival * random.choice([1.0, 1.7])}
        place = place - arrival * velocity
    return Intruder.parse(fields | {"position": place.tolist()}, "Episode")


def _is_fair(loop: Loop, referee: Referee, obstacle: Intruder, covered: bool) -> bool:
    """It appears clear of the arm, leaves the goal free, and pins the arm to nothing."""
    clearance, frame = loop.settings.clearance, loop.controller.frames.base
    moving = any(obstacle.velocity)
    times = obstacle.start + np.linspace(0.0, obstacle.travel, 12 if moving else 1)
    sweep = [obstacle.sighting("", frame, time) for time in times]
    posture = loop.robot.reported_state()[0]
    referee.pose(posture)
    if referee.gap(sweep[0]) < clearance + _APART or referee.gap(sweep[0], referee.fixed) < 0.0:
        return False
    if moving and min(referee.gap(seen, referee.fixed) for seen in sweep) < _PASSAGE:
        return False
    end = loop.controller.prediction.end
    referee.pose(np.append(end, posture[len(end) :]))
    return covered or min(map(referee.gap, sweep)) > clearance + _FREE
