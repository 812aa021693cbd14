"""What `formulas` returns."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from verify.models.varying import ParametricModel
from verify.results.display import Displayed
from verify.results.records import ByName, Json, Record, to_json
from verify.results.region import OfFamily
from verify.results.values import Exact

if TYPE_CHECKING:
    from sympy import Expr, ImmutableMatrix, Symbol

FORMAT = "tdverify-formulas/1"


@dataclass(frozen=True)
class MethodFormulas(Record):
    """SymPy matrices. `fixed_point` is that of least norm, or None if there is none for generic values."""

    C: "ImmutableMatrix"
    b: "ImmutableMatrix"
    fixed_point: "ImmutableMatrix | None"
    fixed_point_error: "Expr | None"
    """A SymPy expression, or None if there is no fixed point or the expression is too long."""
    emphasis: "ImmutableMatrix | None" = None
    updates: bool = True
    """False if its weights never move, so that every point is a fixed point and none is approached."""


@dataclass(frozen=True)
class Formulas(Displayed, OfFamily):
    """The quantities in closed form. They hold for generic values, and `region` finds the special ones."""

    format: ClassVar[str] = FORMAT
    name: str
    symbols: Mapping[str, "Symbol"]
    near: Mapping[str, Exact] | None
    """If a method branches on a symbol: the values near which, or just above which, the formulas hold."""
    states: tuple[str, ...]
    stationary: "ImmutableMatrix"
    """d, which is the given weighting if the model has one."""
    true_values: "ImmutableMatrix | None"
    best_error: "Expr | None"
    methods: ByName[MethodFormulas]
    family: ParametricModel = field(compare=False, repr=False)

    @property
    def _varied(self) -> Collection[str]:
        return self.symbols

    def latex(self) -> str:
        """One displayed equation for each quantity. It needs amsmath."""
        return self._view.latex()

    def to_json(self) -> dict[str, Json]:
        """Each entry as text and as LaTeX."""
        from verify.support.expressions import expression_latex, expression_text

        def written(entry: "Expr | None") -> dict[str, str] | None:
            if entry is None:
                return None
            return {"text": expression_text(entry), "latex": expression_latex(entry, self.symbols.values())}

        def vector(matrix: "ImmutableMatrix | None") -> list[Json] | None:
            return None if matrix is None else list(map(written, matrix))

        methods = {
            name: {
                "C": list(map(vector, method.C.tolist())),
                "b": vector(method.b),
                "fixed_point": vector(method.fixed_point),
                "fixed_point_error": written(method.fixed_point_error),
                "emphasis": vector(method.emphasis),
                "updates": method.updates,
            }
            for name, method in self.methods.items()
        }
        return {
            "format": FORMAT,
            "name": self.name,
            "symbols": {name: symbol.name for name, symbol in self.symbols.items()},
            "near": None if self.near is None else {name: str(value) for name, value in self.near.items()},
            "states": list(self.states),
            "stationary": vector(self.stationary),
            "true_values": vector(self.true_values),
            "best_error": written(self.best_error),
            "methods": methods,
            "readings": to_json(self.readings),
            "ignores": self.ignores,
        }
