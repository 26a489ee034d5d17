"""Take the chosen columns out of one recording, with a sound time and no holes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stable_motion.arrays import Array, Indices
from stable_motion.demos import clocks, grippers, units
from stable_motion.demos.choice import Choice, choose
from stable_motion.demos.demonstrations import MIN_SAMPLES, check_count
from stable_motion.demos.formats.table import Table
from stable_motion.demos.glitches import zeroed
from stable_motion.demos.headings import Heading
from stable_motion.demos.idle import UnusableError, nothing_moves, stands_still
from stable_motion.demos.notes import SIGN_FLIPS, Notes
from stable_motion.demos.options import Reading
from stable_motion.errors import StableMotionError, listed
from stable_motion.spaces import Rotation, continuous, sign_flips

_MISSING = "Left out {:.0f} rows with missing values."


@dataclass(frozen=True)
class Recording:
    """One demonstration as it was recorded, in seconds, metres and radians.

    Attributes:
        kind: `joints`, `position`, `rotation` or `pose`.
        unsure: The joints whose unit nothing has stated.
        closed: How far the gripper is towards one end of its travel, if the motion is to be split.
    """

    label: str
    kind: str
    names: list[str]
    times: Array
    values: Array
    frames: tuple[str, str]
    unsure: frozenset[str]
    closed: Array


def extract(
    tables: Sequence[Table], options: Reading, split: bool, notes: Notes
) -> list[Recording]:
    """Several, if the file numbers its demonstrations or its time starts again."""
    choice = choose(tables, options)
    table, candidate = choice.table, choice.candidate
    timers = clocks.clocks_of(choice, options)
    numbers = [heading for heading in choice.headings if heading.numbers_takes][:1]
    names = _names(choice, [*timers, *numbers], notes)
    groups = [[h.index for h in part] for part in (candidate.headings, timers, numbers)]
    groups.append(grippers.columns(choice) if split else [])
    data = table.values([index for group in groups for index in group])
    values, stamps, number, grips = np.split(data, np.cumsum([*map(len, groups[:-1])]), axis=1)
    if (step := table.step(data.shape[1])) > 1:
        notes.say("Thinned long recordings as they were read.")

    values, rows = _without_holes(values, choice, notes)
    if stands_still(values):
        raise nothing_moves(table.label)
    closed = grippers.closure(choice, tables, grips)[rows] if split else np.zeros(len(rows))
    convert = units.joint_values if candidate.joints else units.pose_values
    ticks = dict(zip(timers, stamps[rows].T, strict=True))
    times, values = _all_or_all_refusals(
        lambda: clocks.seconds(choice, ticks, rows * step, values, options, notes),
        lambda: convert(choice, values, options, notes),
    )
    sound = np.flatnonzero(np.isfinite(times) & np.isfinite(values).all(axis=1))
    notes.count(_MISSING, len(values) - len(sound))
    if candidate.turn:
        notes.count(SIGN_FLIPS, sign_flips(values[sound, -4:]).sum())
        values[sound, -4:] = continuous(values[sound, -4:])  # or a flip would pass for motion

    unstated = not units.joint_unit(candidate, options)
    unsure = frozenset(h.name for h in candidate.joints if unstated and not h.unit)
    takes = _takes(sound, number[rows], times, values, table.label, notes)
    recordings = []
    for count, take in enumerate(takes, start=1):
        order, increasing = clocks.forwards(times[take], values[take], notes)
        label = table.label if len(takes) == 1 else f"{table.label} (take {count})"
        if len(order) < MIN_SAMPLES and len(takes) > 1:
            notes.say(f"Left out {label}: a fragment of {len(order)} samples.")
            continue
        kept = values[take[order]], table.frames, unsure, closed[take[order]]
        recordings.append(Recording(label, candidate.kind, names, increasing, *kept))
    return recordings


def _all_or_all_refusals(*steps: Callable[[], Array]) -> list[Array]:
    """Every missing option is named at once, so that one more try is enough."""
    results, refusals = [], []
    for step in steps:
        try:
            results.append(step())
        except StableMotionError as refusal:
            refusals.append(str(refusal))
    if refusals:
        raise StableMotionError(" ".join(refusals))
    return results


def _takes(
    rows: Indices, number: Array, times: Array, values: Array, label: str, notes: Notes
) -> list[Indices]:
    numbers = np.nan_to_num(number[rows]).sum(axis=1)
    found, first = np.unique(numbers, return_index=True)
    check_count(max(1, len(found)), label)
    parts = [rows[numbers == each] for each in found[first.argsort()]]
    takes = [
        part[take] for part in parts for take in clocks.takes(times[part], values[part], notes)
    ]
    check_count(len(takes), label)
    return takes


def _names(choice: Choice, used: list[Heading], notes: Notes) -> list[str]:
    """Of the values, once they are converted. Also says what was taken."""
    candidate, label = choice.candidate, choice.table.label
    taken = choice.topic or listed(heading.text for heading in candidate.headings)
    if choice.topic or not candidate.joints:
        notes.say(f"Took the {candidate.kind} from {taken}.")
    own = {heading.index for heading in candidate.headings}
    if spare := [heading.name for heading in choice.grippers if heading.index not in own]:
        notes.say(f"Left the gripper out of the motion: {listed(spare, 4)}.")
    own |= {heading.index for heading in (*used, *choice.grippers)}
    if not choice.topic and (rest := [h.text for h in choice.headings if h.index not in own]):
        notes.say(f"Left out the other columns: {listed(rest, 6)}.")
    if not candidate.joints:
        axes = [heading.name[-1:].lower() for heading in candidate.position]
        if len(set(axes) & set("xyz")) < len(axes):
            axes = list("xyz"[: len(axes)])
        return [*axes, *(Rotation.columns if candidate.turn else ())]
    names = [heading.name for heading in candidate.joints]
    counts = Counter(name.casefold() for name in names)
    for name in names:
        if counts[name.casefold()] > 1:
            raise StableMotionError(
                f"{label} has two columns named {name!r}. Rename one, or choose with --columns."
            )
    return names


def _without_holes(values: Array, choice: Choice, notes: Notes) -> tuple[Array, Indices]:
    """The usable rows, and their numbers. Joints reported in turns keep their last value."""
    known, label = np.isfinite(values), choice.table.label
    rows = np.flatnonzero(known.any(axis=1))
    if len(rows) >= MIN_SAMPLES and not (filled := known.any(axis=0)).all():
        empty = choice.candidate.headings[filled.argmin()].text
        raise StableMotionError(f"{label}: {empty!r} holds no number. Choose with --columns.")
    whole = np.flatnonzero(known.all(axis=1))
    if choice.candidate.joints and 2 * len(whole) <= len(rows) >= MIN_SAMPLES:
        for column, has in zip(values.T, known.T, strict=True):
            column[:] = column[has][np.maximum(np.cumsum(has) - 1, 0)]
        rows = np.flatnonzero(known[:, known.sum(axis=0).argmax()])  # one for each round
        notes.say("Merged joints that are reported in separate rows.")
    else:
        notes.count(_MISSING, len(rows) - len(whole))
        rows = whole
    if len(rows) >= MIN_SAMPLES:
        lost = zeroed(values[rows, : len(choice.candidate.position) or None])
        notes.count("Left out {:.0f} rows of zeros, where tracking was lost.", lost.sum())
        rows = rows[~lost]
    if len(rows) < MIN_SAMPLES:
        raise UnusableError(
            f"{label} has {len(rows)} samples of the motion; it needs at least {MIN_SAMPLES}."
        )
    return values[rows], rows
