"""Lists of numbers, and NAME:=VALUE words, on the command line."""

import re
from argparse import ArgumentParser

from stable_motion.errors import StableMotionError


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
