"""A traced program, held against its function on plain floats.

The tracer and reach.py establish that a function does to numbers what it does to symbols. This is a second line of
defence, against what they cannot see, such as a function that reads the text of a number. Samples cannot show that the
two agree, but they can show that they differ.
"""

import random
from collections.abc import Mapping
from functools import cache
from types import SimpleNamespace

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Floats, Numbers, filled, to_floats, vector
from theorems.methods.evaluation import evaluate
from theorems.methods.expression import STEP_SIZE, TIME, Node
from theorems.methods.step_fields import all_fields
from theorems.methods.tracing import Call, Program

_STEPS, _WIDTH, _GRID = 64, 3, 1 << 20
_ADVICE = "A rule must depend on the values of its arguments alone, and not on their types or on random numbers"


def require_same_on_floats(call: Call, program: Program) -> None:
    """Raises InputError if, on some random steps, the function and its program give different weights or traces."""
    source = random.Random(0)
    whole = {TIME, *(leaf for node in program.remainders for leaf in node.leaves)}

    @cache
    def exact(leaf: Node) -> Numbers:
        """For each step, fractions in (0, 2) that floats hold exactly. The time and its periods are whole numbers."""
        if leaf in whole:
            return vector(fmpq(source.randint(1, 300) if leaf is TIME else source.randint(2, 5)) for _ in range(_STEPS))
        shape = (_STEPS, _WIDTH) if leaf.vector else (_STEPS,)
        return vector(fmpq(source.randrange(1, 2 * _GRID), _GRID) for _ in range(np.prod(shape))).reshape(shape)

    @cache
    def floats(leaf: Node) -> Floats:
        return to_floats(exact(leaf))

    def on_floats(number: int) -> Mapping[str, object]:
        def drawn(leaf: Node | int) -> object:
            if not isinstance(leaf, Node):
                return leaf
            return int(exact(leaf)[number]) if leaf in whole else floats(leaf)[number].copy()

        memory = {name: drawn(program.before(name)) for name in outputs}
        fields = all_fields(
            lambda name: drawn(call.field(name)),
            step_size=drawn(STEP_SIZE),
            time=int(exact(TIME)[number]),
            one=1,
            by_interest=call.by_interest,
            action_values=call.action_values,
        )
        fields["next_action_features"] = np.array([drawn(row) for row in call.action_rows])
        returned = call.update(
            memory, SimpleNamespace(**fields), **{name: drawn(x) for name, x in call.arguments.items()}
        )
        return {**memory, **(returned or {})}

    outputs = {**program.weights, **program.traces}
    traced = {
        name: to_floats(value if np.ndim(value) else filled(_STEPS, value))
        for name, value in zip(outputs, evaluate(outputs.values(), exact), strict=True)
    }
    for number in range(_STEPS):
        try:
            with np.errstate(all="ignore"):
                returned = on_floats(number)
            found = {name: np.asarray(returned[name], dtype=float) for name in outputs}
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"on numbers, though not on symbols, it raises {error!r}. {_ADVICE}") from error
        for name in outputs:
            # Whether a division by 0 ever happens is settled on the model.
            if np.isfinite(found[name]).all() and not np.allclose(found[name], traced[name][number], 1e-4, 1e-6):
                raise InputError(f"it gives {name} other values on numbers than on symbols. {_ADVICE}")
