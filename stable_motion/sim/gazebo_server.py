"""Runs the Gazebo server, and steps it when told to. Gazebo's own Python runs this file.

So it imports nothing but Gazebo's bindings and the standard library. The arguments are the name of
the bindings' module, a socket's descriptor, and a folder with world.sdf and arm.json. Each line on
the socket is JSON: a request has `steps`, `target` and `torques`, or `reset`; each is answered with
the time, the positions and the velocities.
"""

import importlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from threading import Thread
from time import sleep
from typing import Any, NoReturn


class Arm:
    """Drives the joints by force: a velocity command would cancel every push."""

    def __init__(self, gazebo: Any, connection: socket.socket, folder: Path) -> None:
        self._gazebo, self._line, self._folder = gazebo, connection.makefile("rw"), folder
        self._spec = json.loads((folder / "arm.json").read_text())
        self._joints: list[Any] = []
        self._request: dict[str, Any] = {"steps": 0}
        self._start = [0.0] * len(self._spec["names"])
        self._time = 0.0

    def before_step(self, info: Any, world: Any) -> None:
        time, placed = info.sim_time.total_seconds(), False
        if not self._joints or time < self._time:  # the first step, or the world was reset
            self._find(world)
            placed = True
        self._time = time
        positions = [(joint.position(world) or [0.0])[0] for joint in self._joints]
        if placed:
            positions = self._start
        if self._request["steps"] <= 0 or info.paused:
            velocities = [(joint.velocity(world) or [0.0])[0] for joint in self._joints]
            self._request = self._exchange([time, positions, velocities])
            if "reset" in self._request:
                positions = self._start = self._request.pop("reset")
                placed = True
        if placed:
            for joint, position in zip(self._joints, positions, strict=True):
                joint.reset_position(world, [position])
                joint.reset_velocity(world, [0.0])
        if not info.paused:
            self._request["steps"] -= 1
            for joint, force in zip(self._joints, self._forces(positions), strict=True):
                joint.set_force(world, [force])

    def end(self) -> NoReturn:
        """Take the window along, however the bridge has ended."""
        shutil.rmtree(self._folder, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)
        sys.exit()

    def end_with(self, parent: int) -> None:
        """For a server that no longer steps, and so would not see the socket close."""
        while os.getppid() == parent:
            sleep(0.5)
        self.end()

    def _find(self, world: Any) -> None:
        gazebo = self._gazebo
        model = gazebo.Model(gazebo.World(gazebo.world_entity(world)).model_by_name(world, "robot"))
        self._joints = [gazebo.Joint(model.joint_by_name(world, n)) for n in self._spec["names"]]
        for name, joint in zip(self._spec["names"], self._joints, strict=True):
            if not joint.valid(world):
                sys.exit(f"Gazebo's model lacks {name}.")
            joint.enable_position_check(world, True)
            joint.enable_velocity_check(world, True)

    def _forces(self, positions: list[float]) -> list[float]:
        forces = list(self._request["torques"])
        for slot, (stiffness, most) in enumerate(self._spec["motors"]):
            spring = stiffness * (self._request["target"][slot] - positions[slot])
            forces[slot] += min(most, max(-most, spring))
        # Gazebo's default engine has no mimic constraint, so a stiff spring ties each pair.
        for follower, leader, multiplier, offset, stiffness in self._spec["ties"]:
            pull = stiffness * (multiplier * positions[leader] + offset - positions[follower])
            forces[follower] += pull
            forces[leader] -= multiplier * pull
        return forces

    def _exchange(self, state: list[Any]) -> dict[str, Any]:
        try:
            print(json.dumps(state), file=self._line, flush=True)
            return dict(json.loads(self._line.readline()))
        except (OSError, ValueError):
            self.end()


def main(module: str, descriptor: str, folder: str, *window: str) -> None:
    gazebo = importlib.import_module(module)
    arm = Arm(gazebo, socket.socket(fileno=int(descriptor)), Path(folder))
    Thread(target=arm.end_with, args=(os.getppid(),), daemon=True).start()
    fixture = gazebo.TestFixture(f"{folder}/world.sdf")  # the bindings' way to add a system
    fixture.on_pre_update(arm.before_step)
    fixture.finalize()
    if window:
        subprocess.Popen(window)
    fixture.server().run(True, 0, False)


if __name__ == "__main__":
    main(*sys.argv[1:])
