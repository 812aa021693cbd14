"""Defines the spec: a model as the user stated it, with names resolved and numbers exact.

Its parameters have no values yet. Entries are fractions, or `Expression`s where they mention parameters.
A spec can be saved, varied, and built into a problem, which is what the mathematics works on.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, TypeAlias

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import Mask, Numbers
from theorems.model.finite import Criterion, FiniteModel
from theorems.model.interval import CompactModel
from verify.models.parse.entries import EntryReader
from verify.models.parse.expressions import Entry
from verify.models.parse.raw import Document, Raw
from verify.models.parse.rounding import Rounding
from verify.models.parse.shapes import Names

FORMAT = "tdverify-model/1"
DEFAULT_TARGET = "target"
NO_TARGET = ""
"""A model for control may have no target. Its assumptions are then checked on its behaviour, under this name."""
COMMON_KEYS = ("format", "name", "description", "notes", "parameters", "features", "lambda", "initial_weights")
FINITE_KEYS = (*COMMON_KEYS, "states", "start", "weighting", "rescale", "exact_features", "feature_tolerance")
POLICY_KEYS = (*FINITE_KEYS, "targets", "discount", "criterion", "time_limit", "interest")

Problem: TypeAlias = FiniteModel | CompactModel


class Form(ABC):
    """How a model moves. The subclasses, in `verify.models.forms`, hold all that differs from one form to another."""

    MARK: ClassVar[str]
    """The key by which a document is known to have this form."""
    KEYS: ClassVar[tuple[str, ...]]
    actions: Names | None = None

    @classmethod
    @abstractmethod
    def read(cls, document: Document, reader: EntryReader) -> tuple[Names, "Form", Numbers]:
        """Read the states, the form's own keys and the features."""

    @classmethod
    @abstractmethod
    def features_in(cls, document: Document, states: Names, actions: Names | None, reader: EntryReader) -> Numbers:
        """Read the features alone."""

    @abstractmethod
    def problem(self, spec: "Spec", target: str) -> Problem:
        """What the mathematics works on, with its assumptions checked."""

    def refitted(self, spec: "Spec", target: str, problem: Problem) -> Problem:
        """Build the problem anew from one that differs only in its features, λ and initial weights."""
        return self.problem(spec, target)

    @abstractmethod
    def document(self, states: Names) -> dict[str, Raw]:
        """This form's own keys, as a file has them."""

    @abstractmethod
    def policy(self, spec: "Spec", target: str | None) -> Numbers:
        """A target, or with None the behaviour, as a full table."""

    @abstractmethod
    def rewards(self, spec: "Spec") -> Numbers:
        """The rewards, as `Model.rewards` shows them."""

    @abstractmethod
    def evaluated(self, spec: "Spec", entries: Numbers) -> Numbers:
        """The entries with the values of the parameters put in, as far as that gives numbers."""

    @abstractmethod
    def on_policy(self) -> "Form":
        """This form with the behaviour as its only target."""

    @abstractmethod
    def one_hot(self, spec: "Spec") -> Numbers:
        """Features with an indicator for each state or, if the spec is of action values, for each pair."""

    @property
    def has_episodes(self) -> bool:
        """Whether some transition ends an episode."""
        return False

    @property
    def target_names(self) -> tuple[str, ...]:
        return (DEFAULT_TARGET,)

    @property
    def needs_discount(self) -> bool:
        return "discount" in self.KEYS

    def with_discount(self, spec: "Spec", discount: Numbers) -> "Spec":
        """The spec with a discount for each state in the place of its own, or an error if that would do nothing."""
        return replace(spec, discount=discount)

    def live_states(self, states: Names) -> Mask:
        """All but the end states, which have no transitions."""
        return np.ones(len(states), dtype=bool)


@dataclass(frozen=True, eq=False)
class Spec:
    """Every key of a model, once it is read.

    The arrays have an entry for each state. In a model of action values, some may have a second axis over actions.
    """

    name: str
    description: str
    notes: tuple[str, ...]
    states: Names
    form: Form
    features: Numbers
    criterion: Criterion
    discount: Numbers | None
    lambda_: Numbers
    interest: Numbers
    start: Numbers | None
    weighting: Numbers | None
    time_limit: int | None
    initial_weights: Numbers
    feature_tolerance: fmpq | None = None
    """It is set only until a `Model` has applied it to the features."""
    parameters: Mapping[str, Entry] = field(default_factory=dict)
    has_expressions: bool = False
    feature_rounding: Rounding | None = None
    changes: tuple[str, ...] = ()
    """What reading the numbers changed, for the result to list."""

    @property
    def features_key(self) -> str:
        return "action_features" if self.features.ndim == 3 else "features"
