"""An arm in MuJoCo: gravity, and a torque-limited spring and damper at each joint."""

from xml.etree import ElementTree

import mujoco
import numpy as np

from stable_motion.arrays import Array
from stable_motion.control.settings import Simulation
from stable_motion.errors import StableMotionError, unknown

TIME_STEP = 0.001


class MujocoArm:
    """The URDF with its root and all but `joints` welded. It has no contacts.

    Attributes:
        target: Where the joints' springs pull to, held until it is set again.
    """

    def __init__(self, urdf: str, joints: tuple[str, ...], settings: Simulation) -> None:
        try:
            self._model = model = _compile(urdf, joints, settings)
        except ValueError as error:
            raise StableMotionError(f"MuJoCo cannot load the URDF: {error}") from None
        self._data = mujoco.MjData(model)
        self._slots = np.array([model.joint(name).dofadr[0] for name in joints])
        self._stiffness = settings.stiffness
        self.target = np.zeros(len(joints))

    @property
    def positions(self) -> Array:
        return self._data.qpos[self._slots]

    @property
    def velocities(self) -> Array:
        return self._data.qvel[self._slots]

    @property
    def bearing(self) -> Array:
        """The target at which the springs would just bear the arm where it is."""
        return self.positions + self._data.qfrc_bias[self._slots] / self._stiffness

    def reset(self, positions: Array) -> None:
        """Put the arm at rest, its springs bearing its weight."""
        self._data.qpos[self._slots], self._data.qvel[:] = positions, 0.0
        mujoco.mj_forward(self._model, self._data)
        self.target = self.bearing

    def link(self, name: str) -> int:
        links = [self._model.body(index).name for index in range(1, self._model.nbody)]
        if name not in links:
            raise unknown("link", name, links)
        return 1 + links.index(name)

    def push(self, link: int, wrench: Array) -> None:
        """Apply a force and torque, in the root's axes, at a link's centre of mass from now on."""
        self._data.xfrc_applied[link] = wrench

    def step(self, steps: int = 1) -> None:
        self._data.ctrl[:] = self.target
        mujoco.mj_step(self._model, self._data, steps)


def _compile(urdf: str, joints: tuple[str, ...], settings: Simulation) -> mujoco.MjModel:
    robot = ElementTree.fromstring(urdf)
    for parent, tags in [(robot, ["mujoco"])] + [
        (link, ["visual", "collision"]) for link in robot.findall("link")
    ]:
        for child in [child for child in parent if child.tag in tags]:
            parent.remove(child)
    for joint in robot.findall("joint"):
        if joint.get("name") not in joints:
            joint.set("type", "fixed")

    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
    spec.compiler.fusestatic = False  # keep every link, so that any can be pushed
    spec.option.timestep = TIME_STEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for name in joints:
        spec.joint(name).armature = settings.armature
        # The URDF's effort limit has become the joint's `actfrcrange`, which clamps this.
        motor = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        motor.set_to_position(kp=settings.stiffness, kv=settings.damping)
    return spec.compile()
