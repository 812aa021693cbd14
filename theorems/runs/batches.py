"""Batches of independent transitions, as an ideal replay buffer gives them.

Each of the B transitions begins in a state that is drawn from d, or from the given weighting, and has no past. The
step is the average of their matrices T. With T̄ = E T, the second moments then follow

    Q′ = (1 − 1/B) T̄ Q T̄ᵀ + (1/B) E[T Q Tᵀ].

Those are the moments of a jump system with one mode, which takes the mean step with chance 1 − 1/B and otherwise a
single transition. So everything else treats a batch as that system, and its cost does not depend on B.
"""

from dataclasses import replace

import numpy as np
from flint import fmpq

from theorems.linalg.numbers.arrays import Numbers, nonzero, sum_by, vector
from theorems.linalg.numbers.block import Block
from theorems.runs.modes import Modes, kinds_of
from theorems.runs.stepping import Stepper
from theorems.runs.term_matrices import TermMatrices

_ENTRIES_AT_ONCE = 200_000


def past_that_is_needed(stepper: Stepper) -> str | None:
    """A clause that says what the rule takes from earlier steps on this model, if anything.

    It takes nothing if every step from a situation with no past leads to one that it cannot tell from having none.
    """
    if promoted := stepper.affine.promoted:
        return f"its trace {promoted[0]} carries the weights of the step before"
    edges, remembered = stepper.model.edges, stepper.remembered
    if not remembered:
        return None
    length = max(_ENTRIES_AT_ONCE // stepper.model.feature_count, 1)
    for taken in np.split(np.arange(len(edges)), range(length, len(edges), length)):
        after = stepper.advanced(stepper.without_past(edges.source[taken]), taken)
        if (node := stepper.first_difference(remembered, after, stepper.without_past(after.state))) is not None:
            names = sorted(leaf.value for leaf in node.leaves or [node] if leaf.operation == "trace")
            return f"its trace {names[0]} carries earlier steps" if names else "it reads the step before"
    return None


def batch_modes(stepper: Stepper, weighting: Numbers, batch: int) -> Modes:
    """`weighting` is exact, and need not sum to 1."""
    edges = stepper.model.edges
    taken = np.flatnonzero(nonzero(weighting)[edges.source])
    matrices, form, kind = kinds_of(stepper, stepper.without_past(edges.source[taken]), taken)
    count = int(kind.max()) + 1
    chances = sum_by(kind, weighting[edges.source[taken]] * edges.probability[taken], count) / weighting.sum()
    if batch > 1:
        # The mean step is one more kind of move, with a term for each variant and function.
        pairs, group = np.unique(np.column_stack([form.variant, form.function]), axis=0, return_inverse=True)
        members = (np.flatnonzero(group.ravel() == pair) for pair in range(len(pairs)))
        means = (matrices[own].weighted_sum(Block.of(chances[form.kind[own]])) for own in members)
        matrices = TermMatrices.joined([matrices, *(TermMatrices.of(mean[None]) for mean in means)])
        form = replace(
            form,
            variant=np.append(form.variant, pairs[:, 0]),
            function=np.append(form.function, pairs[:, 1]),
            kind=np.append(form.kind, np.full(len(pairs), count)),
        )
        chances = vector([*(chances / batch), 1 - fmpq(1, batch)])
    only = np.zeros(len(chances), dtype=np.int64)
    return Modes(np.ones(1), only, only, chances, np.arange(len(chances)), matrices, form, only[:1])
