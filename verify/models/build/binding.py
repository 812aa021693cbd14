"""Gives the entries of a spec their values, once its parameters have theirs, and checks their ranges and sums."""

import operator
from dataclasses import replace
from typing import NoReturn

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, ZERO, Indices, Mask, Number, Numbers, equal, filled, nonzero, sum_by
from theorems.linalg.numbers.repeats import distinct, once_each
from theorems.linalg.numbers.tables import SparseTable
from theorems.model.assumptions import reached_states
from theorems.model.finite import Edges, FiniteModel, Form
from verify.models.parse.entries import Place, first_where, located
from verify.models.parse.expressions import Expression
from verify.models.parse.shapes import Names, Triples
from verify.models.parse.spec import Spec


def parameter_values(spec: Spec) -> dict[str, Number]:
    """Evaluate the parameters in order, so that each may use those before it."""
    values: dict[str, Number] = {}
    for name, entry in spec.parameters.items():
        with located(f"parameters: {name}"):
            values[name] = entry.value(values) if isinstance(entry, Expression) else entry
    return values


class Binder:
    """Gives entries their values, and refuses those that are out of range."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.states = spec.states
        self.parameters = parameter_values(spec)
        self.uncovered: list[tuple[int, str]] = []
        """Each state where the target does what the behaviour never does, with the complaint."""
        self.undefined = np.zeros(len(spec.states), dtype=bool)
        """The states for which the target gives no probabilities."""

    def bound(self, entries: Numbers, place: Place) -> Numbers:
        """The entries with each expression replaced by its value."""
        if not self.spec.has_expressions or isinstance(entries, SparseTable):
            return entries
        values, positions = distinct(entries)
        for index, entry in enumerate(values):
            if isinstance(entry, Expression):
                try:
                    values[index] = entry.value(self.parameters)
                except InputError as error:
                    raise InputError(f"{place(int(np.argmax(positions == index)))}: {error}") from None
        return values[positions]

    def in_range(self, entries: Numbers, place: Place, at_most_one: bool = True) -> Numbers:
        """The values of entries that must not be negative and, by default, not above 1."""
        values = self.bound(entries, place)
        kinds, positions = distinct(values)
        wrong = (kinds < 0) | (kinds > 1) if at_most_one else kinds < 0
        if (position := first_where(wrong[positions])) is not None:
            allowed = "lie between 0 and 1" if at_most_one else "not be negative"
            raise InputError(f"{place(position)}: is {_short(values.flat[position])}, and must {allowed}.")
        return values

    def per_state(self, entries: Numbers, key: str, at_most_one: bool = True) -> Numbers:
        one_for_all = len(distinct(entries)[0]) == 1
        width = entries.size // len(entries)
        return self.in_range(
            entries, lambda at: key if one_for_all else f"{key}: {self.states.at(at // width)}", at_most_one
        )

    def stochastic(self, table: Triples, key: str, columns: Names, needed: Mask) -> Triples:
        """The values of a table of probabilities, whose `needed` rows must each sum to 1."""
        values = self.in_range(
            table.values, lambda at: f"{key}: {self.states.at(table.rows[at])}, {columns.at(table.columns[at])}"
        )
        require_sums(table.rows, values, needed, lambda row: f"{key}: {self.states.at(row)}")
        return replace(table, values=values).without_zeros()

    def target(self, table: Triples, key: str, columns: Names, needed: Mask) -> Triples:
        """The values of a target, which may leave a row empty. `with_target_checked` decides if that matters."""
        given = np.bincount(table.rows, minlength=len(needed)) > 0
        self.undefined = needed & ~given
        return self.stochastic(table, key, columns, needed & given)

    def assembled(self, form: Form, actions: Names | None, edges: Edges) -> FiniteModel:
        """The model with these edges, and with the spec's features and other settings."""
        spec = self.spec
        start = weighting = None
        if spec.start is not None:
            start = self.start()
        if spec.weighting is not None:
            weighting = self.per_state(spec.weighting, "weighting", at_most_one=False)
            if not nonzero(weighting).any():
                raise InputError("weighting: every weight is 0. Give some state a positive weight.")
        return FiniteModel(
            form=form,
            states=self.states.labels,
            actions=actions.labels if actions else (),
            edges=edges,
            features=self.features(),
            lambda_=self.per_state(spec.lambda_, "lambda"),
            interest=self.per_state(spec.interest, "interest", at_most_one=False),
            initial_weights=self.initial_weights(),
            origin=np.arange(len(self.states)),
            start=start,
            weighting=weighting,
            criterion=spec.criterion,
            time_limit=spec.time_limit,
        )

    def features(self) -> Numbers:
        width = self.spec.features.size // len(self.states)
        return self.bound(self.spec.features, lambda at: f"{self.spec.features_key}: {self.states.at(at // width)}")

    def initial_weights(self) -> Numbers:
        return self.bound(self.spec.initial_weights, lambda _: "initial_weights")

    def start(self) -> Numbers:
        assert self.spec.start is not None
        start = self.per_state(self.spec.start, "start")
        require_sums(np.zeros(len(start), dtype=np.int64), start, np.ones(1, dtype=bool), lambda _: "start")
        return start

    def discounts(self) -> Numbers:
        given = self.spec.discount
        return filled(len(self.states), ONE) if given is None else self.per_state(given, "discount")

    def with_target_checked(self, model: FiniteModel, key: str) -> FiniteModel:
        """Refuse a target that is uncovered or undefined where it matters. `model` still has a row for each state."""
        if not self.uncovered and not self.undefined.any():
            return model
        kept = reached_states(model)
        for state, complaint in self.uncovered:
            if kept[state]:
                raise InputError(complaint)
        undefined = self.undefined & kept
        if undefined.any():
            _require_never_followed(model, kept, undefined, key)
        return replace(model, partial_target=bool(undefined.any()))

    def ratios(self, behavior: Triples, target: Triples, columns: Names, key: str, behavior_key: str) -> Numbers:
        """The importance ratio ρ = π/μ for each entry of the behaviour μ, where π is the target."""
        for at in np.flatnonzero(~nonzero(look_up(behavior, target.rows, target.columns))):
            state, column = target.rows[at], columns.at(target.columns[at])
            move = f"takes {column}" if columns.kind == "action" else f"moves to {column}"
            complaint = (
                f"{key}: in {self.states.at(state)} it {move}, which `{behavior_key}` never does, so no data could "
                f"teach it. Give that a positive probability in `{behavior_key}`."
            )
            self.uncovered.append((state, complaint))
        return once_each(operator.truediv, look_up(target, behavior.rows, behavior.columns), behavior.values)


def _require_never_followed(model: FiniteModel, kept: Mask, undefined: Mask, key: str) -> None:
    """Refuse a target that is undefined in a state whose value some update needs."""

    def refuse(state: int, reason: str) -> NoReturn:
        raise InputError(
            f"{key}: state {model.states[state]}: no probabilities are given. Give some that sum to 1. {reason}"
        )

    if model.criterion == "average":
        refuse(int(undefined.argmax()), "An average reward needs the target everywhere.")
    edges, of_interest = model.edges, nonzero(model.interest).reshape(model.size, -1)
    if (state := first_where(undefined & of_interest.any(axis=1))) is not None:
        refuse(state, "A target can be left undefined only where `interest` is 0.")
    followed = nonzero(edges.ratio)
    if model.features.ndim == 3:
        # The value of an action follows the target from the next state on, even if the target never takes that action.
        followed |= np.broadcast_to(of_interest, model.features.shape[:2])[edges.source, edges.action]
    entering = followed & kept[edges.source] & nonzero(edges.discount) & undefined[edges.reached]
    if (edge := first_where(entering)) is not None:
        refuse(
            edges.reached[edge],
            f"The target is followed there from state {model.states[edges.source[edge]]}; if it is meant to stop, "
            "give that step discount 0.",
        )


def look_up(table: Triples, rows: Indices, columns: Indices) -> Numbers:
    """The table's entries at the given places, 0 where it has none."""
    keys, wanted = np.append(table.rows << 32 | table.columns, 1 << 62), rows << 32 | columns
    order = np.argsort(keys)
    found = order[np.searchsorted(keys[order], wanted)]
    return np.append(table.values, filled(1, ZERO))[np.where(keys[found] == wanted, found, -1)]


def _short(value: Number) -> str:
    text = str(value) if isinstance(value, fmpq) else "an expression in the parameters"
    return text if len(text) <= 60 else f"{text[:28]}...{text[-28:]}"


def require_sums(rows: Indices, values: Numbers, needed: Mask, place: Place) -> None:
    """Refuse any of the `needed` rows whose values do not sum to 1. Value i belongs to row rows[i]."""
    totals = sum_by(rows, values, len(needed))
    if (row := first_where(needed & ~equal(totals, 1))) is not None:
        total = totals[row]
        if not total:
            raise InputError(f"{place(row)}: no probabilities are given. Give some that sum to 1.")
        nearly = 49 < 50 * total < 51
        advice = (
            "That is more than the rounding of their digits. Write repeating decimals as fractions, such as 1/3."
            if nearly
            else "That is too far to be rounding, so correct them."
        )
        raise InputError(f"{place(row)}: the probabilities sum to {_short(total)}, not 1. {advice}")
