"""Write the manual's tables of commands and parameters from their declarations.

    python docs/reference.py

Each lies between `<!-- reference.py: NAME -->` and `<!-- end -->`. A test fails while one is stale.
"""

import argparse
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic.fields import FieldInfo

from stable_motion.cli import make_parser
from stable_motion.control.g1_adapter import AdapterSettings
from stable_motion.control.settings import Settings
from stable_motion.ros.scene import SceneSettings
from stable_motion.schema import Record

DOCS = Path(__file__).resolve().parent
_BLOCK = re.compile(r"(<!-- reference\.py: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (heading, *rows)]
    first, *rest = (f"| {line} |\n" for line in lines)
    return "".join([first, "|---" * len(heading) + "|\n", *rest])


def parameters(schema: type[Record], base: type[Record] = Record, kind: str = "Parameter") -> str:
    """Those that `schema` adds to `base`."""
    rows = [
        (f"`{name}`", _value(field.default), _range(field), (field.description or "").rstrip("."))
        for name, field in schema.model_fields.items()
        if name not in base.model_fields
    ]
    return table((kind, "Default", "Range", "Meaning"), rows)


def _value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, int | float) else str(value or "")


def _range(field: FieldInfo) -> str:
    return ", ".join(
        f"{sign} {_value(getattr(rule, bound))}"
        for bound, sign in _BOUNDS.items()
        for rule in field.metadata
        if hasattr(rule, bound)
    )


def commands() -> str:
    (choice,) = (a for a in make_parser()._actions if isinstance(a, argparse._SubParsersAction))
    return "\n".join(_command(name, parser) for name, parser in choice.choices.items())


def _command(name: str, parser: argparse.ArgumentParser) -> str:
    """Not argparse's own text, which changes with the terminal's width and Python's version."""
    groups = {group.title: group._group_actions for group in parser._action_groups}
    reading = groups.get("reading", [])
    own = [action for action in parser._actions if action not in reading and action.dest != "help"]
    usage = [f"[{_spelt(a)}]" if a.nargs == "*" else _spelt(a) for a in own if not a.option_strings]
    usage += [_spelt(action) for action in own if action.option_strings and action.required]
    rows = [(f"`{_spelt(a, every=True)}`", (a.help or "") % vars(a)) for a in own]
    if reading:
        rows.append(("[Reading options](recordings.md#options)", "a message says if one is needed"))
    return f"## {name}\n\n{parser.description}\n\n    {parser.prog} {' '.join(usage)}\n\n" + table(
        ("Argument", "Meaning"), rows
    )


def _spelt(action: argparse.Action, every: bool = False) -> str:
    value = action.metavar or "|".join(action.choices or ()) or action.dest.upper()
    value = "" if action.nargs == 0 else f"{value}{'...' * (action.nargs in ('+', '*'))}"
    return f"{', '.join(action.option_strings[: None if every else 1])} {value}".strip()


def updated(page: str) -> str:
    """A page's text, with each of its tables made anew."""
    blocks = {
        "commands": commands(),
        "generator": parameters(Settings),
        "scene": parameters(SceneSettings, Settings, "Argument"),
        "adapter": parameters(AdapterSettings),
    }
    return _BLOCK.sub(lambda found: f"{found[1]}\n{blocks[found[2]]}\n{found[3]}", page)


if __name__ == "__main__":
    for path in sorted(DOCS.glob("*.md")):
        old = path.read_text(encoding="utf-8")
        if (new := updated(old)) != old:
            path.write_text(new, encoding="utf-8")
            print(f"Updated {path.name}.")
