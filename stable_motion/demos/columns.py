"""The column finder: sort a table's headings into the motions that it may hold."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from stable_motion.demos.headings import Heading, is_gripper

_POSITION = {"position", "positions", "pos", "translation", "trans", "xyz", "p", "t"}
_TURN = {"orientation", "rotation", "quaternion", "quat", "ori", "orient", "rot", "q", "o", "r"}
_TURN |= {"orientations", "quaternions", "euler", "rpy", "rotvec", "xyzw", "wxyz"}
_FILLERS = {"pose", "poses", "transform", "field"}
_AXIS = re.compile(rf"({'|'.join(sorted(_POSITION | _TURN))})?([xyzw])")
_JOINT = {"joint", "joints", "jnt", "j", "q", "qpos", "a", "axis", "theta", "angle", "angles"}
_JOINT |= {"position", "positions", "pos", "arm", "motor", "shoulder", "elbow", "wrist", "waist"}
_RPY = ("roll", "pitch", "yaw")
# The joints of ur_description, in the order of RTDE's vectors.
_UR = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")


@dataclass(frozen=True)
class Candidate:
    """Columns that could be the motion: joints, or a position, an orientation or both.

    Attributes:
        form: Of the `turn` columns: `xyzw`, `wxyz`, `rotvec`, Euler axes, or empty if unknown.
        vague: Whether nothing in their names says that `joints` are joints.
        flaw: Why the columns make no whole orientation.
    """

    position: Sequence[Heading] = ()
    turn: Sequence[Heading] = ()
    form: str = ""
    joints: Sequence[Heading] = ()
    vague: bool = False
    flaw: str = ""

    @property
    def headings(self) -> list[Heading]:
        return [*self.position, *self.turn, *self.joints]

    @property
    def kind(self) -> str:
        if self.joints:
            return "joints"
        return "position" if not self.turn else "pose" if self.position else "rotation"

    @property
    def topic(self) -> str:
        """Of a PlotJuggler export."""
        first = self.headings[0].text
        ends = r"/[^/]+/position|(/pose|/transform)*/(position|translation|orientation|rotation)/\w"
        return re.sub(rf"(?i)({ends}|/[^/]*)$", "", first) if first.startswith("/") else ""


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


def find_candidates(headings: Sequence[Heading]) -> tuple[list[Candidate], list[Heading]]:
    """The candidates, and the grippers. Clocks, rates, loads and counters are in neither."""
    bodies: defaultdict[tuple[str, ...], _Parts] = defaultdict(_Parts)
    families: defaultdict[tuple[str, ...], list[Heading]] = defaultdict(list)
    loose: list[Heading] = []
    declared = []
    for heading in headings:
        words = heading.words
        if joint := re.fullmatch(r"(?i)(/.*/)?(.+)/position", heading.name):
            declared.append(replace(heading, name=joint[2]))
        elif heading.clock_rank is not None or heading.numbers_takes or _add_axis(bodies, heading):
            continue
        elif not heading.is_no_state:
            (families[words[:-1]] if words[-1].isdecimal() else loose).append(heading)
    for stem, members in families.items():
        loose += [] if _add_vector(bodies, stem, members) else members
    loose = _add_angles(bodies, sorted(loose, key=lambda heading: heading.index))

    grippers = [heading for heading in declared + loose if is_gripper(heading.name)]
    declared, loose = ([h for h in each if not is_gripper(h.name)] for each in (declared, loose))
    poses = [_pose(parts) for parts in _merged(list(bodies.values()))]
    return [*poses, *by_topic(declared), *_joint_groups(loose)], grippers


def by_topic(joints: Sequence[Heading]) -> list[Candidate]:
    topics: defaultdict[str, list[Heading]] = defaultdict(list)
    for heading in joints:
        topics[Candidate(joints=[heading]).topic].append(heading)
    return [Candidate(joints=group) for group in topics.values()]


def _joint_groups(loose: list[Heading]) -> list[Candidate]:
    """Beside numbered joints, any other name is vague; beside an elbow, it is a joint too."""
    loose = [h for h in loose if not h.name.startswith("/") or h.words[-2:-1] == ("position",)]
    jointed = [h for h in loose if _JOINT.intersection(h.words) and len(h.name) > 1]
    numbered = any(re.search(r"\d$|joint", heading.name.lower()) for heading in jointed)
    groups: defaultdict[tuple[bool, bool], list[Heading]] = defaultdict(list)
    for heading in loose:
        vague = not _JOINT.intersection(heading.words) if numbered else not jointed
        groups[vague, heading.commanded].append(_as_joint(heading))
    return [Candidate(joints=group, vague=vague) for (vague, _), group in groups.items()]


def _body(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word for word in words if word not in _POSITION | _TURN | _FILLERS)


def _add_axis(bodies: dict[tuple[str, ...], _Parts], heading: Heading) -> bool:
    """Names such as x, qw, tcp_rx and pose.orientation.w."""
    *stem, last = heading.words or ("",)
    if not (match := _AXIS.fullmatch(last)) or "joint" in stem:
        return False
    part = match[1] or next(iter(stem[-1:]), "")
    spelt_out = part in ("position", "translation", "orientation", "rotation")
    if not spelt_out and (heading.is_no_state or stem[-1:] in (["v"], ["f"], ["a"], ["w"], ["d"])):
        return True
    parts = bodies[_body(stem)]
    parts.add(parts.turn if part in _TURN or match[2] == "w" else parts.position, match[2], heading)
    return True


def _add_vector(
    bodies: dict[tuple[str, ...], _Parts], stem: tuple[str, ...], members: list[Heading]
) -> bool:
    """Numbered columns such as pos_0 to pos_2, quat_0 to quat_3 and actual_TCP_pose_0 to 5."""
    members.sort(key=lambda heading: int(heading.words[-1][:9]))
    last, count, body = stem[-1] if stem else "", len(members), _body(stem)
    if {"joint", "joints"}.intersection(stem) or (count < 3 and is_gripper(" ".join(stem))):
        return False
    beside_position = body in bodies and not bodies[body].turn
    if last in _POSITION - {"t"} and count in (2, 3):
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


def _add_angles(bodies: dict[tuple[str, ...], _Parts], loose: list[Heading]) -> list[Heading]:
    """Roll, pitch and yaw, or KUKA's A, B and C, beside a position. Returns the other headings."""
    for roles in (_RPY, tuple("abc")):
        sets: defaultdict[tuple[str, ...], dict[str, Heading]] = defaultdict(dict)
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
    if set(turn) == set("xyzw"):
        columns, form = [turn[axis] for axis in "xyzw"], "xyzw"
    elif set(turn) == set(_RPY):
        columns, form = [turn[angle] for angle in _RPY], "xyz"
    elif turn and (len(turn) != 3 or words & {"qx", "q", "quat", "quaternion", "w", "qw"}):
        flaw = f"has {', '.join(h.text for h in columns)}, but a quaternion needs qx, qy, qz and qw"
    elif len(columns) == 4:
        form = min(words & {"xyzw", "wxyz"}, default="")
    elif "rotvec" in words or ({"tcp", "pose"} <= words and bool(words & {"actual", "target"})):
        columns, form = [turn[axis] for axis in sorted(turn)] or columns, "rotvec"
    elif "rpy" in words:
        columns, form = [turn[axis] for axis in sorted(turn)] or columns, "xyz"
    if parts.twice:
        flaw = f"has two columns named {parts.twice[0]!r}, or as good as"
    elif position and columns and len(position) < 3:
        flaw = "has an orientation, but not all of x, y and z"
    return Candidate([position[axis] for axis in sorted(position)], columns, form, flaw=flaw)


def _as_joint(heading: Heading) -> Heading:
    """With the joint's own name: elbow for elbow_pos, and UR's for RTDE's actual_q_2."""
    if rtde := re.fullmatch(r"(?i)actual_q_([0-5])", heading.name):
        return replace(heading, name=f"{_UR[int(rtde[1])]}_joint")
    return replace(heading, name=re.sub(r"(?i)(?<=.)[._ ]pos(ition)?$", "", heading.name))
