"""Read a plant's log: tables with columns of states and of inputs."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import numpy as np

from stable_motion.arrays import Array
from stable_motion.demos.columns import headings_of
from stable_motion.demos.formats.sources import read_tables
from stable_motion.demos.formats.table import Table
from stable_motion.demos.headings import Heading
from stable_motion.demos.options import SECONDS
from stable_motion.demos.transitions import Transitions
from stable_motion.errors import StableMotionError, listed
from stable_motion.files import PathLike

_INPUT = {"u", "input", "inputs", "control", "controls", "action", "actions"}
_INPUT |= {"cmd", "command", "commands", "commanded"}
_JITTER = 0.25  # of the usual step; rows that lie otherwise apart are no transition


def read_log(
    source: PathLike | Iterable[PathLike],
    states: Sequence[str] = (),
    inputs: Sequence[str] = (),
    dt: float | None = None,
) -> Transitions:
    """`states` and `inputs` are patterns of column names, where the names do not tell.

    A row's next state is in columns named `next_...`, or else in the row after it.
    """
    parts, steps, names = [], [], None
    for table in (tables[0] for tables in read_tables(source, "", False)):
        x, u, after = _columns(table, states, inputs)
        found = [[_label(heading) for heading in each] for each in (x, u)]
        names = names or found
        if str(found).casefold() != str(names).casefold():
            raise StableMotionError(
                f"{table.label} has {listed(found[0] + found[1])}, but the first file has "
                f"{listed(names[0] + names[1])}. Give each the same columns, in one order."
            )
        rows, step = _transitions(table, x, u, after)
        parts.append(rows[np.isfinite(rows).all(axis=1)])
        steps += [step] if step else []
    if steps and max(steps) > (1.0 + _JITTER) * min(steps):
        raise StableMotionError(
            f"The logs have steps from {min(steps):g} to {max(steps):g} s; log all at one rate."
        )
    assert names is not None
    before, given, later = np.split(np.vstack(parts), [len(x), len(x) + len(u)], axis=1)
    step = dt if dt is not None or not steps else float(np.median(steps))
    return Transitions(before, given, later, step, *names)


def _columns(
    table: Table, states: Sequence[str], inputs: Sequence[str]
) -> tuple[list[Heading], list[Heading], list[Heading]]:
    """Those of the states, the inputs and, if there are any, the next states."""
    every = headings_of(table)
    later = {_stem(h): h for h in every if "next" in h.words}
    free = [h for h in every if "next" not in h.words]
    u = _matching(inputs, free, table) or [h for h in free if _INPUT.intersection(h.words)]
    free = [h for h in free if h not in u]
    x = _matching(states, free, table) or [h for h in free if _stem(h) in later]
    x = x or [h for h in free if h.clock_rank is None and not (h.numbers_takes or h.counts)]
    if not (x and u):
        raise StableMotionError(
            f"{table.label} has the columns {listed(h.text for h in every) or 'none'}. Name the "
            "inputs u..., or choose with --inputs and --states."
        )
    if later and (lacking := [h.text for h in x if _stem(h) not in later]):
        raise StableMotionError(f"{table.label} has next states, but none for {listed(lacking)}.")
    return x, u, [later[_stem(h)] for h in x if later]


def _transitions(
    table: Table, x: list[Heading], u: list[Heading], after: list[Heading]
) -> tuple[Array, float | None]:
    """Rows of state, input and next state, and the seconds of a step if the file tells."""
    chosen, stated = [*x, *u, *after], 1.0 / table.rate if table.rate else None
    others = [h for h in headings_of(table) if h not in chosen]
    clocks = [h for h in others if h.clock_rank in (0, 1, 2) and not h.counts_nanoseconds][:1]
    wanted = [h.index for h in (*chosen, *clocks, *(h for h in others if h.numbers_takes))]
    if table.step(len(wanted)) > 1:
        raise StableMotionError(f"{table.label} is too long to read whole; give a part of it.")
    values, times, takes = np.split(
        table.values(wanted), [len(chosen), len(chosen) + len(clocks)], axis=1
    )
    joined = (takes[1:] == takes[:-1]).all(axis=1)
    steps = np.diff(times, axis=0).ravel() * SECONDS.get(clocks[0].unit if clocks else "", 1.0)
    if (steps > 0.0).any():
        stated = float(np.median(steps[steps > 0.0]))
        joined &= np.abs(steps - stated) <= _JITTER * stated
    return values if after else np.hstack([values[:-1], values[1:, : len(x)]])[joined], stated


def _matching(patterns: Sequence[str], headings: list[Heading], table: Table) -> list[Heading]:
    chosen: list[Heading] = []
    for pattern in patterns:
        found = [
            h
            for h in headings
            if any(fnmatchcase(name.casefold(), pattern.casefold()) for name in (h.name, h.text))
        ]
        if not found:
            raise StableMotionError(
                f"No column of {table.label} matches {pattern!r}; it has "
                f"{listed(h.text for h in headings)}."
            )
        chosen += [h for h in found if h not in chosen]
    return chosen


def _stem(heading: Heading) -> tuple[str, ...]:
    return tuple(word for word in heading.words if word != "next")


def _label(heading: Heading) -> str:
    """Values are not converted, so any unit but SI's stays in the name, and matches no joint."""
    return heading.name if heading.unit in ("", "m", "rad", "m/s", "rad/s") else heading.text
