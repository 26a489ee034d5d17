"""Turn recordings of joints into poses of a link, by a URDF."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pinocchio as pin

from stable_motion.control.tree import Tree
from stable_motion.control.urdf import read_urdf_file
from stable_motion.demos.joints import with_joints
from stable_motion.demos.notes import Notes
from stable_motion.demos.options import Reading
from stable_motion.demos.recording import Recording
from stable_motion.errors import StableMotionError, listed
from stable_motion.spaces import Pose, continuous


def as_poses(recordings: Sequence[Recording], options: Reading, notes: Notes) -> list[Recording]:
    tree = Tree(read_urdf_file(options.urdf))
    frames = base, tip = options.base_frame or tree.root, options.tip_frame
    names = tree.between(base, tip)
    recorded = {name.casefold() for name in recordings[0].names}
    missing = [name for name in names if name.casefold() not in recorded]
    if missing or not names:
        cause = f"{recordings[0].label} lacks {listed(missing)}" if names else "no joint lies"
        raise StableMotionError(
            f"Cannot find the pose of {tip}: {cause} between it and {base}. Give the link at the "
            "root of the recorded joints as --base-frame, or rename columns with --columns "
            "NAME=COLUMN."
        )
    notes.say(f"Turned {len(names)} joints into poses of {tip} in {base}.")
    posed = []
    for recording in with_joints(recordings, names, Notes()):
        poses = np.empty((len(recording.values), len(Pose.columns)))
        for row, positions in zip(poses, recording.values, strict=True):
            row[:] = pin.SE3ToXYZQUAT(
                tree.pose(base, tip, dict(zip(names, positions, strict=True)))
            )
        poses[:, 3:] = continuous(poses[:, 3:])
        posed.append(
            replace(recording, kind="pose", names=list(Pose.columns), values=poses, frames=frames)
        )
    return posed
