"""The sentences about sampled runs of control. They describe what happened, and claim no proof."""

from collections import Counter
from collections.abc import Sequence

from verify.render.wording.control import method_name
from verify.render.wording.numbers import elision
from verify.results.control import ControlMethodResult, ControlRun
from verify.results.control_simulation import ControlSimulation
from verify.support.decimals import percent
from verify.support.text import one_line

_WEIGHTS_SHOWN = 4


def headline(found: ControlSimulation) -> str:
    return f"{method_name(found.prediction.finding.method)} on {one_line(found.model, 80)}: {found.verdict}"


def float_weights(theta: Sequence[float]) -> str:
    def number(value: float) -> str:
        return f"{value + 0.0:.4g}"

    return f"({', '.join(map(number, theta[:_WEIGHTS_SHOWN]))}{elision(theta, _WEIGHTS_SHOWN, number)})"


def point_name(method: ControlMethodResult, index: int) -> str:
    return "the fixed point" if len(method.fixed_points) == 1 else f"fixed point {index + 1}"


def ending(method: ControlMethodResult, run: ControlRun) -> str:
    """What a run did, in the past tense."""
    if run.ending == "fixed-point" and run.nearest is not None:
        return f"ended near {point_name(method, run.nearest)}"
    endings = {"grows": "grew", "cycle": "cycled", "proved-cycle": "followed the proved cycle"}
    # Runs are held against one member of a set, and may well end at another.
    in_a_set = " (but perhaps elsewhere in the set)" if any(x.kind == "set" for x in method.fixed_points) else ""
    return endings.get(run.ending, f"ended at no listed point{in_a_set}")


def distance(run: ControlRun) -> str:
    """From the nearest fixed point."""
    if run.distance is None:
        return ""
    if run.distance > 10:
        return "far"
    return "< 0.01%" if run.distance < 1e-4 else percent(run.distance)


def suggestion(method: ControlMethodResult) -> str:
    """What the trial runs of an undecided method did."""
    counts = Counter(ending(method, run) for run in method.sampled).most_common()
    outcomes = ", ".join(f"{'all' if count == len(method.sampled) else count} {text}" for text, count in counts)
    return f"Not a proof: of {len(method.sampled)} sampled runs from random starts, {outcomes}."
