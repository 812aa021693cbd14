"""A count of the work that a search has done, so that it can stop in time with what it has proved.

It counts and never reads a clock, so a slow machine gives the same answer as a fast one. The unit is about one
multiplication in a product of small matrices, of which a core does some five billion a second.
"""

import math
from dataclasses import dataclass

USUAL_BUDGET = 2.6e10


@dataclass
class Effort:
    budget: float = math.inf
    spent: float = 0

    def add(self, work: float) -> None:
        self.spent += work

    def has_used(self, share: float) -> bool:
        """Whether that share of the budget is spent."""
        return self.spent > share * self.budget

    def allows(self, work: float) -> bool:
        """Whether so much more work fits in the budget, or is too little to matter."""
        return self.spent + work <= self.budget or work <= self.budget / 20
