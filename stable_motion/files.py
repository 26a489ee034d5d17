"""Write files atomically, and find the models and configuration that ship with the package."""

import os
import re
from pathlib import Path

from stable_motion.errors import StableMotionError

PathLike = str | os.PathLike[str]


def as_path(name: PathLike) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise StableMotionError(f"Expected the name of a file, and got {name!r:.60}.")
    return Path(os.path.expanduser(name))


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return re.sub(r"^(?=[=+\-@\t\r])", "'", text)


def write_atomically(path: PathLike, content: bytes) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    target = as_path(path)
    partial = target.parent / f".{target.name}.{os.getpid()}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise StableMotionError(f"Cannot write {path}: {error.strerror}.") from None


def check_bytes(what: object, size: int, limit: int) -> None:
    if size > limit:
        allowed = f"{limit // 2**30} GB" if limit >= 2**30 else f"{limit // 2**20} MB"
        raise StableMotionError(f"{what} is over the limit of {allowed}.")


def read_bytes(path: Path, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes."""
    try:
        check_bytes(path, path.stat().st_size, limit)
        return path.read_bytes()
    except OSError as error:
        raise StableMotionError(f"Cannot read {path}: {error.strerror}.") from None


def shipped(folder: str) -> Path:
    """models/ or config/: under share/ when colcon or pip installed it, else in the checkout."""
    package = Path(__file__).resolve().parent
    if not (package.parent / "package.xml").is_file():
        for prefix in package.parents:
            if (prefix / "share" / "stable_motion").is_dir():
                return prefix / "share" / "stable_motion" / folder
    return package.parent / folder


def find(name: PathLike, kind: str, folder: str, suffix: str) -> Path:
    """The file at path `name`, or the shipped one of that name, with or without its suffix."""
    path = as_path(name)
    if os.path.isfile(path):
        return path
    files = sorted(shipped(folder).glob(f"*{suffix}"))
    for file in files:
        if str(name) in (file.name, file.stem):
            return file
    raise StableMotionError(
        f"There is no {kind} file {str(name)!r}. Give the path of a {suffix} file, "
        f"or one of the shipped names: {', '.join(file.stem for file in files)}."
    )
