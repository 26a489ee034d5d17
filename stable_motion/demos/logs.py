"""Read a plant's log: tables with columns of states and of inputs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from stable_motion.arrays import Array
from stable_motion.demos.clocks import in_seconds
from stable_motion.demos.columns import headings_of
from stable_motion.demos.formats.sources import read_tables
from stable_motion.demos.formats.table import Table
from stable_motion.demos.headings import Heading
from stable_motion.demos.transitions import Transitions
from stable_motion.errors import StableMotionError, listed
from stable_motion.files import PathLike

_INPUT = {"u", "input", "inputs", "control", "controls", "action", "actions"}
_INPUT |= {"cmd", "command", "commands", "commanded"}
_ENDS = {"done", "dones", "terminal", "terminals", "terminated", "truncated", "timeouts"}
_NO_STATE = _ENDS | {"reward", "rewards"}
_JITTER = 0.5  # of the usual step; rows that lie otherwise apart are no transition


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
    for table in map(_joined, read_tables(source, "", False)):
        x, u, after = _columns(table, states, inputs)
        found = [[_label(heading) for heading in each] for each in (x, u)]
        names = names or found
        if str(found).casefold() != str(names).casefold():
            raise StableMotionError(
                f"{table.label} has {listed(found[0] + found[1])}, but the first file has "
                f"{listed(names[0] + names[1])}. Give each the same columns, in one order."
            )
        rows, step = _transitions(table, x, u, after)
        parts.append(rows)
        steps += [step] if step else []
    if steps and max(steps) > 1.1 * min(steps):
        raise StableMotionError(
            f"The logs have steps from {min(steps):g} to {max(steps):g} s; log all at one rate."
        )
    assert names is not None
    rows = np.vstack(parts)
    whole = np.isfinite(rows).all(axis=1)
    before, given, later = np.split(rows[whole], [len(x), len(x) + len(u)], axis=1)
    step = dt if dt is not None or not steps else float(np.median(steps))
    log = Transitions(before, given, later, step, *names)
    log.left_out += int((~whole).sum())
    return log


def _joined(tables: list[Table]) -> Table:
    """Arrays often hold one more state than inputs, and so come as two tables."""
    first, second = tables[0], tables[min(1, len(tables) - 1)]
    if first is second or None in (*first.names, *second.names):
        return first
    longer, shorter = (table.values(list(range(len(table.names)))) for table in (first, second))
    if len(longer) != len(shorter) + 1:
        return first
    both = np.hstack([longer, np.pad(shorter, ((0, 1), (0, 0)), constant_values=np.nan)])
    return replace(first, names=[*first.names, *second.names], load=lambda wanted: both[:, wanted])  # type: ignore[arg-type]


def _columns(
    table: Table, states: Sequence[str], inputs: Sequence[str]
) -> tuple[list[Heading], list[Heading], list[Heading]]:
    """Those of the states, the inputs and, if there are any, the next states."""
    every = headings_of(table)
    if not every:
        raise StableMotionError(f"{table.label} holds no rows of numbers.")
    later = {_stem(h): h for h in every if "next" in h.name.casefold()}
    free = [h for h in every if h not in later.values()]
    u = _matching(inputs, free, table) or [h for h in free if _INPUT.intersection(h.words)]
    free = [h for h in free if h not in u]
    x = _matching(states, free, table) or [h for h in free if _stem(h) in later]
    free = [h for h in free if h.clock_rank is None and not _NO_STATE.intersection(h.words)]
    x = x or [h for h in free if not (h.numbers_takes or h.counts)]
    if not (x and u):
        raise StableMotionError(
            f"{table.label} has the columns {listed(h.text for h in every)}. Name the "
            "inputs u..., or choose with --inputs and --states."
        )
    if later and (lacking := [h.text for h in x if _stem(h) not in later]):
        raise StableMotionError(f"{table.label} has next states, but none for {listed(lacking)}.")
    return x, u, [later[_stem(h)] for h in x if later]


def _transitions(
    table: Table, x: list[Heading], u: list[Heading], after: list[Heading]
) -> tuple[Array, float | None]:
    """Rows of state, input and next state, NaN at breaks; and a step's seconds, if known."""
    chosen, step = [*x, *u, *after], 1.0 / table.rate if table.rate else None
    others = [h for h in headings_of(table) if h not in chosen]
    clocks = [h for h in others if h.clock_rank in (0, 1, 2)]
    marks = [h for h in others if h.numbers_takes or _ENDS.intersection(h.words)]
    wanted = [*chosen, *clocks, *marks]
    if table.step(len(wanted)) > 1:
        raise StableMotionError(f"{table.label} is too long to read whole; give a part of it.")
    columns = dict(zip(wanted, table.values([h.index for h in wanted]).T, strict=True))
    for heading in chosen:
        _check_column(table.label, heading, columns[heading])
    rows = np.column_stack([columns[heading] for heading in chosen])
    broken = np.zeros(len(rows) - 1, dtype=bool)
    for mark in marks:
        broken |= np.diff(columns[mark]) != 0.0 if mark.numbers_takes else columns[mark][:-1] > 0.0
    if clocks:
        seconds = in_seconds({clock: columns[clock] for clock in clocks})
        steps = np.diff(columns[clocks[0]] if seconds is None else seconds)
        if len(forward := steps[steps > 0.0]):
            # Their mean, since rounded stamps make steps of two lengths.
            usual = float(forward[forward < 1.6 * np.quantile(forward, 0.6)].mean())
            broken |= ~(np.abs(steps - usual) < _JITTER * usual)
            step = step if seconds is None else usual
    if not after:
        rows = np.hstack([rows[:-1], rows[1:, : len(x)]])
        rows[broken] = np.nan
    return rows, step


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


def _stem(heading: Heading) -> str:
    return "".join(heading.words).replace("next", "")


def _check_column(label: str, heading: Heading, values: Array) -> None:
    if not np.isfinite(values).any():
        raise StableMotionError(f"In {label}, {heading.text} is empty. Fill it or remove it.")
    if len(values) > 100 and (steps := np.diff(values)).min() > 0.5 * steps.mean() > 0.0:
        raise StableMotionError(
            f"In {label}, {heading.text} rises evenly, like a time. Choose with --states."
        )


def _label(heading: Heading) -> str:
    """Values are not converted, so any unit but SI's stays in the name, and matches no joint."""
    return heading.name if heading.unit in ("", "m", "rad", "m/s", "rad/s") else heading.text
