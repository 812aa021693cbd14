"""The typeset quantities and the model itself: whole where they are small, and summarized where they are not."""

from collections.abc import Mapping, Sequence

import numpy as np

from theorems.linalg.numbers.block import Block
from theorems.model.finite import NO_ACTION, FiniteModel
from verify.models.build.binding import parameter_values
from verify.render.document import interval
from verify.render.document.cells import CORNER, DIGITS, WHOLE_MATRIX, cells, entries, equation
from verify.render.parts import Formula, Paragraph, Part, Section, Table
from verify.render.wording.forms import entry_noun
from verify.render.wording.methods import heading
from verify.render.wording.numbers import Real, shown
from verify.render.wording.pieces import Span
from verify.results.check import MethodResult, Result
from verify.results.values import Array, Exact
from verify.support.text import counted, one_line

WHOLE_STATES, FIRST_STATES, WHOLE_EDGES = 24, 8, 64
_NAME_LENGTH = 30
_MEAN_UPDATE = (
    "The mean update is ",
    Span("θ′ = Cθ + b", "math"),
    "; most papers write ",
    Span("A = −C", "math"),
    ". ",
)


def quantities_section(result: Result) -> Section:
    problem = result.problem
    preface = f"An entry after = is exact, and one after ≈ is rounded to {DIGITS} digits. "
    if problem.feature_count > WHOLE_MATRIX:
        preface += f"Only the first {CORNER} of the {problem.feature_count:,} features are shown. "
    parts: list[Part] = [
        Paragraph((*_MEAN_UPDATE, preface, Span("tdverify check --json", "code"), " gives every entry in full."))
    ]
    parts += [_method_section(heading(method), method) for method in result.methods.values()]
    parts.append(_states(result) if result.finite else interval.functions_section(result))
    return Section("Exact quantities" if result.arithmetic == "exact" else "Certified quantities", parts)


def _method_section(title: str, method: MethodResult) -> Section:
    equations = [equation("C", method.C), equation("b", method.b)]
    sentences = ["Cθ + b = 0 has no solution."]
    if method.fixed_point is not None:
        equations.append(equation("θ", method.fixed_point, "∗"))
        sentences = [
            "θ∗ is the fixed point of least norm." if method.fixed_points == "many" else "θ∗ is the fixed point."
        ]
    if method.limit is not None and method.fixed_points != "one":
        equations.append(equation("θ", method.limit, "∞"))
        sentences.append("θ∞ is the limit from θ₀.")
    if len(method.null_space):
        equations.append(equation("N", method.null_space))
        sentences.append(f"The rows of N span the null space of C, of dimension {len(method.null_space):,}.")
    if len(method.weights) > 1:
        sentences.append(f"Here θ stands for all the weights: {', '.join(one_line(x, 20) for x in method.weights)}.")
    parts: list[Part] = [Formula(equations), Paragraph(" ".join(sentences))]
    if len(method.b) > WHOLE_MATRIX:
        vectors = {
            "b": method.b,
            "θ∗": method.fixed_point,
            "θ∞": None if method.fixed_points == "one" else method.limit,
        }
        parts += _spreads({name: vector for name, vector in vectors.items() if vector is not None}, len(method.b))
    return Section(title, parts)


def _states(result: Result) -> Section:
    columns, size = result.by_state(), len(result.states)
    count = size if size <= WHOLE_STATES else FIRST_STATES
    texts = _columns({name: entries(column[:count]) for name, column in columns.items()})
    noun = entry_noun(result)
    names = [one_line(name, _NAME_LENGTH) for name in result.states[:count]]
    parts: list[Part] = [Table([noun, *texts], list(zip(names, *texts.values(), strict=True)))]
    if count < size:
        parts = [Paragraph(f"The first {count} of the {size:,}:"), *parts, *_spreads(columns, size)]
    return Section(f"By {noun}", parts)


def _spreads(vectors: Mapping[str, Array], size: int) -> list[Part]:
    """For vectors of which only the start is shown, so that no large entry goes unseen."""
    rows = zip(("least", "median", "greatest"), *map(_spread, vectors.values()), strict=True)
    return [Paragraph(f"Over all {size:,}, rounded:"), Table(["", *vectors], list(rows))]


def _columns(columns: Mapping[str, Sequence[Real]]) -> dict[str, list[str]]:
    """The heading of a rounded column says so."""
    written = ((name, *cells(values)) for name, values in columns.items())
    return {name if exact else f"{name} ≈": texts for name, texts, exact in written}


def _spread(column: Array) -> list[str]:
    """The least, median and greatest entry. They share a denominator, so their numerators order them."""
    numerators = column.block.numerators.tolist()
    ordered = sorted(numerators)
    picked = [numerators.index(ordered[rank]) for rank in (0, len(ordered) // 2, -1)]
    return [shown(value) for value in entries(column[np.array(picked)])]


def model_section(result: Result) -> Section:
    parts = _finite(result.finite) if result.finite else interval.model_parts(result)
    if parameters := parameter_values(result.model.spec):
        values = ", ".join(f"{one_line(name, _NAME_LENGTH)} = {shown(value)}" for name, value in parameters.items())
        parts.insert(0, Paragraph(f"Parameters: {values}."))
    return Section("The model", parts)


def _finite(model: FiniteModel) -> list[Part]:
    edges = model.edges
    parts: list[Part] = []
    if model.size <= WHOLE_MATRIX:
        inputs = [
            equation("Φ", Array(Block.of(model.features))),
            equation("θ", Array(Block.of(model.initial_weights)), "0"),
        ]
        parts += [
            Paragraph("The features, a row for each state, and the initial weights:"),
            Formula(inputs, side_by_side=True),
        ]
    if len(edges) > WHOLE_EDGES:
        return [*parts, Paragraph(f"The {counted(len(edges), 'transition')} are not listed here.")]
    return [*parts, *_transitions(model)]


def _transitions(model: FiniteModel) -> list[Part]:
    edges = model.edges
    columns = {"probability p": edges.probability, "ratio ρ": edges.ratio}
    if model.form == "linear system":
        columns |= {"entry of A": model.flow, "offset": edges.reward}
    else:
        columns |= {"reward r": edges.reward, "discount γ": edges.discount}
    for name, values in (("next λ", model.lambda_), ("next interest", model.interest)):
        if len(set(values.tolist())) > 1:
            columns[name] = values[edges.destination]
    labels = {
        "no.": [str(number + 1) for number in range(len(edges))],
        "from": [model.states[state] for state in edges.source],
    }
    if model.form == "state values" and len(model.actions) > 1:
        labels["action"] = ["" if action == NO_ACTION else model.actions[action] for action in edges.action]
    labels["to"] = [model.states[state] for state in edges.destination]
    if edges.truncated.any():
        labels["truncated at"] = [model.states[state] if state >= 0 else "" for state in edges.cut_at]
    texts = {title: [one_line(name, _NAME_LENGTH) for name in names] for title, names in labels.items()}
    texts |= _columns({title: [Exact.of(value) for value in values] for title, values in columns.items()})
    preface = "The transitions, with the behaviour's probability of each"
    restarts = "" if edges.discount.astype(bool).all() else "; the end of an episode is a restart with discount 0"
    table = Table(list(texts), list(zip(*texts.values(), strict=True)), labels=len(labels))
    return [Paragraph(f"{preface}{restarts}:"), table]
