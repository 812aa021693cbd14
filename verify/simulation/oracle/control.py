"""Q-learning and Watkins's Q(λ), as references for `assert_update`, and the mistakes that are often made in them.

With Q(s, a) = φ(s, a)ᵀθ, a step from the pair (S, A) to the state S′ is

    δ = r + γ′ maxₐ Q(S′, a) − Q(S, A)
    e = γλe + φ(S, A) if A is greedy, and otherwise e = φ(S, A)
    θ = θ + αδe

(Watkins 1989; Sutton and Barto 1998, sections 7.6 and 8.4). Q-learning is the case λ = 0. Neither uses a ratio.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Number, Numbers, filled, nonzero
from verify.simulation.engine.arithmetic import Converted, LoopArithmetic
from verify.simulation.oracle.conventions import CLEARING, CLEARING_MEANING, chosen, read_trace_kind
from verify.simulation.oracle.outcomes import ONLY_CONVENTION
from verify.simulation.oracle.transitions import PathStep, Transition

Q_LEARNING, WATKINS = "q-learning", "watkins"
CONTROL_METHODS = (Q_LEARNING, WATKINS)
_TIE_MARGIN = 1000
"""Two values tie if they differ by no more than one part in this many of their largest term, for rounding may then
order them either way."""


class _Greedy(NamedTuple):
    """Whether the action of the step before, of this step and of the next step is greedy."""

    previous: bool
    current: bool
    following: bool


def _best_value(rows: Numbers | None, theta: Numbers) -> Number:
    assert rows is not None
    return max(rows @ theta)


def _greedy_backup(step: Transition, theta: Numbers) -> Number:
    """γ′ maxₐ Q(S′, a)."""
    return step.next_discount * _best_value(step.next_action_features, theta)


def _decay_if_greedy(step: Transition, greedy: _Greedy) -> Number:
    return step.discount * step.lambda_ if greedy.current else 0


@dataclass(frozen=True)
class ControlRule:
    """The update above, in one convention. A mistake is another `backup`, `decay` or `gain`."""

    traced: bool
    meaning: str = ""
    judged_before_update: bool = False
    """Whether A is judged greedy by the weights from before the last update, and not by the present ones."""
    replacing: bool = False
    clears_other_actions: bool = False
    backup: Callable[[Transition, Numbers], Number] = _greedy_backup
    decay: Callable[[Transition, _Greedy], Number] = _decay_if_greedy
    gain: Callable[[Transition, _Greedy], Number] = lambda step, _: step.step_size


def control_conventions(method: str, trace: str, only: str | None) -> dict[str, ControlRule]:
    if method == Q_LEARNING:
        if read_trace_kind(trace) != "accumulating":
            raise InputError(f"trace: {Q_LEARNING} has none. With a trace the method is {WATKINS}.")
        return chosen({ONLY_CONVENTION: ControlRule(traced=False)}, only)
    if read_trace_kind(trace) == "dutch":
        raise InputError(f"trace: that of {WATKINS} is accumulating or replacing.")
    rules = {
        when: ControlRule(
            traced=True,
            meaning=f"an action that is judged greedy {when} the update of the step that leads to it",
            judged_before_update=when == "before",
            replacing=trace == "replacing",
        )
        for when in ("before", "after")
    }
    if trace == "replacing":
        rules |= {
            name + CLEARING: replace(rule, clears_other_actions=True, meaning=f"{rule.meaning}; {CLEARING_MEANING}")
            for name, rule in rules.items()
        }
    return chosen(rules, only)


def control_mistakes(rule: ControlRule, discount: Number) -> Iterator[tuple[str, ControlRule]]:
    """Each mistake in words, and the rule that makes it. `discount` is that of a step which ends no episode."""
    backups: dict[str, Callable[[Transition, Numbers], Number]] = {
        "it backs up the next action that was taken, as SARSA does, and not the greatest value": (
            lambda step, theta: step.next_discount * (step.next_features @ theta)
        ),
        "it backs up the target policy's expectation, as Expected SARSA does, and not the greatest value": (
            lambda step, theta: step.next_discount * (step.expected_next_features @ theta)
        ),
        "it bootstraps past a terminal state": (
            lambda step, theta: _greedy_backup(
                replace(step, next_discount=discount) if step.terminated else step, theta
            )
        ),
        "truncation is treated as termination, so a truncated step does not bootstrap": (
            lambda step, theta: 0 if step.truncated else _greedy_backup(step, theta)
        ),
        "it takes the greatest value of the current state, not of the next": (
            lambda step, theta: step.next_discount * _best_value(step.action_features, theta)
        ),
        "the backup is discounted by `discount`, which belongs to the step before, and not by `next_discount`": (
            lambda step, theta: step.discount * _best_value(step.next_action_features, theta)
        ),
    }
    for name, backup in backups.items():
        yield name, replace(rule, backup=backup)
    weighted = replace(rule, gain=lambda step, _: step.step_size * step.ratio)
    yield "the update is weighted by a ratio, and this method needs none", weighted
    if rule.traced:
        yield from _mistakes_in_the_trace(rule, discount)


def _mistakes_in_the_trace(rule: ControlRule, discount: Number) -> Iterator[tuple[str, ControlRule]]:
    early = "the trace is cut one step early, before the update of the step that leads to an exploratory action"
    decays: dict[str, Callable[[Transition, _Greedy], Number]] = {
        "the trace is not cut after an exploratory action": lambda step, _: step.discount * step.lambda_,
        "the trace is cut one step late, after the update of the exploratory action itself": (
            lambda step, greedy: step.discount * step.lambda_ if greedy.previous else 0
        ),
        early: lambda step, greedy: step.discount * step.lambda_ if greedy.following else 0,
        "the trace survives the end of an episode": (
            lambda step, greedy: _decay_if_greedy(step, greedy) if step.discount else discount * step.lambda_
        ),
        f"it keeps no trace, which is the method {Q_LEARNING}": lambda *_: 0,
    }
    for name, decay in decays.items():
        yield name, replace(rule, decay=decay)
    # Cut after the step's own features have entered, the trace is 0, and the step changes nothing.
    yield early, replace(rule, gain=lambda step, greedy: step.step_size if greedy.following else 0)
    if rule.replacing:
        yield "the trace accumulates, and is not replaced", replace(rule, replacing=False)


@dataclass(frozen=True)
class ControlReference:
    """`memory` has three rows: θ, the trace that the last step used, and θ before that step.

    Code stores its trace before or after the cut and the decay, so the trace is not among what is compared.
    """

    rule: ControlRule
    first_theta: Numbers
    arithmetic: LoopArithmetic
    memory: Numbers
    was_greedy: bool = True

    @classmethod
    def of(cls, rule: ControlRule, theta: Numbers, arithmetic: LoopArithmetic) -> "ControlReference":
        memory = np.array(arithmetic.array([theta, filled(len(theta)), theta]), dtype=object)
        return cls(rule, theta, arithmetic, memory)

    @property
    def traces(self) -> dict[str, Number]:
        return {"e": self.memory[1]} if self.rule.traced else {}

    @property
    def estimates(self) -> dict[str, Number]:
        return {"theta": self.memory[0]}

    def after(self, step: PathStep) -> "ControlReference":
        rule, given = self.rule, step.transition
        if isinstance(self.arithmetic, Converted):
            given = given.converted(self._converted)
        theta, trace, earlier = np.array(self.arithmetic.copy(self.memory), dtype=object)
        greedy = _Greedy(
            previous=self.was_greedy,
            current=_is_greedy(given.action_features, given.action_index, self._judge(given, theta, earlier)),
            following=_is_greedy(given.next_action_features, given.next_action_index, theta),
        )
        carried = trace * (rule.decay(given, greedy) if rule.traced else 0)
        if rule.clears_other_actions and given.action_features is not None:
            carried[nonzero(given.action_features).any(axis=0)] *= 0
        trace = (
            np.where(nonzero(given.features), given.features, carried) if rule.replacing else carried + given.features
        )
        error = given.reward + rule.backup(given, theta) - given.features @ theta
        learned = theta + trace * (rule.gain(given, greedy) * error)
        return replace(self, memory=np.array([learned, trace, theta], dtype=object), was_greedy=greedy.current)

    def is_open(self, step: PathStep) -> bool:
        """At a tie some code counts every best action as greedy, some the first, and some one at random."""
        given, (theta, _, earlier) = step.transition, self.memory
        if not (self.rule.traced and given.discount * given.lambda_) or given.action_features is None:
            return False
        terms = given.action_features * self._judge(given, theta, earlier)
        values = terms.sum(axis=1).tolist()
        own = values.pop(given.action_index)
        return bool(values) and abs(own - max(values)) * _TIE_MARGIN <= np.abs(terms).max()

    def restarted(self, arithmetic: LoopArithmetic) -> "ControlReference":
        return self.of(self.rule, self.first_theta, arithmetic)

    def _judge(self, step: Transition, theta: Numbers, earlier: Numbers) -> Numbers:
        """The weights by which the step's action is judged. That of an episode's first step follows no update."""
        return earlier if self.rule.judged_before_update and step.discount else theta

    def _converted(self, value: Number) -> Number:
        return np.array(self.arithmetic.array(value), dtype=object) if np.ndim(value) else self.arithmetic.number(value)


def _is_greedy(rows: Numbers | None, action: int | None, theta: Numbers) -> bool:
    assert rows is not None
    return bool(rows[action] @ theta == _best_value(rows, theta))
