"""The training loop that the methods share."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.optim.adam import adam

Progress = Callable[[float], None]
"""Called now and then with the share of the work that is done."""

Rates = list[tuple[Sequence[Tensor], float]]
"""Groups of parameters, each with its peak learning rate."""


def scaled(rates: Rates, factor: float) -> Rates:
    return [(parameters, factor * rate) for parameters, rate in rates]


def portion(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a stage that takes the whole from `start` to `end`."""
    return lambda share: progress(start + share * (end - start))


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """Far components' gates underflow, which is slow on many CPUs.

    Keep this narrow: SciPy's KDTree crashes if it is built in this mode.
    """
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_flushing_denormals()
def minimise(
    loss: Callable[[], Tensor],
    groups: Rates,
    steps: int,
    progress: Progress,
) -> None:
    """Adam with a warm-up and a cosine decay, on groups of parameters.

    This is torch's functional Adam: the class imports the compiler, which takes seconds.
    """
    groups = [group for group in groups if group[0]]
    if not groups:  # a user's network may have nothing to learn
        return
    moments = [
        [[torch.zeros_like(p) for p in parameters] for _ in range(2)] for parameters, _ in groups
    ]
    counts = [[p.new_zeros(()) for p in parameters] for parameters, _ in groups]
    everything = [p for parameters, _ in groups for p in parameters]
    for step in range(steps):
        gradients = iter(torch.autograd.grad(loss(), everything, materialize_grads=True))
        schedule = min(1.0, (step + 1) / 30) * 0.5 * (1.0 + math.cos(math.pi * step / steps))
        with torch.no_grad():
            for (parameters, rate), (first, second), count in zip(
                groups, moments, counts, strict=True
            ):
                adam(
                    list(parameters),
                    [next(gradients).contiguous() for _ in parameters],
                    first,
                    second,
                    [],
                    count,
                    fused=True,
                    amsgrad=False,
                    beta1=0.9,
                    beta2=0.98,
                    lr=rate * schedule,
                    weight_decay=0.0,
                    eps=1e-8,
                    maximize=False,
                )
        if step % 20 == 19 or step == steps - 1:
            progress((step + 1) / steps)
