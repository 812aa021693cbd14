"""`formulas`: the quantities as factored rational functions of the discount, λ and named parameters."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Unpack

import sympy
from flint import fmpq, fmpq_mpoly

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import Number
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.repeats import distinct
from theorems.linalg.symbolic.functions import FunctionField, Symbolic, Viewpoint
from theorems.mean.analysis import Analysis, silent
from theorems.methods.rule import Paper
from verify.commands.declaring import Option, command
from verify.commands.delivering import (
    printing,
)
from verify.commands.options import (
    DecimalOption,
    LatexOption,
    MethodsOption,
    ModelArgument,
    ModelSettings,
    ProgressOption,
    TargetOption,
    Texts,
    given_settings,
    load_with,
    split_at_commas,
)
from verify.models.build.binding import parameter_values
from verify.models.methods import read_methods
from verify.models.model import Model
from verify.models.varying import ParametricModel, variables
from verify.results.formulas import Formulas, MethodFormulas
from verify.results.records import ByName
from verify.results.values import Exact

MAX_SYMBOLS = 6
_MAX_POSSIBLE_TERMS = 40_000
EXAMPLES = """\
tdverify formulas theta-2theta
tdverify formulas kolter --symbolic p --symbolic epsilon --latex"""


def _factored(value: Number, letters: Sequence[sympy.Symbol]) -> sympy.Expr:
    if not isinstance(value, Symbolic):
        return Exact.of(fmpq(value)).to_sympy()
    constant, factors = fmpq(1), []
    for polynomial, side in ((value.top, 1), (value.bottom, -1)):
        content, parts = polynomial.factor()
        constant *= content**side
        factors += [sympy.Pow(_polynomial(part, letters), side * int(power)) for part, power in parts]
    # Left unevaluated, because SymPy would multiply the constant into a lone sum.
    return sympy.Mul(*([Exact.of(constant).to_sympy()] if constant != 1 else []), *factors, evaluate=False)


def _polynomial(polynomial: fmpq_mpoly, letters: Sequence[sympy.Symbol]) -> sympy.Expr:
    terms = {tuple(map(int, powers)): Exact.of(value).to_sympy() for powers, value in polynomial.terms()}
    return sympy.Poly.from_dict(terms, *letters).as_expr()


def _default_symbols(model: Model, target: str, settings: Mapping[str, object]) -> list[str]:
    """Everything that is one number, and that `settings` do not fix. A discount or λ that varies by state stays."""
    given = given_settings(settings)
    parameters = given.pop("parameters", {})
    fixed = {keyword.rstrip("_") for keyword in given} | set(parameters if isinstance(parameters, Mapping) else ())
    spec = model.spec
    by_state = {"discount": spec.discount, "lambda": spec.lambda_}
    plain = {
        name
        for name, values in by_state.items()
        if values is not None and [type(value) for value in distinct(values)[0]] == [fmpq]
    }
    plain |= {name for name, value in spec.parameters.items() if isinstance(value, fmpq)}
    return [name for name in variables(model, target) if name in plain - fixed]


@command(examples=EXAMPLES)
def formulas(
    model: ModelArgument,
    symbolic: Annotated[
        Texts | None,
        Option(
            "What to leave as a symbol: `discount`, `lambda`, or a parameter of the model or of a method. By default "
            "it is each of the model's that is not given a value here.",
            "NAME",
            several="repeated",
        ),
    ] = None,
    *,
    methods: MethodsOption = None,
    latex: LatexOption = False,
    target: TargetOption = None,
    decimal: DecimalOption = False,
    progress: ProgressOption = silent,
    **settings: Unpack[ModelSettings],
) -> Formulas:
    """Give C, b, the fixed points and their errors in closed form.

    Returns:
        The `Formulas`, as SymPy's matrices and expressions.

    Example:
        >>> import verify
        >>> verify.formulas("theta-2theta", "discount").methods["td"].C[0].expand()
        3*γ - 5/2
    """
    progress("Computing closed forms")
    model = load_with(model, settings)
    target = model.target_name(target)
    problem = model.problem(target)
    family = ParametricModel(model, target, read_methods(methods, problem.criterion))
    given = _default_symbols(model, target, settings) if symbolic is None else split_at_commas(symbolic)
    names = list(dict.fromkeys(map(family.variable, given)))
    if not names:
        raise InputError("nothing is symbolic. Name `discount`, `lambda` or a parameter.")
    family.require_symbolic()
    if len(names) > MAX_SYMBOLS or (problem.size * problem.feature_count) ** min(len(names), 2) > _MAX_POSSIBLE_TERMS:
        raise LimitError(
            f"closed forms in {', '.join(names)} would be too long for a model of this size. Keep fewer symbolic."
        )
    return printing(_closed_forms(family, names), decimal=decimal, latex=latex)


def _closed_forms(family: ParametricModel, names: Sequence[str]) -> Formulas:
    model, problem = family.model, family.model.problem(family.target)
    # Where a method compares a symbol with something, it takes the branch that holds at these values.
    values = {"discount": fmpq(1, 2), "lambda": fmpq(0)} | family.of_methods | parameter_values(model.spec)
    letters = [sympy.Symbol(family.label(name)) for name in names]

    def matrix(block: Block | None) -> sympy.ImmutableMatrix:
        """Each entry factored. None stays None."""
        if block is None:
            return None
        entries = [_factored(value, letters) for value in block.values().flat]
        return sympy.ImmutableMatrix(len(block), len(entries) // len(block), entries)

    def error(analysis: Analysis, key: str | None) -> sympy.Expr | None:
        """At a method's fixed point, or with no key the least error. It is None if the expression is too long."""
        with suppress(LimitError):
            if (fit := analysis.fit) is not None and key is None:
                return matrix(fit.best_error)[0]
            if fit is not None and key is not None and (point := analysis.methods[key].fixed_points.least_norm):
                return matrix(fit.error(point[: problem.feature_count]))[0]
        return None

    viewpoint = _Branches([values[name] for name in names])
    field = FunctionField(len(names))
    with field.seen_from(viewpoint):
        analyses = family.analyses(dict(zip(names, field.symbols, strict=True)))
        base, viewpoint.listening = analyses[0], True
        means = {key: (analysis, mean) for analysis in analyses for key, mean in analysis.means.items()}
        viewpoint.listening = False
        found = {}
        for choice in family.choices:
            if choice.key in means:
                analysis, mean = means[choice.key]
                emphatic = mean.rule.theory is Paper.YU_2015
                found[choice.key] = MethodFormulas(
                    C=matrix(mean.dynamics.matrix),
                    b=matrix(mean.dynamics.offset),
                    fixed_point=matrix(mean.dynamics.fixed_points.least_norm),
                    fixed_point_error=error(analysis, choice.key),
                    emphasis=matrix(analysis.finite_mean(choice.key).emphasis) if emphatic else None,
                    updates=mean.dynamics.space.rank > 0,
                )
            elif choice.named:
                reason = next(own.unavailable[choice.key] for own in analyses if choice.key in own.rules)
                raise InputError(f"method {choice.key} has no mean update on this model: {reason}.")
        return Formulas(
            name=model.name,
            symbols=dict(zip(names, letters, strict=True)),
            near={name: Exact.of(values[name]) for name in names} if viewpoint.branched else None,
            states=tuple(base.problem.states),
            stationary=matrix(base.quantities.weighting),
            true_values=matrix(base.true_values),
            best_error=error(base, None),
            methods=ByName(found),
            family=family,
        )


class _Branches(Viewpoint):
    """Notes whether a method compared a symbol with anything, as min(c, ρ) does. Its formulas are then local."""

    listening = branched = False

    def sign(self, polynomial: fmpq_mpoly) -> int:
        self.branched |= self.listening and not polynomial.is_constant()
        # A tie is settled as it would be just above the given values.
        nudged = [value + fmpq(1, 10**30) ** (order + 1) for order, value in enumerate(self.values)]
        return super().sign(polynomial) or (Viewpoint(nudged).sign(polynomial) if self.listening else 0)
