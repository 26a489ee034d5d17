"""Turn a candidate's columns into metres, radians and quaternions, or say what is not known."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from stable_motion.arrays import Array, norm
from stable_motion.demos.candidate import Candidate
from stable_motion.demos.choice import Choice
from stable_motion.demos.headings import Heading
from stable_motion.demos.notes import Notes
from stable_motion.demos.options import METRES, RADIANS, Reading
from stable_motion.demos.picks import joined, quaternion_at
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
    given = {4: options.quaternion, 3: options.euler}.get(len(angles), "")
    form = candidate.form if candidate.form == "xyzw" else given or candidate.form

    missing, in_metres = [], set(lengths) <= {"m", ""}
    if not all(lengths):
        # Quantiles, so that a tracker's stray samples do not count.
        low, high = np.quantile(position, [0.02, 0.98], axis=0)
        if (size := np.abs([low, high]).max()) > _FARTHEST or (high - low).max() > _WIDEST:
            in_metres = False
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
            "--euler ZYX (KUKA's A B C), --euler xyz (Fanuc's W P R) or other axes"
        )
    # Whoever logs millimetres often logs degrees, and a small turn would pass for radians.
    if (
        len(angles) == 3
        and not all(angles)
        and (not in_metres or np.abs(turn).max() > 2.02 * np.pi)
    ):
        missing.append(f"{_names(candidate.turn)} have no unit: add --angle-unit deg (or rad)")
    if missing:
        raise StableMotionError(f"{label}: {'; and '.join(missing)}.")

    position = position * _factors(candidate.position, lengths, METRES, label, notes)
    if len(angles) == 3:
        turn = turn * _factors(candidate.turn, angles, RADIANS, label, notes)
        axes = "fixed" if form.islower() else "moving"
        meaning = "a rotation vector" if form == "rotvec" else f"turns about the {axes} axes {form}"
        notes.say(f"Took {_names(candidate.turn)} as {meaning}.")
    if angles:
        turn = _quaternions(turn, form, candidate.lettered)
        if 2 * np.isnan(turn[:, 0]).sum() > len(turn):
            raise StableMotionError(f"{label}: {_names(candidate.turn)} are not of length 1.")
    return np.hstack([position, turn])


def _quaternions(turn: Array, form: str, lettered: bool) -> Array:
    if form in ("xyzw", "wxyz"):
        sound = np.abs(norm(turn) - 1.0)[:, None] < 0.04
        return np.where(sound, turn[:, [form.index(axis) for axis in "xyzw"]], np.nan)
    if form == "matrix":
        matrices, quaternions = (
            turn.reshape(-1, 3, 3).swapaxes(1, 2),
            np.full((len(turn), 4), np.nan),
        )
        if (sound := np.abs(np.linalg.det(matrices) - 1.0) < 0.1).any():
            quaternions[sound] = Rotation.from_matrix(matrices[sound]).as_quat()
        return quaternions
    if form == "rotvec":
        return np.asarray(Rotation.from_rotvec(turn).as_quat())
    if lettered and len(set(form)) == 3:  # yaw stays the turn about z, whichever comes first
        turn = turn[:, ["xyz".index(axis) for axis in form.lower()]]
    return np.asarray(Rotation.from_euler(form, turn).as_quat())


def joint_unit(candidate: Candidate, options: Reading) -> str:
    """Of those that name none. A length is not taken for columns that are plainly joints."""
    return options.angle_unit or (options.length_unit if candidate.vague else "")


def joint_values(choice: Choice, values: Array, options: Reading, notes: Notes) -> Array:
    joints, label = choice.candidate.joints, choice.table.label
    asked = options.joints or options.space in ("joints", "torus")
    numbered = not any("joint" in heading.text.lower() or "/" in heading.text for heading in joints)
    if numbered and not asked and (first := quaternion_at(values)) is not None:
        raise StableMotionError(
            f"{label}: {_names(joints[first : first + 4])} look like a quaternion. Add --columns "
            f"{joined(h.text for h in joints[max(0, first - 3) : first + 4])} with --quaternion "
            "xyzw or wxyz; or --space joints if they are joints."
        )
    if numbered and not asked and _ends_with_rates(values):
        raise StableMotionError(
            f"{label}: the second half of {_names(joints)} look like velocities. Add --columns "
            f"{joined(h.text for h in joints[: len(joints) // 2])}; or --space joints if all are "
            "joints."
        )
    units = [heading.unit or joint_unit(choice.candidate, options) for heading in joints]
    return values * _factors(joints, units, METRES | RADIANS, label, notes)


def _ends_with_rates(values: Array) -> bool:
    if values.shape[1] % 2:
        return False
    states, rates = np.split(values, 2, axis=1)
    changes, rates = np.gradient(states, axis=0).ravel(), rates.ravel()
    return bool(changes.dot(rates) > 0.99 * norm(changes) * norm(rates))


def check_joints(names: Sequence[str], values: Array, label: str) -> None:
    """For joints whose unit nothing has stated."""
    sizes = np.quantile(np.abs(values), 0.98, axis=0)
    if sizes.max() > _MOST_TURNED:
        raise StableMotionError(
            f"{label}: {names[int(sizes.argmax())]} reaches {sizes.max():.4g}, which cannot be "
            "radians of an arm. Add --angle-unit deg if all are in degrees, or --angle-unit rad if "
            "it does turn so far, or leave it out with --joints. If these are no joints, name "
            "them, as in --columns x=COLUMN,y=COLUMN,z=COLUMN --length-unit mm."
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
