"""What every kind of training does before it starts. Importing this does not import torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from stable_motion.errors import StableMotionError, require

if TYPE_CHECKING:
    from stable_motion.learn.optimise import Progress


def draw(seed: int, attempt: int) -> int:
    return (seed + attempt * 1_000_003) % 2**32


def check_progress(progress: "Progress | None") -> "Progress":
    if progress is not None and not callable(progress):
        raise StableMotionError("`progress` must be a function that takes the share that is done.")
    return progress or (lambda _: None)


@contextmanager
def reproducible_torch() -> Iterator[None]:
    """One thread, which at these sizes is also the fastest, whatever the caller has set."""
    require("train")
    import torch
    from threadpoolctl import threadpool_limits

    threads, dtype = torch.get_num_threads(), torch.get_default_dtype()
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float32)
    try:
        with threadpool_limits(1), torch.enable_grad():
            yield
    finally:
        torch.set_default_dtype(dtype)
        torch.set_num_threads(threads)
