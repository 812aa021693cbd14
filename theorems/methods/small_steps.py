"""The linear rule that any affine rule follows when its step size α is small. docs/proofs/small-steps.md has the proof.

At α = 0 a step does x′ = A x + D (x, 1). The *mixing* A takes fixed multiples of whole weights, as a target network or
the decay of a velocity does, and may depend on the phase. The *drive* D is all that depends on the step.

The columns of R span the weights that every A leaves alone, and the rows of L the combinations that every A keeps, with
LR = I. The *slow* weights are y = Lx. The rest, u = x − Ry, are *fast*, and must forget their start. Then

    y′ = y + α L f₁(Ry + u) + O(α²)

where f₁ is the first order of the update. Only what D drives is left of u, and that is written in terms of y.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import ONE, Number, Numbers, nonzero
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import row_space
from theorems.linalg.spectra.polynomials import is_hurwitz
from theorems.methods.affine import AffineForm
from theorems.methods.evaluation import evaluate
from theorems.methods.expression import FIXED, STEP_SIZE, TIME, Node, constant, field, number
from theorems.methods.first_order import NIL, FirstOrder, NotSmoothError, first_order, folded, folded_program, folder
from theorems.methods.linear import Increment, LinearRule, NotLinearError, linear_changes, linear_rule
from theorems.methods.periods import Phase
from theorems.methods.step_fields import FIELDS, NO_PAST, When
from theorems.methods.tracing import Program

_LONGEST_POWER_BITS = 1 << 20
_ONE_STEP_LATER: dict[When, When] = {"edge": "previous", "next": "state"}
_READABLE = {(own.quantity.name, own.when) for own in FIELDS.values()}


class NoSmallStepsError(NotLinearError):
    """The rule is affine, but has no verdict for small steps. `reason` is a clause that says why."""

    def __init__(self, reason: str, method: str = "the rule") -> None:
        super().__init__(f"{method} has no mean update for small steps: {reason}.")
        self.reason = reason


@dataclass(frozen=True, eq=False)
class SmallSteps:
    """A rule with the values of its parameters, reduced to its slow weights."""

    program: Program
    """y′ = y + α · increment. A slow weight that starts as a copy of θ is replaced by its difference from θ."""
    linear: LinearRule
    fast: tuple[str, ...]
    """The weights that it leaves out."""
    of_last_step: tuple[str, ...]
    """Those of them that hold something of the last step, and are read off this one. That needs a trajectory."""
    across_truncations: tuple[str, ...]
    """Those again that are read on a step with no past, where this step does not tell what they hold."""


def small_steps(
    form: AffineForm, value: Callable[[Node], Node], phases: Sequence[Phase], copies: Collection[str]
) -> SmallSteps:
    """`value` puts the parameters in, and `copies` are the weights that start as θ does. Raises NoSmallStepsError."""
    try:
        orders = [first_order(_at_time(form.program, value, phase.time)) for phase in phases]
    except NotSmoothError as error:
        raise NoSmallStepsError(str(error)) from None
    if any(order.at_zero.traces != orders[0].at_zero.traces for order in orders):
        raise NoSmallStepsError("its traces read the time")
    split = _Split([order.at_zero for order in orders], phases, copies)
    first, *others = map(split.reduced, orders)
    if any(set(other.linear.increments) != set(first.linear.increments) for other in others):
        raise NoSmallStepsError("what it learns from a step depends on the time")
    return first


def _at_time(program: Program, value: Callable[[Node], Node], time: int) -> Program:
    return folded_program(program, lambda leaf: constant(time) if leaf is TIME else value(leaf))


def _is_mixing(term: Increment) -> bool:
    """Whether a term is a fixed multiple of a whole weight."""
    whole = term.column is not None and term.scale is None and term.direction is None and term.reading is None
    return whole and term.coefficient.reads <= FIXED


def _combination(factors: Iterable[Number], nodes: Iterable[Node]) -> Node:
    terms = (folded("multiply", number(factor), node) for factor, node in zip(factors, nodes, strict=True))
    return reduce(lambda total, term: folded("add", total, term), terms, NIL)


def _power(matrix: Block, exponent: int) -> Block:
    if exponent == 1:
        return matrix
    half = _power(matrix, exponent // 2)
    if not half.symbolic and half.denominator.bit_length() > _LONGEST_POWER_BITS:
        raise LimitError("its period is too long to work out in fractions what it forgets in one")
    return (half @ half @ matrix if exponent % 2 else half @ half).reduced()


def _powers_vanish(matrix: Block) -> bool:
    """Whether the eigenvalues of N lie inside the unit circle, as when those of (N + I)⁻¹(N − I) lie left of 0."""
    identity = Block.identity(len(matrix))
    if (turned := dense.solve(matrix + identity, matrix - identity)) is None:
        return False
    # The recursion of Faddeev and LeVerrier serves for rational functions of any number of parameters.
    characteristic, product = [ONE], turned.values()
    for degree in range(1, len(matrix) + 1):
        characteristic.append(-product.trace() / degree)
        product = turned.values() @ (product + identity.values() * characteristic[-1])
    return is_hurwitz(characteristic)


class _Split:
    """The weights, split into slow and fast by the programs at α = 0, of which there is one for each phase."""

    def __init__(self, at_zero: Sequence[Program], phases: Sequence[Phase], copies: Collection[str]) -> None:
        self.names = list(at_zero[0].weights)
        self.mixings, drives = zip(*map(self._mixing_and_drive, at_zero), strict=True)
        self.slow, self.right, self.left = self._slow_part(phases)
        self.slow_names = [self.names[at] for at in self.slow]
        self._start_at_zero(copies)
        self.driven = self._driven(drives)

    def _mixing_and_drive(self, program: Program) -> tuple[Numbers, frozenset[Increment]]:
        """A, and the terms of D."""
        mixing, terms = Block.identity(len(self.names)).values(), linear_changes(program.pruned()).increments
        for term in filter(_is_mixing, terms):
            assert term.column is not None
            (factor,) = evaluate([term.coefficient.node], lambda leaf: leaf.value.number)
            mixing[self.names.index(term.row), self.names.index(term.column)] += factor
        return mixing, frozenset(term for term in terms if not _is_mixing(term))

    def _slow_part(self, phases: Sequence[Phase]) -> tuple[list[int], Numbers, Numbers]:
        """The places of the weights that serve as slow coordinates, and R and L."""
        identity = Block.identity(len(self.names))
        moves = [Block.of(mixing) - identity for mixing in self.mixings]
        resting = row_space(Block.beside([move.T for move in moves]).T).kernel
        if not nonzero(resting.values()[0]).any():
            raise NoSmallStepsError(f"{self.names[0]} does not come to rest when the step size is 0")
        space, kept = row_space(resting.T), row_space(Block.beside(moves).T).kernel.T
        left = dense.solve(kept @ space.basis.T, kept) if len(kept) == space.rank else None
        if left is not None:
            over_a_period = identity
            for mixing, phase in zip(self.mixings, phases, strict=True):
                over_a_period = _power(Block.of(mixing), phase.length) @ over_a_period
            if _powers_vanish(over_a_period - space.basis.T @ left):
                return space.pivots, space.basis.T.values(), left.values()
        moving = [x for at, x in enumerate(self.names) if any(nonzero(move.values()[at]).any() for move in moves)]
        raise NoSmallStepsError(f"when the step size is 0, {' and '.join(moving)} cannot be shown to forget the start")

    def _start_at_zero(self, copies: Collection[str]) -> None:
        """Changes the slow coordinates so that θ starts at θ₀ and the others at 0, as those of any linear rule do."""
        theta = self.names[0]
        shares = self.left[:, [at for at, name in enumerate(self.names) if name == theta or name in copies]].sum(axis=1)
        if shares[0] != 1:
            raise NoSmallStepsError(
                f"its first steps move {theta} however small the step size, because its other weights do not start at "
                f"rest. A weight that follows {theta} should start as a copy of it, which `starts` can say"
            )
        for at, share in enumerate(shares[1:], 1):
            if share:
                self.left[at] -= self.left[0] * share
                self.right[:, 0] += self.right[:, at] * share
                self.slow_names[at] += f"-{theta}" if share == 1 else " less its start"

    def _driven(self, drives: Sequence[frozenset[Increment]]) -> list[int]:
        """The places of the weights that D reaches, directly or through A."""
        terms = frozenset().union(*drives)
        driven = [at for at, name in enumerate(self.names) if any(term.row == name for term in terms)]
        if moved := [self.names[at] for at in driven if nonzero(self.left[:, at]).any()]:
            raise NoSmallStepsError(
                f"when the step size is 0, {moved[0]} still learns from each step, and forgets at no fixed rate"
            )
        for source in driven:
            fed = (at for at in range(len(self.names)) if any(mixing[at, source] for mixing in self.mixings))
            driven += [at for at in fed if at not in driven]
        for name in (self.names[at] for at in driven):
            if any(term.column == name for term in terms):
                raise NoSmallStepsError(f"when the step size is 0, {name} feeds back in a way that depends on the step")
        if len(set(drives)) > 1 or any(nonzero(x[driven] - self.mixings[0][driven]).any() for x in self.mixings):
            raise NoSmallStepsError(f"how {self.names[driven[0]]} gathers the steps depends on the time")
        return driven

    def reduced(self, order: FirstOrder) -> SmallSteps:
        """The rule for the slow weights in one phase."""
        program = order.at_zero
        shapes = {new: program.shapes[self.names[at]] for new, at in zip(self.slow_names, self.slow, strict=True)}
        slow = [Node("weight", value=name, vector=shape == "vector") for name, shape in shapes.items()]
        at_rest = {program.before(x): _combination(row, slow) for x, row in zip(self.names, self.right, strict=True)}
        slopes = [_combination(row, order.slopes.values()) for row in self.left]
        lags, of_last_step = self._lags(program, slopes, at_rest)
        values = {leaf: folded("add", rest, lags.get(leaf.value, NIL)) for leaf, rest in at_rest.items()}
        new = folder(slopes, lambda leaf: values.get(leaf, leaf))
        weights = {
            leaf.value: folded("add", leaf, folded("multiply", STEP_SIZE, new(slope)))
            for leaf, slope in zip(slow, slopes, strict=True)
        }
        reduced = replace(program, weights=weights, shapes={**program.shapes, **shapes}).pruned()
        fresh = self._terms(program, list(map(folder(slopes, _without_past), slopes))) if of_last_step else ()
        return SmallSteps(
            reduced,
            linear_rule(reduced),
            tuple(name for at, name in enumerate(self.names) if at not in self.slow),
            of_last_step,
            tuple(name for name in of_last_step if any(term.column == name for term in fresh)),
        )

    def _terms(self, program: Program, slopes: Sequence[Node]) -> tuple[Increment, ...]:
        """L f₁ multiplied out, in the weights as they were declared."""
        names = [self.names[at] for at in self.slow]
        weights = {name: program.before(name) for name in self.names}
        weights |= {name: folded("add", weights[name], slope) for name, slope in zip(names, slopes, strict=True)}
        return linear_changes(replace(program, weights=weights).pruned()).increments

    def _lags(
        self, program: Program, slopes: Sequence[Node], at_rest: Mapping[Node, Node]
    ) -> tuple[dict[str, Node], tuple[str, ...]]:
        """What stands for u in each driven weight that L f₁ reads, and the names of those that hold the last step.

        Where only fixed multiples of u are read, its mean is all that matters, and (I − A)⁻¹D has the same. Otherwise A
        must carry nothing into it, so that it is D of the last step.
        """
        if not self.driven:
            return {}, ()
        names, mixing = [self.names[at] for at in self.driven], self.mixings[0][self.driven][:, self.driven]
        resting = folder(program.weights.values(), lambda leaf: at_rest.get(leaf, leaf))
        drives = [folded("subtract", resting(program.weights[x]), at_rest[program.before(x)]) for x in names]
        identity = Block.identity(len(names))
        gathering = dense.solve(identity - Block.of(mixing), identity)
        terms, lags, of_last_step = self._terms(program, slopes), {}, []
        for at, name in enumerate(names):
            reading = [term for term in terms if term.column == name]
            if gathering is not None and all(map(_is_mixing, reading)):
                lags[name] = _combination(gathering.values()[at], drives) if reading else NIL
            elif not nonzero(mixing[at]).any() and (lag := _one_step_later(drives[at])) is not None:
                lags[name] = lag
                of_last_step.append(name)
            else:
                raise NoSmallStepsError(
                    f"{name} gathers earlier steps, and is read in a way that depends on the present one. If it never "
                    "reads a weight, declare it as a trace"
                )
        return lags, tuple(of_last_step)


def _without_past(leaf: Node) -> Node:
    if leaf.operation == "trace":
        return NIL
    return constant(NO_PAST[leaf.value[0]]) if "previous" in leaf.reads else leaf


def _one_step_later(node: Node) -> Node | None:
    """An expression of the last step as this one reads it, so that φ′ becomes φ. None if this step cannot."""
    later = {}
    for leaf in node.leaves or [node]:
        if leaf.operation == "trace":
            return None
        if leaf.operation == "field":
            quantity, when = leaf.value
            if (quantity, _ONE_STEP_LATER.get(when)) not in _READABLE:
                return None
            later[leaf] = field(quantity, _ONE_STEP_LATER[when])
    return folder([node], lambda leaf: later.get(leaf, leaf))(node)
