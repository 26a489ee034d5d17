"""The simulated arm in MuJoCo, on the wall clock."""

import sys

from stable_motion.ros.node import run
from stable_motion.ros.simulator import Simulator
from stable_motion.sim.robot import in_mujoco


class MujocoSim(Simulator):
    catch_up = 50

    def __init__(self) -> None:
        super().__init__("mujoco_sim", in_mujoco)


def main() -> int:
    return run(MujocoSim)


if __name__ == "__main__":
    sys.exit(main())
