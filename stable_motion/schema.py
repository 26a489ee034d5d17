"""The base of every record that comes from outside: settings, YAML files and model metadata."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from stable_motion.errors import StableMotionError
from stable_motion.files import read_bytes

R = TypeVar("R", bound="Record")


class Record(BaseModel):
    """Frozen, finite and free of unknown keys, so that a misspelt limit is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls: type[R], values: Any, source: str) -> R:
        """Validate `values`; `source` says in the error where they came from."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = "; ".join(_describe(problem) for problem in error.errors()[:4])
            raise StableMotionError(f"{source}: {problems}.") from None

    @classmethod
    def from_yaml(cls: type[R], path: Path) -> R:
        try:
            values = yaml.safe_load(read_bytes(path, limit=2**20))
        except yaml.YAMLError as error:
            raise StableMotionError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
        return cls.parse({} if values is None else values, str(path))


def _describe(problem: Any) -> str:
    where = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"`{where}` is not a known name"
    if problem["type"] == "missing":
        return f"`{where}` is missing"
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    rule = problem["msg"].replace("Input should", "should")
    return f"`{where or 'the content'}` is {problem['input']!r:.60}, but {rule}"
