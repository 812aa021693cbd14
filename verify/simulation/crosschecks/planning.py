"""Choosing the long-run check before any path is drawn: its entries, its length, and whether to truncate the trace.

Nothing here looks at a sample, so the choice costs the error bars none of their validity.
"""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Floats, Indices
from theorems.methods.linear import LinearRule
from theorems.runs.confidence import least_half_width
from theorems.runs.float_chain import FloatChain
from theorems.runs.sampling_error import SamplingError, Spread
from verify.results.simulation import FALSE_ALARM

RUNS = 16
USUAL_STEPS = 1_000_000
NEGLIGIBLE = 1e-100
"""Added to every error bar, in scaled units, to cover what underflows."""
_DEPTHS = [1, 2, 4, 8, 16, 32]
_HEADROOM = 0.7
"""The share of the wanted resolution that a planned interval may take. The rest is for the runs' own scatter."""
_TABLE_ENTRIES, _MOST_ENTRIES, _WIDEST_TABLE = 12_000_000, 20_000, 100_000_000
_WHOLE_EFFORT_FROM, _LEAST_EFFORT = 200_000, 1 / 3
_TRACE_ENTRIES = 2_500_000
"""In moves × features × traces, which the memory follows."""
_FEWEST_FEATURES, _TRUNCATION_WORK = 2, 1000
_DEEPENING_WORK = 50_000_000
"""In depth × moves × entries, which the time to bound the error of a truncated trace follows."""
_LADDER = [lead * 10**power for power in range(13) for lead in (1, 2, 5)]


@dataclass(frozen=True, eq=False)
class Plan:
    """`spread` is of the trace that can be tested. `needed` is the length at which it would be decisive."""

    spread: Spread
    steps: int
    needed: int | None


class Planner:
    """Plans the long-run check of one rule, whose exact `equation` is [C b].

    It works with each feature, and the reward, scaled to a largest value of 1, and `units` converts entries back. The
    entries that are checked stand at `rows` and `columns`, and their scaled values are `exact`. If the user asked for
    few `steps`, a large model has fewer entries checked.
    """

    def __init__(
        self,
        chain: FloatChain,
        rule: LinearRule,
        depth: int | None,
        equation: Floats,
        resolution: float,
        steps: int | None = None,
    ) -> None:
        self.depth, self.resolution, self.size = depth, resolution, len(equation)
        self.width = width = chain.tables.features.shape[1]
        if len(chain.tables.source) * (width + 1) > _WIDEST_TABLE:
            raise UndecidedError(f"edges × features is past the limit of {_WIDEST_TABLE:,}")
        # So that no feature hides the others, and no square leaves the range of floats.
        scales, reward = np.abs(chain.tables.features).max(axis=0), np.abs(chain.tables.reward).max() or 1.0
        scales[scales == 0] = 1
        feature_of = np.concatenate([np.arange(width) if vector else [-1] for vector in rule.weights.values()])
        by_weight = np.append(scales, 1)[feature_of]
        units = np.outer(by_weight, np.append(by_weight, reward))
        if not ((units > 1e-200) & (units < 1e200)).all():
            raise UndecidedError("the features or rewards are too large or too small")
        equation = equation / units
        effort = 1 if steps is None else min(max(steps / _WHOLE_EFFORT_FROM, _LEAST_EFFORT), 1)
        self.features = _weightiest(equation, feature_of, len(chain.edge), len(rule.traces), effort)
        chosen = np.flatnonzero(np.isin(feature_of, self.features) | (feature_of < 0))
        self.rows, self.columns = (x.ravel() for x in np.meshgrid(chosen, np.append(chosen, self.size), indexing="ij"))
        self.exact, self.units = equation[self.rows, self.columns], units[self.rows, self.columns]
        self.risk = FALSE_ALARM / (2 * len(self.rows))
        self.errors = SamplingError(chain, rule, self.features, scales[self.features], reward)
        self.mean_gain = float(self.errors.mean_gains.mean() * width)
        """About how much of itself θ changes by in one step of size 1."""
        self._work = width * max(sum(trace.vector for trace in rule.traces), 1)

    def target(self, spread: Spread) -> Floats:
        """[C b] less what a truncated trace leaves out, so that an error in [C b] shows at any depth."""
        return self.exact - spread.left_out

    def shares(self, errors: Floats, target: Floats) -> Floats:
        """Errors relative to the largest entry of their own part, truncated or in full, whichever is less."""
        scales = np.zeros(len(errors))
        for part in (self.columns < self.size, self.columns == self.size):
            scales[part] = min(np.abs(mean[part]).max(initial=0) for mean in (self.exact, target))
        return np.where((scales == 0) & (errors < 1e6 * NEGLIGIBLE), 0, errors / scales)

    def _needed(self, spread: Spread) -> int | None:
        """The least round number of steps at which every error bar is within the resolution, if there is one."""
        width = least_half_width(RUNS, self.risk)
        for steps in _LADDER:
            bars = width * spread.deviation(steps) + spread.bias(steps) + NEGLIGIBLE
            if self.shares(bars, self.target(spread)).max() <= _HEADROOM * self.resolution:
                return steps
        return None

    def plan(self, most_steps: int, infinite_variance: bool, may_shorten: bool = False) -> Plan:
        """The full trace if that can be decisive, and otherwise the deepest truncation that can.

        If it `may_shorten`, runs that cannot be decisive anyway get a third of the most steps, and find gross errors.
        """
        usual = min(most_steps, USUAL_STEPS)
        indecisive = min(usual, int(float(f"{most_steps / 3:.1g}"))) if may_shorten else usual

        def planned(spread: Spread) -> Plan:
            needed = self._needed(spread)
            return Plan(spread, max(needed, usual) if needed and needed <= most_steps else indecisive, needed)

        if self.depth is not None:
            return planned(next(self.errors.truncated([self.depth])))
        plans = []
        if not infinite_variance:
            try:
                plans.append(planned(self.errors.full()))
            except UndecidedError:
                infinite_variance = True
        # Where nothing is carried on, as with λ = 0, there is no past to cut.
        if not infinite_variance and (_within(plans[0], most_steps) or not self.errors.remembers):
            return plans[0]
        truncated: list[Plan] = []
        deepest = min(_TRUNCATION_WORK // self._work, _DEEPENING_WORK // (len(self.errors.chain.edge) * len(self.rows)))
        for spread in self.errors.truncated([depth for depth in _DEPTHS if depth <= max(deepest, 1)]):
            truncated.append(planned(spread))
            # A deeper trace is noisier, so stop at one that is too slow and no quicker than the one before.
            latest = truncated[-1]
            if len(truncated) > 1 and not (_within(latest, usual) or _within(latest, truncated[-2].needed)):
                break
        decisive = [plan for plan in truncated if _within(plan, usual)]
        return decisive[-1] if decisive else min([*plans, *truncated], key=lambda plan: plan.needed or np.inf)


def _weightiest(equation: Floats, feature_of: Indices, moves: int, traces: int, effort: float) -> Indices:
    """The features with the largest entries in C or b, as many as can be afforded."""
    shares, width = np.abs(equation), feature_of.max() + 1
    for part in (shares[:, :-1], shares[:, -1]):
        part /= part.max() or 1
    scores = np.zeros(width + 1)
    np.maximum.at(scores, feature_of, np.maximum(shares.max(axis=1), shares[:, :-1].max(axis=0)))
    size = moves * max(traces, 1)
    entries = min(int(effort * _TABLE_ENTRIES) // size, _MOST_ENTRIES)
    affordable = min(isqrt(entries) // (len(equation) // width), _TRACE_ENTRIES // size)
    return np.sort(np.argsort(-scores[:-1], kind="stable")[: max(affordable, _FEWEST_FEATURES)])


def _within(plan: Plan, steps: int | None) -> bool:
    """Whether the plan is decisive in so many steps. None means in any number."""
    return plan.needed is not None and (steps is None or plan.needed <= steps)
