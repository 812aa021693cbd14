"""What `region` returns. Field names are the keys of its JSON."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from flint import fmpq

from theorems.linalg.numbers.arrays import Floats
from theorems.linalg.symbolic.algebraic import Algebraic
from theorems.methods.notation import RuleReading
from verify.models.varying import ParametricModel
from verify.results.display import Plotted
from verify.results.records import ByName, Json, Record, fields_to_json, to_json
from verify.results.values import Exact, as_flint
from verify.support.decimals import decimal

if TYPE_CHECKING:
    import sympy

FORMAT = "tdverify-region/1"
DIGITS = 20


class OfFamily(Record, ABC):
    """A result about a model and its methods, with some of their numbers varied."""

    family: ParametricModel

    @property
    @abstractmethod
    def _varied(self) -> Collection[str]: ...

    @property
    def readings(self) -> tuple[RuleReading, ...]:
        """The equations that were read from any rules of your own."""
        return self.family.readings(self._varied)

    @property
    def ignores(self) -> Mapping[str, str]:
        """For each method whose mean update holds only for small steps, what that leaves out of account."""
        return self.family.ignores

    def to_json(self) -> dict[str, Json]:
        return fields_to_json(self) | to_json({"readings": self.readings, "ignores": self.ignores})


@dataclass(frozen=True)
class Root(Record):
    """The one root in (low, high) of an irreducible polynomial, whose coefficients have the highest power first."""

    polynomial: tuple[Exact, ...]
    low: Exact
    high: Exact

    def to_sympy(self) -> "sympy.Expr":
        import sympy

        polynomial = sympy.Poly([int(coefficient) for coefficient in self.polynomial], sympy.Dummy())
        return sympy.CRootOf(polynomial, polynomial.count_roots(None, self.low.to_sympy()))


@dataclass(frozen=True)
class Boundary(Record):
    """A value of the parameter at which a region ends, as a decimal and exactly."""

    decimal: str
    exact: Exact | Root
    number: Algebraic = field(compare=False, repr=False)

    @classmethod
    def of(cls, number: Algebraic) -> "Boundary":
        if number.rational:
            text = decimal(number.low, DIGITS)
            return cls(
                text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text, Exact.of(number.low), number
            )
        number.narrowed(4 * DIGITS)
        coefficients = tuple(Exact.of(fmpq(coefficient)) for coefficient in reversed(number.polynomial.coeffs()))
        return cls(decimal(number.low, DIGITS), Root(coefficients, Exact.of(number.low), Exact.of(number.high)), number)

    def __float__(self) -> float:
        return float(self.decimal)


@dataclass(frozen=True)
class Region(Record):
    """An interval, or a point if its ends are equal. An end of None is infinite."""

    low: Boundary | None
    high: Boundary | None
    includes_low: bool
    includes_high: bool
    verdict: Any
    """A `MethodVerdict`, `TraceVerdict`, `ClaimVerdict` or `Structure`; or, for an excluded region, the reason."""

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.high is not None and self.low.number == self.high.number

    def __contains__(self, value: Fraction | int) -> bool:
        point = Algebraic.of(as_flint(Fraction(value)))
        above = self.low is None or self.low.number < point or (self.includes_low and self.low.number == point)
        return above and (
            self.high is None or point < self.high.number or (self.includes_high and self.high.number == point)
        )

    def __getitem__(self, name: str) -> Any:
        """The JSON has the verdict's own fields beside the ends, and so do the subscripts."""
        of_verdict = {"reason": self.verdict} if isinstance(self.verdict, str) else vars(self.verdict)
        return of_verdict[name] if name in of_verdict else super().__getitem__(name)

    def to_json(self) -> dict[str, Json]:
        data = fields_to_json(self)
        verdict = data.pop("verdict")
        return data | ({"reason": verdict} if isinstance(verdict, str) else verdict)


@dataclass(frozen=True)
class Partition(Record):
    """The valid regions in ascending order, and the inner values where stability (or a trace's verdict) changes."""

    regions: tuple[Region, ...]
    boundaries: tuple[Boundary, ...]

    def at(self, value: Fraction | int) -> Any:
        """The verdict at a value, or None where the model is invalid."""
        return next((region.verdict for region in self.regions if value in region), None)


@dataclass(frozen=True)
class MethodPartition(Partition):
    """The regions of one method. At a pole its fixed point runs off to infinity."""

    poles: tuple[Boundary, ...]
    undefined: tuple[Region, ...]
    """Where the model is valid and the method has no mean update, each with the reason."""


@dataclass(frozen=True)
class ClaimVerdict(Record):
    holds: bool


@dataclass(frozen=True)
class ErrorCurves(Record):
    """For a picture: at ascending values, each method's error at its limit from θ₀ if it has one, and the best."""

    places: tuple[float, ...]
    errors: tuple[Mapping[str, tuple[float, float]], ...]


@dataclass(frozen=True)
class Regions(Plotted, OfFamily):
    """The exact regions of one parameter within which each verdict stays the same."""

    format: str
    name: str
    target: str
    parameter: str
    excluded: tuple[Region, ...]
    structure: Partition
    methods: ByName[MethodPartition]
    traces: ByName[Partition]
    where: tuple[str, ...]
    claims: Partition | None
    """Where all the claims in `where` hold."""
    family: ParametricModel = field(compare=False, repr=False)
    find_error_curves: Callable[[], ErrorCurves] = field(compare=False, repr=False)
    """The further work that only a picture needs."""

    @property
    def letter(self) -> str:
        return self.family.label(self.parameter)

    def latex(self) -> str:
        """A table for a paper."""
        return self._view.latex()

    @property
    def _varied(self) -> Collection[str]:
        return [self.parameter]


@dataclass(frozen=True)
class Curve(Record):
    """The zeros of Σ coefficient · firstⁱ · secondʲ, with a (coefficient, i, j) for each term."""

    terms: tuple[tuple[Exact, int, int], ...]


@dataclass(frozen=True, eq=False)
class Shading:
    """For a picture: the verdict at each point of a fine grid, and functions on it whose zeros are boundaries."""

    across: Floats
    up: Floats
    verdicts: Sequence[Sequence[str | None]]
    curves: tuple[Floats, ...]


@dataclass(frozen=True)
class SampledMap(Plotted, OfFamily):
    """Stability on a grid of two parameters: each point is exact, and nothing is claimed between points."""

    format: str
    name: str
    target: str
    sampled: bool
    parameters: tuple[str, str]
    values: tuple[tuple[Exact, ...], tuple[Exact, ...]]
    methods: Mapping[str, tuple[tuple[str | None, ...], ...]]
    """A row for each value of the second parameter; None where the model is invalid."""
    curves: Mapping[str, tuple[Curve, ...] | None]
    """Exact curves that were seen to carry a boundary. None where the symbolic work did not fit."""
    family: ParametricModel = field(compare=False, repr=False)
    find_shadings: Callable[[], Mapping[str, Shading]] = field(compare=False, repr=False)
    """The further work that only a picture needs."""

    @property
    def _varied(self) -> Collection[str]:
        return self.parameters
