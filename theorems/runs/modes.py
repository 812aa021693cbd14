"""Sampled runs as a Markov jump linear system, as in Hu and Syed (2019).

A *mode* is a state with its traces; those that have the same future are merged. Each *move* between two modes has a
probability and a matrix B(α), and changes the weights by x′ = x + B(α) (x, 1). step_form.py says what B can be.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_poly

from theorems.linalg.arithmetic import Arithmetic
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import ONE, Floats, Indices, Mask, Numbers, filled, nonzero, sum_by, vector
from theorems.linalg.numbers.block import Block
from theorems.linalg.numbers.integers import integer_product, times
from theorems.linalg.solve.sparse import Sparse
from theorems.mean.stationary import stationary_on
from theorems.runs.frames import Frame
from theorems.runs.step_form import StepForm, StepFunction
from theorems.runs.stepping import Situations, Stepper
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
    matrices: Block
    """The exact matrix of each term, along the first of three axes: [H h], or H alone in the coordinates of a frame."""
    form: StepForm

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
        form, terms = self.form, len(self.matrices)
        shares = Sparse.summing(max(self.kinds, self.count), self.kind, self.source, self.probability)
        law = stationary_on(self.chain, self.recurrent, arithmetic)[np.minimum(np.arange(shares.size), self.count - 1)]
        by_term = arithmetic.product(shares, law.column)[form.kind]
        if not form.proportional or step != 1:
            variants, lengths = np.array(form.phases).T
            often = vector(fmpq(int(steps), form.period) for steps in np.bincount(variants, lengths))
            by_term = by_term * Block.of(vector(form.values(step))[form.function] * often[form.variant]).column
        total = by_term.T @ _reshaped(self.matrices, terms, -1)
        return Block.beside([total[0, row :: self.size + 1] for row in range(self.size + 1)])

    def times(self, left: Block, right: Block) -> Block:
        """left · M · right for each term, with exact factors."""
        half = _times_on_the_right(self.matrices.numerators.swapaxes(1, 2), left.numerators.T).swapaxes(1, 2)
        common = left.denominator * self.matrices.denominator * right.denominator
        return Block(_times_on_the_right(half, right.numerators), common)

    def within(self, frame: Frame) -> "Modes":
        """The linear part: y′ = (I + H(α)) y is what becomes of a difference between two starts."""
        below = Block(filled((frame.size, 1), 0))
        return replace(self, matrices=self.times(frame.reading, Block.beside([frame.basis.T, below]).T))


def _reshaped(block: Block, *shape: int) -> Block:
    return Block(block.numerators.reshape(shape), block.denominator)


def _times_on_the_right(matrices: Numbers, factor: Numbers) -> Numbers:
    """Each matrix times the factor, in integers. The factors of a frame often do little more than select columns."""
    entries = np.argwhere(nonzero(factor))
    if len(entries) > 3 * len(factor):
        return integer_product(matrices.reshape(-1, len(factor)), factor).reshape(*matrices.shape[:2], -1)
    total = filled((*matrices.shape[:2], factor.shape[1]), 0)
    for row, column in entries.tolist():
        total[:, :, column] += times(matrices[:, :, row], factor[row, column])
    return total


def modes_of(stepper: Stepper, unfolding: Unfolding) -> tuple[Modes, Indices]:
    """The modes, and the mode of each situation. There must be at least one move."""
    pairs = unfolding.timeless[unfolding.source] * len(stepper.model.edges) + unfolding.edge
    _, first, pair_of = np.unique(pairs, return_index=True, return_inverse=True)
    matrices, form, kinds = kinds_of(stepper, unfolding.situations[unfolding.source[first]], unfolding.edge[first])
    kind = kinds[pair_of.ravel()]
    mode = _same_future(unfolding, kind)
    # The first situation of each mode speaks for it, and its moves that have become alike are added up.
    kept = np.isin(unfolding.source, np.unique(mode, return_index=True)[1])
    moves = np.column_stack([mode[unfolding.source], mode[unfolding.destination], kind])[kept]
    moves, group = np.unique(moves, axis=0, return_inverse=True)
    probability = sum_by(group.ravel(), unfolding.probability[kept], len(moves))
    start, (source, destination, kind) = np.bincount(mode, unfolding.start).astype(float), moves.T
    return Modes(start, source, destination, probability, kind, matrices, form), mode


def kinds_of(stepper: Stepper, at: Situations, edges: Indices) -> tuple[Block, StepForm, Indices]:
    """For some steps: the terms of the matrices B that differ, and the kind of each step."""
    if len(at) * stepper.width**2 * len(stepper.phases) > MAX_ENTRIES:
        sizes = f"{len(at):,} moves with {stepper.width:,} weights"
        raise too_many(stepper.model, f"{sizes} pass the limit of {MAX_ENTRIES:,} matrix entries")
    variants = [stepper.quotients(at, edges, phase.time) for phase in stepper.phases]
    blocks = [block for variant in variants for block in variant.numerators.values()]
    columns = [map(tuple, block.numerators.reshape(len(at), -1).tolist()) for block in blocks]
    kinds = _numbered(zip(*columns, *(map(str, variant.divisors) for variant in variants), strict=True))
    first = np.unique(kinds, return_index=True)[1]
    common = math.lcm(*(block.denominator for block in blocks))
    functions: dict[tuple[int, str], tuple[int, fmpq_poly]] = {}
    matrices, terms = [], []
    for variant, (numerators, divisors) in enumerate(variants):
        for power, block in numerators.items():
            matrices.append(times(block.numerators[first], common // block.denominator))
            for kind, divisor in enumerate(divisors[step] for step in first.tolist()):
                function, _ = functions.setdefault((power, str(divisor)), (len(functions), divisor))
                terms.append((function, kind, variant))
    listed = [StepFunction(power, divisor) for (power, _), (_, divisor) in functions.items()]
    term_function, term_kind, term_variant = np.array(terms).T
    form = StepForm(
        listed, term_function, term_kind, term_variant, phases=stepper.variants, constant_only=stepper.remembers_step
    )
    return Block(np.concatenate(matrices), common), form, kinds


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
