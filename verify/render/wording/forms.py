"""The words that depend on a model's form: state values, action values, a linear system or an interval.

On an interval, a vector "over the states" holds the coefficients of a polynomial in x, lowest power first.
"""

from theorems.linalg.numbers.arrays import is_constant
from theorems.linalg.numbers.repeats import few_twice
from theorems.model.finite import FiniteModel
from theorems.model.interval import CompactModel
from verify.render.wording.numbers import Notation, shown, shown_list
from verify.results.check import Result
from verify.results.values import Array
from verify.support.text import counted

VALUES_SHOWN = 5


def setting(result: Result) -> str:
    """Two sentences, on the model's size and settings and on the arithmetic."""
    problem = result.problem
    facts = _of_interval(problem) if isinstance(problem, CompactModel) else _of_finite(problem)
    if result.arithmetic == "exact":
        return f"{', '.join(facts)}. Exact arithmetic."
    return f"{', '.join(facts)}. Certified: verdicts are proved from rigorous enclosures."


def _of_interval(model: CompactModel) -> list[str]:
    return [
        f"The interval [{shown(model.low)}, {shown(model.high)}]",
        counted(model.feature_count, "feature"),
        f"discount {shown(model.discount)}",
        f"λ = {shown(model.lambda_)}",
    ]


def _of_finite(model: FiniteModel) -> list[str]:
    noun = {"action values": "state-action pair", "linear system": "unknown"}.get(model.form, "state")
    facts = [counted(model.size, noun), counted(model.feature_count, "feature")]
    if model.criterion == "average":
        facts.append("average reward")
    elif model.form != "linear system":
        facts.append(_discount(model))
    facts.append(f"λ = {shown(model.lambda_[0])}" if is_constant(model.lambda_) else "varying λ")
    if model.time_limit is not None:
        facts.append(f"time limit {model.time_limit:,}")
    return facts


def _discount(model: FiniteModel) -> str:
    """A discount of 0 ends an episode, so it does not count as varying."""
    discounts = few_twice(model.compact.edges.discount)
    going_on = discounts[discounts.astype(bool)]
    if not len(going_on):
        return "discount 0"
    text = f"discount {shown(going_on[0])}" if is_constant(going_on) else "varying discount"
    return f"{text} within episodes" if len(going_on) < len(discounts) else text


def size_text(result: Result) -> str:
    return "interval" if result.form == "interval" else f"{result.problem.size:,}"


def entry_noun(result: Result) -> str:
    """What each entry of a vector of values belongs to."""
    return {"interval": "term", "linear system": "unknown"}.get(result.form, "state")


def true_values_label(result: Result) -> str:
    return "True solution" if result.form == "linear system" else "True values"


def values_text(result: Result, values: Array, notation: Notation | None = None, whole: Array | None = None) -> str:
    """A function of the state. `whole` is as for `shown_list`."""
    if result.form != "interval":
        return shown_list(values, VALUES_SHOWN, notation=notation, whole=whole)
    powers = ["", " x", *(f" x^{power}" for power in range(2, len(values)))]
    terms = [f"{shown(value)}{power}" for value, power in zip(values, powers, strict=False) if value]
    return " + ".join(terms).replace("+ -", "- ") or "0"
