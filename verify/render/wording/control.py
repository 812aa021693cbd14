"""The sentences about control: each verdict with its proof, the fixed points, and their returns."""

from collections.abc import Sequence

import numpy as np

from theorems.control.methods import ControlMethod
from verify.render.wording.numbers import shown, shown_list
from verify.results.control import Control, ControlDivergence, ControlMethodResult, ControlPoint, NamedPolicy, Weights
from verify.results.values import Exact
from verify.support.text import counted, one_line

_WEIGHTS_SHOWN = 6
_STATES_SHOWN = 4

VERDICTS = {
    "diverges": "can diverge",
    "cycles": "can cycle",
    "several-limits": "can end in different places",
    "converges": "converges from every start",
    "bounded": "stays bounded",
    "undecided": "is undecided",
}
_PROOFS = {
    "max-norm": "Any two paths draw together, in a weighted maximum of the differences of their weights.",
    "sector": "Any two paths draw together in one quadratic distance, whichever actions are greedy.",
    "common": "Any two paths draw together in a quadratic distance that shrinks under every greedy policy.",
    "s-procedure": "A quadratic distance to the fixed point shrinks in the region of every greedy policy.",
    "policy-graph": "Every chain of policies was followed, and all end at one point. That covers every start at which "
    "no two actions tie.",
}
_KINDS = {
    "interior": "",
    "tie": ", on a tie between actions",
    "sliding": ", on a tie where the policies' updates cancel",
}


def method_name(method: ControlMethod) -> str:
    return method.title if method.epsilon is None else f"{method.title} with ε = {shown(method.epsilon)}"


def heading(method: ControlMethod) -> str:
    behavior = "the model's behaviour" if method.epsilon is None else "an ε-greedy behaviour"
    return f"{method_name(method)}, under {behavior}"


def _outcome(method: ControlMethodResult) -> str:
    if method.verdict == "undecided" and any(point.stability == "stable" for point in method.fixed_points):
        return "converges from near one fixed point, and is undecided elsewhere"
    return VERDICTS[method.verdict]


def headline(result: Control) -> str:
    clauses = [f"{method_name(own.finding.method)} {_outcome(own)}" for own in result.methods.values()]
    return f"{one_line(result.name)}: in the mean, {'; '.join(clauses).replace('Fitted', 'fitted')}."


def setting(result: Control) -> str:
    task = result.task
    width = task.given_features.shape[1]
    weights = counted(width, "weight") + (f" ({result.rank:,} independent)" if result.rank < width else "")
    if task.fits_any_values:
        policies = "The features can represent every policy."
    elif result.policies is None:
        policies = "The policies that the features can represent are too many to list."
    else:
        policies = f"The features can represent {result.policies:,} {'policy' if result.policies == 1 else 'policies'}."
    return f"{counted(task.state_count, 'state')}, {counted(task.pair_count, 'pair')}, {weights}. {policies}"


def benchmarks(result: Control) -> str:
    """The returns that a learnt policy is to be held against."""
    start = "a uniform start" if result.task.process.start is None else "the start"
    if result.optimal_return is None:
        text = "No optimal return is given, because from some state an endless loop earns more and more"
    else:
        # Without a discount a policy may never end, and then it has no return.
        among = ", among policies that end," if (result.task.process.edges.discount == 1).any() else ""
        text = f"The optimal return from {start}{among} is {shown(result.optimal_return)}"
    if result.best_return is None or result.task.fits_any_values:
        return f"{text}."
    if result.best_return == result.optimal_return:
        return f"{text}, and a representable policy earns it."
    return f"{text}, and the best representable policy earns {shown(result.best_return)}."


def verdict(method: ControlMethodResult, full: bool) -> str:
    """The verdict's own word, and then why it holds."""
    if method.divergence is not None:
        reason = _divergence(method.divergence, method.finding.method.update == "fitted", full)
    elif method.cycle is not None:
        reason = f"It can go round {len(method.cycle)} points for ever, and the greedy policy changes on the way."
    elif method.verdict == "several-limits":
        stable = sum(point.stability == "stable" for point in method.fixed_points)
        reason = f"{stable} fixed points are stable, so where it ends depends on where it starts."
    elif method.verdict == "bounded":
        reason = f"{_why_bounded(method)} Convergence is not proved."
    elif method.proof is None:
        reason = "Neither convergence from every start nor divergence was proved."
    elif method.proof == "max-norm" and method.finding.method.update == "solved":
        reason = "With these features it is policy iteration on a decision process, so each step improves the values."
    elif method.proof == "max-norm" and method.finding.method.epsilon is not None:
        reason = "The largest weighted error of the table shrinks, however often each pair is visited."
    else:
        reason = _PROOFS[method.proof]
    return f"{method.verdict}. {reason}"


def _why_bounded(method: ControlMethodResult) -> str:
    if method.proof == "policy-graph":
        return "It has finitely many points to go to, from any start at which no two actions tie."
    size = "the largest of the weights, suitably scaled," if method.proof == "max-norm" else "a quadratic size of θ"
    return f"Far from 0, {size} shrinks whichever policy is greedy."


def _divergence(found: ControlDivergence, fitted: bool, full: bool) -> str:
    if not fitted:
        growth = f"one policy stays greedy, and θ grows like exp({shown(found.rate)} t), where t sums the step sizes"
    elif len(found.policies) == 1:
        growth = f"one policy stays greedy, and each fit multiplies θ by about {shown(1 + float(found.rate))}"
    else:
        count, factor = len(found.policies), shown(1 + float(found.rate))
        growth = f"{count} policies take turns, and each round of them multiplies θ by about {factor}"
    caution = "" if found.fastest else " That is not the fastest mode there, so a rounded start may go elsewhere."
    # A start is of no use unless it is whole.
    return f"From {weights(found.start, full or len(found.start) <= 16)} {growth}.{caution}"


def weights(theta: Weights, full: bool) -> str:
    return f"θ = {shown_list(theta, len(theta) if full else _WEIGHTS_SHOWN)}"


def extent(method: ControlMethodResult) -> str:
    """How many fixed points were found, and whether there may be more."""
    points = method.fixed_points
    if not points:
        if method.verdict == "converges":
            return "There is exactly one, but it could not be located."
        return "There are none." if method.complete else "None was found, but there may be some."
    if any(point.kind == "set" for point in points):
        return "There are infinitely many. " + ("These are all." if method.complete else "There may be others too.")
    if method.complete:
        return "There is exactly one." if len(points) == 1 else f"There are exactly {len(points):,}."
    return f"{len(points):,} found, and there may be more."


def point(found: ControlPoint, full: bool) -> str:
    if found.kind == "set":
        where = " on a tie, where the greedy policy chatters" if found.chatters else ""
        return f"They form a set{where}. One of them is {weights(found.theta, full)}."
    if found.stability == "undecided":
        return f"{weights(found.theta, full)}{_KINDS[found.kind]}. Its stability is undecided."
    return f"{weights(found.theta, full)} is {found.stability}{_KINDS[found.kind]}."


def policies_at(result: Control, found: ControlPoint, full: bool) -> list[str]:
    """A sentence for each greedy policy, or one for them all if they are many."""
    if found.policy_count is None:
        return [f"One greedy policy: {policy(result, found.policies[0], found.returns[0], full)}"]
    if full or found.policy_count <= 2:
        lines = [f"Greedy: {policy(result, *own, full)}" for own in zip(found.policies, found.returns, strict=True)]
        more = found.policy_count - len(lines)
        return [*lines, f"{more:,} more policies meet there."] if more else lines
    some = "their" if found.policy_count == len(found.returns) else f"the first {len(found.returns)}'s"
    return [f"{found.policy_count:,} policies meet there, and {some} {_range_of(found.returns)}."]


def _range_of(returns: Sequence[Exact | None]) -> str:
    known = sorted({value for value in returns if value is not None})
    if not known:
        return "episodes may never end"
    text = f"returns are {shown(known[0])}" + (f" to {shown(known[-1])}" if len(known) > 1 else "")
    return f"{text}, where they end" if None in returns else text


def policy(result: Control, actions: NamedPolicy, earned: Exact | None, full: bool) -> str:
    """Its actions where it has a choice, and its return."""
    counts = np.bincount(result.task.state).tolist()
    choices = [
        (one_line(state, 30), one_line(action, 40))
        for state, action, count in zip(result.states, actions, counts, strict=True)
        if count > 1
    ]
    if not choices:
        text = "the only policy"
    elif len(choices) > 1 and len({action for _, action in choices}) == 1:
        text = f"always {choices[0][1]}"
    else:
        most = len(choices) if full else _STATES_SHOWN
        text = ", ".join(f"{state} → {action}" for state, action in choices[:most])
        text += f", … {len(choices) - most:,} more" if len(choices) > most else ""
    return f"{text}. {_earning(result, earned)}"


def _earning(result: Control, earned: Exact | None) -> str:
    if earned is None:
        return "It may never end, so it has no return."
    if earned == result.optimal_return:
        return f"Its return is {shown(earned)}, which is optimal."
    if earned == result.best_return:
        return f"Its return is {shown(earned)}, the best that can be represented."
    return f"Its return is {shown(earned)}."


def remarks(result: Control) -> list[str]:
    lines = [one_line(note, 500) for note in result.notes]
    methods = result.methods.values()
    if any(point.shared_tie for method in methods for point in method.fixed_points):
        lines.append(
            "Several states share the tie on which θ slides. One trajectory can then settle elsewhere, however small "
            "its steps are."
        )
    plain = result.methods.get("q-learning")
    if plain is not None and plain.verdict == "converges" and result.task.weighting is None:
        lines.append("Under the model's behaviour, runs of Q-learning with steps c₁/(c₂ + t) converge almost surely.")
    if any(method.finding.method.epsilon is not None for method in methods):
        lines.append("Under an ε-greedy behaviour, only the mean flow is decided, and nothing about sampled runs.")
    if result.task.process.time_limit is not None:
        lines.append("The time limit decides how often pairs are visited. Returns are counted without it.")
    return lines
