"""Where and how fast a model's neighbouring motions draw together."""

from dataclasses import dataclass

import numpy as np

from stable_motion.arrays import Array, Indices

REGIONS = (
    "first quarter of the path",
    "second quarter",
    "third quarter",
    "last quarter",
    "near the path",
    "anywhere in the box",
)


@dataclass(frozen=True)
class Contraction:
    """Rates at states that the metric was not trained on. A positive one draws motions together.

    Attributes:
        states: (n, size).
        regions: For each, its index in `REGIONS`.
        rates: Per second, in the learned metric, along the direction in which it is lowest.
        plain_rates: The same in plain distance.
        overshoot: The most by which plain distance can grow while the metric's does not.
    """

    states: Array
    regions: Indices
    rates: Array
    plain_rates: Array
    overshoot: float

    def __str__(self) -> str:
        lines = [
            "Where neighbouring motions draw together, in a learned metric (sampled, not proved)",
            f"  {'':26}{'share':>8}{'median rate':>14}{'slowest 5 %':>14}{'in plain distance':>20}",
        ]
        for index, region in enumerate(REGIONS):
            rates, plain = (each[self.regions == index] for each in (self.rates, self.plain_rates))
            median, slowest = np.quantile(rates, [0.5, 0.05])
            lines.append(
                f"  {region:26}{np.mean(rates > 0.0):8.1%}{median:11.3g} /s{slowest:11.3g} /s"
                f"{np.mean(plain > 0.0):20.1%}"
            )
        if (worst := self.rates.min()) <= 0.0:
            state = self.states[self.rates.argmin()].round(4).tolist()
            lines.append(f"  They part fastest at {state}, at {-worst:.3g} /s.")
        lines.append(f"  Plain distance can first grow by up to {self.overshoot:.3g} times.")
        return "\n".join(lines)
