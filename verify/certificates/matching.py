"""Whether a true certificate is about the model in a model file. The stand-alone checkers cannot read those."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from flint import fmpq, fmpq_poly

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Number
from theorems.linalg.symbolic.algebraic import Algebraic, real_roots
from theorems.linalg.symbolic.cells import Cell, at_point, split
from theorems.linalg.symbolic.functions import FunctionField
from theorems.model.finite import FiniteModel
from verify.certificates import checker, control_checker
from verify.certificates.control_writer import encoded_task
from verify.certificates.encoding import Encoding
from verify.models.control import control_task
from verify.models.model import Model, problem_of
from verify.models.varying import variables, with_values
from verify.results.records import Json

OTHER_MODEL = "model: it is not true that this is the expected model"


def fingerprint(certificate: checker.Certificate, model: Model, target: str | None) -> str:
    """That of the model, written in the certificate's own format."""
    if isinstance(certificate, control_checker.Certificate):
        return checker.fingerprint_of(encoded_task(control_task(model)))
    encoding = Encoding(model.problem(target).require_finite(), certificate.has_rules)
    return checker.fingerprint_of(encoding.encoded(certificate.model.has_behavior))


def mismatches(data: Mapping[str, Json], model: Model, target: str | None) -> Iterator[str]:
    """What a fingerprint does not settle: which edges keep their discount, and the model at each value of t."""
    varied = data.get("parameter") if data.get("parameter") in variables(model, target) else None
    field = FunctionField()

    def problem(**values: Number) -> FiniteModel:
        values = ({varied: field.symbols[0]} if varied else {}) | values
        return problem_of(with_values(model.spec, values), model.target_name(target)).require_finite()

    def fault(name: str, discount: Json, encoded: Json) -> str | None:
        with suppress(InputError):
            encoding = Encoding(problem())
            if encoded is not None and encoding.encoded("behavior" in encoded) != encoded:
                return OTHER_MODEL
            if discount is None:
                return None
            with suppress(InputError, checker.Malformed):
                value = _fraction(discount["value"])
                if encoding.discount(problem(discount=value), value)["kept"] == discount["kept"]:
                    return None
            return f"methods: the method called {name!r} changes the discount of the wrong edges"
        return OTHER_MODEL

    for name, method in data["methods"].items():
        if "models" in data:
            yield from filter(
                None, _in_each_cell(field, method, data["models"], partial(fault, name, method["discount"]))
            )
        elif method and method.get("discount"):
            yield from filter(None, [fault(name, method["discount"], None)])


def _fraction(text: str) -> fmpq:
    return fmpq(*checker.Node(text, "", {}).number().as_integer_ratio())


def _algebraic(point: Json) -> Algebraic:
    if isinstance(point, str):
        return Algebraic.of(_fraction(point))
    polynomial = fmpq_poly([_fraction(x) for x in reversed(point["polynomial"])])
    return real_roots(polynomial, _fraction(point["low"]), _fraction(point["high"]))[0]


def _in_each_cell(
    field: FunctionField, method: Json, models: list[Json], fault: Callable[[Json], str | None]
) -> Iterator[str | None]:
    """What `fault` finds in the model of each cell of a range, at every value of t there."""
    ends = [None, *map(_algebraic, method["points"]), None]
    for place, claim in enumerate(method["cells"]):
        if claim is not None:
            compute, low, high = partial(fault, models[claim["model"]]), *ends[place // 2 : place // 2 + 2]
            cells = (
                [at_point(field, high, compute)] if place % 2 and high else split(field, Cell(low, high, None), compute)
            )
            yield from (cell.answer for cell in cells)
