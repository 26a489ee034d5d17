"""The controlled joints of a URDF: their limits, and the tool's pose and Jacobian."""

from collections.abc import Sequence
from copy import copy

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, norm
from stable_motion.control.poses import parse_pose
from stable_motion.control.settings import Settings
from stable_motion.control.tree import Tree, spread
from stable_motion.errors import StableMotionError, unknown


class Arm:
    """Joint vectors are in the order of `settings.joints`. Mimic joints move with their leaders.

    Attributes:
        lower, upper, max_speed: The URDF's limits, a follower's included; infinite if it has none.
        continuous: Which joints turn without end.
        passive: The other joints between base and tip, on which the tool's pose depends too.
        others: The last known positions of the joints that are not controlled.
    """

    def __init__(self, urdf: str, settings: Settings) -> None:
        self.urdf, self.others = urdf, dict[str, float]()
        self.tree = tree = Tree(urdf)
        names = settings.joints
        for name in names:
            if name not in tree.joints:
                raise unknown("joint", name, tree.joints)
            if (leader := tree.joints[name].leader) != name:
                raise StableMotionError(f"{name} mimics {leader}; put only that in `joints`.")
        self.continuous = np.array([tree.joints[name].kind == "continuous" for name in names])
        self._prismatic = np.array([tree.slides(name) for name in names])
        self.lower, self.upper, self.max_speed = np.transpose([tree.limits(n) for n in names])

        self.base_frame = settings.base_frame or tree.root
        between = tree.between(self.base_frame, settings.tip_frame or self.base_frame)
        self.passive = [name for name in between if name not in names]
        self.has_tip = bool(settings.tip_frame)
        if self.has_tip and len(self.passive) == len(between):
            raise StableMotionError(
                f"None of `joints` moves `tip_frame` {settings.tip_frame!r} in `base_frame` "
                f"{self.base_frame!r}. Name links at the two ends of the controlled arm."
            )
        self._reduce([*names, *self.passive], settings)
        self.set_passive([0.0] * len(self.passive))

    def spare(self) -> "Arm":
        """A copy as things stand, for another thread."""
        arm = copy(self)
        arm._data, arm.others = self._model.createData(), dict(self.others)
        return arm

    def per_joint(self, limit: float, linear: float) -> Array:
        """A limit for each joint; one that slides keeps to the linear limit too."""
        return np.where(self._prismatic, min(limit, linear), limit)

    def set_passive(self, positions: Sequence[float]) -> None:
        self._rest = self._offsets + self._passive_spread.dot(positions)

    def tool(self, q: Array) -> tuple[pin.SE3, Array]:
        """The tool's pose, and the (6, n) Jacobian of its linear and angular velocity."""
        configuration = self._configuration(q)
        pose, jacobian = self._frame(configuration, self._tool)
        if self._moving_base is None:
            return pose, jacobian
        base, carried = self._frame(configuration, self._moving_base)
        jacobian -= carried
        jacobian[:3] += pin.skew(pose.translation - base.translation) @ carried[3:]
        return base.actInv(pose), (base.rotation.T @ jacobian.reshape(2, 3, -1)).reshape(6, -1)

    def with_other_hands(self, q: Array, jacobian: Array) -> Array:
        """The tool's Jacobian, over those of the ends of any other limbs that `joints` move."""
        if not self._other_hands:
            return jacobian
        configuration = self._configuration(q)
        return np.vstack([jacobian, *(self._frame(configuration, f)[1] for f in self._other_hands)])

    def _configuration(self, q: Array) -> Array:
        values: Array = self._spread.dot(q) + self._rest
        return pin.integrate(self._model, self._neutral, values) if self._circular else values  # type: ignore[no-any-return]

    def _frame(self, configuration: Array, frame: int) -> tuple[pin.SE3, Array]:
        model, data = self._model, self._data
        jacobian = pin.computeFrameJacobian(
            model, data, configuration, frame, pin.LOCAL_WORLD_ALIGNED
        )
        pose = pin.updateFramePlacement(model, data, frame)
        return pose, jacobian.reshape(6, -1).dot(self._spread)

    def _reduce(self, leaders: list[str], settings: Settings) -> None:
        """Keep the joints that `leaders` move, and the matrices that spread positions over them."""
        tree, full = self.tree, self.tree.model.copy()

        def add(name: str, on: str, offset: pin.SE3) -> None:
            link = tree.frame(on)
            full.addFrame(
                pin.Frame(name, link.parentJoint, 0, link.placement * offset, pin.OP_FRAME)
            )

        for name in tree.links.keys() & tree.joints.keys():  # Pinocchio cannot reduce with both
            full.frames[tree.links[name]].name = f"<link {name}>"
        add("<base>", self.base_frame, pin.SE3.Identity())
        add("<tool>", settings.tip_frame or self.base_frame, parse_pose(settings.tool, "tool"))
        kept = {name: joint for name, joint in tree.joints.items() if joint.leader in leaders}
        locked = [i for i in range(1, full.njoints) if full.names[i] not in kept]
        self._model = model = pin.buildReducedModel(full, locked, pin.neutral(full))
        matrix, self._offsets = spread(model, kept, leaders)
        count = len(settings.joints)
        self._spread, self._passive_spread = matrix[:, :count].copy(), matrix[:, count:].copy()

        self._tool, base = model.getFrameId("<tool>"), model.getFrameId("<base>")
        self._moving_base = base if model.frames[base].parentJoint else None
        if self._moving_base is None:  # re-root the tree, so that Pinocchio's world is the base
            to_base = model.frames[base].placement.inverse()
            for index in range(1, model.njoints):
                if model.parents[index] == 0:
                    model.jointPlacements[index] = to_base * model.jointPlacements[index]
        self._neutral, self._data = pin.neutral(model), model.createData()
        self._circular = model.nq > model.nv  # Pinocchio holds a continuous joint as cos and sin
        self._other_hands = _other_hands(model, self._tool)


def _other_hands(model: pin.Model, tool: int) -> list[int]:
    """For each last joint that is neither before nor beyond the tool, its farthest link."""
    tip, ends = model.frames[tool].parentJoint, set(range(1, model.njoints)) - set(model.parents)
    links = [(index, frame) for index, frame in enumerate(model.frames) if frame.type == pin.BODY]
    return [
        max((norm(f.placement.translation), i) for i, f in links if f.parentJoint == end)[1]
        for end in sorted(ends)
        if tip not in model.supports[end]
    ]
