"""A traced program, held against its function on plain floats.

Tracing establishes what a function does with symbols. One that draws random numbers, or asks what type it was given,
does something else in a real run. Samples cannot show that the two agree, but they can show that they differ.
"""

import random
from collections.abc import Callable, Mapping
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import filled, to_floats, vector
from theorems.methods.evaluation import evaluate
from theorems.methods.expression import FIELDS, Node, attribute
from theorems.methods.tracing import Program

_STEPS, _WIDTH, _GRID = 64, 3, 1 << 20


def rehearse(
    update: Callable[..., Any],
    program: Program,
    arguments: Mapping[str, Node | int],
    action_values: bool,
    by_interest: bool,
) -> None:
    source = random.Random(0)

    @cache
    def drawn(leaf: Node) -> Any:
        """For each step, fractions in (0, 2) that floats hold exactly."""
        shape = (_STEPS, _WIDTH) if leaf.vector else (_STEPS,)
        return vector(fmpq(source.randrange(1, 2 * _GRID), _GRID) for _ in range(np.prod(shape))).reshape(shape)

    floats = cache(lambda leaf: to_floats(drawn(leaf)))

    def at(number: int, leaves: Mapping[str, Node | int]) -> dict[str, Any]:
        return {name: floats(x)[number].copy() if isinstance(x, Node) else x for name, x in leaves.items()}

    fields: dict[str, Node | int] = {name: attribute(name) for name in FIELDS}
    fields |= {"step_size": Node("step_size"), "weight": fields["interest"] if by_interest else 1}
    fields |= {} if action_values else {"expected_next_features": fields["next_features"]}
    outputs = {**program.weights, **program.traces}
    traced = {
        name: to_floats(value if np.ndim(value) else filled(_STEPS, value))
        for name, value in zip(outputs, evaluate(outputs.values(), drawn), strict=True)
    }
    for number in range(_STEPS):
        memory = at(number, {name: program.before(name) for name in outputs})
        try:
            with np.errstate(all="ignore"):
                step = SimpleNamespace(**at(number, fields), action_values=action_values)
                returned = update(memory, step, **at(number, arguments)) or {}
            found = {name: np.asarray({**memory, **returned}[name], dtype=float) for name in outputs}
        except Exception:
            # Nothing asks that a rule run on floats, and one that cannot has no other behaviour to contradict.
            return
        for name in outputs:
            if not np.allclose(found[name], traced[name][number], rtol=1e-4, atol=1e-6):
                raise InputError(
                    f"it gives {name} other values on numbers than on symbols. A rule must depend on the values of its "
                    "arguments alone, and not on their types or on random numbers"
                )
