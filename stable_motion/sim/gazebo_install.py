"""Find a Gazebo with Python bindings, and an environment that keeps it apart from ROS."""

import os
import re
import shutil
import subprocess
import sys
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from stable_motion.errors import StableMotionError

CHOICE = "STABLE_MOTION_GAZEBO"
_MODULES = ("gz.sim", "gz.sim10", "gz.sim9", "gz.sim8")  # Jetty has no number; 8 is Harmonic
_PROBE = f"""
from importlib.util import find_spec
print(next(name for name in {_MODULES} if find_spec(name)))
"""
# What could take Gazebo's traffic off this machine.
_TRANSPORT = re.compile(r"(GZ|IGN)_(RELAY|IP|PARTITION|DISCOVERY_.*|TRANSPORT_.*)")
# What would have a conda Gazebo load another installation's code.
_FOREIGN = re.compile(r"PYTHON.*|LD_LIBRARY_PATH|RUBY.*|QT_PLUGIN_PATH|QML.*|(GZ|IGN|OGRE|SDF).*")


@dataclass(frozen=True)
class Gazebo:
    python: Path
    module: str
    environment: dict[str, str]

    def window(self) -> list[str]:
        """The command that opens Gazebo's window."""
        if not (self.environment.get("DISPLAY") or self.environment.get("WAYLAND_DISPLAY")):
            raise StableMotionError("gui:=true needs a screen, and DISPLAY is not set.")
        if (program := shutil.which("gz", path=self.environment.get("PATH"))) is None:
            raise StableMotionError("gui:=true needs Gazebo's `gz` command on the PATH.")
        return [program, "sim", "-g"]


def find_gazebo(shell: Mapping[str, str]) -> Gazebo:
    """That of `make gazebo`, else the one on the PATH, this Python's, or the system's."""
    on_path = shutil.which("gz", path=shell.get("PATH", ""))
    pythons = [
        Path(sys.prefix, "gazebo/bin/python3"),
        *([Path(on_path).with_name("python3")] if on_path else []),
        Path(sys.executable),
        Path("/usr/bin/python3"),
    ]
    if chosen := shell.get(CHOICE):
        pythons = [Path(chosen, "bin/python3") if os.path.isdir(chosen) else Path(chosen)]
    for python in pythons:
        if not (python.is_file() and os.access(python, os.X_OK)):
            continue
        environment = _environment(python.parent.parent, shell)
        probe = subprocess.run([python, "-c", _PROBE], env=environment, capture_output=True)
        if (module := probe.stdout.decode(errors="replace").strip()) in _MODULES:
            return Gazebo(python, module, environment)
    raise StableMotionError(
        f"Found no Gazebo with Python bindings{f' at {CHOICE}={chosen}' if chosen else ''}; ROS's "
        "vendor packages have none. Run `make gazebo` in the checkout to get one from conda-forge, "
        f"or install Harmonic's python3-gz-sim8, or set {CHOICE} to a Python that imports gz.sim."
    )


def _environment(prefix: Path, shell: Mapping[str, str]) -> dict[str, str]:
    ros = [root for root in shell.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if root]

    def without_ros(paths: str) -> str:
        kept = [p for p in paths.split(os.pathsep) if not any(map(Path(p).is_relative_to, ros))]
        return os.pathsep.join(kept)

    environment = {
        name: without_ros(value) if name.endswith("PATH") else value
        for name, value in shell.items()
        if not _TRANSPORT.fullmatch(name)
    }
    if (prefix / "conda-meta").is_dir():  # as activating it would, but from a clean slate
        environment = {k: v for k, v in environment.items() if not _FOREIGN.fullmatch(k)} | {
            "CONDA_PREFIX": str(prefix),
            "PATH": os.pathsep.join([str(prefix / "bin"), environment.get("PATH", os.defpath)]),
            "PYTHONNOUSERSITE": "1",
            "OGRE_RESOURCE_PATH": str(prefix / "lib/OGRE"),
            "OGRE2_RESOURCE_PATH": str(prefix / "lib/OGRE-Next"),
        }
    return environment | {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"stable_motion_{uuid.uuid4().hex}"}


if __name__ == "__main__":  # for the Makefile, which installs one if this fails
    try:
        print(f"Using the Gazebo of {find_gazebo(os.environ).python}.")
    except StableMotionError as error:
        sys.exit(str(error))
