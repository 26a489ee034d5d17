"""Gather recordings from files and folders into cleaned sets of demonstrations."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from stable_motion.demos import grippers
from stable_motion.demos.clean import clean
from stable_motion.demos.demonstrations import Demonstrations, check_count
from stable_motion.demos.formats.sources import read_tables
from stable_motion.demos.idle import UnusableError, nothing_moves
from stable_motion.demos.joints import moving_joints, with_joints
from stable_motion.demos.notes import Notes
from stable_motion.demos.options import Reading
from stable_motion.demos.recording import Recording, extract
from stable_motion.errors import StableMotionError, listed, require
from stable_motion.files import PathLike

Source = PathLike | Iterable[PathLike]

_POSTURES_APART = 0.7  # rad: ends this far apart differ, however long the motion is


def read_demos(source: Source, space: str | None = None, **options: Any) -> Demonstrations:
    """Read and clean a file, a bag, a folder of either, or a list of those.

    The result's `notes` say what was taken and done. `options` are the fields of `Reading`, which
    messages spell as the command line does: `--length-unit mm` is `length_unit="mm"`.
    """
    return _read(source, Reading.parse({"space": space, **options}), split=False)[0]


def read_motions(source: Source, space: str | None = None, **options: Any) -> list[Demonstrations]:
    """The same, cut into separate motions wherever the gripper opens or closes."""
    return _read(source, Reading.parse({"space": space, **options}), split=True)


def _read(source: Source, options: Reading, split: bool) -> list[Demonstrations]:
    notes = Notes()
    recordings = _recordings(source, options, split, notes)
    if options.urdf:
        require("ros")
        from stable_motion.demos.forward import as_poses

        recordings = as_poses(recordings, options, notes)
    elif recordings[0].kind == "joints":
        names = moving_joints(recordings, bool(options.joints or options.columns), notes)
        recordings = with_joints(recordings, names, notes)
    return [
        _cleaned(each, options, notes) for each in (_parts(recordings) if split else [recordings])
    ]


def _recordings(source: Source, options: Reading, split: bool, notes: Notes) -> list[Recording]:
    recordings: list[Recording] = []
    unusable = []
    for tables in read_tables(source, options.topic, split):
        try:
            recordings += extract(tables, options, split, notes)
        except UnusableError as refusal:
            unusable.append(refusal)
            notes.say(f"Left out a recording. {refusal}")
        check_count(max(1, len(recordings)), "That")
    if not recordings:
        raise unusable[0] if unusable else nothing_moves("any take")
    first = recordings[0]
    for other in recordings:
        if other.kind != first.kind or (first.kind != "joints" and other.names != first.names):
            raise StableMotionError(
                f"{other.label} has {listed(other.names)}, but {first.label} has "
                f"{listed(first.names)}. Give only the recordings of one motion."
            )
    return recordings


def _parts(recordings: Sequence[Recording]) -> list[list[Recording]]:
    """For each motion between the gripper's switches, its part of every recording."""
    cuts = [grippers.motions(recording.closed, recording.values) for recording in recordings]
    for recording, own in zip(recordings, cuts, strict=True):
        if not own or len(own) != len(cuts[0]):
            raise StableMotionError(
                f"The gripper splits {recordings[0].label} into {len(cuts[0])} motions, and "
                f"{recording.label} into {len(own)}. Give recordings that grasp equally often."
            )
    return [
        [
            replace(
                r, label=f"{r.label} (motion {count})", times=r.times[rows], values=r.values[rows]
            )
            for r, rows in zip(recordings, parts, strict=True)
        ]
        for count, parts in enumerate(zip(*cuts, strict=True), start=1)
    ]


def _cleaned(recordings: Sequence[Recording], options: Reading, notes: Notes) -> Demonstrations:
    first, columns = recordings[0], slice(None)
    space = options.space or first.kind
    if first.kind == "pose" and space != "pose":
        columns = slice(3, None) if space == "rotation" else slice(3)
    demos = Demonstrations(
        [recording.times for recording in recordings],
        [recording.values[:, columns] for recording in recordings],
        "euclidean" if space in ("joints", "position") else space,
        first.names[columns],
        labels=[recording.label for recording in recordings],
    )
    demos.notes = notes.lines()
    if first.kind != "joints":
        demos.base_frame = options.base_frame or _frame(recordings, 0, "--base-frame")
        demos.tip_frame = options.tip_frame or _frame(recordings, 1, "--tip-frame")
    return clean(demos, _POSTURES_APART if first.kind == "joints" else np.inf)


def _frame(recordings: Sequence[Recording], end: int, option: str) -> str:
    named = {r.frames[end].lstrip("/"): r.label for r in recordings if r.frames[end]}
    if len(named) > 1:
        raise StableMotionError(
            f"The poses are in different frames: {listed(f'{k} in {v}' for k, v in named.items())}."
            f" If these are one frame, name it with {option}."
        )
    return next(iter(named), "")
