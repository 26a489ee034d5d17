"""The public way to `metric_search`, which imports torch only when it is called."""

from stable_motion.evaluate.contraction import Contraction
from stable_motion.learn.attempts import reproducible_torch
from stable_motion.model import Model, check_narrow, check_seed


def check_contraction(model: Model, seed: int = 0) -> Contraction:
    """Learn a metric for a model's typical motions, and measure how they contract in it."""
    check_narrow(model, "Checking contraction")
    check_seed(seed)
    with reproducible_torch():
        from stable_motion.learn.metric_search import measure

        return measure(model, int(seed or 0))
