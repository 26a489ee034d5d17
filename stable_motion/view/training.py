"""Run `stable-motion train` in a process that yields to every other, and read how far it is."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from stable_motion.errors import StableMotionError, require

_PERCENT = re.compile(rb"(\d+)% \|")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Training:
    """Attributes: `percent`, of the attempt that is under way; None before the first."""

    def __init__(self, recordings: Sequence[Path], model: Path, *options: str) -> None:
        require("train")
        self.model, self._output = model, b""
        self.percent: int | None = None
        files = [str(file.absolute()) for file in recordings]
        command = [sys.executable, "-m", "stable_motion", "train", *files]
        self._process = subprocess.Popen(
            [*command, "-o", str(model.absolute()), *options],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | _ONE_THREAD,
        )
        with suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, 19)
        assert self._process.stdout
        self._pipe = self._process.stdout
        os.set_blocking(self._pipe.fileno(), False)

    def done(self) -> bool:
        """Whether the model is saved. Raises with the trainer's reason if it will not be."""
        code = self._process.poll()
        if not self._pipe.closed:
            self._output += self._pipe.read() or b""
        if found := _PERCENT.findall(self._output[-1000:]):
            self.percent = int(found[-1])
        if code is None:
            return False
        self._pipe.close()
        if code:
            _, error, reason = self._output.decode(errors="replace").rpartition("error: ")
            raise StableMotionError(
                reason.strip() if error else f"Training ended with code {code}. Try it again."
            )
        return True

    def left_out(self) -> list[str]:
        """What the trainer says of recordings that it did not use."""
        return re.findall(r"Left out .*demo_\d.*", self._output.decode(errors="replace"))

    def cancel(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()
