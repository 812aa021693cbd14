"""What a rule may read of a step. Every field is declared here, once.

A *quantity* is a column of numbers that a model gives, with an entry for each edge or for each state. A *field* of
`Step` is of one of three kinds:

- `stored` reads a quantity at one place: on the previous edge, in the state, on the edge, or in the next state;
- `derived` is a formula in other fields;
- the rest, such as the step size, belong to the run and not to the model.

The tracer, the means, the predictions, the simulator and the oracle all follow these declarations, so a new stored or
derived field is one edit to this file. The certificate checkers and Coq are independent, and have their own lists. A
derived field reaches them as its formula. A new stored field needs a new version of their formats.
"""

# ruff: noqa: RUF009

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np

from theorems.linalg.numbers.arrays import Floats, Indices, Numbers
from theorems.model.finite import FiniteModel

Scalar: TypeAlias = float
"""A number of a step. It may be exact, or a symbol while a rule is traced, and it behaves as a float does."""
Vector: TypeAlias = Floats
"""An array with an entry for each feature, or a symbol that behaves as one."""

When = Literal["previous", "state", "edge", "next"]
"""Where a quantity is read: on the edge into the state, in that state, on the edge out of it, or in the next state."""


class Quantity(NamedTuple):
    """A column of a model. `per` says what it has an entry for."""

    name: str
    per: Literal["edge", "state", "model"]
    values: Callable[[FiniteModel], Numbers] | None
    """None if it has to be solved for. It is then handed to the `StepTable`, which never solves anything."""
    without_past: int | None = None
    """What stands for its previous value on the first step of a run, and on the first step after a truncation."""
    vector: bool = False


_RATIO = Quantity("ratio", "edge", lambda model: model.edges.ratio, without_past=1)
_DISCOUNT = Quantity("discount", "edge", lambda model: model.edges.discount, without_past=0)
_REWARD = Quantity("reward", "edge", lambda model: model.edges.reward)
_TARGET = Quantity("target_probability", "edge", lambda model: model.edges.target_probability, without_past=1)
_BEHAVIOR = Quantity("behavior_probability", "edge", lambda model: model.edges.behavior_probability, without_past=1)
_FEATURES = Quantity("features", "state", lambda model: model.features, vector=True)
_EXPECTED_FEATURES = Quantity("expected_features", "state", lambda model: model.expected_features, vector=True)
_LAMBDA = Quantity("lambda_", "state", lambda model: model.lambda_)
_INTEREST = Quantity("interest", "state", lambda model: model.interest)
_AVERAGE_REWARD = Quantity("average_reward", "model", None)


def pairs_by_action(model: FiniteModel) -> Indices:
    """For each pair of a state and an action, the pair of that state with each action, or −1 if the model has none."""
    states, actions = np.divmod(model.origin, len(model.actions))
    pairs = np.full((states.max() + 1, len(model.actions)), -1)
    pairs[states, actions] = np.arange(model.size)
    return pairs[states]


def _action_row(action: int) -> Quantity:
    def values(model: FiniteModel) -> Numbers:
        return model.features[pairs_by_action(model)[:, action]]

    return Quantity(f"next_action_features_{action}", "state", values, vector=True)


ACTION_ROWS = {quantity.name: quantity for quantity in map(_action_row, range(32))}
"""With action values, the features of each action in the state of a pair. Only a rule that asks for them reads them."""


class StoredField(NamedTuple):
    quantity: Quantity
    when: When
    symbol: str
    """How equations write it."""


def stored(quantity: Quantity, when: When, symbol: str) -> Any:
    if when == "previous" and quantity.without_past is None:
        raise ValueError(f"to be read on the previous edge, the quantity {quantity.name} needs a `without_past`")
    return field(metadata={"stored": StoredField(quantity, when, symbol)})


def derived(formula: Callable[["Step"], Scalar | Vector]) -> Any:
    """The formula may read any field above it in `Step`, and `weight`. It must not read the step size or the time."""
    return field(metadata={"derived": formula})


@dataclass(frozen=True, kw_only=True)
class Step:
    """The step from Sₜ to Sₜ₊₁, as a rule sees it. With action values a state is a pair of a state and an action."""

    features: Vector = stored(_FEATURES, "state", "φ")
    """φ, the features of this state."""
    next_features: Vector = stored(_FEATURES, "next", "φ′")
    """φ′, the features of the state that is bootstrapped from."""
    expected_next_features: Vector = stored(_EXPECTED_FEATURES, "next", "φ̄′")
    """Σπφ′ over the next actions with action values, and otherwise φ′."""
    reward: Scalar = stored(_REWARD, "edge", "r")
    """r, the reward of this step."""
    ratio: Scalar = stored(_RATIO, "edge", "ρ")
    """ρ = π/μ for this action, or with action values for the next."""
    target_probability: Scalar = stored(_TARGET, "edge", "π")
    """π, the target's probability of the same action."""
    behavior_probability: Scalar = stored(_BEHAVIOR, "edge", "μ")
    """μ, the behaviour's probability of the same action."""
    previous_ratio: Scalar = stored(_RATIO, "previous", "ρ₋")
    """ρ one step earlier. It is 1 at the start of a run and after a truncation."""
    previous_target_probability: Scalar = stored(_TARGET, "previous", "π₋")
    """π one step earlier, or 1 likewise."""
    previous_behavior_probability: Scalar = stored(_BEHAVIOR, "previous", "μ₋")
    """μ one step earlier, or 1 likewise."""
    discount: Scalar = stored(_DISCOUNT, "previous", "γ")
    """γ, the discount of the step into this state. It is 0 at the start of an episode."""
    next_discount: Scalar = stored(_DISCOUNT, "edge", "γ′")
    """γ′, the discount of this step."""
    lambda_: Scalar = stored(_LAMBDA, "state", "λ")
    """λ in this state."""
    next_lambda: Scalar = stored(_LAMBDA, "next", "λ′")
    """λ in the next state."""
    interest: Scalar = stored(_INTEREST, "state", "i")
    """The interest in this state."""
    next_interest: Scalar = stored(_INTEREST, "next", "i′")
    """The interest in the next state."""
    average_reward: Scalar = stored(_AVERAGE_REWARD, "state", "r̄")
    """The target's average reward under that criterion, and otherwise 0."""
    step_size: Scalar
    """α, the step size."""
    time: int = 1
    """t, the number of this step in the whole run. It counts from 1, and goes on across episodes."""
    next_action_features: Floats | None = None
    """With action values, the features of each action in the next state, with a row for each."""
    weight: Scalar
    """The interest if the method is weighted by interest, and otherwise 1."""
    action_values: bool
    """Whether the features are those of a state and an action."""


FIELDS: dict[str, StoredField] = {own.name: own.metadata["stored"] for own in fields(Step) if "stored" in own.metadata}
DERIVED_FIELDS: dict[str, Callable[[Step], Scalar | Vector]] = {
    own.name: own.metadata["derived"] for own in fields(Step) if "derived" in own.metadata
}
QUANTITIES = {own.quantity.name: own.quantity for own in FIELDS.values()} | ACTION_ROWS
NO_PAST = {name: own.without_past for name, own in QUANTITIES.items() if own.without_past is not None}
"""The previous edge, as a step with no past sees it."""


def all_fields(
    read: Callable[[str], object], *, step_size: object, time: int, one: object, by_interest: bool, action_values: bool
) -> dict[str, Any]:
    """The value of every field of `Step`. `read` gives a stored field by its name, and `one` is 1 in its numbers."""
    step = SimpleNamespace(**{name: read(name) for name in FIELDS})
    step.step_size, step.time, step.action_values = step_size, time, action_values
    step.weight = step.interest if by_interest else one
    for name, formula in DERIVED_FIELDS.items():
        setattr(step, name, formula(cast(Step, step)))
    return vars(step)
