"""Lists of numbers on the command line."""

import re
from argparse import ArgumentParser


def accept_negative_lists(parser: ArgumentParser) -> None:
    """Let "-1,2" be a value: argparse takes only a single negative number for one."""
    parser._negative_number_matcher = re.compile(r"-(\.?\d|inf)")


def numbers(words: list[str]) -> list[str]:
    """Split at commas and spaces, and drop brackets."""
    return re.findall(r"[^\s,\[\]]+", " ".join(words))
