"""A step that is proved mean-square stable with no list of modes, from bounds on norms. It is often far too small.

Let x be the state with its traces, and let U(x) = Σₜ E[Hₜ − C | x], which is affine in the traces. In coordinates in
which C + Cᵀ ≺ −2μI, the Lyapunov matrix is P(x) = I + α(U + Uᵀ). If ‖U‖ ≤ u everywhere, and h bounds ‖H‖ on each edge,
then every step α with

    α ≤ 1/(4u)    and    α ≤ 2μ / max over the states of Σ p (3h²/2 + 4uh)

is stable. U is never computed. Each trace is replaced by its norm, and then h and u follow from recursions in numbers
that are not negative, which are rounded upwards. docs/proofs/runs.md has the argument.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np
from flint import fmpq

from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import Floats, Mask
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.doubles import FLOOR, Doubles
from theorems.linalg.solve import dense
from theorems.linalg.solve.cholesky import is_definite
from theorems.linalg.solve.floating import FloatSolver
from theorems.linalg.solve.sparse import Sparse
from theorems.methods.expression import Node
from theorems.methods.linear import Increment, LinearRule
from theorems.runs.frames import Frame
from theorems.runs.markov_form import Carried, CarriedTerm, carried_rule, needs_recall
from theorems.runs.step_proofs import rounded_step
from theorems.runs.stepping import Stepper

MAX_WEIGHTS = 1000
_MOST_WORK = 3e8
"""In multiplications, for one recursion."""
_ROOM = 2.0**-17
"""Each round of a recursion is raised by this share, which is far more than twice its rounding errors."""


def safe_step(stepper: Stepper, rule: LinearRule, frame: Frame, mean: Block, anchor: int | None) -> fmpq | None:
    """Every step up to this one is mean-square stable. None if no bound is found.

    `mean` is C in the frame, and `anchor` is a state that runs visit often. It is None for batches.
    """
    vectors = [x.vector for trace in rule.traces for x in trace.inputs]
    vectors += [node for x in rule.increments for node in (x.direction, x.reading)]
    if needs_recall(rule) or stepper.width > MAX_WEIGHTS or any(x and "previous" in x.reads for x in vectors):
        return None
    model, found = stepper.model, [0.0]
    renews = None
    if anchor is not None:
        renews = model.edges.destination == anchor if model.time_limit is None else ~model.carries
    with np.errstate(all="ignore"), suppress(UndecidedError, FloatingPointError):
        for change in _changes_of_coordinates(frame.basis.floats(), mean.floats()):
            forward = Doubles.near(change)
            back = dense.solve(forward, Doubles.near(np.eye(frame.size)))
            assert back is not None
            changed = forward @ mean @ back
            if rate := _proved_rate(changed):
                left, right = forward @ frame.reading, Doubles.enclosing(frame.basis) @ back
                with np.errstate(under="raise"):
                    found.append(_Norms(stepper, rule, left, right).safe_step(rate, changed.norm(), renews))
    # Rounding to two digits adds at most 5%, and the last few operations in floats far less.
    return rounded_step(0.95 * max(found), 2) if FLOOR < max(found) < np.inf else None


def _changes_of_coordinates(basis: Floats, mean: Floats) -> Iterator[Floats]:
    """Square roots of two matrices P that may have CᵀP + PC ≺ 0: the weights' own norm, and Lyapunov's."""
    from scipy.linalg import solve_continuous_lyapunov

    if np.isfinite(mean).all() and np.isfinite(own := basis.T @ basis).all():
        for form in (own, solve_continuous_lyapunov(mean.T, -own)):
            with suppress(np.linalg.LinAlgError):
                yield np.asarray(np.linalg.cholesky(form).T, dtype=float)


def _proved_rate(mean: Doubles) -> float:
    """A μ with C + Cᵀ ≺ −2μI, or 0."""
    symmetric = -(mean + mean.T)
    margin = 0.99 * float(np.linalg.eigvalsh(symmetric.floats())[0])
    return margin / 2 if margin > FLOOR and is_definite(symmetric, margin) else 0


class _Use(NamedTuple):
    """How a vector enters H, which settles its norm: as the direction of one weight, or as the reading of one."""

    side: Literal["direction", "reading"]
    weight: str


_Size = tuple[Carried, _Use | None] | None
"""The norm of a carried trace, in one use if it is a vector. None is the constant 1."""


class _Norms:
    """Bounds on each edge: size′ ≤ Σ gains[size′, size] · size, and ‖H‖ ≤ Σ shares[size] · size.

    In the new coordinates a step's matrix is left · H · right.
    """

    def __init__(self, stepper: Stepper, rule: LinearRule, left: Doubles, right: Doubles) -> None:
        self.stepper, self.model, self.rule = stepper, stepper.model, carried_rule(rule)
        self.sides = {"direction": left.T, "reading": right}
        self.taken = self.model.visited[self.model.edges.source]
        self.sizes: dict[_Size, int] = {None: 0}
        self.gains: list[tuple[int, int, Floats]] = []
        self.shares = [self._share(*pair) for pair in self.rule.increments if pair[0].column is not None]

    def _rows(self, use: _Use) -> Doubles:
        return self.sides[use.side][self.stepper.places[use.weight]]

    def _lengths(self, vector: Node | None, use: _Use) -> Floats:
        """The norm of a vector of the step on each edge. None stands for the 1 of a scalar weight."""
        if vector is None:
            return np.array(self._rows(use).norm())
        table = Doubles.enclosing(self.stepper.steps.by_state(vector.value[0]))
        ends = self.model.edges.reached if "next" in vector.reads else self.model.edges.source
        return np.linalg.norm((table @ self._rows(use)).dense.sizes, axis=1)[ends]

    def _term(self, term: CarriedTerm, use: _Use | None) -> tuple[int, Floats]:
        """The size that a term holds, and a bound on its other factors. `use` is given if the term is a vector."""
        factor = Doubles.enclosing(self.stepper.steps.on_edges(term.coefficient)).sizes * self.taken
        if use is not None and not (term.carried and term.carried.vector):
            factor, use = factor * self._lengths(term.vector, use), None
        if term.carried is None:
            return 0, factor
        if (term.carried, use) not in self.sizes:
            own = self.sizes[term.carried, use] = len(self.sizes)
            for feeder, gain in (self._term(x, use) for x in self.rule.updates[term.carried]):
                self.gains.append((own, feeder, gain * self.model.carries))
        return self.sizes[term.carried, use], factor

    def _share(self, increment: Increment, term: CarriedTerm) -> tuple[int, Floats]:
        """The norm of direction · readingᵀ is the product of theirs."""
        assert increment.column is not None
        row, column = _Use("direction", increment.row), _Use("reading", increment.column)
        factors = [(increment.direction, row), (increment.reading, column)]
        size, share = self._term(term, next((use for x, use in factors if x and x is increment.trace), None))
        if increment.direction is None and self.rule.weights[increment.row]:
            return size, share * (self._rows(row).T @ self._rows(column)).norm()
        for vector, use in factors:
            if vector is None or vector is not increment.trace:
                share = share * self._lengths(vector, use)
        return size, share

    def _bound(self, step: Callable[[Floats], Floats], guess: Floats | None = None) -> Floats:
        """An upper bound on the iterates of a monotone map from 0, up to the time limit. It may be infinite.

        Those from a `guess` that is not negative are no smaller, and may settle far sooner.
        """
        found = np.zeros((len(self.sizes), self.model.size)) if guess is None else guess
        work = (len(self.model.edges) + 1000) * (len(self.gains) + len(self.shares) + 2)
        for count in range(1, int(_MOST_WORK / work)):
            before, found = found, step(found) * (1 + _ROOM) + FLOOR
            if count == self.model.time_limit:
                return found
            if not np.isfinite(found).all():
                break
            if (found <= before * (1 + _ROOM / 2)).all():
                return before
        return np.full(found.shape, np.inf)

    def _next_peaks(self, peaks: Floats) -> Floats:
        """The greatest sizes on entering each state, one step later. The constant is 1 from the start."""
        edges, later = self.model.edges, np.zeros_like(peaks)
        arriving = np.zeros((len(peaks), len(edges)))
        for own, feeder, gain in self.gains:
            arriving[own] += gain * (peaks[feeder, edges.source] if feeder else 1)
        for row, values in zip(later[1:], arriving[1:], strict=True):
            np.maximum.at(row, edges.destination, values)
        return later

    def _added_to_the_correction(self, now: Floats, chances: Floats, renews: Mask) -> Floats:
        """For each size and state, what a unit of it adds to ‖U‖. It adds `now` on each edge, and is carried on."""
        edges, shape = self.model.edges, (len(now), self.model.size)
        links = [*self.gains, (0, 0, 1.0 * ~renews)]
        rows = np.concatenate([feeder * shape[1] + edges.source for _, feeder, _ in links])
        columns = np.concatenate([own * shape[1] + edges.destination for own, _, _ in links])
        gains = np.concatenate([chances * gain for _, _, gain in links])
        first = np.concatenate([np.bincount(edges.source, row, shape[1]) for row in now])
        guess = None
        if self.model.time_limit is None:
            # Runs may take thousands of steps to renew, and the recursion as many rounds to settle.
            places = np.arange(len(first))
            entries = np.append(np.ones(len(first)), -gains * (1 + _ROOM))
            system = Sparse.summing(len(first), np.append(places, rows), np.append(places, columns), entries)
            guess = FloatSolver(system, many=False).solve(1.001 * first[:, None]).clip(0).reshape(shape)

        def one_step_longer(future: Floats) -> Floats:
            return (first + np.bincount(rows, gains * future.ravel()[columns], len(first))).reshape(shape)

        return self._bound(one_step_longer, guess)

    def safe_step(self, rate: float, mean: float, renews: Mask | None) -> float:
        """From μ and a bound on ‖C‖. After an edge that `renews` a run, the part of U without traces averages 0.

        Batches have no such edges, no past and U = 0.
        """
        edges, states = self.model.edges, self.model.size
        chances = Doubles.enclosing(edges.probability).sizes * self.taken
        peaks = np.zeros((len(self.sizes), states)) if renews is None else self._bound(self._next_peaks)
        if not np.isfinite(peaks).all():
            return 0
        peaks[0] = 1
        now = np.zeros((len(peaks), len(edges)))
        for size, share in self.shares:
            now[size] += share
        matrix = (now * peaks[:, edges.source]).sum(axis=0)
        now[0] += mean

        correction = FLOOR
        if renews is not None:
            correction = (self._added_to_the_correction(now * chances, chances, renews) * peaks).sum(axis=0).max()
        noise = np.bincount(edges.source, chances * matrix * (1.5 * matrix + 4 * correction), states).max()
        return float(min(1 / (4 * correction), 2 * rate / noise)) if FLOOR < noise < np.inf else 0
