"""How the verdicts depend on one parameter.

The range is first split where the structure changes: the model's validity, a zero pattern, a rank, a branch of a rule,
or whether a method has a mean. On each piece C is then one matrix of rational functions, and the piece is split again
where a verdict's own polynomials change sign.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Number, Numbers, vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.spectra.polynomials import Polynomial, characteristic, is_schur, locate_roots
from theorems.linalg.spectra.stability import Stability
from theorems.linalg.symbolic.algebraic import Algebraic
from theorems.linalg.symbolic.cells import Cell, at_point, split
from theorems.linalg.symbolic.functions import FunctionField, Viewpoint, common_denominator
from theorems.mean.analysis import Analysis, Progress
from theorems.mean.dynamics import NEVER_UPDATED, MeanDynamics, MeanVerdict
from theorems.mean.projection import OperatorNorm, ProjectedOperator, iteration_of
from theorems.traces.fate import Fate
from theorems.traces.recursion import Recursion, eligibility_trace, follow_on_trace
from theorems.traces.tails import Tail


@dataclass(frozen=True)
class Structure:
    """What stays the same across a piece of the range."""

    states: int
    edges: int
    ranks: tuple[int, ...]
    """Of the product space, for each method that has a mean."""


@dataclass(frozen=True)
class MethodVerdict:
    """What holds of one method's mean update across a cell."""

    stability: MeanVerdict
    negative_definite: bool
    negative_semidefinite: bool
    fixed_points: str
    pole: bool
    """Whether the fixed point runs off to infinity as the parameter nears this value."""


@dataclass(frozen=True)
class TraceVerdict:
    """What holds of one trace across a cell."""

    bounded: bool
    finite_variance: bool


Answer = TypeVar("Answer")
Builder = Callable[[Number], Sequence[Analysis]]
"""The analyses at a value. The first is of the model itself, and any others are for methods that change it."""
Piece = Cell[Sequence[Analysis] | None]


def valid_cells(
    field: FunctionField, build: Builder, low: Algebraic | None, high: Algebraic | None, errors: bool = False
) -> list[Piece]:
    """Cells of [low, high] on which the structure stays the same. An invalid cell's answer is None."""
    (parameter,) = field.symbols

    def structure() -> Sequence[Analysis] | None:
        try:
            analyses = build(field.viewpoint.simplified(parameter))
        except InputError:
            return None
        # What is asked here bounds the cell, so this asks all that the later steps take for granted.
        for analysis in analyses:
            _ = analysis.means
            if errors:
                _ = analysis.fit
        return analyses

    first, last = ([at_point(field, end, structure)] if end else [] for end in (low, high))
    return [*first, *split(field, Cell(low, high, None), structure), *last]


class Layers:
    """Cells that cover [low, high], for each question. A cell's answer is None where the question has none."""

    def __init__(
        self, build: Builder, low: Algebraic | None, high: Algebraic | None, progress: Progress, errors: bool = False
    ) -> None:
        progress("Finding where the model is valid")
        self.field = FunctionField()
        self.pieces = valid_cells(self.field, build, low, high, errors)
        progress("Computing C and b as functions of the parameter")
        self._families = [_Families.of(self.field, piece) for piece in self.pieces]

    def structure(self) -> list[Cell[Structure | None]]:
        return [Cell(piece.low, piece.high, _structure(piece.answer)) for piece in self.pieces]

    def _cells(self, question: Callable[["_Families"], Callable[[], Answer] | None]) -> list[Cell[Answer | None]]:
        """Split each piece by a computation, which `question` gives for that piece, or None where it has none."""
        cells: list[Cell[Answer | None]] = []
        for piece, families in zip(self.pieces, self._families, strict=True):
            answer = None if piece.answer is None else question(families)
            if answer is None:
                cells.append(Cell(piece.low, piece.high, None))
            else:
                cells += split(self.field, piece, answer)
        return cells

    def method(self, key: str) -> list[Cell[MethodVerdict | None]]:
        own = [families.methods.get(key) for families in self._families]
        for position, (piece, family) in enumerate(zip(self.pieces, own, strict=True)):
            if family and piece.is_point:
                # Whether a point is a pole is a fact about its neighbours.
                family.denominators = [other.denominator for other in own[max(position - 1, 0) : position + 2] if other]
        return self._cells(lambda families: families.methods[key].verdict if key in families.methods else None)

    def trace(self, name: str) -> list[Cell[TraceVerdict | None]]:
        return self._cells(lambda families: families.traces[name].verdict if name in families.traces else None)

    def claim(
        self, holds: Callable[[Mapping[str, "MethodFamily"], Mapping[str, "TraceFamily"]], Answer]
    ) -> list[Cell[Answer | None]]:
        """`holds` may ask the families anything, and compare the numbers that they give."""
        return self._cells(lambda families: lambda: holds(families.methods, families.traces))


def _structure(analyses: Sequence[Analysis] | None) -> Structure | None:
    if analyses is None:
        return None
    ranks = tuple(mean.product_space.rank for analysis in analyses for mean in analysis.means.values())
    return Structure(*analyses[0].quantities.graph_size, ranks)


@dataclass(frozen=True)
class _Families:
    """The methods and the traces on one piece, with the parameter still symbolic."""

    methods: dict[str, "MethodFamily"]
    traces: dict[str, "TraceFamily"]

    @classmethod
    def of(cls, field: FunctionField, piece: Piece) -> "_Families":
        if piece.answer is None:
            return cls({}, {})
        traces, viewpoint = piece.answer[0].traces, piece.viewpoint
        with field.seen_from(viewpoint):
            methods = {
                key: MethodFamily(analysis, key, field, viewpoint)
                for analysis in piece.answer
                for key in analysis.means
            }
            if traces is None or traces.model.time_limit is not None or traces.model.criterion == "average":
                return cls(methods, {})
            recursions = {"eligibility": eligibility_trace}
            if traces.model.markov:
                recursions["follow_on"] = follow_on_trace
            return cls(
                methods, {name: TraceFamily(of(traces.model), field, viewpoint) for name, of in recursions.items()}
            )


def _cleared(matrix: Block) -> Polynomial:
    """The characteristic polynomial of a positive multiple of the matrix, chosen to have no denominators."""
    values = matrix.values()
    return characteristic(Block.of(values * abs(common_denominator(values))))


class MethodFamily:
    """One method on one piece. Its answers are for the current viewpoint. `unrecorded` is as for `TraceFamily`."""

    def __init__(self, analysis: Analysis, key: str, field: FunctionField, unrecorded: Viewpoint) -> None:
        self._key, self._field, self._unrecorded = key, field, unrecorded
        self.analysis, self._mean = analysis, analysis.means[key]
        self._product = self._mean.on_product_space
        self._of_product = _cleared(self._product.restricted)
        self._by_basis: dict[str, tuple[MeanDynamics, Polynomial]] = {}
        self._stable_errors: dict[MeanDynamics, Number | None] = {}
        self.of_symmetric = _cleared(self._product.matrix + self._product.matrix.T)
        point = self._product.fixed_points.least_norm
        self.denominator = 1 if point is None else common_denominator(point.values())
        self.denominators = [self.denominator]

    def _on_entered_space(self) -> tuple[MeanDynamics, Polynomial]:
        """The update on W, or on a space with the same verdict, and its characteristic polynomial there.

        W can be smaller at single values of the parameter, so it is found anew at each viewpoint that needs it.
        """
        # If θ has no direction to move in, W may be a point, on which the verdict is a different one.
        moves_theta = any(pivot < self._product.width for pivot in self._product.space.pivots)
        if moves_theta and self._mean.settles_stability(locate_roots(self._of_product)[0]):
            return self._product, self._of_product
        space = self._mean.entered_space()
        if space is self._product.space:
            return self._product, self._of_product
        if (key := repr(space.basis.values().tolist())) not in self._by_basis:
            dynamics = self._product.on(space)
            self._by_basis[key] = dynamics, _cleared(dynamics.restricted)
        return self._by_basis[key]

    def verdict(self) -> MethodVerdict:
        # A symmetric matrix has real eigenvalues, so the signs of these coefficients tell their signs.
        semidefinite = all(coefficient >= 0 for coefficient in self.of_symmetric)
        definite = semidefinite and bool(self.of_symmetric[-1])
        dynamics, polynomial = self._on_entered_space()
        return MethodVerdict(
            locate_roots(polynomial)[0] if dynamics.space.rank else NEVER_UPDATED,
            definite,
            semidefinite,
            self._fixed_points(),
            not all(self.denominators),
        )

    def _fixed_points(self) -> str:
        """How many solutions Cθ + b = 0 has. The polynomial's last coefficient says whether C is invertible there."""
        dynamics = self._product
        if self._of_product[-1]:
            return "one" if dynamics.space.full else "many"
        equations = row_space(Block.beside([dynamics.matrix, dynamics.offset])[dynamics.space.pivots])
        return "none" if len(dynamics.offset) in equations.pivots else "many"

    @cached_property
    def _of_norm(self) -> tuple[OperatorNorm, Polynomial]:
        """The norm of ΠT^(λ), and a polynomial whose coefficients are positive iff A − F is definite."""
        self.analysis.problem.require_finite("whether the projected operator contracts is decided for finite models")
        with self._field.seen_from(self._unrecorded):
            norm = ProjectedOperator(self.analysis.finite_quantities, self.analysis.finite_mean(self._key)).norm
            return norm, _cleared(norm.pencil.top - norm.pencil.bottom)

    def contracts(self) -> bool | None:
        """Whether ΠT^(λ) is a contraction. None if the method is never updated."""
        if not self._product.space.rank:
            return None
        norm, polynomial = self._of_norm
        return norm.finite and all(coefficient > 0 for coefficient in polynomial)

    @cached_property
    def _of_iteration(self) -> Polynomial:
        """The characteristic polynomial of I + A⁻¹C. A is definite all through the piece, so it has no pole there."""
        with self._field.seen_from(self._unrecorded):
            values = iteration_of(self.analysis, self._key).matrix.values()
            scale = common_denominator(values)
            return [x / scale**power for power, x in enumerate(characteristic(Block.of(values * scale)))]

    def fitted_stable(self) -> bool | None:
        """Whether fitted value iteration converges. None if the method is never updated."""
        return is_schur(self._of_iteration) if self._product.space.rank else None

    def error_ends(self) -> tuple[Number, ...]:
        """The error at the limit, which is exact and so has one end, or nothing if there is no limit."""
        error = self._error()
        return () if error is None else (error,)

    def _error(self) -> Number | None:
        dynamics, polynomial = self._on_entered_space()
        verdict = locate_roots(polynomial)[0]
        if verdict == "unstable":
            return None
        if verdict == "stable":
            # One rational function serves wherever the matrix is stable, and so is invertible.
            if dynamics not in self._stable_errors:
                self._stable_errors[dynamics] = self._error_if(dynamics, Stability("stable"))
            return self._stable_errors[dynamics]
        scale = abs(common_denominator(dynamics.restricted.values()))
        monic = [coefficient / scale**power for power, coefficient in enumerate(polynomial)]
        return self._error_if(dynamics, Stability("marginal", split=locate_roots(monic)[1]))

    def _error_if(self, own: MeanDynamics, stability: Stability) -> Number | None:
        """The error at the limit, as a function of the parameter, wherever the update has this stability."""
        dynamics = MeanDynamics(own.matrix, own.offset, own.space, own.initial_weights, False, own.width)
        # Without the shortcut through the fixed point, whose formula may be one for a singular matrix.
        dynamics.stability, dynamics.confined = stability, False
        limit, fit = dynamics.limit, self.analysis.fit
        return None if limit is None or fit is None else fit.error(limit[: own.width]).values()[0]


class TraceFamily:
    """One trace on one piece. `unrecorded` is a point of the piece whose questions do not split any cell."""

    def __init__(self, recursion: Recursion, field: FunctionField, unrecorded: Viewpoint) -> None:
        self.recursion, self.field, self.unrecorded = recursion, field, unrecorded
        self.solutions: dict[bytes, tuple[Numbers, Number]] = {}

    def verdict(self) -> TraceVerdict:
        # A copy, so that nothing decided at one sample is remembered at the next.
        fate = Fate(replace(self.recursion))
        return TraceVerdict(fate.bounded, fate.tail is None or self._finite_variance(fate.tail))

    def _finite_variance(self, tail: Tail) -> bool:
        """The radius reaches 1 only at a pole of (I − B)⁻¹1, and between poles the sign of that vector decides."""
        if tail.rational:
            return tail.finite_variance
        if (key := tail.edges.tobytes()) not in self.solutions:
            with self.field.seen_from(self.unrecorded):
                solution = tail.second_moment_sums()
                values = vector([0]) if solution is None else solution.values()
                self.solutions[key] = values, common_denominator(values)
        values, denominator = self.solutions[key]
        if not denominator:
            return False
        with self.field.seen_from(self.field.viewpoint.without_notes()):
            return all(value > 0 for value in values)


def merged(cells: Sequence[Cell[Answer]]) -> Iterator[tuple[Cell[Answer], Cell[Answer]]]:
    """The first and last cell of each run that has one answer."""
    first = cells[0]
    for cell, following in zip(cells, [*cells[1:], None], strict=True):
        if following is None or following.answer != cell.answer:
            yield first, cell
            first = following or cell
