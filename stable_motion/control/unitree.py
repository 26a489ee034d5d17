"""Unitree's layout of the G1's 29 joints in `unitree_hg` messages, and its checksum."""

import struct
import zlib
from typing import Any

_LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
_ARM = (
    *("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow"),
    *("wrist_roll", "wrist_pitch", "wrist_yaw"),
)
JOINTS = (
    *(f"{side}_{part}_joint" for side in ("left", "right") for part in _LEG),
    *(f"waist_{axis}_joint" for axis in ("yaw", "roll", "pitch")),
    *(f"{side}_{part}_joint" for side in ("left", "right") for part in _ARM),
)
"""The name of each slot of `motor_state` and `motor_cmd`."""

WAIST = slice(12, 15)
ARMS = {"left": slice(15, 22), "right": slice(22, 29)}
WEIGHT = 29  # this slot's `q` blends from the robot's own controller (0) to /arm_sdk (1)

_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def checksum(command: Any) -> int:
    """A LowCmd's `crc`: CRC-32/MPEG-2 over the 32-bit words of its C struct, high byte first."""
    packed = struct.pack("<2B2x", command.mode_pr, command.mode_machine)
    for motor in command.motor_cmd:
        gains = motor.q, motor.dq, motor.tau, motor.kp, motor.kd
        packed += struct.pack("<B3x5fI", motor.mode, *gains, motor.reserve)
    words = (*struct.unpack(f"<{len(packed) // 4}I", packed), *command.reserve)
    # zlib's CRC is the same with every bit order mirrored, and the result inverted.
    mirrored = zlib.crc32(struct.pack(f">{len(words)}I", *words).translate(_MIRRORED))
    return int(f"{mirrored ^ 0xFFFFFFFF:032b}"[::-1], 2)
