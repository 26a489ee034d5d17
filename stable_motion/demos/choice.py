"""Choose the motion's columns by their names and the user's options, or say which option to add."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from stable_motion.arrays import Array
from stable_motion.demos.candidate import Candidate
from stable_motion.demos.columns import find_candidates, headings_of
from stable_motion.demos.formats.table import Table
from stable_motion.demos.headings import Heading
from stable_motion.demos.idle import UnusableError, nothing_moves, stands_still
from stable_motion.demos.options import Reading
from stable_motion.demos.picks import as_one, joined, matching, picked_columns, picked_joints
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
    clock: Heading | None  # the one that the user chose

    @property
    def topic(self) -> str:
        return self.table.topic or self.candidate.topic


def choose(tables: Sequence[Table], options: Reading) -> Choice:
    """Among all that one recording holds."""
    label, every, refusals = tables[0].label, [], []
    if not any(table.names for table in tables):
        raise UnusableError(
            f"{label} holds no table of numbers. Give a bag, a CSV file, or NumPy, MATLAB or HDF5 "
            "arrays."
        )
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
        if all(choice.candidate.joints and not choice.topic for choice in choices):
            ways += "; or --joints '*' if all are joints"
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


def _choices(table: Table, options: Reading) -> list[Choice]:
    headings, label = headings_of(table), table.label
    picking = options.columns or None in table.names
    picked = picked_columns(table, headings, options) if picking else headings
    indices = {heading.index for heading in picked}
    headings = [*picked, *(heading for heading in headings if heading.index not in indices)]
    clock = matching(options.time, headings, "clock", label)[0] if options.time else None
    candidates, grippers = find_candidates([h for h in headings if h is not clock])
    if picking:
        candidates = [as_one([h for h in picked if h is not clock], options, label)]
    elif options.joints:
        joints = [heading for candidate in candidates for heading in candidate.joints]
        candidates = picked_joints(joints, grippers, options, label)
    return [Choice(table, headings, candidate, grippers, clock) for candidate in candidates]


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
        stems = list(dict.fromkeys(re.sub(r"\d+$", "*", h.text) for h in candidate.headings))
        matched = [h.index for stem in stems for h in matching(stem, choice.headings, "", "")]
        brief = len(matched) > 7 and matched == [heading.index for heading in candidate.headings]
        option = f"--columns {joined(stems if brief else (h.text for h in candidate.headings))}"
    return f"{option} for {_described(choice)}"
