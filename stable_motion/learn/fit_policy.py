"""Learn, export and audit: the one path from a plant's log to a policy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from stable_motion.demos.transitions import Transitions
from stable_motion.errors import StableMotionError
from stable_motion.evaluate.audit import audit
from stable_motion.learn.attempts import check_progress, draw, reproducible_torch
from stable_motion.model import check_seed
from stable_motion.policy import Policy

if TYPE_CHECKING:
    from stable_motion.learn.optimise import Progress

_ATTEMPTS = 2


def fit_policy(
    states: ArrayLike,
    inputs: ArrayLike,
    next_states: ArrayLike,
    goal: ArrayLike,
    seed: int = 0,
    *,
    dt: float | None = None,
    names: Sequence[str] | None = None,
    input_names: Sequence[str] | None = None,
    progress: "Progress | None" = None,
    **options: Any,
) -> Policy:
    """Learn a controller that has passed its audit on a model of the plant, or raise.

    Args:
        states, inputs, next_states: (N, n), (N, m) and (N, n): each input was held for one step.
        goal: (n,), a state within the log that some input can hold.
        seed: The same seed and log give the same policy, on one kind of machine.
        dt: The seconds of a step. Without it, time is counted in steps.
        names, input_names: The columns' labels. A robot needs `dt`, and its joints as `names`.
        progress: Called with the share of the current attempt that is done.
        options: `policy.Options`.
    """
    log = Transitions(states, inputs, next_states, dt, names, input_names)
    for attempt in range(_ATTEMPTS):
        policy = fit_policy_once(log, goal, seed, attempt, progress, options)
        result = audit(policy)
        if result.passed:
            policy.metadata = policy.metadata.model_copy(update={"audit": result})
            return policy
    raise StableMotionError(
        f"No policy passed its audit in {_ATTEMPTS} attempts: {'; '.join(result.problems)}. Log "
        "larger inputs, or only states from which they can bring the plant back."
    )


def fit_policy_once(
    log: Transitions,
    goal: ArrayLike,
    seed: int,
    attempt: int = 0,
    progress: "Progress | None" = None,
    options: dict[str, Any] | None = None,
) -> Policy:
    """One attempt of `fit_policy`, not audited and so not fit for a plant."""
    check_seed(seed)
    progress, target, seed = check_progress(progress), log.checked_goal(goal), int(seed or 0)
    with reproducible_torch():
        from stable_motion.learn.optimise import portion
        from stable_motion.learn.policy import Options, learn
        from stable_motion.learn.policy_export import export_policy
        from stable_motion.learn.region import learn_region

        settings = Options.parse(options or {}, "Bad option for a policy")
        own = draw(seed, attempt)
        region = learn_region(log, target, 10 * settings.steps, own, portion(progress, 0.0, 0.4))
        loop = learn(region, settings, own, portion(progress, 0.4, 1.0))
        return export_policy(loop, log, region, target, settings.model_dump(), seed)
