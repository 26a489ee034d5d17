"""The column finder: sort a table's headings into the motions that it may hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from stable_motion.demos.bodies import find_poses
from stable_motion.demos.candidate import Candidate
from stable_motion.demos.formats.table import Table
from stable_motion.demos.headings import SIDES, Heading, is_gripper

_JOINT = {"joint", "joints", "jnt", "j", "q", "qpos", "a", "axis", "theta", "angle", "angles"}
_JOINT |= {"position", "positions", "pos", "arm", "motor", "base", "rail", "lift", "torso"}
_JOINT |= {"waist", "shoulder", "elbow", "forearm", "wrist"}
_YASKAWA = set("SLURBT")
# The joints of ur_description, in the order of RTDE's vectors.
_UR = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")


def headings_of(table: Table) -> list[Heading]:
    names = [f"column {i + 1}" if name is None else name for i, name in enumerate(table.names)]
    headings = [Heading.parse(index, name) for index, name in enumerate(names) if name]
    letters = {h.name.upper(): h for h in headings if h.name.upper() in _YASKAWA | {"E"}}
    joints = list(letters.values()) if set(letters) >= _YASKAWA else []  # whose T is no time
    return [replace(h, name=f"{h.name}/position") if h in joints else h for h in headings]


def find_candidates(headings: Sequence[Heading]) -> tuple[list[Candidate], list[Heading]]:
    """The candidates, and the grippers. Clocks, rates, loads and counters are in neither."""
    declared, others = [], []
    for heading in headings:
        if joint := re.fullmatch(r"(?i)(/.*/)?(.+)/position", heading.name):
            declared.append(replace(heading, name=joint[2]))
        elif heading.clock_rank is None and not heading.numbers_takes:
            others.append(heading)
    poses, loose = find_poses(others)
    grippers = [heading for heading in declared + loose if is_gripper(heading.name)]
    declared, loose = ([h for h in each if not is_gripper(h.name)] for each in (declared, loose))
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
    sizes = Counter(filter(None, map(_family, loose)))
    # Families of one size, such as q1 to q7 and theta1 to theta7, are two accounts of one arm.
    alike = Counter(size for size in sizes.values() if size > 1)
    groups: defaultdict[tuple[bool, bool, tuple[str, ...]], list[Heading]] = defaultdict(list)
    for heading in loose:
        vague = not _JOINT.intersection(heading.words) if numbered else not jointed
        family = _family(heading) if alike[sizes[_family(heading)]] > 1 else ()
        groups[vague, heading.commanded, family].append(_as_joint(heading))
    return [Candidate(joints=group, vague=vague) for (vague, _, _), group in groups.items()]


def _family(heading: Heading) -> tuple[str, ...]:
    """A numbered name's other words, whichever side it is on. None for a URDF's `..._joint`."""
    words = heading.words
    if words[-1] == "joint" or not any(word.isdecimal() for word in words):
        return ()
    return tuple(word for word in words if not word.isdecimal() and word not in SIDES)


def _as_joint(heading: Heading) -> Heading:
    """With the joint's own name: elbow for elbow_pos, and UR's for RTDE's actual_q_2."""
    if rtde := re.fullmatch(r"(?i)actual_q_([0-5])", heading.name):
        return replace(heading, name=f"{_UR[int(rtde[1])]}_joint")
    return replace(
        heading,
        name=re.sub(r"(?i)(?<=.)[._ ]pos(ition)?$|^pos(ition)?[._ ](?=\D)", "", heading.name),
    )
