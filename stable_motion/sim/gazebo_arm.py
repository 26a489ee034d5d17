"""The arm in a Gazebo server, which runs in its own process and its own Python."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from threading import Thread
from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.errors import StableMotionError
from stable_motion.sim.gazebo_install import Gazebo, find_gazebo
from stable_motion.sim.gazebo_world import write_world
from stable_motion.sim.plant import TIME_STEP, Design

_LOADING = 120.0  # s for the first answer, which loads all of Gazebo from disk
_PATIENCE = 10.0  # s for a later one
_WINDOW = 30.0  # s to wait for the window
_SILENT = "It gave no reason. Harmonic does this when its world is reset; launch again."
_TIE = 0.1 / TIME_STEP**2  # stiffness for each unit of inertia that a step still resolves


class GazeboArm:
    """A `Plant`. With `meshes`, the folder that relative mesh names start in, it has a window.

    A push reaches Gazebo as the joint torques that it causes, which on a welded base is the same.
    Applying a wrench would need the bindings of gz-math, which not every installation has.
    """

    def __init__(self, design: Design, meshes: Path | None = None) -> None:
        gazebo = find_gazebo(os.environ)
        window = gazebo.window() if meshes else []
        self._design, self._count = design, len(design.joints)
        self._names = (*design.joints, *design.followers)
        self._model = pin.buildModelFromXML(design.urdf)
        self._data = self._model.createData()
        self._rows = [self._model.joints[self._model.getJointId(n)].idx_v for n in self._names]
        self._spread, self._offsets = design.spread()
        self._pushes: dict[str, Array] = {}
        self.target = np.zeros(self._count)
        self.partition = gazebo.environment["GZ_PARTITION"]

        self._folder = folder = Path(tempfile.mkdtemp(prefix="stable_motion_"))
        write_world(design, folder, meshes)
        (folder / "arm.json").write_text(json.dumps(self._spec()))
        ours, theirs = socket.socketpair()
        script = Path(__file__).with_name("gazebo_server.py")
        with theirs, (folder / "log").open("w") as log:
            # In a session of its own, so that Ctrl-C lets us stop the arm first.
            self._server = subprocess.Popen(
                [gazebo.python, script, gazebo.module, str(theirs.fileno()), folder, *window],
                env=gazebo.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        with ours:
            self._line = ours.makefile("rw")
            ours.settimeout(_LOADING)
            self._exchange(None)
            ours.settimeout(_PATIENCE)
        self._watcher = None
        if window:
            self._watcher = Thread(target=_await_window, args=(window[0], gazebo), daemon=True)
            self._watcher.start()

    @property
    def visible(self) -> bool:
        """False while the window, if one was asked for, is still opening."""
        return not (self._watcher and self._watcher.is_alive())

    @property
    def positions(self) -> Array:
        return self._positions[: self._count]

    @property
    def velocities(self) -> Array:
        return self._velocities[: self._count]

    @property
    def bearing(self) -> Array:
        if self._design.compensated:
            return self.positions
        weight = pin.computeGeneralizedGravity(self._model, self._data, self._configuration())
        return self.positions + weight[self._rows].dot(self._spread) / self._design.stiffness

    def reset(self, positions: Array) -> None:
        self._positions = self._spread.dot(positions) + self._offsets
        self.target, self._pushes = self.bearing, {}
        self._exchange(self._request(1) | {"reset": self._positions.tolist()})

    def push(self, link: str, wrench: Array) -> None:
        self._pushes[link] = wrench
        if not wrench.any():
            del self._pushes[link]

    def step(self, steps: int = 1) -> None:
        """While Gazebo is paused, `time` stays as it is."""
        self._exchange(self._request(steps))

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._server.pid, signal.SIGKILL)
        self._server.wait()
        with contextlib.suppress(OSError):
            self._line.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _spec(self) -> dict[str, Any]:
        design, ties = self._design, []
        for name, joint in design.followers.items():
            leader = design.leader_slot(name)
            stiffness = _TIE * design.armature[leader] / (1.0 + joint.multiplier**2)
            ties.append(
                (self._names.index(name), leader, joint.multiplier, joint.offset, stiffness)
            )
        motors = np.transpose([design.stiffness, design.effort]).tolist()
        return {"names": self._names, "motors": motors, "ties": ties}

    def _request(self, steps: int) -> dict[str, Any]:
        torques = np.zeros(len(self._names))
        for link, wrench in self._pushes.items():
            torques += self._torques(link, wrench)
        return {"steps": steps, "target": self.target.tolist(), "torques": torques.tolist()}

    def _configuration(self) -> Array:
        values = np.zeros(self._model.nv)
        values[self._rows] = self._positions
        return np.asarray(pin.integrate(self._model, pin.neutral(self._model), values))

    def _torques(self, link: str, wrench: Array) -> Array:
        """At the joints, of a wrench at a link's centre of mass."""
        model, data, frame = self._model, self._data, self._model.getFrameId(link, pin.BODY)
        jacobian = pin.computeFrameJacobian(
            model, data, self._configuration(), frame, pin.LOCAL_WORLD_ALIGNED
        )
        lever = pin.updateFramePlacement(model, data, frame).rotation @ self._design.centres[link]
        at_origin = np.append(wrench[:3], wrench[3:] + np.cross(lever, wrench[:3]))
        return np.asarray(at_origin.dot(jacobian.reshape(6, -1))[self._rows])

    def _exchange(self, request: dict[str, Any] | None) -> None:
        try:
            if request is not None:
                print(json.dumps(request), file=self._line, flush=True)
            self.time, *state = json.loads(self._line.readline())
        except (OSError, ValueError):
            said = (self._folder / "log").read_text(errors="replace").strip().splitlines()
            self.close()
            errors = [line for line in said if "error" in line.lower()]
            last_words = " ".join(dict.fromkeys(errors[:1] + said[-1:])) or _SILENT
            raise StableMotionError(f"Gazebo has stopped. {last_words}") from None
        self._positions, self._velocities = np.array(state)


def _await_window(program: str, gazebo: Gazebo) -> None:
    deadline, listing = time.monotonic() + _WINDOW, [program, "topic", "--list"]
    while time.monotonic() < deadline:
        topics = subprocess.run(listing, env=gazebo.environment, capture_output=True).stdout
        time.sleep(2.0)  # once it is there, the meshes still have to load
        if b"/gui/camera/pose" in topics:  # advertised with the first picture
            return
