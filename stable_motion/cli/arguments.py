"""What commands share: lists of numbers, NAME:=VALUE words, a model's name, a progress bar."""

import re
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stable_motion.errors import StableMotionError


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a model file, or a shipped one's name")


def add_assignments(parser: ArgumentParser, text: str, metavar: str = "NAME:=VALUE") -> None:
    """`cli.parse` adds those that follow an option to them."""
    parser.add_argument("arguments", nargs="*", metavar=metavar, help=text)


def accept_negative_lists(parser: ArgumentParser) -> None:
    """Let "-1,2" be a value: argparse takes only a single negative number for one."""
    parser._negative_number_matcher = re.compile(r"-(\.?\d|inf)")


def numbers(words: list[str]) -> list[str]:
    """Split at commas and spaces, and drop brackets."""
    return re.findall(r"[^\s,\[\]]+", " ".join(words))


def assignments(words: list[str]) -> dict[str, str]:
    for word in words:
        if ":=" not in word:
            raise StableMotionError(f"Write {word!r} as NAME:=VALUE, such as robot:=panda.")
    return dict(word.split(":=", 1) for word in words)


def model_path(name: str) -> Path:
    """Insisting on the suffix also keeps a slip from overwriting a recording."""
    if Path(name).suffix.lower() != ".onnx":
        raise StableMotionError(f"The model's name must end in .onnx, and {name} does not.")
    return Path(name)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm(desc=title, total=1.0, bar_format=layout, leave=False) as bar:
        yield lambda done: bar.update(done - bar.n)
