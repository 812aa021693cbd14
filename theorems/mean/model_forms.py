"""What every form of model provides to an analysis.

A finite model (`quantities.py` and `method.py`) and a chain on an interval (`interval.py`) both implement these two
interfaces. On an interval, a function of the state is the vector of its polynomial's coefficients, where a finite model
has an entry for each state. Code that asks for no more than this works on both.
"""

from typing import Protocol

from theorems.linalg.arithmetic import Arithmetic
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import RowSpace
from theorems.linalg.spectra.polynomials import Verdict
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.fit import Fit
from theorems.methods.rule import Rule


class RuleMean(Protocol):
    """The mean update x′ = Cx + b of one rule on one model."""

    @property
    def rule(self) -> Rule: ...

    @property
    def updating_traces(self) -> tuple[str, ...]:
        """The names of the traces that the increments read."""

    @property
    def product_space(self) -> RowSpace:
        """A space that holds every column of C and b, and is found without computing them."""

    @property
    def on_product_space(self) -> MeanDynamics:
        """The mean update on that space."""

    def settles_stability(self, verdict: Verdict) -> bool:
        """Whether this verdict on the product space is sure to be the verdict on W."""

    def entered_space(self) -> RowSpace:
        """W, the directions that runs can enter."""

    @property
    def dynamics(self) -> MeanDynamics:
        """The mean update on W, or on a space with the same verdict."""


class ModelQuantities(Protocol):
    """The quantities of a model that belong to no method."""

    @property
    def arithmetic(self) -> Arithmetic: ...

    @property
    def graph_size(self) -> tuple[int, int]:
        """The numbers of states and of edges. Both are 0 where there is no graph."""

    @property
    def features(self) -> Block:
        """Φ, with a column for each feature."""

    @property
    def weighting(self) -> Block:
        """d, the distribution of the states in which updates are made."""

    @property
    def true_values(self) -> Block | None:
        """v, or None if there is no single one."""

    @property
    def fit(self) -> Fit | None:
        """What gives the error of any weights, or None if no error is defined."""

    def mean(self, rule: Rule) -> RuleMean:
        """Raises NoMeanError if the rule has no mean update on this model."""
