"""Gather the columns that give one body's position and orientation."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from stable_motion.demos.candidate import Candidate
from stable_motion.demos.headings import Heading, is_gripper

_POSITION = {"position", "positions", "pos", "translation", "trans", "xyz", "p", "t"}
_TURN = {"orientation", "rotation", "quaternion", "quat", "ori", "orient", "rot", "q", "o", "r"}
_TURN |= {"orientations", "quaternions", "euler", "rpy", "rotvec", "xyzw", "wxyz"}
_TURN_ABOUT = _TURN | {"theta", "angle"}  # before an axis; before a number these two are joints
_FILLERS = {"pose", "poses", "transform", "field"}
_RATES = {"v", "f", "a", "w", "d", "linear", "angular"}
_AXIS = re.compile(rf"({'|'.join(sorted(_POSITION | _TURN))})?([xyzw])")
_RPY = ("roll", "pitch", "yaw")
_ANGLES = (_RPY, ("a", "b", "c"), ("w", "p", "r"))  # ROS's, KUKA's and Fanuc's

Words = tuple[str, ...]


@dataclass
class _Parts:
    """Of one body: its position's axes, and its orientation's by letter, by angle or by number."""

    position: dict[str, Heading] = field(default_factory=dict)
    turn: dict[str, Heading] = field(default_factory=dict)
    numbered: list[Heading] = field(default_factory=list)
    twice: list[str] = field(default_factory=list)

    def add(self, to: dict[str, Heading], role: str, heading: Heading) -> None:
        if to.setdefault(role, heading) is not heading:
            self.twice.append(heading.text)


def find_poses(headings: Sequence[Heading]) -> tuple[list[Candidate], list[Heading]]:
    """A candidate for each body, and the states that are part of none, in their order."""
    bodies: defaultdict[Words, _Parts] = defaultdict(_Parts)
    fanuc = {("w",), ("p",), ("r",)} <= {heading.words for heading in headings}
    rest = [h for h in headings if (fanuc and h.words == ("w",)) or not _add_axis(bodies, h)]
    rest = [heading for heading in rest if not heading.is_no_state]
    families: defaultdict[Words, list[Heading]] = defaultdict(list)
    for heading in rest:
        if heading.words[-1].isdecimal():
            families[heading.words[:-1]].append(heading)
    taken = {h for stem, each in families.items() if _add_vector(bodies, stem, each) for h in each}
    rest = _add_angles(bodies, [heading for heading in rest if heading not in taken])
    return [_pose(parts) for parts in _merged(list(bodies.values()))], rest


def _body(words: Sequence[str]) -> Words:
    return tuple(word for word in words if word not in _POSITION | _TURN_ABOUT | _FILLERS)


def _add_axis(bodies: dict[Words, _Parts], heading: Heading) -> bool:
    """Names such as x, qw, tcp_rx and pose.orientation.w."""
    *stem, last = heading.words or ("",)
    if not (match := _AXIS.fullmatch(last)) or "joint" in stem:
        return False
    part = match[1] or next(iter(stem[-1:]), "")
    spelt_out = part in ("position", "translation", "orientation", "rotation")
    if not spelt_out and (heading.is_no_state or part in _RATES):
        return True
    parts = bodies[_body(stem)]
    parts.add(
        parts.turn if part in _TURN_ABOUT or match[2] == "w" else parts.position, match[2], heading
    )
    return True


def _add_vector(bodies: dict[Words, _Parts], stem: Words, members: list[Heading]) -> bool:
    """Numbered columns such as pos_0 to pos_2, quat_0 to quat_3 and actual_TCP_pose_0 to 5."""
    members.sort(key=lambda heading: int(heading.words[-1][:9]))
    last, count, body = stem[-1] if stem else "", len(members), _body(stem)
    if {"joint", "joints"}.intersection(stem) or (count < 3 and is_gripper(" ".join(stem))):
        return False
    lettered = bodies[body].turn if body in bodies else None
    beside_position = lettered == {}
    if lettered and len(lettered) == 3 and [h.words[-2:] for h in members] == [("q", "0")]:
        lettered["w"] = members[0]  # q0 qx qy qz
        return True
    if count == 16 and "o t ee" in " ".join(stem):  # Franka's 4 x 4 matrix, column by column
        position, turn = members[12:15], [*members[:3], *members[4:7], *members[8:11]]
    elif last in _POSITION - {"t"} and count in (2, 3):
        position, turn = members, []
    elif last in ("pose", "poses") and count in (6, 7):
        position, turn = members[:3], members[3:]
    elif last in _TURN and count in (3, 4) and (len(last) > 1 or (count == 4 and beside_position)):
        position, turn = [], members
    else:
        return False
    parts = bodies[body]
    for axis, heading in zip("xyz", position, strict=False):
        parts.add(parts.position, axis, heading)
    parts.numbered = parts.numbered or turn
    return True


def _add_angles(bodies: dict[Words, _Parts], loose: list[Heading]) -> list[Heading]:
    """Roll, pitch and yaw, and their like, beside a position. Returns the other headings."""
    for roles in _ANGLES:
        sets: defaultdict[Words, dict[str, Heading]] = defaultdict(dict)
        for heading in loose:
            if heading.words[-1] in roles:
                sets[_body(heading.words[:-1])][heading.words[-1]] = heading
        for body, angles in sets.items():
            alone = roles == _RPY and not body and (len(loose) == 3 or bool(bodies))
            if len(angles) == 3 and (body in bodies or alone):
                bodies[body].turn = bodies[body].turn or angles
                loose = [heading for heading in loose if heading not in angles.values()]
    return loose


def _merged(bodies: list[_Parts]) -> list[_Parts]:
    """With one position and one orientation in all, they belong together, whatever their stems."""
    placed = [parts for parts in bodies if parts.position]
    turned = [parts for parts in bodies if parts.turn or parts.numbered]
    if len(bodies) == 2 and len(placed) == len(turned) == 1:
        return [replace(turned[0], position=placed[0].position)]
    return bodies


def _pose(parts: _Parts) -> Candidate:
    position, turn, form, flaw = parts.position, parts.turn, "", ""
    if set(turn) == {"w"} and len(position) == 3 and len(turn["w"].name) == 1:
        position, turn = {}, position | turn  # x y z w
    columns = list(turn.values()) or parts.numbered
    words = {word for heading in columns for word in heading.words}
    axes = next((each for each in ("xyzw", "xyz", _RPY, "wpr") if set(turn) == set(each)), ())
    columns = [turn[axis] for axis in axes] or columns
    if len(axes) == 4:
        form = "xyzw"
    elif turn and (len(turn) != 3 or words & {"qx", "q", "quat", "quaternion", "qw"}):
        flaw = f"has {', '.join(h.text for h in columns)}, but a quaternion needs qx, qy, qz and qw"
    elif len(columns) == 9:
        form = "matrix"
    elif len(columns) == 4:
        form = min(words & {"xyzw", "wxyz"}, default="")
    elif "rotvec" in words or ({"tcp", "pose"} <= words and words & {"actual", "target"}):
        form = "rotvec"
    elif words & {"rpy", "roll"}:
        form = "xyz"
    if parts.twice:
        flaw = f"has two columns named {parts.twice[0]!r}, or as good as"
    elif position and columns and len(position) < 3:
        flaw = "has an orientation, but not all of x, y and z"
    placed = [position[axis] for axis in sorted(position)]
    return Candidate(placed, columns, form, lettered=len(axes) == 3, flaw=flaw)
