"""Everything that is decided about a model's traces z′ = a z + c(s′), computed on first use.

A `Fate` gathers the answers for one trace: whether it is bounded, which of its moments are finite, and its mean and
variance. `Traces` holds the fates of the two that every model has, the eligibility trace and the follow-on trace.
"""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from flint import fmpq

from theorems.linalg.arithmetic import EXACT
from theorems.linalg.numbers.arrays import ONE, Mask, filled, is_constant, nonzero
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.resolvent import Resolvent
from theorems.linalg.solve.sparse import Sparse
from theorems.model.finite import FiniteModel
from theorems.traces.boundedness import Boundedness
from theorems.traces.bounds import Envelope, envelope, peak
from theorems.traces.gains import CycleGains
from theorems.traces.recursion import Recursion, eligibility_trace, follow_on_trace
from theorems.traces.tails import Tail

if TYPE_CHECKING:
    from theorems.traces.cycles import OneSignedCycle


class Fate:
    """What becomes of one trace. Moments and the tail are those of its stationary distribution."""

    def __init__(self, recursion: Recursion, gains: CycleGains | None = None) -> None:
        self.recursion = recursion
        self.gains = gains or CycleGains(recursion.carrying, recursion.gains)
        self.boundedness = Boundedness(recursion, self.gains)
        self.tail = Tail(self.boundedness) if self.boundedness.heavy else None
        self.growth = self.boundedness.growth

    @property
    def bounded(self) -> bool:
        return self.growth is None

    @property
    def finite_variance(self) -> bool:
        return self.tail is None or self.tail.finite_variance

    @property
    def tail_index(self) -> tuple[fmpq, fmpq] | None:
        """An enclosure of the order from which its moments are infinite. None if every moment is finite."""
        return None if self.tail is None else self.tail.index

    @cached_property
    def envelope(self) -> Envelope | None:
        return envelope(self.boundedness) if self.bounded else None

    @cached_property
    def bound(self) -> fmpq | None:
        """A number that |z| never exceeds, or None if it is unbounded."""
        return None if self.envelope is None else self.envelope.bound

    def unbounded_within(self, states: Mask) -> bool:
        """Whether it is seen to be unbounded in one of these states."""
        if self.growth is None:
            return False
        return bool(
            states[self.recursion.graph.source[self.growth.cycle[0]]] or states[self.boundedness.heavy_states].any()
        )

    def infinite_variance_within(self, states: Mask) -> bool:
        """Whether it is seen to have infinite variance in one of these states, which include all that lead to them."""
        if self.tail is None or self.tail.finite_variance:
            return False
        if states[self.tail.states].all():
            return True
        witness = self.tail.second_moment
        return bool(states[witness.states[witness.weights > 0]].any())

    def moments(self, stationary: Block) -> tuple[Block, list[Block | None]]:
        """The mean of each component, and its variance (a block with one entry) where that is finite. Exact only.

        With d the stationary distribution and Aₖ = [Σ p aᵏ], the moments m(s) = E[z; s] and q(s) = E[z²; s] solve

            m = d c + A₁ᵀ m,        q = c (2m − d c) + A₂ᵀ q.
        """
        recursion, graph = self.recursion, self.recursion.graph
        inputs, weights = Block.of(recursion.inputs), stationary.column
        flows = recursion.probability * recursion.gains
        by_state = EXACT.resolvent(Sparse.summing(graph.size, graph.source, graph.destination, flows)).solve(
            weights * inputs, True
        )
        ones = Block(filled((1, graph.size), 1))
        means = (ones @ by_state)[0]
        variances: list[Block | None] = []
        resolvents: dict[bytes, Resolvent] = {}
        for index in range(len(means)):
            single = Fate(recursion.component(index), self.gains)
            if not single.finite_variance:
                variances.append(None)
                continue
            # Where the trace is a known function of the state, so is its square, and the amplifying edges drop out.
            pinned, free = filled(graph.size), np.ones(graph.size, dtype=bool)
            for state, value in single.boundedness.degenerate.items():
                pinned[state], free[state] = value[0] ** 2, False
            if (key := free.tobytes()) not in resolvents:
                kept = free[graph.destination]
                squares = (flows * recursion.gains)[kept]
                resolvents[key] = EXACT.resolvent(
                    Sparse.summing(graph.size, graph.source[kept], graph.destination[kept], squares)
                )
            own, mean = Block.of(recursion.inputs[:, index] * free.astype(object)), by_state[:, index]
            driven = own * (mean + mean - stationary * own) + stationary * Block.of(pinned)
            variances.append(
                ones @ resolvents[key].solve(driven, True) - means[index : index + 1] * means[index : index + 1]
            )
        return means, variances


class LimitedFate(Fate):
    """Under a time limit a trace is bounded, however its cycles amplify."""

    def __init__(self, recursion: Recursion, gains: CycleGains | None, model: FiniteModel) -> None:
        super().__init__(recursion, gains)
        self.model, self.tail, self.growth = model, None, None

    @cached_property
    def bound(self) -> fmpq:
        model = self.model
        assert model.start is not None and model.time_limit is not None
        return peak(self.recursion, model.carries, nonzero(model.start), model.time_limit)


class Traces:
    """The eligibility trace and the follow-on trace of a model whose behaviour chain is irreducible."""

    def __init__(self, model: FiniteModel) -> None:
        self.model = model

    def _fate(self, recursion: Recursion, gains: CycleGains | None = None) -> Fate:
        return Fate(recursion, gains) if self.model.time_limit is None else LimitedFate(recursion, gains, self.model)

    @cached_property
    def eligibility(self) -> Fate:
        """Z′ = λγρZ + φ(s′). With a constant λ its cycles are those of the follow-on trace, which saves a search."""
        recursion, lambda_ = eligibility_trace(self.model), self.model.lambda_
        if lambda_[0] and is_constant(lambda_):
            return self._fate(
                recursion, CycleGains(recursion.carrying, recursion.gains, (self.follow_on.gains, lambda_[0]))
            )
        return self._fate(recursion)

    @cached_property
    def follow_on(self) -> Fate:
        """F′ = γρF + i(s′). For a linear system, only its cycle gains have a meaning."""
        return self._fate(follow_on_trace(self.model))

    @cached_property
    def amplifying_cycle(self) -> "OneSignedCycle | None":
        """A cycle for Proposition 3.1 of Yu (2010), if there is one and no gain is negative."""
        from theorems.traces.cycles import find_amplifying_cycle

        fate = self.eligibility
        return None if fate.gains.signed else find_amplifying_cycle(fate.recursion, fate.gains)

    @cached_property
    def safe_lambda(self) -> tuple[fmpq, fmpq]:
        """An enclosure of the largest constant λ ≤ 1 with no amplifying cycle: 1 / (best γρ per step)."""
        best = self.follow_on.gains.best_per_step
        if best is None or not self.follow_on.gains.amplifying:
            return ONE, ONE
        return 1 / best.high, min(1 / best.low, ONE)
