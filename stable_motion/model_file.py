"""The model file: an ONNX graph, followed by our metadata and a checksum of both.

Protobuf lets fields of a message be appended. So the two entries of `metadata_props` are written
last, the checksum can be verified before anything parses the graph, and a robot needs no `onnx`.
"""

import hashlib
import json
import re
from typing import Any, Literal

from pydantic import PositiveFloat, model_validator

from stable_motion.errors import StableMotionError
from stable_motion.schema import Record

FORMAT_VERSION = 1
MAX_BYTES = 2**28
_KEY = b"stable_motion"


class Audit(Record):
    """What rolling the exported graph out showed; docs/guarantees.md defines each figure."""

    starts: int
    converged: float
    trapped: int = 0  # this and the next four are not measured for a policy
    v_rises: int = 0
    left_box: int = 0
    top_speed: float = 0.0
    path_error: float = 0.0
    problems: list[str]

    @property
    def passed(self) -> bool:
        return not self.problems


class Control(Record):
    """What a policy has beyond a model."""

    input_names: list[str] | None
    input_range: tuple[list[float], list[float]]
    dt: PositiveFloat | None
    max_dt: PositiveFloat
    final_error: float
    response: list[list[float]]


class Metadata(Record):
    """Everything about a model but its graph; docs/model-file.md describes each field."""

    format_version: int = FORMAT_VERSION
    guard_version: int
    method: str
    convergence: Literal["proved", "sampled"]
    space: Literal["euclidean", "torus", "rotation", "pose"]
    names: list[str] | None
    base_frame: str = ""
    tip_frame: str = ""
    progress: bool = False
    goal: list[float]
    starts: list[list[float]]
    demonstrations: list[list[list[float]]]
    routes: list[int]
    shares: list[float]
    duration: PositiveFloat
    reach: PositiveFloat
    top_speed: PositiveFloat
    box: tuple[list[float], list[float]]
    workspace: tuple[list[float], list[float]]
    decay_rate: float
    settings: dict[str, Any]
    seed: int
    weights: dict[str, Any]
    control: Control | None = None
    audit: Audit | None = None

    @model_validator(mode="after")
    def _sizes_agree(self) -> "Metadata":
        size, turns = len(self.goal), {"rotation": 4, "pose": 7}.get(self.space)
        columns, paths = size - bool(turns) + self.progress, self.demonstrations
        points = [*self.box, *self.workspace, *(point for path in paths for point in path)]
        agree = (
            size == (turns or max(size, 1))
            and {len(state) for state in [*self.starts, self.names or self.goal]} == {size}
            and {len(point) for point in points} == {columns}
            and len({len(path) for path in paths}) == 1
            and min(len(paths[0]) - 1, len(self.starts)) > 0
            and len(self.routes) == len(self.shares) == len(paths)
            and set(self.routes) == set(range(len(set(self.routes))))
        )
        if control := self.control:
            rows = [*control.input_range, *control.response]
            agree &= len(control.response) == size and len({len(row) for row in rows}) == 1
        if not agree:
            raise ValueError("the sizes of its goal, demonstrations, routes and box do not agree")
        return self


def pack(graph: bytes, metadata: Metadata) -> bytes:
    body = graph + _entry(_KEY, metadata.model_dump_json().encode())
    return body + _checksum(body)


def unpack(content: bytes, source: str) -> tuple[bytes, Metadata]:
    """The graph and the metadata of a file that is whole and unaltered."""
    body = content[: -len(_checksum(b""))]
    entries = list(re.finditer(_ENTRY_START, body, re.DOTALL))
    if content != body + _checksum(body) or not entries:
        raise StableMotionError(
            f"{source} is truncated, altered or not a stable_motion model: its checksum does not "
            "match. Copy it again, or make it anew with `stable-motion train`."
        )
    try:
        values = json.loads(body[entries[-1].end() :])
        newer = values["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError, RecursionError):
        raise StableMotionError(f"{source} has unreadable metadata. Train it again.") from None
    if newer:
        raise StableMotionError(
            f"{source} has format version {values['format_version']}, and this stable_motion reads "
            f"up to {FORMAT_VERSION}. Upgrade stable_motion."
        )
    return body[: entries[-1].start()], Metadata.parse(values, source)


def _checksum(body: bytes) -> bytes:
    return _entry(b"sha256", hashlib.sha256(body).hexdigest().encode())


def _entry(key: bytes, value: bytes) -> bytes:
    """One item of ModelProto.metadata_props (field 14), holding a key (1) and a value (2)."""
    return _field(14, _field(1, key) + _field(2, value))


def _field(number: int, payload: bytes) -> bytes:
    """A length-delimited field, its length a varint padded to four bytes to keep offsets fixed."""
    size = len(payload)
    length = [size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21]
    return bytes([number << 3 | 2, *length]) + payload


_ENTRY_START = rb"r.{4}" + re.escape(_field(1, _KEY)) + rb"\x12.{4}"
