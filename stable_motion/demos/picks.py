"""The columns that a user picks or names, and what to ask where a file names none."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from stable_motion.arrays import Array, norm
from stable_motion.demos.candidate import Candidate
from stable_motion.demos.columns import by_topic, find_candidates
from stable_motion.demos.formats.table import Table
from stable_motion.demos.headings import Heading
from stable_motion.demos.options import Reading
from stable_motion.errors import StableMotionError, unknown


def matching(pattern: str, headings: Sequence[Heading], what: str, label: str) -> list[Heading]:
    """Those that a name, a name with *, or a number from 1 stands for."""
    expression = re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))), re.IGNORECASE)
    found = (
        [h for h in headings if pattern in (h.name, h.text)]
        or [h for h in headings if expression.fullmatch(h.name) or expression.fullmatch(h.text)]
        or [h for h in headings if pattern == str(h.index + 1)]
    )
    if not found:
        raise StableMotionError(f"{label}: {unknown(what, pattern, [h.name for h in headings])}")
    return found


def picked_joints(
    joints: list[Heading], grippers: list[Heading], options: Reading, label: str
) -> list[Candidate]:
    """A gripper's joint counts only if it is named in full."""
    named = []
    for pattern in options.joints:
        named += matching(pattern, joints if "*" in pattern else joints + grippers, "joint", label)
    return by_topic(list(dict.fromkeys(named)))


def picked_columns(table: Table, headings: list[Heading], options: Reading) -> list[Heading]:
    """Under the names that the user gives them."""
    if None in table.names and not any("=" in e or e.isdecimal() for e in options.columns):
        return _named_in_order(table, headings, options)
    picked = []
    for entry in options.columns:
        name, _, column = entry.rpartition("=")
        for heading in matching(column, headings, "column", table.label):
            renamed = Heading.parse(heading.index, name)
            picked.append(replace(renamed, unit=renamed.unit or heading.unit) if name else heading)
    return picked


def as_one(picked: list[Heading], options: Reading, label: str) -> Candidate:
    """The user's columns: by their names if these tell, and otherwise by their order."""
    found, grippers = find_candidates(picked)
    spare = {heading.index for heading in grippers}
    spare |= {h.index for h in picked if h.clock_rank is not None or h.numbers_takes}
    states = [heading for heading in picked if heading.index not in spare]
    if not states:
        raise StableMotionError(f"--columns leaves {label} no column of the motion.")
    whole = len(found) == 1 and len(found[0].headings) >= len(states)
    if whole and not found[0].joints:
        return found[0]
    turning = 4 if options.quaternion else 3 if options.euler else 0
    if options.space in ("pose", "rotation") and not options.urdf:
        turning = turning or len(states) - 3 * (options.space == "pose")
    if turning in (3, 4) and len(states) - turning in (0, 3):
        return Candidate(states[:-turning], states[-turning:])
    if options.space == "position" and len(states) <= 3 and not options.urdf:
        return Candidate(states)
    return (
        Candidate(joints=found[0].joints, vague=found[0].vague)
        if whole
        else Candidate(joints=states, vague=True)
    )


def quaternion_at(values: Array) -> int | None:
    """Where four columns begin that keep a length of 1 together, as joints would not."""
    rows = values[np.isfinite(values).all(axis=1)][:: 1 + len(values) // 1000].clip(-9.0, 9.0)
    for first in range(rows.shape[1] - 4, -1, -1):
        four = rows[:, first : first + 4]
        turns = len(four) and four.std(axis=0).max() > 0.01
        if turns and np.mean(np.abs(norm(four) - 1.0) < 2e-3) > 0.95:
            return first
    return None


def joined(names: Iterable[str]) -> str:
    return shlex.quote(",".join(names))


def _named_in_order(table: Table, headings: list[Heading], options: Reading) -> list[Heading]:
    """--columns names every column of a file without a header, and --joints all but the clock."""
    if options.time and not options.columns:
        clock = matching(options.time, headings, "clock", table.label)
        headings = [heading for heading in headings if heading not in clock]
    names = options.columns or options.joints
    if not names and (options.space or options.quaternion or options.euler):
        return headings
    if len(names) != len(headings):
        raise _unnamed(table)
    named = zip(headings, names, strict=True)
    return [Heading.parse(heading.index, name) for heading, name in named if name != "_"]


def _unnamed(table: Table) -> StableMotionError:
    """The values can suggest names, but cannot settle them."""
    count = len(table.names)
    values = table.values(list(range(min(count, 64))))
    timed = len(values) > 3 and bool((np.diff(values[:, 0]) > 0.0).all())
    names = ["t"] * timed + [f"joint{i + 1}" for i in range(count - timed)]
    advice = f"{joined(names)} if they are joints"
    if (first := quaternion_at(values)) is not None:
        names = ["t"] * timed + ["_"] * (count - timed)
        position = ["x", "y", "z"] if first - timed >= 3 else []
        orders = (["qx", "qy", "qz", "qw"], ["qw", "qx", "qy", "qz"])
        last, leading = (
            joined([*names[: first - len(position)], *position, *order, *names[first + 4 :]])
            for order in orders
        )
        advice = f"{last}, or {leading} if w comes first"
    elif count - timed in (2, 3):
        advice = f"{joined([*names[:timed], *'xyz'[: count - timed]])}, or {advice}"
    rate = "" if timed or table.rate else " No column looks like a time, so add --rate HZ too."
    return StableMotionError(
        f"{table.label} has no header, so each of its {count} columns needs a name, or _ to skip "
        f"it. Add, for instance, --columns {advice}.{rate}"
    )
