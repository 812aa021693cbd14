"""The ways in which one method is written in papers and in code, any of which a function under test may follow.

A convention's name says where the ratio ρ stands, or for a Dutch trace the step size. A further difference is added
after a plus sign, as in "sutton+ratio-on-w".
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from theorems.errors import InputError
from theorems.methods.expression import Node, attribute
from theorems.methods.library.variants import dutch_forms
from theorems.methods.rule import ratio_looks_ahead
from theorems.methods.tracing import Program
from theorems.methods.variants import replacing, rewritten
from theorems.model.finite import FiniteModel
from verify.simulation.engine.method import Method, as_yu_names_it, program_for
from verify.simulation.oracle.outcomes import ONLY_CONVENTION
from verify.simulation.oracle.rule_mistakes import copying_first

TRACE_KINDS = ("accumulating", "replacing", "dutch")
CLEARING = "+clearing"
CLEARING_MEANING = "a trace that is cleared for the state's other actions"
_OF_RATIOS = {
    "yu": "ρₜ outside the trace, as Yu writes it",
    "sutton": "ρₜ inside the trace, and so on the whole TD error",
    "outside": "ρₜ outside the trace, on the whole TD error",
}
_OF_ACTION_VALUES = {"yu": "a backup of the next action, times its ratio", "sutton": "an expected backup"}
_OF_DUTCH_TRACES = {"sutton": "the step size outside the trace", "scaled": "the step size inside the trace"}
_OF_VARIANTS = {
    "ratio-on-w": "ρₜ on all of w's update",
    "ratio-on-both": "ρₜ on all of both updates",
    "clearing": CLEARING_MEANING,
    "copy-first": "a target that is updated at the start of the next step",
}

Form = TypeVar("Form")


@dataclass(frozen=True)
class Convention:
    """One way of writing a method. `meaning` says it in words, and is empty if there is nothing to say."""

    method: Method
    meaning: str
    clears_other_actions: bool


def read_trace_kind(raw: object) -> str:
    if not isinstance(raw, str) or raw not in TRACE_KINDS:
        raise InputError(f"trace: choose one of {', '.join(TRACE_KINDS)}.")
    return raw


def conventions(model: FiniteModel, method: Method, trace: str, only: str | None) -> dict[str, Convention]:
    """The different ways of writing the method, with its own first. Or `only` that one."""
    dutch = read_trace_kind(trace) == "dutch"
    if dutch and method.depth is not None:
        raise InputError("truncate: a Dutch trace reads the step size, so it stays whole.")
    programs = _dutch(model, method) if dutch else _by_ratio(model, method)
    distinct = _without_repeats(programs)
    if len(distinct) == 1 and not method.rule.least_squares:
        distinct = {ONLY_CONVENTION: distinct.popitem()[1]}
    if only is None:
        programs = distinct
    elif isinstance(only, str) and only.startswith(ONLY_CONVENTION):
        programs = {ONLY_CONVENTION: next(iter(programs.values()))}

    programs |= _with_ratio_on_estimate(model, method, programs)
    # A user's own rule is taken as it is written.
    for copy in method.rule.copies_of_theta if method.rule.built_in else ():
        programs |= {f"{name}+copy-first": copying_first(program, copy, -1) for name, program in programs.items()}
    if trace == "replacing":
        programs = {name: _replacing(method, program) for name, program in programs.items()}
        # A truncated trace is worked out afresh in each step, so nothing that is cleared would stay cleared.
        if model.form == "action values" and method.depth is None:
            programs |= {name + CLEARING: program for name, program in programs.items()}
    return {
        name: Convention(replace(method, program=program), _meaning(model, dutch, name), name.endswith(CLEARING))
        for name, program in chosen(programs, only).items()
    }


def chosen(forms: Mapping[str, Form], only: str | None) -> dict[str, Form]:
    """All the forms, or `only` the one that the user insists on."""
    if only is None:
        return dict(forms)
    if not isinstance(only, str) or only not in forms:
        raise InputError(f"convention: for this method and model, choose one of {', '.join(forms)}.")
    return {only: forms[only]}


def without_needless_variants(names: list[str]) -> tuple[str, ...]:
    """Where a function follows both "a" and "a+b", the paths did not tell them apart, and "a" says all there is."""
    return tuple(name for name in names if "+" not in name or name.rpartition("+")[0] not in names)


def _without_repeats(programs: Mapping[str, Program]) -> dict[str, Program]:
    kept: dict[str, Program] = {}
    for name, program in programs.items():
        if program not in kept.values():
            kept[name] = program
    return kept


def _by_ratio(model: FiniteModel, method: Method) -> dict[str, Program]:
    names = list(_OF_RATIOS) if method.rule.least_squares else ["sutton", "outside"]
    if not model.markov:
        # The ratios of a linear system do not average to 1, so they cannot be moved.
        names = ["yu"]
    return {name: program_for(method.rule, model.form, model.criterion, name) for name in names}


def _with_ratio_on_estimate(model: FiniteModel, method: Method, programs: Mapping[str, Program]) -> dict[str, Program]:
    """The gradient methods as Sutton and Barto (2018, section 11.7) write them, with ρ on the term (wᵀφ)φ too.

    The mean is the same, because E[ρ | S] = 1. A user's own rule is taken as it is written, and with action values the
    step's own action needs no ratio.
    """
    if not method.rule.source or ratio_looks_ahead(model.form) or method.program.shapes.get("w") != "vector":
        return {}
    estimate = Node("dot", (method.program.before("w"), attribute("features")))
    forms = {}
    for name, program in programs.items():
        on_both = rewritten(program, {estimate: Node("multiply", (attribute("ratio"), estimate))})
        on_w = replace(program, weights={**program.weights, "w": on_both.weights["w"]})
        if on_w != program:
            forms[f"{name}+ratio-on-w"] = on_w
        if on_both != on_w:
            forms[f"{name}+ratio-on-both"] = on_both
    return forms


def _dutch(model: FiniteModel, method: Method) -> dict[str, Program]:
    if method.least_squares or not model.markov or not (forms := dutch_forms(method.rule)):
        raise InputError("trace: a Dutch trace is defined only for iterative TD(λ) on a Markov chain.")
    ahead = ratio_looks_ahead(model.form)
    return {name: as_yu_names_it(rule.program(ahead), method.rule) for name, rule in forms.items()}


def _replacing(method: Method, program: Program) -> Program:
    if method.least_squares or (found := replacing(program)) is None:
        raise InputError("trace: only an iterative method whose vector traces accumulate has a replacing form.")
    return found


def _meaning(model: FiniteModel, dutch: bool, name: str) -> str:
    usual = _OF_ACTION_VALUES if model.form == "action values" else _OF_RATIOS
    meanings = (_OF_DUTCH_TRACES if dutch else usual) | _OF_VARIANTS
    return "; ".join(meanings[part] for part in name.split("+") if part in meanings)
