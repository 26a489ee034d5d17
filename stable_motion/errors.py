"""The one exception that users see, and the checks that several modules raise it from."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

_EXTRAS = {
    "train": ("torch", "onnx", "sklearn"),
    "ros": ("rclpy", "pinocchio"),
    "sim": ("mujoco",),
    "view": ("viser", "fast_simplification"),
}


class StableMotionError(Exception):
    """Something the user can mend; the message names the cause and what would work."""


def require(extra: str) -> None:
    """Raise, with the install command, unless the packages of an optional extra are present."""
    missing = [name for name in _EXTRAS[extra] if find_spec(name) is None]
    if missing:
        raise StableMotionError(
            f"This needs {', '.join(missing)}, which is not installed. "
            f'In the stable_motion checkout, run: pip install ".[{extra}]"'
        )


def unknown(kind: str, name: object, choices: Iterable[str]) -> StableMotionError:
    """The error for a name that is not among `choices`, with the ones that would have worked."""
    names = list(choices)
    close = get_close_matches(str(name), names, n=3) if len(names) > 12 else []
    advice = f"Did you mean {' or '.join(close)}?" if close else f"Choose from: {', '.join(names)}."
    return StableMotionError(f"Unknown {kind} {name!r}. {advice}")


def listed(names: Iterable[str], most: int = 12, separator: str = ", ") -> str:
    """Names for a message, cut short if there are many."""
    every = [name[:1000] for name in names]
    rest = f" and {len(every) - most} more" if len(every) > most else ""
    return separator.join(every[:most]) + rest
