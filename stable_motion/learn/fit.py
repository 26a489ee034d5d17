"""Learn, export and audit: the one path from demonstrations to a model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from stable_motion.demos.clean import clean
from stable_motion.demos.demonstrations import Demonstrations
from stable_motion.errors import StableMotionError, require, unknown
from stable_motion.evaluate.audit import MAX_PATH_ERROR, audit
from stable_motion.learn.attempts import check_progress, draw, reproducible_torch
from stable_motion.model import Model, check_seed
from stable_motion.model_file import Audit
from stable_motion.spaces import MAX_SIZE

if TYPE_CHECKING:
    from stable_motion.learn.optimise import Progress

METHODS = ("sfmds_hard", "sfmds_soft", "gmr_sontag", "contraction")
"""Each is a module here, with `Options` and `learn(samples, options, seed, progress, device)`."""

MAX_DURATION = 300
_ATTEMPTS = 3
_NETWORKS = ("flow", "psi")


def fit(
    demos: Demonstrations,
    method: str = METHODS[0],
    seed: int = 0,
    *,
    workspace: ArrayLike | None = None,
    retraces: bool | None = None,
    device: str = "cpu",
    progress: "Progress | None" = None,
    **options: Any,
) -> Model:
    """Learn a model that has passed its audit, or raise with the reason.

    Args:
        demos: They are cleaned first, unless `read_demos` has done so.
        method: One of `METHODS`.
        seed: The same seed and data give the same model, on one kind of machine.
        workspace: A box that motions never leave: the least value of each column, then the
            greatest. Orientations are bounded as turns from the goal, which a pose may leave out.
        retraces: Whether to learn with a progress coordinate. By default it is used where the
            demonstrations cross or retrace themselves, or cannot be followed without it.
        device: Where torch trains: `cpu`, `cuda` or `cuda:N`. The model always runs on a CPU.
        progress: Called with the share of the current attempt that is done.
        options: The method's `Options`.
    """
    if retraces is None and any(options.get(name) is not None for name in _NETWORKS):
        retraces = False  # they were built for a state without one more column
    for attempt in range(_ATTEMPTS):
        model = fit_once(
            demos, method, seed, attempt, workspace, device, progress, options, retraces
        )
        result = audit(model)
        if result.passed:
            model.metadata = model.metadata.model_copy(update={"audit": result})
            return model
        if retraces is None and attempt == _ATTEMPTS - 2 and result.path_error > MAX_PATH_ERROR:
            retraces = True  # the last try, in case the path meets itself and it went unnoticed
    raise StableMotionError(
        f"No fit passed its audit in {_ATTEMPTS} attempts: {'; '.join(result.problems)}. "
        + _advice(result, model, confined=workspace is not None)
    )


def fit_once(
    demos: Demonstrations,
    method: str,
    seed: int,
    attempt: int = 0,
    workspace: ArrayLike | None = None,
    device: str = "cpu",
    progress: "Progress | None" = None,
    options: dict[str, Any] | None = None,
    retraces: bool | None = None,
) -> Model:
    """One attempt of `fit`, not audited and so not fit for a robot."""
    if not isinstance(demos, Demonstrations):
        raise StableMotionError("`fit` takes Demonstrations; `read_demos` makes them from files.")
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    check_seed(seed)
    progress = check_progress(progress)
    if retraces not in (None, True, False):
        raise StableMotionError(f"`retraces` is {retraces!r}; give True, False or None.")
    demos = clean(demos)
    if (longest := max(times[-1] for times in demos.times)) > MAX_DURATION:
        raise StableMotionError(
            f"A demonstration moves for {longest:.0f} s, over the limit of {MAX_DURATION} s. "
            "Give times in seconds, and one motion a recording."
        )
    require("train")
    from stable_motion.learn.export import export
    from stable_motion.learn.samples import sample

    module = import_module(f"stable_motion.learn.{method}")
    settings = module.Options.parse(options or {}, f"Bad option for {method}")
    if demos.size > MAX_SIZE and any(getattr(settings, name, None) is None for name in _NETWORKS):
        raise StableMotionError(
            f"A state has {demos.size} numbers. Over {MAX_SIZE}, use sfmds_hard or sfmds_soft with "
            "your own networks as `flow` and `psi`."
        )
    _check_device(device)
    seed = int(seed or 0)
    with reproducible_torch():
        samples = sample(demos, getattr(settings, "routes", 1), workspace, retraces)
        field = module.learn(samples, settings, draw(seed, attempt), progress, device)
        return export(field, demos, samples, method, settings.model_dump(), seed)


def _advice(result: Audit, model: Model, confined: bool) -> str:
    if model.routes > 1 and result.converged == 1.0:
        return "Routes share one V, so none may run against another. Train a model for each route."
    if result.path_error > MAX_PATH_ERROR and not model.has_progress:
        return "A motion that crosses or retraces its own path needs `retraces`."
    if confined and result.trapped:
        return "Widen `workspace`."
    if model.metadata.convergence == "sampled":
        return "Use sfmds_hard, which converges by construction."
    return "Record more demonstrations, or more alike ones."


def _check_device(device: str) -> None:
    import torch

    gpus = [] if device == "cpu" else [f"cuda:{n}" for n in range(torch.cuda.device_count())]
    if not gpus and str(device).startswith("cuda"):
        raise StableMotionError(
            f"torch {torch.__version__} finds no CUDA GPU. Install its CUDA build and NVIDIA's "
            "driver, or train on `cpu`."
        )
    choices = ["cpu", "cuda", *gpus]
    if str(device) not in choices:
        raise unknown("device", device, choices)
