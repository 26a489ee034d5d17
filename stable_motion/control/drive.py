"""One tick of command generation: the flow, the arm's limits, and a bounded lead."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, norm
from stable_motion.control.constraints import Barrier, Bounds, Sidestep, nearest
from stable_motion.control.glide import Glide
from stable_motion.control.limits import Limit, Smoother, clip, share_within, stoppable, within
from stable_motion.control.settings import Settings
from stable_motion.control.task import Task
from stable_motion.errors import StableMotionError

_DROOP_GAIN = 3.0  # 1/s, of the integral term
_LEAD_SHARE = 0.95  # of the lead that is used; the rest is for the error in the measurement
_DROOP_SHARE = 0.85  # of the lead that the integral term may take; the rest is for moving
_CREEP = 0.1  # leads a second
_TAUT = 20.0  # 1/s: how fast the last of the lead is used up, and an excess given back
# Of the hand's speed limits, for joint commands: they act a lead away from where J was taken.
_HAND_SHARE = 0.9


class Drive(ABC):
    """Integrates a command towards the goal, within the limits.

    With position commands the flow is taken at the last command less the droop, where the arm
    should be: taken at the measurement, it would sag. The command may lead the measurement only so
    far, so a push drags it along, within its own speed limits, and the flow goes on from there.
    With velocity commands the arm does the integrating, and the flow is taken at the measurement,
    plus the way that smoothing has yet to pass on.

    Attributes:
        position: The command before its jerk is limited: joint positions, or the tool's pose.
        command: What is sent: that position or its velocity, smoothed.
        travel: How far the command has asked each axis to go, in all.
        lead: The most by which it may lead each axis.
        droop: The integral term, by which the command exceeds where the arm should be.
        flow: The velocity that the model and its goal's motion ask for, in the task's coordinates.
        wish: That, bent by `sidestep` round an obstacle.
        able: What the arm's geometry, the workspace and `barrier` left of it, before any slowing.
        pace: The share of the allowed speed that the arm can keep up with.
        stuck: The axes that have stopped following, if any have.
        slowdown: The share of `able` that this and the speed limits left.
    """

    position: Any = None
    command: Any
    pace = 1.0
    stuck: Any = None
    barrier: Barrier | None = None
    sidestep: Sidestep | None = None
    flow: Array
    wish: Array
    able: Array
    slowdown: float

    def __init__(
        self,
        task: Task,
        settings: Settings,
        speeds: Array,
        accelerations: Array,
        jerks: Array,
        lead: Array,
    ) -> None:
        self.task, self.lead = task, lead
        self._period = 1.0 / settings.rate
        self._smoother = Smoother(len(lead), settings.rate)
        allowed = self._smoother.allowed
        linear = allowed(settings.max_linear_acceleration, settings.max_linear_jerk)
        share = _HAND_SHARE if settings.commands_joints else 1.0
        self._speed = Limit(
            speeds, share * settings.max_linear_speed, share * settings.max_angular_speed
        )
        self._acceleration = Limit(
            np.array(list(map(allowed, accelerations, jerks))),
            linear,
            allowed(settings.max_angular_acceleration, settings.max_angular_jerk),
        )
        self.speeds, self.hand_acceleration = speeds, linear
        self._leads = np.array([-lead, lead])
        self._most_lead = _LEAD_SHARE * self._leads
        self._most_droop = tuple(_DROOP_SHARE * self._leads)
        self._integrates = settings.commands_position
        self._workspace = np.reshape(settings.workspace, (2, 3)) if settings.workspace else None
        # A third, since several faces and the joints' limits may all have to brake at once.
        self._hand_braking = np.full(3, linear / 3.0)
        self._jacobian: Array | None = None
        self._zero = np.zeros(len(lead))
        self._velocity = self.droop = self.travel = self._zero
        self._backlog = self._zero  # the way that smoothing has yet to pass on
        self._retreat: Any = None  # where the command goes back to while braking
        self._walls: Barrier | None = None  # the workspace's, in this tick
        self._barriers: Barrier | None = None  # those and `barrier`
        self._prepared: tuple[Array, Array, Array] | None = None
        self.glide = Glide(task, self._speed, self._acceleration)

    @property
    def reference(self) -> Any:
        """Where the arm should be."""
        return self._moved(self.position, -self.droop)

    @property
    def at_rest(self) -> bool:
        return self._retreat is None and self._smoother.at_rest

    def begin(self, measured: Any) -> None:
        """Start at rest from the measured state, or from the last command if that bears the arm.

        It does if the arm is where the droop puts it; an arm that was moved is not.
        """
        bears = self._integrates and self.position is not None
        if bears:
            strain = self.difference(self.position, measured) - self.droop
            bears = bool((np.abs(strain) < 0.9 * (1.0 - _DROOP_SHARE) * self.lead).all())
        if not bears:
            self.position = measured
        self.droop, self.pace, self.stuck = self.difference(self.position, measured), 1.0, None
        self.command = self.position if self._integrates else self._zero
        self.barrier, aim = None, self.glide.aim  # a goal may have come since the task was made
        self.take_up(self.task, measured)
        if aim is not self.task:
            self.glide.head_for(self.task.with_goal(aim.goal_values))

    def take_up(self, task: Task, state: Any) -> None:
        """Go on with a new execution of a task. The limits smooth the change of velocity."""
        self.task, self.sidestep, self._prepared = task, None, None
        self.glide = Glide(task, self._speed, self._acceleration)
        task.begin(self.in_task(state))
        self.flow = self.wish = self.able = 0.0 * task.error(self.in_task(state))

    def prepare(self, speed: float) -> None:
        """Work out the next period's flow ahead, if that needs no measurement, as a position's."""
        if self._integrates and self._prepared is None:
            self._prepared = self._follow(self.reference, self._period, speed)

    def advance(self, measured: Any, steps: int, speed: float) -> None:
        """Follow the flow for `steps` periods, at `speed` times the taught pace."""
        if self._prepared and steps > 1:  # it must be used, since the motion has gone on by it
            self.advance(measured, 1, speed)
            steps -= 1
        dt = steps * self._period
        if not self._integrates:
            self.position = self._moved(measured, self._backlog)
        prepared, self._prepared = self._prepared, None
        wanted, lower, upper = prepared or self._follow(self.reference, dt, speed)
        if not math.isfinite(wanted.dot(wanted)):
            raise StableMotionError("the model gave a velocity that is not a number")
        self.slowdown = self.pace / max(1.0, self._speed.load(wanted, self._jacobian))
        self.glide.advance(dt, self.slowdown)
        wanted, correction = self.slowdown * wanted, self._zero
        if self._integrates:
            lead = self.difference(self.position, measured)
            backward, forward = stoppable(
                self._most_lead - lead, self._acceleration.axes, dt, _TAUT
            )
            lower, upper = clip(backward, lower, upper), clip(forward, lower, upper)
        bounds = self._or_rest(lower, upper)
        if self._integrates:
            correction = self._integrate_droop(lead - self._backlog, dt, bounds)
        target = wanted + correction
        if not within(target, lower, upper):
            share = share_within(wanted, lower - correction, upper - correction)
            target = clip(share * wanted + correction, lower, upper)
        if self._barriers and not self._barriers.admits(target - correction):
            allowed = [clip(end, -self.speeds, self.speeds) - correction for end in bounds]
            target = nearest(target - correction, allowed, self._barriers) + correction
            target = clip(target, lower, upper)  # a push drags the command past a clearance,
            if self._walls:  # but not out of the workspace
                target = nearest(target - correction, allowed, self._walls) + correction
        self._accelerate(target, steps, bounds)

    def brake(self, steps: int) -> None:
        """Slow down along the current direction; needs no measurement."""
        dt, target, self._prepared = steps * self._period, self._zero, None
        bounds = self._or_rest(*self._range(dt))
        if self._retreat is not None:
            way = self.difference(self._retreat, self.position)
            ends = np.outer([-1.0, 1.0], np.abs(way))
            target = clip(way / dt, *stoppable(ends, 0.5 * self._acceleration.axes, dt, _TAUT))
            target = clip(target, *bounds)
            if max(self._speed.load(v, None) for v in (target, self._velocity)) < 0.01:
                self._retreat = None
        self._accelerate(target, steps, bounds)

    def drop_lead(self, measured: Any, droop: Array) -> None:
        """Let braking take the command back to the arm, so that nothing leaps when it is freed."""
        if self._integrates:
            self._retreat, self.droop = self._moved(measured, droop), droop

    def resume(self, share: float) -> None:
        """Go on after a gap in the commands, which has left the arm with `share` of its speed."""
        self._smoother.scale(share)
        self._prepared = None
        self._velocity, self._backlog = share * self._velocity, share * self._backlog
        if self._integrates:
            self.position = self.command
        else:
            self.command = share * self.command

    def followed(self) -> tuple[float, float]:
        """The share of the wish that the arm can follow, and its speed across it.

        Going more slowly is following the path; going elsewhere, or nowhere, is not.
        """
        wish, able = self.task.weights * self.wish, self.task.weights * self.able
        share = max(0.0, able.dot(wish)) / (wish.dot(wish) + 1e-300)
        return share, float(norm(able - share * wish))

    @abstractmethod
    def in_task(self, state: Any) -> Any:
        """A measured or commanded state in the task's coordinates."""

    @abstractmethod
    def hand(self, state: Any) -> pin.SE3 | None:
        """The tool's pose at a state, where it is known."""

    @abstractmethod
    def difference(self, to: Any, start: Any) -> Array: ...

    @abstractmethod
    def _follow(self, reference: Any, dt: float, speed: float) -> tuple[Array, Array, Array]:
        """The velocity that follows the flow, and the bounds from position limits."""

    @abstractmethod
    def _range(self, dt: float) -> Bounds:
        """Bounds on each axis's velocity that keep the command inside its position limits."""

    @abstractmethod
    def _moved(self, position: Any, by: Array) -> Any: ...

    def _wish(self, at: Any, dt: float, speed: float, load: Callable[[Array], float]) -> Array:
        """Set `flow` and `wish`, within the speed limits, of which `load` gives the share."""
        flow = self.task.velocity(at, dt, speed)
        excess = load(flow)
        flow = self.glide.carried(flow / excess if excess > 1.0 else flow, at, dt, load)
        self.flow, self.wish = flow, self.sidestep.bend(flow) if self.sidestep else flow
        return self.wish

    def _integrate_droop(self, lead: Array, dt: float, bounds: Bounds) -> Array:
        """The integral term's rate.

        On an axis that is stuck it only creeps: enough to overcome dry friction in the end, and too
        little to throw a held arm past its goal when it is freed.
        """
        rate = _DROOP_GAIN * (clip(lead, *self._most_droop) - self.droop)
        if self.stuck is not None:
            rate = np.where(self.stuck, clip(rate, *(_CREEP * self._leads)), rate)
        rate = clip(rate, *bounds)
        self.droop = self.droop + dt * rate
        return rate

    def _accelerate(self, target: Array, steps: int, bounds: Bounds) -> None:
        dt, target = self._period, self._speed.scaled(target, self._jacobian)
        for _ in range(steps):
            self._velocity = self._towards(target, dt, bounds)
            way = dt * self._velocity
            self.position = self._moved(self.position, way)
            smooth = self._smoother.add(self._velocity)
            step = dt * smooth
            self.travel = self.travel + step
            self._backlog = self._backlog + (way - step)
            self.command = self._moved(self.command, step) if self._integrates else smooth

    def _towards(self, target: Array, dt: float, bounds: Bounds) -> Array:
        """Axes that near a bound brake first; what acceleration is left goes towards the target."""
        jacobian, velocity, budget = self._jacobian, self._velocity, dt
        if not within(velocity, *bounds):
            step = self._acceleration.axes * dt
            change = clip(clip(velocity, *bounds) - velocity, -step, step)
            velocity = velocity + change
            budget = max(0.0, dt - self._acceleration.load(change, jacobian))
        return velocity + self._acceleration.scaled(target - velocity, jacobian, budget)

    def _or_rest(self, lower: Array, upper: Array) -> Bounds:
        """Bounds widened to allow standing still, where they would force the way back."""
        return np.minimum(lower, self._zero), np.maximum(upper, self._zero)

    def _hand_bounds(self, hand: pin.SE3, dt: float) -> Bounds | None:
        if self._workspace is None:
            return None
        return stoppable(self._workspace - hand.translation, self._hand_braking, dt)
