"""A proposition and its proof, short enough for an appendix and plain enough to follow by hand."""

from collections.abc import Iterator, Sequence

from verify.render.parts import Equation, Formula, Paragraph, Part, Section, Table
from verify.render.wording import methods
from verify.render.wording.pieces import Span, Text, pieces
from verify.results.check import EmphaticResult, MethodResult, Result
from verify.results.expectations import Comparison, Expectation
from verify.results.proof import HandProof, MethodProof
from verify.results.values import Array, Exact
from verify.support.text import one_line

_RELATIONS = {"<": "below", ">": "above", "<=": "at most", ">=": "at least"}
_SIDES = {"stable": "negative", "unstable": "positive", "marginal": "zero"}


def _math(text: object) -> Span:
    return Span(str(text), "math")


def _exactly(symbol: str, array: Array, subscript: str = "") -> Equation:
    """A proof rounds nothing."""
    rows = [[str(entry) for entry in row] for row in (array if len(array.shape) == 2 else [array])]
    return Equation(symbol, rows, True, subscript, transposed=len(array.shape) == 1 and len(array) > 1)


def proof_section(result: Result, proof: HandProof) -> Section:
    *earlier, last = (_claim(result, claim) for claim in proof.claims)
    statement = f"On this model, {', '.join(earlier)}, and {last}." if earlier else f"On this model, {last}."
    parts: list[Part] = [Paragraph((Span("Proposition.", "strong"), f" {statement}")), *_setting(result, proof)]
    for name, own in proof.methods.items():
        parts += _method(result.methods[name], own)
    return Section("Proposition and proof", parts)


def _claim(result: Result, claim: Expectation | Comparison) -> str:
    if isinstance(claim, Expectation):
        return f"the mean update of {methods.name(result.methods[claim.subject])} is {claim.wanted}"
    left, right = (
        f"the error at the limit of {methods.name(result.methods[side])}" if isinstance(side, str) else str(side)
        for side in (claim.left, claim.right)
    )
    return f"{left} is {_RELATIONS[claim.relation]} {right}"


def _setting(result: Result, proof: HandProof) -> list[Part]:
    """The start of the proof, which defines what every method shares."""
    weighting = result.stationary if result.weighting is None else result.weighting
    assert weighting is not None
    text: list[Text] = [Span("Proof.", "quiet"), " Summing over the transitions between each pair of states gives "]
    equations = [_exactly("K", proof.discounted), _exactly("d", weighting)]
    if proof.behavior is None:
        text += ["the discounted target chain ", _math("K = [Σ p ρ γ]"), ". The weighting ", _math("d"), " is given."]
    else:
        text += [
            "the behaviour chain ",
            _math("P = [Σ p]"),
            " and the discounted target chain ",
            _math("K = [Σ p ρ γ]"),
        ]
        text += [". The stationary law ", _math("d"), " satisfies ", _math("dᵀP = dᵀ"), "."]
        equations.insert(0, _exactly("P", proof.behavior))
    if set(proof.interest) != {1}:
        text += [" The interest is ", _math(f"i = ({_listed(proof.interest)})"), "."]
    elif any(
        own.true_values is not None or own.returns is None or isinstance(result.methods[name], EmphaticResult)
        for name, own in proof.methods.items()
    ):
        text += [" The interest ", _math("i"), " is 1."]
    if any(own.true_values is not None for own in proof.methods.values()):
        # With action values the ratio is that of the next action, which has no bearing on the reward.
        rewards = "r = [Σ p r]" if result.form == "action values" else "r = [Σ p ρ r]"
        text += [" The expected rewards are ", _math(rewards), "."]
        equations.append(_exactly("r", proof.rewards))
    return [Paragraph(pieces(*text)), Formula(equations, side_by_side=True)]


def _method(method: MethodResult, own: MethodProof) -> Iterator[Part]:
    """One method's share of the proof: its C, why that has its verdict, and its limit if a claim needs that."""
    opening: list[Text] = [Span(f"{methods.heading(method)}.", "strong"), " "]
    equations = []
    if own.discounts is not None:
        opening += [
            "It has its own discount, by transition ",
            _math(f"({_listed(own.discounts)})"),
            ", and so its own ",
        ]
        opening += [_math("K"), ". "]
        equations.append(_exactly("K", own.discounted))
    if own.returns is not None:
        yield Paragraph(pieces(*opening, *_published(method, own)))
        equations += [_exactly("m", method.emphasis)] if isinstance(method, EmphaticResult) else []
        equations.append(_exactly("X", own.returns))
    else:
        if method.ignores:
            opening.append(
                f"This is the rule that it follows for small steps, which ignores {one_line(method.ignores)}. "
            )
        yield from _general(own, opening)
    equations.append(_exactly("C", method.C))
    if own.basis is not None and len(own.basis):
        equations += [_exactly("B", own.basis), _exactly("M", own.restricted)]
    yield Formula(equations, side_by_side=True)
    yield Paragraph(pieces(*_stability(method, own)))
    if own.true_values is not None and method.limit is not None:
        yield Paragraph(pieces(*_limit(method, own)))
        yield Formula([_exactly("v", own.true_values), _exactly("b", method.b), _exactly("x", method.limit)], True)


def _limit(method: MethodResult, own: MethodProof) -> list[Text]:
    """The equations that give the limit and its error."""
    text: list[Text] = ["The true values solve ", _math("v = r + Kv"), ". The limit ", _math("x")]
    text += [" solves ", _math("Cx + b = 0")]
    if method.stability == "marginal":
        # Other fixed points lie in the span too. The path reaches the one that differs from x₀ by decaying modes.
        text += [", with ", _math("x − x₀"), " a sum of the decaying modes"]
    elif own.basis is not None and len(own.basis):
        text += [", with ", _math("x − x₀"), " in that span"]
    if own.returns is not None:
        text += [", where ", _math(f"b = Φᵀ diag({_weights(method)}) (I − KΛ)⁻¹ r")]
    error = _math(f"Σ d i (Φθ − v)² / Σ d i = {method.error}")
    return [*text, ". The error of its ", _math("θ"), " is ", error, "."]


def _weights(method: MethodResult) -> str:
    return "m" if isinstance(method, EmphaticResult) else "d"


def _listed(values: Sequence[Exact] | Array) -> str:
    return ", ".join(map(str, values))


def _published(method: MethodResult, own: MethodProof) -> list[Text]:
    """C from the closed form that a paper gives for the method."""
    lambdas = own.lambdas
    if len(set(lambdas)) > 1:
        decay = f"Λ = diag({_listed(lambdas)})"
    else:
        decay = f"Λ = {lambdas[0]} · I" if lambdas[0] else "Λ = 0"
    text: list[Text] = ["Its mean update has the matrix ", _math(f"C = Φᵀ diag({_weights(method)}) XΦ"), ", where "]
    text += [_math("(I − KΛ)X = K − I"), " and ", _math(decay)]
    if isinstance(method, EmphaticResult):
        text += [". The emphasis solves ", _math("Xᵀm = −d∘i")]
    return [*text, f", as in {method.rule.theory}."]


def _general(own: MethodProof, opening: list[Text]) -> Iterator[Part]:
    """C from the method's own equations, by averaging one step."""
    text: list[Text] = [*opening, "One step is "]
    for name, value in own.updates.items():
        text += [_math(f"{one_line(name, 20)}⁺ = {value}"), ", "]
    text += ["where a prime marks the next state and a minus the step before. "]
    written = "".join(own.updates.values())
    if "γ" in written:
        text += ["The step's discount is ", _math("γ′"), ", and that of the step before is ", _math("γ"), ". "]
    if "φ̄′" in written:
        text += [_math("φ̄′"), " is the target's mean of ", _math("φ′"), " over the next action. "]
    for symbol, values in own.probabilities.items():
        policy = "target" if symbol == "π" else "behaviour"
        text += [f"By transition, the {policy}'s probability is ", _math(f"{symbol} = ({_listed(values)})"), ". "]
    if "λ" in written:
        text += ["By state, ", _math(f"λ = ({_listed(own.lambdas)})"), ". "]
    if own.traces:
        text += ["The traces have these means on each transition, as their recursions confirm. "]
    yield Paragraph(
        pieces(
            *text,
            "Averaging the increments, with weight ",
            _math("d p"),
            " on each transition, gives ",
            _math("C"),
            ".",
        )
    )
    if own.traces:
        count = len(next(iter(own.traces.values())))
        rows = [[f"{one_line(name, 20)}⁺", *(_listed(row) for row in means)] for name, means in own.traces.items()]
        yield Table(["transition", *map(str, range(1, count + 1))], rows)


def _stability(method: MethodResult, own: MethodProof) -> list[Text]:
    letter, verdict, polynomial = "C" if own.basis is None else "M", method.stability, own.polynomial
    if own.argument == "no weights":
        return ["No update moves the weights."]
    text: list[Text] = []
    if own.basis is not None:
        text += ["The updates stay in the span of the rows of ", _math("B"), ", where ", _math("CBᵀ = BᵀM"), ". "]
    if own.argument == "sign":
        return [*text, "As ", _math(letter), f" is {_SIDES[verdict]}, the mean update is {verdict}."]
    if own.argument == "trace and determinant":
        facts: list[Text] = [
            _math(f"tr {letter} = {-polynomial[1]}"),
            " and ",
            _math(f"det {letter} = {polynomial[2]}"),
        ]
        return [
            *text,
            "As ",
            *facts,
            f", the largest real part of an eigenvalue is {_SIDES[verdict]}: it is {verdict}.",
        ]
    text += [
        "The characteristic polynomial of ",
        _math(letter),
        " has the coefficients ",
        _math(_listed(polynomial)),
        ". ",
    ]
    if own.argument == "coefficient":
        return [*text, "One is negative, so some root has a positive real part: it is unstable."]
    if own.argument == "routh":
        signs = "All are positive" if verdict == "stable" else "Their sign changes"
        return [
            *text,
            "The first column of Routh's table is ",
            _math(_listed(own.routh)),
            f". {signs}, so it is {verdict}.",
        ]
    assert own.decaying is not None and own.neutral is not None
    text += [
        "Its roots are those of the polynomial ",
        _math(_listed(own.decaying)),
        ", which passes Routh's test, and ",
    ]
    return [*text, "those of ", _math(_listed(own.neutral)), ", which lie on the imaginary axis: it is marginal."]
