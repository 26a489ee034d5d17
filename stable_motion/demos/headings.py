"""What a column's name says: its unit, and whether it is a clock, a joint or part of a pose."""

import re
from dataclasses import dataclass
from functools import cached_property

from stable_motion.demos.options import METRES, RADIANS, SECONDS

SIDES = {"left", "right", "l", "r"}

_SPELLINGS = {
    "s": "sec secs second seconds",
    "ms": "msec millis milliseconds",
    "us": "µs μs usec micros microseconds",
    "ns": "nsec nanoseconds",
    "min": "minutes",
    "h": "hours",
    "m": "meter meters metre metres",
    "mm": "millimeters millimetres",
    "in": "inch inches",
    "rad": "radian radians",
    "deg": "° º degree degrees",
}
_UNITS = {unit: unit for unit in (*SECONDS, *METRES, *RADIANS)}
_UNITS |= {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_OTHER_UNIT = re.compile(r".*[/*·^%].*|n ?m?|m?[av]|k?g|hz|°[cf]|rpm|w|ticks|counts")
_BRACKETED = re.compile(r"(.*\S)\s*[\[(]([^\[(\d][^\[(]*)?[\])]")
_SUFFIXED = re.compile(r"(.*?[^\s_/])(?:[\s_]in)?[\s_/]+(\w{1,12}|°)")

_CLOCK = {"t", "time", "times", "timestamp", "timestamps", "stamp", "datetime", "sec", "secs"}
_CLOCK |= {"seconds", "elapsed", "zeit", "temps", "tiempo"}
_OF_A_CLOCK = {"ros", "from", "start", "sim", "wall", "system", "unix", "epoch", "relative", "date"}
_LAPSES = {"delta", "diff", "step", "cycle", "loop", "execution"}
_NANOSECONDS = {"nanosec", "nanosecs", "nsec", "nsecs"}
_TAKE = r"(demo|demonstration|trial|episode|take|traj|trajectory)( (id|idx|index|no|number))?"
_NO_STATE = re.compile(
    r"(?!swivel|level|travel|bevel|shovel)\w*(vel|veloci\w+|speed|effort|torque|force|temperature)s?"
    r"|acc|accel\w*|wrench|twist|jerk|tau|qd+|d+q|q?d?dot|moment(um)?|temp|voltage|covariance"
    r"|eff|trq|cur|curr|mode|status|bits|flag|button|seq|error|rewards?|dones?|unnamed|gyro|[vfda][xyz]"
)
_COUNTERS = r"((frame|sample|row|step) )?(index|idx|id|frame|sample|step|count(er)?|no|nr|n|dt)"
_COMMANDED = {"target", "desired", "des", "cmd", "command", "commanded", "commands", "ref"}
_COMMANDED |= {"reference", "setpoint", "goal", "next", "action", "actions"}
_GRIPPER = re.compile(
    r"grip|grasp|finger|knuckle|jaw|claw|thumb|pinky|robotiq|^drive joint"
    r"|\bhand\b(?!.*\b(roll|pitch|yaw|rot|rotation)\b)"
    r"|\b(index|middle|ring|little) (proximal|intermediate|distal|joint|\d)"
)


def is_unit(cell: str) -> bool:
    unit = cell.strip("[]()").lower()
    return unit in (*_UNITS, "-") or (len(unit) < 9 and bool(_OTHER_UNIT.fullmatch(unit)))


def words_of(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_gripper(name: str) -> bool:
    return bool(_GRIPPER.search(" ".join(words_of(name))))


@dataclass(frozen=True)
class Heading:
    """Attributes: `text` as it was written; `name` without its `unit`, which is empty if none."""

    index: int
    text: str
    name: str
    unit: str

    @classmethod
    def parse(cls, index: int, text: str) -> "Heading":
        name, unit = re.sub(r"^'(?=[-=+@])", "", text.strip())[:300], ""
        if match := _BRACKETED.fullmatch(name):
            given = (match[2] or "").strip().lower()
            if given in (*_UNITS, "", "-") or _OTHER_UNIT.fullmatch(given):  # unlike J1 (base)
                name, unit = match[1], _UNITS.get(given, given.strip("-"))
        elif (match := _SUFFIXED.fullmatch(name)) and match[2].lower() in _UNITS:
            # Motoman's joint_1_s is not in seconds, and stamp_sec is half of a ROS time.
            given, stem = match[2].lower(), cls(index, text, match[1], "")
            timed = stem.clock_rank is not None and given not in ("sec", "secs", "nsec")
            if timed or _UNITS[given] not in SECONDS:
                name, unit = stem.name, _UNITS[given]
        if name.lower() in ("%time", "field.header.stamp"):  # as rostopic writes them
            unit = unit or "ns"
        return cls(index, text, name, unit)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Without a remark in brackets."""
        return words_of(re.sub(r"(?<=\S)\s*[\[(][^\d\])]+[\])]$", "", self.name))

    @cached_property
    def clock_rank(self) -> int | None:
        """0 for a header's stamp, 1 for a plain clock, 2 for receipt, 3 for any other time."""
        words = set(self.words)
        if self.name.lower() in ("%time", "__time", "received"):
            return 2
        if {"header", "stamp"} <= words or words - _NANOSECONDS - {"sec", "secs"} == {"stamp"}:
            return 0
        last = set(words_of(self.name.rpartition("/")[2])) - _OF_A_CLOCK
        if last and last <= _CLOCK | _NANOSECONDS:
            return 1
        return 3 if words & {"time", "timestamp", "stamp"} and not words & _LAPSES else None

    @property
    def counts_nanoseconds(self) -> bool:
        """Whether it is the second half of a ROS time."""
        return self.clock_rank is not None and self.words[-1] in _NANOSECONDS

    @property
    def numbers_takes(self) -> bool:
        return bool(re.fullmatch(_TAKE, " ".join(self.words)))

    @property
    def counts(self) -> bool:
        """Whether it numbers the rows."""
        return bool(re.fullmatch(rf"{_COUNTERS}|unnamed \d+", " ".join(self.words)))

    @property
    def commanded(self) -> bool:
        franka = re.search(r"\b(q|ee|elbow) [dc] \d+$", " ".join(self.words))
        return bool(franka or _COMMANDED.intersection(self.words))

    @property
    def is_no_state(self) -> bool:
        """Whether it is a rate, a load, a counter or the like."""
        words = self.words
        if self.unit and self.unit not in METRES | RADIANS:
            return True
        if "joint" in words[-1:]:  # a URDF's name, in which only a prefix can be a quantity
            return words[0] in ("vel", "velocity", "acc", "effort", "eff", "torque", "tau")
        # Unlike current_x, these are amperes: current, joint1_current and actual_current_0.
        measures_current = [word for word in words if not word.isdecimal()][-1:] == ["current"]
        return (
            not words
            or measures_current
            or ("time" in words and bool(_LAPSES.intersection(words)))
            or self.counts
            or any(_NO_STATE.fullmatch(word) for word in words)
        )
