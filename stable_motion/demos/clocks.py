"""Find a recording's time, in seconds, and make it run forwards."""

import shlex
from collections.abc import Mapping

import numpy as np

from stable_motion.arrays import Array, Indices, arc_length, norm
from stable_motion.demos.choice import Choice
from stable_motion.demos.glitches import extent
from stable_motion.demos.headings import Heading
from stable_motion.demos.notes import Notes
from stable_motion.demos.options import SECONDS, Reading
from stable_motion.errors import StableMotionError

_LONGEST_STEP = 0.5  # s between samples; more, and the unit must be stated
_SHORTEST_STEP = 5e-5
_SHORTEST_SPAN = 0.2  # s
_EPOCH = (5e8, 4e9)  # s: the years 1985 to 2096
_AGREE = 0.02  # of their span
_RESTART = 0.2  # of the extent: with such a leap, a clock that goes back begins a new demonstration
_SHORTEST_TAKE = 20  # samples
_BACKWARDS = "Mended {:.0f} stamps that went backwards."


def clocks_of(choice: Choice, options: Reading) -> list[Heading]:
    """The columns that may hold the motion's time, the likeliest first."""
    own = {heading.index for heading in choice.candidate.headings}
    others = [heading for heading in choice.headings if heading.index not in own]
    halves = [heading for heading in others if heading.counts_nanoseconds]
    if options.rate:
        return []
    if choice.clock:
        return [choice.clock, *halves]
    topic = choice.candidate.topic
    clocks = [
        heading
        for heading in others
        if heading.clock_rank is not None
        and (not heading.name.startswith("/") or heading.name.startswith(f"{topic}/"))
    ]
    clocks.sort(key=lambda heading: heading.clock_rank or 0)
    return [h for h in clocks if h.clock_rank != 3] or clocks


def seconds(
    choice: Choice,
    clocks: Mapping[Heading, Array],
    rows: Indices,
    values: Array,
    options: Reading,
    notes: Notes,
) -> Array:
    """The times of some of a file's `rows`, given its clocks and the motion's values there.

    A header's stamp tells when a state was measured, so it wins; clocks of one rank must agree.
    """
    label, spacing = choice.table.label, float(np.median(np.diff(rows)))
    running = _running(clocks, notes)
    if not running:
        return rows / _rate(choice, values, options, notes)
    best, *others = running
    known = {heading: ticks[np.isfinite(ticks)] for heading, ticks in running.items()}
    if not (unit := _unit(best, known[best], options, spacing)):
        raise StableMotionError(
            f"{label}: {best.text} advances by {_step(known[best]) / spacing:g} a sample, which "
            "cannot be seconds. Add --time-unit ms (or us, ns, s, min, h, days), or --rate HZ if "
            "it counts samples."
        )
    notes.say(f"Took the time from {best.text}{'' if unit == 's' else ', in ' + unit}.")
    span = np.ptp(known[best]) * SECONDS[unit]
    for other in others:
        own = _unit(other, known[other], options, spacing)
        spans = [np.ptp(known[other]) * size for u, size in SECONDS.items() if own in ("", u)]
        if min(abs(each - span) for each in spans) <= _AGREE * span:
            continue
        spanned = f"{best.text} spans {span:.1f} s, but {other.text} {spans[0]:.1f}"
        first, second = (f"--time {shlex.quote(heading.text)}" for heading in (best, other))
        if other.clock_rank == best.clock_rank:
            raise StableMotionError(
                f"{label} has two clocks that disagree: {spanned}. Add {first} or {second}."
            )
        notes.say(f"In {label}, {spanned}; {second} would take that.")
    return np.asarray((running[best] - known[best][0]) * SECONDS[unit])


def in_seconds(clocks: Mapping[Heading, Array]) -> Array | None:
    """By the first clock whose name or values tell its unit. It may start again and again."""
    for heading, ticks in (_running(clocks, Notes()) or clocks).items():
        known = ticks[np.isfinite(ticks)]
        onward = known[:1] + np.cumsum(np.diff(known).clip(min=0.0))
        if len(onward) and (unit := _unit(heading, onward, Reading(), 1.0)):
            return np.asarray((ticks - known[0]) * SECONDS[unit])
    return None


def _running(clocks: Mapping[Heading, Array], notes: Notes) -> dict[Heading, Array]:
    """Those that advance, with the two halves of a ROS time joined."""
    fine = {h: t for h, t in clocks.items() if h.counts_nanoseconds or h.unit == "ns"}
    whole = {_stem(h) for h, t in clocks.items() if h not in fine and not (t % 1.0 > 0.0).any()}
    halves = {
        _stem(h): (h, t) for h, t in fine.items() if _stem(h) in whole and not (t >= 1e9).any()
    }
    running = {}
    for heading, ticks in clocks.items():
        half, nanoseconds = halves.get(_stem(heading), (None, 0.0))
        if heading is half:
            continue
        ticks = ticks + 1e-9 * nanoseconds
        if (unset := ticks == 0.0).any() and np.nanmedian(ticks) > _EPOCH[0]:
            ticks[unset] = np.interp(np.flatnonzero(unset), np.flatnonzero(~unset), ticks[~unset])
            notes.count(_BACKWARDS, unset.sum())
        known = ticks[np.isfinite(ticks)]
        if 2 * len(known) > len(ticks) and _step(known) > 0.0:
            running[heading] = ticks
        else:
            notes.say(f"Passed over the clock {heading.text}, which stands still.")
    return running


def _stem(heading: Heading) -> tuple[str, ...]:
    halved = heading.counts_nanoseconds or heading.words[-1:] in (("sec",), ("secs",))
    return heading.words[:-1] if halved else heading.words


def _rate(choice: Choice, values: Array, options: Reading, notes: Notes) -> float:
    rate, label = options.rate or choice.table.rate, choice.table.label
    line = np.linspace(values[0], values[-1], len(values))
    even = np.abs(values - line).max(axis=0) < 0.02 * (values[-1] - values[0])
    if choice.candidate.joints and even.any() and not (options.joints or options.columns):
        column = choice.candidate.joints[int(even.argmax())]
        raise StableMotionError(
            f"{label}: {column.text} rises evenly, like a time. If it is one, add --time "
            f"{column.index + 1}; if not, choose the columns with --columns."
        )
    if not rate:
        raise StableMotionError(
            f"{label} has no time that runs. Add --rate HZ with its samples a second, or --time "
            "COLUMN."
        )
    notes.say(f"Took {rate:g} samples a second.")
    return rate


def _step(values: Array) -> float:
    """The usual step, over enough samples to bridge repeated stamps."""
    lag = max(1, min(len(values) // 10, 2000))
    steps = np.abs(values[lag:] - values[:-lag]) / lag
    return float(np.median(steps[steps > 0.0])) if steps.any() else 0.0


def _unit(heading: Heading, values: Array, options: Reading, spacing: float) -> str:
    """Empty if neither the name, the option nor the values tell."""
    if heading.unit in SECONDS:
        return heading.unit
    if options.time_unit:
        return options.time_unit
    middle, step = float(np.median(values)), _step(values) / spacing
    for unit, size in SECONDS.items():
        if _EPOCH[0] < middle * size < _EPOCH[1] and _SHORTEST_STEP < step * size <= _LONGEST_STEP:
            return unit
    fleeting = step * spacing * len(values) < _SHORTEST_SPAN and len(values) > 100
    return "s" if _SHORTEST_STEP < step <= _LONGEST_STEP and not fleeting else ""


def takes(times: Array, values: Array, notes: Notes) -> list[Indices]:
    """The rows of each demonstration: one begins wherever both time and the arm start again."""
    back = np.flatnonzero(np.diff(times) < 0.0) + 1
    back = back[(back >= _SHORTEST_TAKE) & (back < len(times) - _SHORTEST_TAKE)]
    ahead = _SHORTEST_TAKE // 2
    stays = (times[back] < times[back + ahead]) & (times[back + ahead] < times[back - ahead])
    leaps = norm(values[back] - values[back - 1]) > _RESTART * extent(values)
    cuts = back[stays & (leaps | (times[back] == times[0]))]
    notes.count("Began a new demonstration at {:.0f} places where time starts again.", len(cuts))
    return np.split(np.arange(len(times)), cuts)


def forwards(times: Array, values: Array, notes: Notes) -> tuple[Indices, Array]:
    """The rows to keep, in order, and strictly increasing times for them."""
    rows = np.arange(len(times))
    if late := int((np.diff(times) < 0.0).sum()):
        in_time = np.argsort(times, kind="stable")
        # Either the rows are out of order or the stamps are wrong; the true order is the smoother.
        if arc_length(values[in_time])[-1] < arc_length(values)[-1] or 2 * late > len(times):
            rows, times = in_time, times[in_time]
        else:
            steps = np.diff(times)
            wrong = np.convolve(steps < 0.0, np.ones(3))[1:-1] > 0.0
            usual = np.median(np.abs(steps[steps != 0.0]))
            wrong |= steps > max(-0.5 * steps.min(), 10.0 * usual)  # the return from wild stamps
            steps[wrong] = usual
            times = np.append(0.0, np.cumsum(steps))
        notes.count(_BACKWARDS, late)
    if (repeated := np.diff(times) <= 0.0).any():
        notes.count("Mended {:.0f} repeated stamps.", repeated.sum())
        new = np.append(True, ~repeated | np.diff(values[rows], axis=0).any(axis=1))
        rows, times = rows[new], times[new]
        first = np.flatnonzero(np.append(True, np.diff(times) > 0.0))
        end = times[-1] + np.median(np.diff(times[first])) if len(first) > 1 else times[-1] + 1.0
        times = np.interp(np.arange(len(rows)), [*first, len(rows)], [*times[first], end])
    if len(steps := np.diff(times)) and np.quantile(steps, 0.9) > 1.5 * np.quantile(steps, 0.1):
        notes.say("The stamps are uneven; learning resamples them.")
    return rows, times
