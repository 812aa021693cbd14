"""Whether a rule can tell an episodic model from its compact form.

In the model, a terminal edge leads to every state that an episode can start in. The compact form has one edge in their
place, and so far fewer edges. Both give the same mean update, unless the rule looks across the end of an episode.
"""

from theorems.mean.flows import of_next_state
from theorems.methods.coefficients import Coefficient
from theorems.methods.expression import Node
from theorems.methods.linear import LinearRule
from theorems.methods.step_coefficients import StepCoefficients


def sees_restarts(rule: LinearRule, steps: StepCoefficients) -> bool:
    """False only if nothing is carried over a terminal edge, and nothing on one depends on the state that follows."""
    model = steps.model
    terminal = model.edges.terminal

    def lives(coefficient: Coefficient, only_ahead: bool) -> bool:
        """Whether it, or the part of it that reads the next state, can be other than 0 on a terminal edge."""
        parts = coefficient.collected(lambda atom: "next" in atom.reads)
        return any(steps.support(rest)[terminal].any() for ahead, rest in parts.items() if ahead or not only_ahead)

    def sees(coefficient: Coefficient, carried: bool, *vectors: Node | None) -> bool:
        ahead = any(of_next_state(vector) for vector in vectors)
        for before, edge in coefficient.separated or ():
            past = (carried or "previous" in before.reads) and model.time_limit is None
            if (past and lives(before.one_step_early, only_ahead=False)) or lives(edge, only_ahead=not ahead):
                return True
        return False

    def is_old(trace: Node | None) -> bool:
        return trace is not None and trace.operation == "trace"

    return (
        not rule.separable
        or sees(rule.undefined, False)
        or any(sees(trace.gain, True) for trace in rule.traces)
        or any(sees(x.coefficient, is_old(x.trace), x.vector) for trace in rule.traces for x in trace.inputs)
        or any(sees(x.coefficient, is_old(x.trace), x.direction, x.reading) for x in rule.increments)
    )
