"""Finds features that are dependent but for rounding, and makes the dependence exact or refuses them.

Read exactly, the rounding would pass for a direction of its own, and an eigenvalue of 1e-30 would decide the verdict.
Floats only propose here: a table is changed only if its exact rank is above what its digits can vouch for. The rule is
specified in docs/reference/floats.md.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, Floats, Indices, Mask, Numbers, filled, nonzero, to_floats, vector
from theorems.linalg.numbers.integers import all_rational
from theorems.linalg.solve.spaces import row_space
from theorems.model.finite import FiniteModel
from verify.models.build.low_rank import without_weak_directions
from verify.models.parse.entries import first_where
from verify.models.parse.floats import PRECISIONS, significant_digits
from verify.models.parse.rounding import Printing, Rounding
from verify.models.parse.spec import Problem, Spec

_DOUBLE = PRECISIONS[8].noise
_LARGEST_DENOMINATOR = 1000
_LARGEST_SPECK = 0.01
_SPECKS_SAMPLED = 100
_TYPED_DIGITS = 3
_LEAST_SUGGESTED = 9e-6
_COMBINATION = "a combination of the others"


def without_false_directions(spec: Spec, problems: Iterable[Problem]) -> Spec | None:
    """A spec with mended features, or None if they need no mending. Another round may then mend more."""
    rounding = spec.feature_rounding
    if rounding is None and spec.feature_tolerance is None:
        return None
    models = [problem.require_finite() for problem in problems]
    if rounding is None or spec.feature_tolerance is not None:
        return without_weak_directions(spec, [x.origin[states] for x in models for states in _sets_that_count(x)])
    for model in models:
        if not all_rational(model.features) or not np.isfinite(floats := to_floats(model.features)).all():
            continue
        tolerance = _tolerance_for(floats, rounding)
        exact, specks, digits = model.features, _specks(floats, rounding, len(spec.states)), rounding
        # Average reward ignores a constant, so a sum of features that is nearly constant is nearly nothing.
        if constants := int(model.criterion == "average"):
            exact = np.column_stack([filled(model.size, ONE), exact])
            floats, specks = np.insert(floats, 0, 1, axis=1), np.insert(specks, 0, False, axis=1)
            digits = Rounding(rounding.table, [None, *rounding.columns], np.append(False, rounding.cut))
        for states in _sets_that_count(model):
            table = _FeatureTable(
                spec.features_key, tolerance, constants, exact[states], floats[states], specks[states]
            )
            if mended := table.mended(digits, len(spec.states)):
                return _with_columns(spec, model.origin[states], mended, tolerance)
    return None


def _sets_that_count(model: FiniteModel) -> Iterable[Mask]:
    """The sets of states whose features span the space in which some method moves."""
    interesting = model.visited & nonzero(model.interest)
    sets = [np.ones(model.size, dtype=bool), model.visited, interesting]
    if model.partial_target:
        sets.append(model.visited & np.isin(np.arange(model.size), model.edges.source[nonzero(model.edges.ratio)]))
    if not interesting.all():
        followed = Graph(model.size, model.edges.source, model.edges.reached, nonzero(model.flow))
        emphasized = interesting | (followed.reachable(interesting) & (model.lambda_ != 1))
        sets += [emphasized, emphasized & model.visited]
    return {states.tobytes(): states for states in sets if states.any()}.values()


def _specks(floats: Floats, rounding: Rounding, states: int) -> Mask:
    """Entries such as sin(πs) at whole s: too long to have been typed, and no larger than the rounding of others."""
    sizes, largest = np.abs(floats), min(np.abs(floats).max(), 1)
    noise = np.array([(column or rounding.table or Printing(_DOUBLE)).noise for column in rounding.columns])
    # Six digits cannot show how wide the floats were, so only a column's signs can make it suspect at that width.
    narrow = noise if rounding.table is None or rounding.table.noise_shows else _DOUBLE
    found = sizes <= 8 * narrow * np.sqrt(floats.shape[1]) * largest
    # The error in πs grows with s. It takes both signs, unlike the tail of a bump.
    grown = sizes <= np.minimum(4 * states * noise, _LARGEST_SPECK) * largest
    if 1e-17 < largest <= 4 * states * _DOUBLE:
        grown[:] = True
    found |= grown & (grown & (floats > 0)).any(axis=0) & (grown & (floats < 0)).any(axis=0)
    found &= floats != 0
    for column in np.flatnonzero(found.any(axis=0)).tolist():
        sample = floats[found[:, column], column][:_SPECKS_SAMPLED].tolist()
        found[:, column] &= np.median([significant_digits(repr(value)) for value in sample]) > _TYPED_DIGITS
    return found


def _with_columns(spec: Spec, rows: Indices, mended: dict[int, Numbers], tolerance: float) -> Spec:
    """The spec with the mended columns written into these rows of its features."""
    features = spec.features.copy()
    by_row = features.reshape(-1, features.shape[-1])
    constant = " and a constant" if spec.criterion == "average" else ""
    change = (
        f"{spec.features_key}: {', '.join(f'feature {column}' for column in mended)} (counting from 0) depended on the "
        f"others{constant} but for rounding, and the dependence was made exact"
    )
    # A dependence that holds at one value of a parameter must not be written over that parameter.
    if change in spec.changes or not all_rational(by_row[rows]):
        raise _refusal(spec.features_key, next(iter(mended)), _COMBINATION, tolerance)
    for column, values in mended.items():
        by_row[rows, column] = values
    return replace(spec, features=features, changes=(change, *spec.changes))


def _tolerance_for(floats: Floats, rounding: Rounding) -> float:
    """A power of ten that lies well above the table's rounding, relative to its largest singular value."""
    printings = [column or rounding.table or Printing(_DOUBLE) for column in rounding.columns]
    errors = [x.errors(column) + x.noise * np.abs(column) for x, column in zip(printings, floats.T, strict=True)]
    # One entry is a lower bound on that singular value, and so is the mean column.
    largest = max(np.abs(floats).max(), np.linalg.norm(floats.sum(axis=0)) / np.sqrt(len(floats)), 1e-300)
    return float(10 ** np.ceil(np.log10(np.clip(2 * np.linalg.norm(errors) / largest, _LEAST_SUGGESTED, 0.1))))


def _refusal(key: str, column: int, nature: str, tolerance: float) -> InputError:
    return InputError(
        f"{key}: on the states that count, feature {column} is {nature} but for rounding. Read exactly, the rounding "
        f"would decide the verdict. For computed features, such as a network's, add `feature_tolerance: {tolerance:g}` "
        f"(in Python, feature_tolerance={tolerance:g}), which removes every direction that weak. If every digit is "
        "meant, add `exact_features: true`."
    )


@dataclass(frozen=True)
class _Relation:
    """A column that is the `others` times the `weights`, to within the errors of the entries."""

    column: int
    others: list[int]
    weights: Floats
    spare_rows: int
    """How many more distinct rows obey it than any weights could be made to fit. Each makes chance less likely."""


@dataclass(frozen=True)
class _FeatureTable:
    """The features of one set of states."""

    key: str
    tolerance: float
    """The `feature_tolerance` that a refusal suggests."""
    constants: int
    """1 if a column of ones stands before the features, and otherwise 0."""
    exact: Numbers
    floats: Floats
    specks: Mask

    def mended(self, rounding: Rounding, states: int) -> dict[int, Numbers]:
        """New values for the columns that were meant to depend on the others. Unclear cases are refused."""
        if (
            column := first_where(self.specks.any(axis=0) & (self.specks | (self.floats == 0)).all(axis=0))
        ) is not None:
            raise _refusal(self.key, column - self.constants, "0", self.tolerance)
        if (whole := rounding.table) is not None:
            errors = self._errors(whole.errors(self.floats) * rounding.cut, 2 * whole.noise)
            mended = {}
            for relation in self._false_directions(errors, whole, rounding.cut):
                sure = whole.clear and (relation.spare_rows > 1 or not whole.cut_short)
                if not sure or (values := self._simple_combination(relation, errors)) is None:
                    raise self._unclear(relation)
                if (values != self.exact[:, relation.column]).any():
                    mended[relation.column - self.constants] = values
            if mended:
                return dict(sorted(mended.items()))
        self._refuse_looser_relations(rounding, states)
        return {}

    def _refuse_looser_relations(self, rounding: Rounding, states: int) -> None:
        """Columns may have been rounded apart, and noise can grow with the state. Only a simple relation shows that."""
        columns = [column if column and column.clear else Printing(_DOUBLE) for column in rounding.columns]
        cut_off = np.column_stack([column.errors(self.floats[:, at]) for at, column in enumerate(columns)])
        shown = np.array([column.noise if column.noise_shows else _DOUBLE for column in columns])
        errors = self._errors(cut_off, np.maximum(8 * shown, states * _DOUBLE))
        for relation in self._false_directions(errors, Printing(_DOUBLE), rounding.cut):
            if self._simple_combination(relation, errors) is not None:
                raise self._unclear(relation)

    def _unclear(self, relation: _Relation) -> InputError:
        nature = f"{_COMBINATION} and a constant" if self.constants else _COMBINATION
        return _refusal(self.key, relation.column - self.constants, nature, self.tolerance)

    def _errors(self, cut_off: Floats, noise: float | Floats) -> Floats:
        """Noise is relative to each row's own size, so that one huge row does not make the others look like noise."""
        scales = _peaks(self.floats, axis=0)
        return cut_off + noise * scales * _peaks(self.floats / scales, axis=1) + np.abs(self.floats) * self.specks

    def _false_directions(self, errors: Floats, printing: Printing, cut: Mask) -> list[_Relation]:
        """The relations that hold within the errors, unless the exact rank is already as low as they imply."""
        scales = _peaks(self.floats, axis=0)
        units = scales * _peaks(errors / scales, axis=1)
        columns, errors = self.floats / units, errors / units
        triangle = np.asarray(np.linalg.qr(columns, mode="r"))
        # No change within the errors moves a singular value by more than their norm.
        certain = int((np.linalg.svd(triangle, compute_uv=False) > np.linalg.norm(errors)).sum())
        if certain == min(columns.shape) or (rank := row_space(self.exact).rank) <= certain:
            return []
        # A bias or an indicator goes first, so that it is a column that lost digits which gets changed.
        order = np.argsort(cut & printing.cut_short, kind="stable").tolist()
        relations = list(_relations(columns, errors, triangle, order, least_spare_rows=1 if printing.clear else 3))
        if rank <= columns.shape[1] - len(relations):
            return []
        return [
            replace(found, weights=found.weights * scales[0, found.column] / scales[0, found.others])
            for found in relations
        ]

    def _simple_combination(self, relation: _Relation, errors: Floats) -> Numbers | None:
        """The column as the others times simple fractions, if some give it to within the errors."""
        floats, column, others = self.floats, relation.column, relation.others
        peak = np.abs(floats[:, column]).max()
        if not peak:
            return self.exact[:, column]
        # Any weight is near some fraction, so the fewer the digits, the simpler it must be to count.
        bound = np.median(errors[:, column] + errors[:, others] @ np.abs(relation.weights))
        largest = int(np.clip(np.sqrt(peak / bound) / 8, 1, _LARGEST_DENOMINATOR))
        fractions = [Fraction(weight).limit_denominator(largest) for weight in relation.weights.tolist()]
        weights = vector(fmpq(weight.numerator, weight.denominator) for weight in fractions)
        used, weights = np.array(others, dtype=np.int64)[nonzero(weights)], weights[nonzero(weights)]
        values = self.exact[:, used] @ weights if len(used) else filled(len(floats))
        allowed = errors[:, column] + errors[:, used] @ np.abs(to_floats(weights))
        return values if (np.abs(to_floats(values - self.exact[:, column])) <= 2 * allowed).all() else None


def _peaks(floats: Floats, axis: int) -> Floats:
    peaks = np.abs(floats).max(axis=axis, keepdims=True)
    return np.where(peaks > 0, peaks, 1)


def _relations(
    columns: Floats, errors: Floats, triangle: Floats, order: list[int], least_spare_rows: int
) -> Iterator[_Relation]:
    """Gram–Schmidt on the triangle of a QR factorisation, which has the geometry of the columns in fewer rows.

    Columns are taken in order, but one that is nearly spent waits: as a pivot it would magnify the errors of the rest.
    """
    rest, combinations = triangle.copy(), np.eye(triangle.shape[1])
    lengths, error_norms = np.linalg.norm(triangle, axis=0), np.linalg.norm(errors, axis=0)
    patience = (error_norms.max() / lengths.max()) ** 0.25
    waiting = list(order)
    chosen: list[int] = []
    spent: list[int] = []
    while waiting:
        shares = np.linalg.norm(rest[:, waiting], axis=0) / np.where(lengths > 0, lengths, 1)[waiting]
        column = waiting.pop(int(np.argmax(shares >= min(patience, 1) * shares.max())))
        weights, length = combinations[:, column], np.linalg.norm(rest[:, column])
        if len(chosen) == len(triangle) or (
            length <= error_norms @ np.abs(weights) and _within_errors(columns, errors, weights, least_spare_rows)
        ):
            spent.append(column)
            continue
        chosen.append(column)
        overlaps = rest[:, column] @ rest[:, waiting] / length**2
        rest[:, waiting] -= np.outer(rest[:, column], overlaps)
        combinations[:, waiting] -= np.outer(weights, overlaps)
    fits = np.linalg.lstsq(triangle[:, chosen] / lengths[chosen], triangle[:, spent], rcond=0)[0].T / lengths[chosen]
    for column, fit in zip(spent, fits, strict=True):
        yield _Relation(column, chosen, fit, _spare_rows(columns, errors, combinations[:, column]))


def _within_errors(columns: Floats, errors: Floats, weights: Floats, least_spare_rows: int) -> bool:
    """Whether the combination is 0 as nearly as the errors allow. A fit uses up rows, and leaves less in the rest."""
    misses = np.abs(columns @ weights) / (errors @ np.abs(weights))
    if misses.max() <= 1e-3:
        return True
    spare = _spare_rows(columns, errors, weights)
    return bool(
        spare >= least_spare_rows and misses.max() <= 3 and np.mean(misses**2) <= min(1, 4 * spare / _distinct(columns))
    )


def _spare_rows(columns: Floats, errors: Floats, weights: Floats) -> int:
    """The distinct rows that a relation involves, less the number that its weights could be fitted to."""
    involved = np.abs(weights) * np.linalg.norm(columns, axis=0) > np.linalg.norm(errors @ np.abs(weights))
    return max(_distinct(columns[:, involved]) - int(involved.sum()) + 1, 1)


def _distinct(rows: Floats) -> int:
    return len({row.tobytes() for row in rows[rows.any(axis=1)]})
