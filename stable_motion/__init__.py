"""Learn a motion that provably reaches its goal, and run it on a robot arm.

The public names load on first use, so that the launch file can import this package from ROS's own
Python, which lacks our dependencies, and so that `stable-motion --help` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stable_motion.errors import StableMotionError

if TYPE_CHECKING:
    from stable_motion.demos.demonstrations import Demonstrations
    from stable_motion.demos.read import read_demos, read_motions
    from stable_motion.evaluate.residual import check_disturbance
    from stable_motion.learn.check_contraction import check_contraction
    from stable_motion.learn.fit import fit
    from stable_motion.learn.fit_policy import fit_policy
    from stable_motion.loading import load
    from stable_motion.model import Model, Motion
    from stable_motion.policy import Policy
    from stable_motion.ros.client import Client

__version__ = "0.1.0"
__all__ = [
    "Client",
    "Demonstrations",
    "Model",
    "Motion",
    "Policy",
    "StableMotionError",
    "check_contraction",
    "check_disturbance",
    "fit",
    "fit_policy",
    "load",
    "read_demos",
    "read_motions",
]

_MODULES = {
    "Demonstrations": "demos.demonstrations",
    "read_demos": "demos.read",
    "read_motions": "demos.read",
    "fit": "learn.fit",
    "Model": "model",
    "Motion": "model",
    "Policy": "policy",
    "Client": "ros.client",
    "load": "loading",
    "fit_policy": "learn.fit_policy",
    "check_contraction": "learn.check_contraction",
    "check_disturbance": "evaluate.residual",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
