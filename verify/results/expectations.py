"""Claims about a result, such as `td=stable` or `error(etd) > error(td)`, for gating in CI and for searching."""

import operator
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from theorems.errors import InputError
from theorems.methods.library import RULES
from verify.models.methods import read_number
from verify.results.check import MethodResult, Result
from verify.results.values import Enclosure, Exact, Value
from verify.support.spelling import option

OF_THE_MEAN = ("stable", "marginal", "unstable", "definite", "not-definite")
OF_TRACES = ("bounded", "unbounded", "finite-variance", "infinite-variance")
OF_RUNS = ("mean-square-stable", "mean-square-unstable")
OF_THE_OPERATOR = ("contracts", "not-contracting", "fitted-stable", "not-fitted-stable")
VERDICTS = (*OF_THE_MEAN, *OF_THE_OPERATOR, *OF_TRACES, *OF_RUNS)
MODEL_TRACES = ("eligibility", "follow-on")
UNDECIDED = "undecided"

_RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_SIDE = r"\s*(?:error\((.+?)\)|([^<>()]+?))\s*"
_COMPARISON = f"{_SIDE}({'|'.join(_RELATIONS)}){_SIDE}"
_ONE_CLAIM = rf"(?i)(.*?=\s*(?:{'|'.join(VERDICTS).replace('-', '[-_]')})|.+)\s*(?:,|$)"


class Expectation(NamedTuple):
    """That a method, as `--method` takes it, or one of the model's two traces has a verdict."""

    subject: str
    wanted: str

    def __str__(self) -> str:
        return f"{self.subject}={self.wanted}"

    @property
    def methods(self) -> tuple[str, ...]:
        return () if self.subject in MODEL_TRACES else (self.subject,)

    def failure(self, result: Result) -> str | None:
        """What was found instead, if it is not met."""
        if self.subject in MODEL_TRACES:
            trace = result.traces and result.traces[self.subject.replace("-", "_")]
            facts = trace_facts([trace]) if trace else []
        elif (method := result.methods.get(self.subject)) is None:
            facts = []
        elif self.wanted in OF_THE_OPERATOR:
            facts = [self._of_the_operator(result, method)]
        elif self.wanted in OF_RUNS:
            found = method.mean_square
            facts = [] if found is None else run_facts(found.stable, found.ground)
        elif self.wanted in OF_TRACES:
            own = method.traces
            facts = [] if own is None else trace_facts(list(own.values()))
        else:
            facts = mean_facts(method.verdict, method.negative_definite)
        return self.unmet_by(facts)

    @property
    def of_the_modulus(self) -> bool:
        """Whether a claim about the projected operator is on its modulus. Otherwise it is on its radius."""
        return self.wanted in OF_THE_OPERATOR[:2]

    def operator_fact(self, below_one: bool | None) -> str:
        """The verdict that the modulus or the radius gives, whichever this claim is on."""
        good, bad = OF_THE_OPERATOR[:2] if self.of_the_modulus else OF_THE_OPERATOR[2:]
        return UNDECIDED if below_one is None else good if below_one else bad

    def _of_the_operator(self, result: Result, method: MethodResult) -> str:
        if not method.rank:
            return method.verdict
        if (found := method.projection) is not None:
            return self.operator_fact(found.contracts if self.of_the_modulus else found.fitted_stable)
        from theorems.mean.projection import ProjectionFacts

        facts = ProjectionFacts(result.analyses[method.choice.key], method.choice.key)
        return self.operator_fact((facts.modulus if self.of_the_modulus else facts.radius).below_one)

    def unmet_by(self, facts: Sequence[str]) -> str | None:
        if self.wanted in facts:
            return None
        if not facts:
            return f"expected {self}, but this model has none"
        return f"expected {self}, but it " + ("contracts" if "contracts" in facts else f"is {' and '.join(facts)}")


def mean_facts(verdict: str, negative_definite: bool) -> list[str]:
    return [verdict, "definite" if negative_definite else "not-definite"]


def run_facts(stable: bool | None, ground: str) -> list[str]:
    if ground == "no learning":
        return ["not learning"]
    if stable is None:
        return [UNDECIDED]
    return ["mean-square-stable" if stable else "mean-square-unstable"]


class _Fate(Protocol):
    @property
    def bounded(self) -> bool | None: ...
    @property
    def finite_variance(self) -> bool | None: ...


def trace_facts(fates: Sequence[_Fate]) -> list[str]:
    """One trace that fails is enough, and one that is undecided keeps the rest from counting."""
    facts = []
    for aspect, (good, bad) in (("bounded", OF_TRACES[:2]), ("finite_variance", OF_TRACES[2:])):
        answers = {getattr(fate, aspect) for fate in fates}
        facts.append(bad if False in answers else f"undecided whether {good}" if None in answers else good)
    return facts


class Comparison(NamedTuple):
    """Each side is a method, which stands for the error at its limit, or a number."""

    left: str | Exact
    relation: str
    right: str | Exact

    def __str__(self) -> str:
        return f" {self.relation} ".join(
            f"error({x})" if isinstance(x, str) else str(x) for x in (self.left, self.right)
        )

    @property
    def methods(self) -> tuple[str, ...]:
        return tuple(side for side in (self.left, self.right) if isinstance(side, str))

    def relates(self, left: Any, right: Any) -> bool:
        return bool(_RELATIONS[self.relation](left, right))

    def failure(self, result: Result) -> str | None:
        """What was found instead, unless the relation holds for all the numbers that the two sides may be."""
        ends: list[tuple[Exact, Exact]] = []
        for side in (self.left, self.right):
            value: Value
            if not isinstance(side, str):
                value = side
            elif (method := result.methods.get(side)) is None or method.limit is None:
                return f"expected {self}, but {side} has no limit, and so no error"
            elif method.error is None:
                return f"expected {self}, but no visited state has interest, and so there is no error"
            else:
                value = method.error
            ends.append((value.low, value.high) if isinstance(value, Enclosure) else (value, value))
        outcomes = {self.relates(left, right) for left in ends[0] for right in ends[1]}
        if outcomes == {True}:
            return None
        if True in outcomes:
            return f"expected {self}, but the enclosures of the two sides overlap"
        return f"expected {self}, but the two sides are about {ends[0][0]:.6g} and {ends[1][0]:.6g}"


def is_of_the_operator(claim: Expectation | Comparison) -> bool:
    return isinstance(claim, Expectation) and claim.wanted in OF_THE_OPERATOR


def read_expectations(
    texts: Sequence[str], place: str = "claim", constant_steps: bool = False
) -> list[Expectation | Comparison]:
    """A text may hold several verdicts, with commas between them. Errors begin with `place`, the option's name.

    The names of methods are not checked here.
    """
    claims = [_read(claim.strip(), place) for text in texts for claim in re.findall(_ONE_CLAIM, text) or [text]]
    for claim in claims:
        if isinstance(claim, Expectation) and claim.wanted in OF_RUNS and not constant_steps:
            constant = option("step_sizes", 0.01)
            raise InputError(f"{place} {claim}: this is for check or predict with a constant, such as {constant}.")
    return claims


def _read(text: str, place: str) -> Expectation | Comparison:
    if match := re.fullmatch(_COMPARISON, text):
        left, right = (
            method.strip() if method else Exact.of(read_number(number, f"{place} {text}"))
            for method, number in (match.group(1, 2), match.group(4, 5))
        )
        if not (match[1] or match[4]):
            raise InputError(f"{place} {text}: one side must be error(METHOD).")
        return Comparison(left, match[3], right)
    subject, equals, wanted = (part.strip() for part in text.rpartition("="))
    if not equals or not subject:
        raise InputError(f'{place} {text}: write METHOD=VERDICT, such as td=stable, or "error(etd) < error(td)".')
    wanted, trace = (word.lower().replace("_", "-") for word in (wanted, subject))
    subject, choices = (trace, OF_TRACES) if trace in MODEL_TRACES else (subject, VERDICTS)
    if wanted not in choices:
        raise InputError(f"{place} {text}: {subject} can be expected to be {', '.join(choices)}.")
    if wanted in OF_THE_OPERATOR:
        from theorems.mean.projection import has_projected_operator

        names = [name for name, rule in RULES.items() if has_projected_operator(rule)]
        if subject.partition(":")[0].strip().lower() not in names:
            raise InputError(f"{place} {text}: the projected operator is defined for {' and '.join(names)}.")
    return Expectation(subject, wanted)
