"""What reading and cleaning did, told once however many files it was done to."""

from typing import SupportsFloat

SIGN_FLIPS = "Mended {:.0f} quaternion sign flips."


class Notes:
    def __init__(self) -> None:
        self._amounts: dict[str, float | None] = {}

    def say(self, sentence: str) -> None:
        self._amounts[sentence] = None

    def count(self, template: str, amount: SupportsFloat) -> None:
        """Add to the number that fills the template's one field."""
        self._amounts[template] = (self._amounts.get(template) or 0.0) + float(amount)

    def lines(self) -> list[str]:
        return [
            text if amount is None else text.format(amount)
            for text, amount in self._amounts.items()
            if amount is None or amount >= 0.05
        ]
