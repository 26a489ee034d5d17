"""Choose the motion's columns by their names and the user's options, or say which option to add."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stable_motion.arrays import Array, norm
from stable_motion.demos.columns import Candidate, by_topic, find_candidates
from stable_motion.demos.formats.table import Table
from stable_motion.demos.headings import Heading
from stable_motion.demos.idle import nothing_moves, stands_still
from stable_motion.demos.options import Reading
from stable_motion.errors import StableMotionError, listed, unknown

_MOST_TRIED = 12  # candidates that are loaded to see whether they move
# The kinds of candidate that can serve a space, the most fitting first.
_SERVING: dict[str, list[tuple[str, ...]]] = {
    "pose": [("pose",)],
    "position": [("pose", "position")],
    "rotation": [("pose", "rotation")],
    "joints": [("joints",)],
    "torus": [("joints",), ("position",)],
    "euclidean": [("joints", "position"), ("pose",)],
}


@dataclass(frozen=True)
class Choice:
    table: Table
    headings: list[Heading]  # all of the table's, under the names that the user gave
    candidate: Candidate
    grippers: list[Heading]

    @property
    def topic(self) -> str:
        return self.table.topic or self.candidate.topic


def headings_of(table: Table) -> list[Heading]:
    names = [f"column {i + 1}" if name is None else name for i, name in enumerate(table.names)]
    return [Heading.parse(index, name) for index, name in enumerate(names) if name]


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


def choose(tables: Sequence[Table], options: Reading) -> Choice:
    """Among all that one recording holds."""
    label, every, refusals = tables[0].label, [], []
    for table in tables:
        try:
            every += _choices(table, options)
        except StableMotionError as refusal:
            refusals.append(refusal)
    choices = [c for c in every if options.topic.strip("/") in ("", c.topic.strip("/"))]
    if not choices and refusals:
        raise refusals[0]
    if every and not choices and any(choice.topic for choice in every):
        raise unknown("topic", options.topic, dict.fromkeys(c.topic for c in every if c.topic))
    choices = _narrowed(choices or every, options, label)
    if not choices:
        names = listed(heading.text for table in tables for heading in headings_of(table))
        raise StableMotionError(
            f"{label} has no columns of joints or of a pose among {names or 'none'}. Choose them "
            "with --columns."
        )
    if 1 < len(choices) <= _MOST_TRIED:
        choices = [choice for choice in choices if not stands_still(values_of(choice))]
    if not choices:
        raise nothing_moves(label)
    if len(choices) > 1:
        ways = listed((_way_to(choice, choices) for choice in choices), separator="; or ")
        raise StableMotionError(f"{label} holds {len(choices)} things that move. Add {ways}.")
    (choice,) = choices
    if choice.candidate.flaw:
        raise StableMotionError(
            f"{label} {choice.candidate.flaw}. Rename them, or choose with --columns, as in "
            "--columns x=2,y=3,z=4."
        )
    return choice


def values_of(choice: Choice) -> Array:
    return choice.table.values([heading.index for heading in choice.candidate.headings])


def quaternion_at(values: Array) -> int | None:
    """Where four columns begin that keep a length of 1 together, as joints would not."""
    rows = values[np.isfinite(values).all(axis=1)][:: 1 + len(values) // 1000].clip(-9.0, 9.0)
    for first in range(rows.shape[1] - 4, -1, -1):
        four = rows[:, first : first + 4]
        if (
            len(four)
            and np.mean(np.abs(norm(four) - 1.0) < 2e-3) > 0.95
            and four.std(0).max() > 0.01
        ):
            return first
    return None


def _choices(table: Table, options: Reading) -> list[Choice]:
    headings = headings_of(table)
    if options.columns or None in table.names:
        picked = _picked(table, headings, options)
        headings = [*picked, *(h for h in headings if h.index not in {p.index for p in picked})]
        clock = _clock(table, headings, options)
        candidate = _as_one([h for h in picked if h not in clock], options, table.label)
        return [Choice(table, headings, candidate, find_candidates(headings)[1])]
    clock = _clock(table, headings, options)
    candidates, grippers = find_candidates([h for h in headings if h not in clock])
    if options.joints:
        joints = [h for c in candidates for h in c.joints]
        candidates = _named_joints(joints, grippers, options, table.label)
    return [Choice(table, headings, candidate, grippers) for candidate in candidates]


def _clock(table: Table, headings: list[Heading], options: Reading) -> list[Heading]:
    return matching(options.time, headings, "clock", table.label) if options.time else []


def _named_joints(
    joints: list[Heading], grippers: list[Heading], options: Reading, label: str
) -> list[Candidate]:
    """A gripper's joint counts only if it is named in full."""
    named = (
        heading
        for pattern in options.joints
        for heading in matching(pattern, joints + grippers * ("*" not in pattern), "joint", label)
    )
    return by_topic(list(dict.fromkeys(named)))


def _picked(table: Table, headings: list[Heading], options: Reading) -> list[Heading]:
    entries = options.columns
    if None in table.names and not any("=" in e or e.isdecimal() for e in entries):
        clock = [] if entries else _clock(table, headings, options)
        headings = [heading for heading in headings if heading not in clock]
        entries = entries or options.joints
        if not entries and (options.space or options.quaternion or options.euler):
            return headings
        if len(entries) != len(headings):
            raise _unnamed(table)
        named = zip(headings, entries, strict=True)
        return [Heading.parse(heading.index, name) for heading, name in named if name != "_"]
    picked = []
    for entry in entries:
        name, _, column = entry.rpartition("=")
        for heading in matching(column, headings, "column", table.label):
            renamed = Heading.parse(heading.index, name)
            picked.append(replace(renamed, unit=renamed.unit or heading.unit) if name else heading)
    return picked


def _as_one(picked: list[Heading], options: Reading, label: str) -> Candidate:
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
    return Candidate(joints=found[0].joints if whole else states)


def _narrowed(choices: list[Choice], options: Reading, label: str) -> list[Choice]:
    """What the options allow; of those, what was measured, and what is plainly named."""
    space = "joints" if options.urdf else options.space
    if space and choices:
        serving = ([c for c in choices if c.candidate.kind in kinds] for kinds in _SERVING[space])
        if not (served := next(filter(None, serving), None)):
            held = listed(_described(choice) for choice in choices)
            advice = "" if space == "joints" else " Joints give one with --urdf and --tip-frame."
            raise StableMotionError(f"{label} holds no {space}, but {held}.{advice}")
        choices = served
    measured = [c for c in choices if not c.candidate.headings[0].commanded]
    choices = measured or choices
    if any(choice.candidate.kind == "pose" for choice in choices):
        return [choice for choice in choices if not choice.candidate.vague]
    return choices


def _described(choice: Choice) -> str:
    names = listed((heading.name for heading in choice.candidate.headings), 3)
    kind = "columns" if choice.candidate.vague else choice.candidate.kind
    return f"the {kind} ({choice.topic or names})"


def _way_to(choice: Choice, among: list[Choice]) -> str:
    """The shortest option that singles a choice out."""
    candidate = choice.candidate
    rivals = {kind for kinds in _SERVING[candidate.kind] for kind in kinds}
    if choice.topic and sum(other.topic == choice.topic for other in among) == 1:
        option = f"--topic {shlex.quote(choice.topic)}"
    elif sum(other.candidate.kind in rivals for other in among) == 1 and not candidate.vague:
        option = f"--space {candidate.kind}"
    else:
        option = f"--columns {_joined(heading.name for heading in candidate.headings)}"
    return f"{option} for {_described(choice)}"


def _joined(names: Iterable[str]) -> str:
    return shlex.quote(",".join(names))


def _unnamed(table: Table) -> StableMotionError:
    """The values can suggest names, but cannot settle them."""
    count = len(table.names)
    values = table.values(list(range(min(count, 64))))
    timed = len(values) > 3 and bool((np.diff(values[:, 0]) > 0.0).all())
    names = ["t"] * timed + [f"joint{i + 1}" for i in range(count - timed)]
    advice = f"{_joined(names)} if they are joints"
    if (first := quaternion_at(values)) is not None:
        names = ["t"] * timed + ["_"] * (count - timed)
        position = ["x", "y", "z"] if first - timed >= 3 else []
        orders = (["qx", "qy", "qz", "qw"], ["qw", "qx", "qy", "qz"])
        last, leading = (
            _joined([*names[: first - len(position)], *position, *order, *names[first + 4 :]])
            for order in orders
        )
        advice = f"{last}, or {leading} if w comes first"
    elif count - timed in (2, 3):
        advice = f"{_joined([*names[:timed], *'xyz'[: count - timed]])}, or {advice}"
    rate = "" if timed or table.rate else " No column looks like a time, so add --rate HZ too."
    return StableMotionError(
        f"{table.label} has no header, so each of its {count} columns needs a name, or _ to skip "
        f"it. Add, for instance, --columns {advice}.{rate}"
    )
