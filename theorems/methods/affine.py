"""A program that is affine in its weights x, whatever its traces do and whatever it does with the step size α.

    x′ − x = (T − I) (x, 1)

The matrix T depends on the step, the traces, α and the time. The rule is *proportional* if T = I + αB, where neither B
nor the traces read α or the time.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from theorems.methods.expression import Node, describe, in_order, outermost
from theorems.methods.linear import LinearRule, NotLinearError, linear_changes, over_step_size
from theorems.methods.tracing import Program

_LEARNED = frozenset({"weight", "step_size"})


@dataclass(frozen=True, eq=False)
class AffineForm:
    """The terms of T − I. Each largest part that reads neither a weight nor α is *held*: a leaf stands for it."""

    program: Program
    """With only the traces that reach the weights. Any that reads a weight has become one, after those declared."""
    promoted: tuple[str, ...]
    """The names of those. A truncation clears a trace and not a weight, so they are exact only where there is none."""
    held: Mapping[Node, Node]
    """The expression behind each of those leaves. It may read the traces and the time."""
    changes: LinearRule
    """Its increments are the terms of x′ − x. Their coefficients read the held leaves and the step size."""
    increments: LinearRule | None
    """The terms of B, if the rule is proportional."""

    @property
    def cleared_weights(self) -> str | None:
        """A clause that says why the rule cannot be followed on a model that truncates episodes, if it cannot."""
        if not self.promoted:
            return None
        name = self.promoted[0]
        return (
            f"its trace {name} reads the weights, so it is a weight, and yet this model's truncations would clear it. "
            f"Move {name!r} from `traces` to `weights`"
        )


def affine_form(written: Program) -> AffineForm:
    """Raises NotLinearError, which names the term, if the program is not affine in its weights."""
    program, promoted = _with_readers_as_weights(written)
    parts = outermost(program.weights.values(), lambda node: not node.reads & _LEARNED)
    made = {
        part: Node("field", value=(describe(part, binding=2), "edge", part.serial), vector=part.vector)
        for part in parts
        if part.operation != "constant"
    }
    held = {leaf: part for part, leaf in made.items()}
    for node in in_order(program.weights.values()):
        if node not in made:
            made[node] = Node(node.operation, tuple(made[x] for x in node.arguments)) if node.arguments else node
    try:
        changes = linear_changes(replace(program, weights={x: made[y] for x, y in program.weights.items()}, traces={}))
    except NotLinearError as error:
        note = f" (the trace {promoted[0]} reads the weights, and so counts as one)" if promoted else ""
        raise NotLinearError(f"{error}{note}") from None
    return AffineForm(program, promoted, held, changes, None if program.needs_the_run else over_step_size(changes))


def _with_readers_as_weights(program: Program) -> tuple[Program, tuple[str, ...]]:
    """The program with its live traces alone, of which those that read a weight, or read such a trace, are weights."""
    program, promoted = program.pruned(), list[str]()
    while readers := [name for name, node in program.traces.items() if "weight" in node.reads]:
        promoted += readers
        leaves = {program.before(x): Node("weight", value=x, vector=program.shapes[x] == "vector") for x in readers}
        program = program.changed(lambda leaf, leaves=leaves: leaves.get(leaf, leaf))  # type: ignore[misc]
        program = replace(
            program,
            weights={**program.weights, **{name: program.traces[name] for name in readers}},
            traces={name: node for name, node in program.traces.items() if name not in readers},
        )
    return program, tuple(promoted)
