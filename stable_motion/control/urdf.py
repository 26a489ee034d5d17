"""Find a robot's URDF, and the files that it names."""

import os
import sys
from pathlib import Path

from stable_motion.control.settings import Settings
from stable_motion.errors import StableMotionError
from stable_motion.files import as_path, read_bytes


def read_urdf(settings: Settings) -> str:
    """The text of the URDF that the settings give; empty if they give none."""
    return read_urdf_file(settings.urdf) if settings.urdf else settings.robot_description


def read_urdf_file(address: str) -> str:
    return read_bytes(resolve(address), limit=2**25).decode(errors="replace")


def resolve(address: str) -> Path:
    """A path, or a `package://` address in a ROS package or in a wheel like example-robot-data."""
    if not address.startswith("package://"):
        return as_path(address.removeprefix("file://"))
    inside = address.removeprefix("package://")
    prefixes = [Path(path) for path in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)]
    prefixes += [Path(path) / "cmeel.prefix" for path in sys.path]
    for prefix in prefixes:
        if (prefix / "share" / inside).is_file():
            return prefix / "share" / inside
    raise StableMotionError(
        f"Cannot find {address}. Source the workspace that holds that package; for the shipped "
        'robots, run in the stable_motion checkout: pip install ".[sim]"'
    )
