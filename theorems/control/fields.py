"""The mean update, which is affine on the cone of each policy.

With the weights D of the pairs, let A = ΦᵀDΦ, B = ΦᵀDK and b = ΦᵀDr. Where π is greedy and Π is the policy that is
backed up, the mean update is Cx + b with C = BΠΦ − A. Under an ε-greedy behaviour D depends on π, so the field jumps
from cone to cone. Under a fixed one it is b + Bm(x) − Ax, where m(x) has the largest action value of each state.
"""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from flint import fmpq

from theorems.control.sparse_matrix import SparseMatrix
from theorems.control.task import ControlTask, Policy
from theorems.errors import UndecidedError
from theorems.linalg.numbers.arrays import ZERO, filled
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.numbers.doubles import Doubles
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import eliminate
from theorems.linalg.spectra.polynomials import Verdict
from theorems.linalg.spectra.stability import stability

_EXACT_UP_TO = 16
"""With more coordinates than this, enclosures in floats are tried before fractions."""
_MOST_EXACT_BITS = 200_000
"""The longest solution that is then still sought in fractions."""
_DENSE_ENTRIES = 20_000


class Piece(NamedTuple):
    """The affine map x ↦ matrix · x + offset."""

    matrix: Block
    offset: Block

    def at(self, point: Block) -> Block:
        return self.matrix @ point + self.offset

    def enclosed(self) -> "Piece":
        return Piece(Doubles.enclosing(self.matrix), Doubles.enclosing(self.offset))

    def attempts(self) -> list["Piece"]:
        """This exact piece in the arithmetics that are worth trying, the cheapest first."""
        if len(self.matrix) <= _EXACT_UP_TO:
            return [self]
        return (
            [self.enclosed(), self] if len(self.matrix) * self.matrix.length <= _MOST_EXACT_BITS else [self.enclosed()]
        )

    def zero(self) -> Block | None:
        """The one x that is mapped to 0, or None if the matrix is singular. An enclosure that cannot tell raises."""
        return dense.solve(self.matrix, -self.offset)

    def some_zero(self) -> Block | None:
        """Any x that is mapped to 0, or None if there is none. An exact matrix may be singular, or not square."""
        height, width = self.matrix.shape
        if height == width and (point := self.zero()) is not None:
            return point
        reduced, pivots = eliminate(Block.beside([self.matrix, -self.offset]).values())
        if width in pivots:
            return None
        values = filled(width)
        values[pivots] = reduced[:, -1]
        return Block.of(values)


class Moments(NamedTuple):
    """A, B and b."""

    gram: Block
    onward: SparseMatrix
    offset: Block


class MeanField:
    """The mean update under one kind of behaviour. `epsilon` and `on_policy` are those of `ControlMethod`."""

    def __init__(self, task: ControlTask, epsilon: fmpq | None = None, on_policy: bool = False) -> None:
        self.task, self.epsilon, self.on_policy = task, epsilon, on_policy
        self._equations: dict[Policy, Piece] = {}

    @property
    def is_continuous(self) -> bool:
        return self.epsilon is None

    @property
    def backed_up_epsilon(self) -> fmpq:
        """The rate of random actions in the policy that is backed up."""
        return self.epsilon if self.on_policy and self.epsilon is not None else ZERO

    def _moments(self, visits: Block) -> Moments:
        task = self.task
        weighted = task.features.scaled_rows(visits.reduced()).T
        gram = weighted.product(task.features).dense
        return Moments(gram, weighted.product(task.transitions), weighted @ task.rewards)

    @cached_property
    def moments(self) -> Moments:
        """Under the model's own behaviour."""
        return self._moments(self.task.visits(self.task.behavior))

    def equation(self, policy: Policy) -> Piece:
        """C and b, exactly. The fixed points of every method are the zeros of these."""
        if policy not in self._equations:
            task, moments = self.task, self.moments if self.epsilon is None else self._moments_under(policy)
            if not self.on_policy and task.pair_count * task.dimension <= _DENSE_ENTRIES:
                ahead = moments.onward.dense @ task.features.dense[list(policy)]
            else:
                backed_up = task.averaging(task.probabilities(policy, self.backed_up_epsilon))
                ahead = moments.onward.product(backed_up.product(task.features)).dense
            self._equations[policy] = Piece(ahead - moments.gram, moments.offset)
        return self._equations[policy]

    def _moments_under(self, policy: Policy) -> Moments:
        assert self.epsilon is not None
        return self._moments(self.task.visits(self.task.probabilities(policy, self.epsilon)))


class Dynamics:
    """How x moves: by the flow x′ = N(Cx + b), or if `discrete` by the steps x⁺ = x + N(Cx + b).

    For the flow N is the task's metric. For the steps, which are those of fitted Q iteration, it is A⁻¹.
    """

    def __init__(self, field: MeanField, discrete: bool) -> None:
        self.field, self.task, self.discrete = field, field.task, discrete
        self.is_small = self.task.dimension <= _EXACT_UP_TO
        self._changes: dict[Policy, Piece] = {}

    @cached_property
    def _gain(self) -> Block | None:
        """N, or None for the identity."""
        if not self.discrete:
            return self.task.metric
        gram = self.field.moments.gram
        inverse = dense.solve(gram if self.is_small else Doubles.enclosing(gram), Block.identity(len(gram)))
        assert inverse is not None
        return inverse.reduced() if self.is_small else inverse

    def scaled(self, block: Block) -> Block:
        """N times a block."""
        return block if self._gain is None else self._gain @ block

    def change(self, policy: Policy) -> Piece:
        """x′, or x⁺ − x, on the cone of a policy. It is exact if `is_small`."""
        if policy not in self._changes:
            matrix, offset = self.field.equation(policy).attempts()[0]
            self._changes[policy] = Piece(self.scaled(matrix), self.scaled(offset))
        return self._changes[policy]

    def step(self, policy: Policy) -> Piece:
        """x⁺ on the cone of a policy."""
        matrix, offset = self.change(policy)
        return Piece(matrix + Block.identity(len(matrix)), offset)

    def stability(self, policy: Policy) -> Verdict | None:
        """That of the linear system on a policy's cone, or None if it is not decided."""
        try:
            if self.discrete:
                return _stability_of_steps(self.change(policy).matrix)
            return stability(self.change(policy).matrix).verdict if self.is_small else self._graded_stability(policy)
        except UndecidedError:
            return None

    def _graded_stability(self, policy: Policy) -> Verdict:
        """NC has the eigenvalues of CN. The rarest features go last, where their slow modes are not lost."""
        from theorems.linalg.spectra.float_stability import GradedSystem

        matrix = Doubles.enclosing(self.field.equation(policy).matrix)
        sizes = matrix.sizes.max(axis=1)
        order = np.argsort(-sizes, kind="stable")
        metric = self.task.metric
        gram = None if metric is None else partial(Doubles.enclosing, metric[np.ix_(order, order)])
        return GradedSystem(matrix[np.ix_(order, order)], gram, sizes[order]).stability.verdict


def _stability_of_steps(change: Block) -> Verdict | None:
    """That of x⁺ = x + Ex. The map z ↦ (z − 1)/(z + 1) takes the unit disc to the left half-plane."""
    transformed = dense.solve(change + Block.identity(len(change)) * scalar(fmpq(2)), change)
    if transformed is None:
        return None
    if isinstance(transformed, Doubles):
        from theorems.linalg.spectra.float_stability import GradedSystem

        return GradedSystem(transformed, None, np.ones(len(change))).stability.verdict
    return stability(transformed).verdict
