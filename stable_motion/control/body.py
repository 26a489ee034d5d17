"""A robot's shapes on its joints, and the pairs of them that the controlled joints can close."""

from functools import lru_cache
from itertools import combinations
from pathlib import Path
from typing import Any

import coal
import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, Indices, norm
from stable_motion.control.kinematics import Arm
from stable_motion.control.settings import Settings
from stable_motion.control.shapes import Shape, link_shapes
from stable_motion.control.tree import Tree
from stable_motion.control.urdf import resolve
from stable_motion.errors import StableMotionError

_NEIGHBOURS = 3  # joints: links that are no farther apart may be built to nest
_NESTED = 0.003  # m
_POSTURES = 31


class Body:
    """Shared between threads, so it holds nothing that moves. Arrays go by shape, or by pair.

    Attributes:
        carried: Which of the model's degrees of freedom move each shape.
        moving: The shapes that the controlled joints move in the base frame.
        pairs: Indices of two shapes each.
        room: The most clearance that each pair can be asked for; it is finite for neighbours.
        levers: A bound on how far a unit of each degree of freedom moves each pair.
    """

    def __init__(self, urdf: str, shapes: tuple[Shape, ...], joints: tuple[str, ...], base: str):
        self.tree = tree = Tree(urdf)
        model, frames = tree.model, [tree.frame(shape.link) for shape in shapes]
        self.shapes = shapes
        self.parents = [frame.parentJoint for frame in frames]
        self.placements = [f.placement * s.placement for f, s in zip(frames, shapes, strict=True)]
        self.spread = tree.spread[:, [tree.leaders.index(name) for name in joints]]
        self.base = tree.frame(base)
        self.carries_base = self._supports(self.base.parentJoint)
        self.carried: Array = np.reshape(list(map(self._supports, self.parents)), (-1, model.nv))
        driven = self.spread.any(axis=1)
        self.moving = np.flatnonzero(np.abs(self.carried - self.carries_base).dot(driven)).tolist()

        pairs: Indices = np.reshape(list(combinations(range(len(shapes)), 2)), (-1, 2)).astype(int)
        between = np.abs(self.carried[pairs[:, 0]] - self.carried[pairs[:, 1]])
        room, near = np.full(len(pairs), np.inf), between.sum(axis=1) <= _NEIGHBOURS
        kept = (between.dot(driven) > 0.0) & (between.sum(axis=1) > 1.0)
        room[kept & near] = self._room(pairs[kept & near], joints)
        kept &= room > 0.0
        self.pairs, self.room = pairs[kept], room[kept]
        levers = np.reshape(list(map(self._levers, range(len(shapes)))), (-1, model.nv))
        self.levers = between[kept] * levers[self.pairs].sum(axis=1)

    def place(self, data: pin.Data, shape: int) -> pin.SE3:
        return data.oMi[self.parents[shape]] * self.placements[shape]

    def beyond(self, frame: str) -> list[int]:
        """The moving shapes that the controlled joints do not move against a frame, if any."""
        if not frame:
            return []
        apart = np.abs(self.carried - self._supports(self.tree.frame(frame).parentJoint))
        return [index for index in self.moving if not apart[index].dot(self.spread).any()]

    def watched(self, settings: Settings) -> Array:
        """Which pairs are to be kept apart."""
        allowed = [set(entry.split(":")) for entry in settings.allowed_contacts]
        for link in set().union(*allowed):
            self.tree.check_link(link)
        pairs = ({self.shapes[i].link for i in pair} for pair in self.pairs.tolist())
        watched = [not any(entry <= pair for entry in allowed) for pair in pairs]
        return np.array(watched, bool) & settings.self_collision

    def _supports(self, joint: int) -> Array:
        model, mask = self.tree.model, np.zeros(self.tree.model.nv)
        mask[[model.joints[index].idx_v for index in model.supports[joint] if index]] = 1.0
        return mask

    def _levers(self, shape: int) -> Array:
        model, (centre, radius) = self.tree.model, self.shapes[shape].ball
        levers, reach = np.zeros(model.nv), radius + norm(self.placements[shape].act(centre))
        for index in list(model.supports[self.parents[shape]])[:0:-1]:
            joint, slides = model.joints[index], self.tree.slides(model.names[index])
            levers[joint.idx_v] = 1.0 if slides else reach
            reach += norm(model.jointPlacements[index].translation)
            if slides:
                ends = model.lowerPositionLimit[joint.idx_q], model.upperPositionLimit[joint.idx_q]
                reach += max(map(abs, ends))
        return levers

    def _room(self, pairs: Any, joints: tuple[str, ...]) -> Array:
        """Neighbours keep a part of their usual distance. If their hulls nest, they keep none."""
        tree, data, gauge = self.tree, self.tree.model.createData(), Gauge()
        lower, upper = np.clip([tree.limits(name)[:2] for name in joints], -np.pi, np.pi).T
        postures = np.random.default_rng(0).uniform(lower, upper, (_POSTURES, len(joints)))
        postures[0] = 0.0
        distances = np.empty((_POSTURES, len(pairs)))
        for row, posture in zip(distances, postures, strict=True):
            values = tree.values(dict(zip(joints, posture, strict=True)))
            pin.forwardKinematics(tree.model, data, tree.configuration(values))
            row[:] = [
                gauge(*(x for i in pair for x in (self.shapes[i].geometry, self.place(data, i))))
                for pair in pairs.tolist()
            ]
        usual, at_zero = np.median(distances, axis=0), distances[0]
        room = np.minimum(usual / 3.0, np.where(at_zero > _NESTED, at_zero / 2.0, np.inf))
        return room * (usual > _NESTED)


class Gauge:
    """Measures the distance of two placed shapes, which is negative if they overlap."""

    def __init__(self) -> None:
        self._request, self._result = coal.DistanceRequest(), coal.DistanceResult()

    def __call__(self, *placed: Any) -> float:
        """Takes a geometry and its pose, then another and its pose."""
        self._result.clear()
        return float(coal.distance(*placed, self._request, self._result))

    def witness(self) -> list[float]:
        """Of the last pair: the direction that frees the second, and that one's nearest point."""
        return [*self._result.normal.tolist(), *self._result.getNearestPoint2().tolist()]


def body_of(arm: Arm, settings: Settings) -> Body:
    """Without `self_collision`, a URDF whose meshes are not at hand counts as having no shapes."""
    folder = resolve(settings.urdf).parent if settings.urdf else Path()
    try:
        shapes = link_shapes(arm.urdf, folder)
    except StableMotionError as flaw:
        if settings.self_collision:
            raise StableMotionError(
                f"{flaw} Self-collision avoidance needs it; with `self_collision` false, only the "
                "hand keeps clear, and only of obstacles."
            ) from None
        shapes = ()
    tool = tuple(settings.tool[:3]) or (0.0, 0.0, 0.0)
    hand = settings.tip_frame, tool, settings.hand_radius
    return _body(arm.urdf, shapes, settings.joints, arm.base_frame, *hand)


@lru_cache(maxsize=8)
def _body(
    urdf: str,
    shapes: tuple[Shape, ...],
    joints: tuple[str, ...],
    base: str,
    tip: str,
    tool: tuple[float, ...],
    radius: float,
) -> Body:
    body = Body(urdf, shapes, joints, base)
    if not tip or (body.beyond(tip) and not any(tool)):
        return body
    ball = Shape(tip, coal.Sphere(radius), pin.SE3(np.eye(3), np.array(tool)))
    return Body(urdf, (*shapes, ball), joints, base)
