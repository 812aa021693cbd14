"""The fate of the traces in words."""

from flint import fmpq

from verify.render.wording.methods import fate
from verify.render.wording.numbers import exact_and_decimal, rounded_towards, shown, shown_list
from verify.render.wording.pieces import Text, pieces, proposed
from verify.results.traces import CycleResult, MethodTrace, TraceResult, TracesResult, Walk
from verify.results.values import Enclosure, as_flint
from verify.support.decimals import decimal
from verify.support.text import one_line

_STEPS_SHOWN = 8
_NEARLY_ONE = fmpq(9999, 10000)
"""An exponent above this would be rounded up to 1."""


def walk_text(walk: Walk, most: int = _STEPS_SHOWN) -> str:
    parts = [one_line(walk.states[0], 40)]
    for step, state in enumerate(walk.states[1 : most + 1]):
        parts += [f"─{one_line(walk.actions[step], 40)}→" if walk.actions else "→", one_line(state, 40)]
    return " ".join(parts) + (f" … ({len(walk.edges):,} steps)" if len(walk.edges) > most else "")


def near_one(value: fmpq) -> str:
    """A number whose distance from 1 matters."""
    return (
        f"1 {'+' if value > 1 else '-'} {decimal(abs(value - 1), 3)}" if 0 < 1000 * abs(value - 1) < 1 else shown(value)
    )


def trace_text(trace: TraceResult) -> Text:
    """A trace's bound, or else the cycle that amplifies it and how heavy its tail is."""
    if trace.bound is not None:
        bound = rounded_towards(as_flint(trace.bound), up=True)
        if trace.held_by_time_limit and (best := trace.best_cycle):
            cause = f"{walk_text(best.cycle)} has gain {near_one(as_flint(best.gain))}"
            return f"bounded only by the time limit, before which it can grow to about {bound}: {cause}."
        if trace.degenerate:
            return (
                f"bounded, by {bound} in the limit: a cycle amplifies, and may cause early peaks, "
                "but the trace settles at its fixed point."
            )
        return f"bounded by {bound}."
    assert trace.witness is not None
    cause = f"{walk_text(trace.witness.cycle)} has gain {near_one(as_flint(trace.witness.gain))}"
    if trace.tail_index is None:
        return f"unbounded, with every moment finite: {cause}."
    least = 1 / as_flint(trace.tail_index.low)
    variance = "finite variance" if trace.finite_variance else "infinite variance"
    bars = "" if trace.finite_variance else "Central-limit error bars are invalid. "
    steps = "1/t" if least > _NEARLY_ONE else f"t^-x with x > {rounded_towards(least, up=True)}"
    # The ends of a tail index's enclosure come from a search in floats.
    return (
        *(f"unbounded, with {variance} (tail index ", proposed(shown(trace.tail_index)), f"): {cause}. {bars}"),
        *("Step × trace → 0 for steps ", proposed(steps), "."),
    )


def _emphatic_text(trace: MethodTrace) -> str:
    return fate(trace) + (f": {trace.reason}." if None in (trace.bounded, trace.finite_variance) else ".")


def cycle_text(cycle: CycleResult) -> str:
    route = walk_text(cycle.loop)
    if cycle.detour is not None:
        times = "once" if cycle.repeats == 1 else f"{shown(cycle.repeats)} times"
        route = f"{route}, {times}, then {walk_text(cycle.detour)}"
    gain = "a gain above 1" if cycle.gain is None else f"gain {exact_and_decimal(cycle.gain)}"
    return f"{route} has {gain}. {constants_text(cycle)}"


def constants_text(cycle: CycleResult) -> str:
    """The constants ε and ν of Yu (2010), Proposition 3.1, and whether its side condition holds."""
    constants = f"For feature {cycle.feature}, ε = {shown(cycle.epsilon)}" + (
        f" and ν = {shown(cycle.nu)}" if cycle.nu else ""
    )
    if cycle.escape is None:
        return f"{constants}. The side condition fails: the trace settles at ν."
    return f"{constants}. The side condition holds: {walk_text(cycle.escape)} moves the trace off ν."


def safe_lambda_text(traces: TracesResult) -> str:
    limit = traces.largest_safe_lambda
    if limit == 1:
        return "No constant λ gives an amplifying cycle."
    text = rounded_towards(as_flint(limit.low if isinstance(limit, Enclosure) else limit), up=False)
    return f"No cycle amplifies the eligibility trace for constant λ ≤ {text}."


def trace_lines(traces: TracesResult) -> list[tuple[str, Text]]:
    lines: list[tuple[str, Text]] = []
    for label, trace in (("Eligibility trace", traces.eligibility), ("Follow-on trace", traces.follow_on)):
        if trace is not None:
            lines.append((label, pieces(trace_text(trace), _moments_text(trace))))
    if traces.emphatic is not None:
        lines.append(("ETD's trace", _emphatic_text(traces.emphatic)))
    best = traces.eligibility.best_cycle
    per_step = f" At the model's λ, the largest gain per step is {shown(best.per_step)}." if best else ""
    lines.append(("Safe λ", safe_lambda_text(traces) + per_step))
    if traces.amplifying_cycle is not None and not traces.eligibility.held_by_time_limit:
        lines.append(("Proposition 3.1", cycle_text(traces.amplifying_cycle)))
    return lines


def _moments_text(trace: TraceResult) -> str:
    if trace.mean is None or trace.variance is None:
        return ""
    variances = [float("inf") if variance is None else variance for variance in trace.variance]
    return f" Stationary mean {shown_list(trace.mean)}, variance {shown_list(variances)}."
