"""The arm in MuJoCo."""

from xml.etree import ElementTree

import mujoco
import numpy as np

from stable_motion.arrays import Array
from stable_motion.errors import StableMotionError
from stable_motion.sim.plant import TIME_STEP, Design


class MujocoArm:
    """A `Plant`."""

    def __init__(self, design: Design) -> None:
        try:
            self._model = model = _compile(design)
        except ValueError as error:
            raise StableMotionError(f"MuJoCo cannot load the URDF: {error}") from None
        self._design, self._data = design, mujoco.MjData(model)
        names = (*design.joints, *design.followers)
        self._rows = np.array([model.joint(name).dofadr[0] for name in names])
        self._slots = self._rows[: len(design.joints)]
        self._spread, self._offsets = design.spread()
        self.target = np.zeros(len(design.joints))

    @property
    def time(self) -> float:
        return float(self._data.time)

    @property
    def positions(self) -> Array:
        return self._data.qpos[self._slots]

    @property
    def velocities(self) -> Array:
        return self._data.qvel[self._slots]

    @property
    def bearing(self) -> Array:
        weight = self._data.qfrc_bias[self._rows].dot(self._spread)
        return self.positions + weight / self._design.stiffness

    def reset(self, positions: Array) -> None:
        mujoco.mj_resetData(self._model, self._data)
        self._data.qpos[self._rows] = self._spread.dot(positions) + self._offsets
        mujoco.mj_forward(self._model, self._data)
        self.target = self.bearing

    def push(self, link: str, wrench: Array) -> None:
        self._data.body(link).xfrc_applied = wrench

    def step(self, steps: int = 1) -> None:
        self._data.ctrl[:] = self.target
        mujoco.mj_step(self._model, self._data, steps)

    def close(self) -> None:
        pass


def bare_spec(design: Design) -> mujoco.MjSpec:
    """The links and joints, without shapes or motors."""
    robot = design.robot("visual", "collision")
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
    spec.compiler.fusestatic = False  # keep every link, so that any can be pushed
    return spec


def _compile(design: Design) -> mujoco.MjModel:
    spec = bare_spec(design)
    spec.option.timestep = TIME_STEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    if design.compensated:
        spec.option.gravity = np.zeros(3)
    for slot, name in enumerate(design.joints):
        spec.joint(name).armature = design.armature[slot]
        # The URDF's effort limit has become the joint's `actfrcrange`, which clamps this.
        motor = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        motor.set_to_position(kp=design.stiffness[slot], kv=design.damping[slot])
    for name, joint in design.followers.items():
        spec.joint(name).armature = design.armature[design.leader_slot(name)]
        tie = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=joint.leader)
        tie.data[:5] = joint.offset, joint.multiplier, 0.0, 0.0, 0.0
        tie.solref = 4.0 * TIME_STEP, 1.0
    return spec.compile()
