"""Turn a candidate's columns into metres, radians and quaternions, or say what is not known."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from stable_motion.arrays import Array, norm
from stable_motion.demos.choice import Choice, quaternion_at
from stable_motion.demos.headings import Heading
from stable_motion.demos.notes import Notes
from stable_motion.demos.options import METRES, RADIANS, Reading
from stable_motion.errors import StableMotionError, listed

_FARTHEST = 20.0  # m from the origin of a room
_WIDEST = 4.0  # m across an arm's workspace
_MOST_TURNED = 4.0 * np.pi  # rad; few joints go beyond two turns


def pose_values(choice: Choice, values: Array, options: Reading, notes: Notes) -> Array:
    """The position, then the quaternion; NaN where the orientation was lost."""
    candidate, label = choice.candidate, choice.table.label
    position, turn = np.split(values, [len(candidate.position)], axis=1)
    unit = options.length_unit or choice.table.length_unit
    lengths = [heading.unit or unit for heading in candidate.position]
    angles = [heading.unit or options.angle_unit for heading in candidate.turn]
    form = {4: options.quaternion, 3: options.euler}.get(len(angles), "")
    form = candidate.form if candidate.form == "xyzw" else form or candidate.form

    missing = []
    if not all(lengths):
        # Quantiles, so that a tracker's stray samples do not count.
        low, high = np.quantile(position, [0.02, 0.98], axis=0)
        if (size := np.abs([low, high]).max()) > _FARTHEST or (high - low).max() > _WIDEST:
            missing.append(
                f"{_names(candidate.position)} reach {size:.4g}, which cannot be metres of an arm: "
                "add --length-unit mm (or cm, in, m)"
            )
    if len(angles) == 4 and not form:
        missing.append(
            f"{_names(candidate.turn)} do not say which is the quaternion's w: add --quaternion "
            "xyzw or --quaternion wxyz"
        )
    if len(angles) == 3 and not form:
        missing.append(
            f"{_names(candidate.turn)} could be any three angles: add --euler rotvec (UR), "
            "--euler ZYX (KUKA's A B C), --euler xyz (roll, pitch, yaw) or other axes"
        )
    # Whoever logs millimetres often logs degrees, and a small turn would pass for radians.
    doubtful = bool(missing and not all(lengths) and "metres" in missing[0]) or set(lengths) - {
        "m",
        "",
    }
    if len(angles) == 3 and not all(angles) and (doubtful or np.abs(turn).max() > 2.02 * np.pi):
        missing.append(f"{_names(candidate.turn)} have no unit: add --angle-unit deg (or rad)")
    if missing:
        raise StableMotionError(f"{label}: {'; and '.join(missing)}.")

    position = position * _factors(candidate.position, lengths, METRES, label, notes)
    if len(angles) == 4:
        turn = np.roll(turn, -1, axis=1) if form == "wxyz" else turn
        turn = np.where(np.abs(norm(turn) - 1.0)[:, None] < 0.04, turn, np.nan)
        if 2 * np.isnan(turn[:, 0]).sum() > len(turn):
            raise StableMotionError(f"{label}: {_names(candidate.turn)} are not of length 1.")
    elif angles:
        turn = turn * _factors(candidate.turn, angles, RADIANS, label, notes)
        read = Rotation.from_rotvec(turn) if form == "rotvec" else Rotation.from_euler(form, turn)
        turn = read.as_quat()
        axes = "fixed" if form.islower() else "moving"
        meaning = "a rotation vector" if form == "rotvec" else f"turns about the {axes} axes {form}"
        notes.say(f"Took {_names(candidate.turn)} as {meaning}.")
    return np.hstack([position, turn])


def joint_values(choice: Choice, values: Array, options: Reading, notes: Notes) -> Array:
    joints, label = choice.candidate.joints, choice.table.label
    asked = options.joints or options.space in ("joints", "torus")
    numbered = not any("joint" in heading.text.lower() or "/" in heading.text for heading in joints)
    if numbered and not asked and (first := quaternion_at(values)) is not None:
        raise StableMotionError(
            f"{label}: {_names(joints[first : first + 4])} look like a quaternion. Add --columns "
            f"{','.join(h.text for h in joints[max(0, first - 3) : first + 4])} with --quaternion "
            "xyzw or wxyz; or --space joints if they are joints."
        )
    units = [heading.unit or options.angle_unit or options.length_unit for heading in joints]
    return values * _factors(joints, units, METRES | RADIANS, label, notes)


def check_joints(names: Sequence[str], values: Array, label: str) -> None:
    """For joints whose unit nothing has stated."""
    sizes = np.quantile(np.abs(values), 0.98, axis=0)
    if sizes.max() > _MOST_TURNED:
        raise StableMotionError(
            f"{label}: {names[int(sizes.argmax())]} reaches {sizes.max():.4g}, which cannot be "
            "radians or metres of an arm. Add --angle-unit deg, or --length-unit mm for lengths, "
            "or --angle-unit rad if it does turn so far."
        )


def _factors(
    headings: Sequence[Heading], units: list[str], known: dict[str, float], label: str, notes: Notes
) -> Array:
    for unit in dict.fromkeys(filter(None, units)):
        names = _names([h for h, own in zip(headings, units, strict=True) if own == unit])
        if unit not in known:
            raise StableMotionError(f"{label}: {names} are in {unit}, not in {', '.join(known)}.")
        if known[unit] != 1.0:
            notes.say(f"Converted {names} from {unit}.")
    return np.array([known.get(unit, 1.0) for unit in units])


def _names(headings: Sequence[Heading]) -> str:
    return listed(heading.name for heading in headings)
