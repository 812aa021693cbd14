"""Sampled runs as a Markov jump linear system, as in Hu and Syed (2019).

A *mode* is a state with its traces; those that have the same future are merged. Each *move* between two modes has a
probability and a matrix B(α), and changes the weights by x′ = x + B(α) (x, 1). step_form.py says what B can be.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_poly

from theorems.linalg.arithmetic import Arithmetic
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, Floats, Indices, Mask, Numbers, filled, sum_by, vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.sparse import Sparse
from theorems.mean.stationary import stationary_on
from theorems.model.finite import FiniteModel
from theorems.runs.frames import Frame
from theorems.runs.step_form import StepForm, StepFunction
from theorems.runs.stepping import Situations, Stepper
from theorems.runs.term_matrices import TermMatrices
from theorems.runs.unfolding import Unfolding, too_many

MAX_ENTRIES = 20_000_000
"""In the matrices of all the moves together."""


@dataclass(frozen=True, eq=False)
class Modes:
    """The arrays from `source` to `kind` have an entry for each move. Moves of one kind have the same B."""

    start: Floats
    """The chance that a run begins in each mode."""
    source: Indices
    destination: Indices
    probability: Numbers
    kind: Indices
    matrices: TermMatrices
    """The exact matrix of each term: [H h], or H alone in the coordinates of a frame."""
    form: StepForm
    time: Indices
    """For each mode, the steps since the episode began, under a time limit. Otherwise 0."""

    @property
    def count(self) -> int:
        return len(self.start)

    @property
    def size(self) -> int:
        """The number of weights, or of coordinates in a frame."""
        return self.matrices.shape[1]

    @property
    def kinds(self) -> int:
        return int(max(self.kind.max(), self.form.kind.max())) + 1

    @cached_property
    def by_ends(self) -> dict[tuple[int, int], list[int]]:
        """The moves from each mode to each other."""
        found = defaultdict(list)
        for move, ends in enumerate(zip(self.source.tolist(), self.destination.tolist(), strict=True)):
            found[ends].append(move)
        return dict(found)

    @cached_property
    def chain(self) -> Sparse:
        """The chance of going from each mode to each other."""
        return Sparse.summing(self.count, self.source, self.destination, self.probability)

    @cached_property
    def recurrent(self) -> Mask | None:
        """The modes that runs keep returning to, or None if that depends on the run."""
        first, *others = Graph(self.count, self.source, self.destination).closed_classes()
        return None if others else np.isin(np.arange(self.count), first)

    def mean(self, arithmetic: Arithmetic, step: fmpq = ONE) -> Block:
        """The average of B(step) in the long run. For a proportional rule and the step 1 it is [C b]."""
        assert self.recurrent is not None
        form = self.form
        shares = Sparse.summing(max(self.kinds, self.count), self.kind, self.source, self.probability)
        law = stationary_on(self.chain, self.recurrent, arithmetic)[np.minimum(np.arange(shares.size), self.count - 1)]
        by_term = arithmetic.product(shares, law.column)[form.kind]
        if not form.proportional or step != 1:
            variants, lengths = np.array(form.phases).T
            often = vector(fmpq(int(steps), form.period) for steps in np.bincount(variants, lengths))
            by_term = by_term * Block.of(vector(form.values(step))[form.function] * often[form.variant]).column
        return self.matrices.weighted_sum(by_term[:, 0])

    def within(self, frame: Frame) -> "Modes":
        """The linear part: y′ = (I + H(α)) y is what becomes of a difference between two starts."""
        below = Block(filled((frame.size, 1), 0))
        return replace(self, matrices=self.matrices.times(frame.reading, Block.beside([frame.basis.T, below]).T))


def modes_of(stepper: Stepper, unfolding: Unfolding) -> tuple[Modes, Indices]:
    """The modes, and the mode of each situation. There must be at least one move."""
    pairs = unfolding.timeless[unfolding.source] * len(stepper.model.edges) + unfolding.edge
    _, first, pair_of = np.unique(pairs, return_index=True, return_inverse=True)
    matrices, form, kinds = kinds_of(stepper, unfolding.situations[unfolding.source[first]], unfolding.edge[first])
    kind = kinds[pair_of.ravel()]
    mode = _same_future(unfolding, kind)
    # The first situation of each mode speaks for it, and its moves that have become alike are added up.
    speakers = np.unique(mode, return_index=True)[1]
    kept = np.isin(unfolding.source, speakers)
    moves = np.column_stack([mode[unfolding.source], mode[unfolding.destination], kind])[kept]
    moves, group = np.unique(moves, axis=0, return_inverse=True)
    probability = sum_by(group.ravel(), unfolding.probability[kept], len(moves))
    start, (source, destination, kind) = np.bincount(mode, unfolding.start).astype(float), moves.T
    return Modes(start, source, destination, probability, kind, matrices, form, unfolding.time[speakers]), mode


def edges_taken(model: FiniteModel) -> int:
    """The number that runs take. Each makes at least one move."""
    return int(model.visited[model.edges.source].sum())


def require_room(stepper: Stepper, moves: int) -> None:
    """Raises TooManyModesError unless the matrices of that many moves are within the limit."""
    if moves * stepper.entries > MAX_ENTRIES:
        sizes = f"{moves:,} moves with {stepper.width:,} weights"
        raise too_many(stepper.model, f"{sizes} pass the limit of {MAX_ENTRIES:,} matrix entries")


def kinds_of(stepper: Stepper, at: Situations, edges: Indices) -> tuple[TermMatrices, StepForm, Indices]:
    """For some steps: the terms of the matrices B that differ, and the kind of each step."""
    require_room(stepper, len(at))
    variants = [stepper.quotients(at, edges, phase.time) for phase in stepper.phases]
    columns = [matrices.keys() for variant in variants for matrices in variant.numerators.values()]
    kinds = _numbered(zip(*columns, *(map(str, variant.divisors) for variant in variants), strict=True))
    first = np.unique(kinds, return_index=True)[1]
    functions: dict[tuple[int, str], tuple[int, fmpq_poly]] = {}
    matrices, terms = [], []
    for variant, (numerators, divisors) in enumerate(variants):
        for power, block in numerators.items():
            matrices.append(block[first])
            for kind, divisor in enumerate(divisors[step] for step in first.tolist()):
                function, _ = functions.setdefault((power, str(divisor)), (len(functions), divisor))
                terms.append((function, kind, variant))
    listed = [StepFunction(power, divisor) for (power, _), (_, divisor) in functions.items()]
    term_function, term_kind, term_variant = np.array(terms).T
    form = StepForm(
        listed, term_function, term_kind, term_variant, phases=stepper.variants, constant_only=stepper.remembers_step
    )
    return TermMatrices.joined(matrices), form, kinds


def _numbered(keys: Iterable[Hashable]) -> Indices:
    """Equal keys get equal numbers, from 0 in the order in which they first come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def _same_future(unfolding: Unfolding, kind: Indices, rounds: int = 40) -> Indices:
    """The mode of each situation, by refining classes until their members have one future.

    That is the same chance of each matrix together with each next class. Merging only saves work, so if the classes
    have not settled after some rounds, nothing is merged.
    """
    classes = _numbered(unfolding.time.tolist())
    for _ in range(rounds):
        futures: list[dict[tuple[int, int], fmpq]] = [defaultdict(fmpq) for _ in classes]
        outcomes = zip(kind.tolist(), classes[unfolding.destination].tolist(), strict=True)
        for source, outcome, chance in zip(unfolding.source.tolist(), outcomes, unfolding.probability, strict=True):
            futures[source][outcome] += chance
        finer = _numbered([(own, str(sorted(x.items()))) for own, x in zip(classes.tolist(), futures, strict=True)])
        if finer.max() in (classes.max(), len(classes) - 1):
            return finer
        classes = finer
    return np.arange(len(classes))
