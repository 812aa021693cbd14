"""The default models of `assert_update`.

In the first, everything that an update could confuse with something else differs. Copies of it in which one kind of
number is large expose a clip, and models with one long episode expose a trace that is cut.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq

from verify.simulation.oracle.outcomes import LARGE

Document: TypeAlias = dict[str, Any]
"""A model in the schema of model files."""

PROBING_MODEL: Document = {
    "name": "A model in which ρ, γ, λ and interest all vary",
    "states": ["A", "B", "C"],
    "actions": ["left", "right"],
    "transitions": [
        {"state": "A", "action": "left", "next": "B", "reward": 1},
        {"state": "A", "action": "right", "next": "C", "reward": -2},
        {"state": "B", "action": "left", "next": "A", "reward": 3},
        {"state": "B", "action": "right", "next": "C", "reward": "1/2"},
        {"state": "C", "action": "left", "next": "B", "reward": -1, "probability": "1/2"},
        {"state": "C", "action": "left", "terminal": True, "reward": 5, "probability": "1/2"},
        {"state": "C", "action": "right", "next": "C", "reward": 4},
    ],
    "start": "A",
    "behavior": [["1/2", "1/2"], ["1/4", "3/4"], ["4/5", "1/5"]],
    "target": [["1/4", "3/4"], ["5/8", "3/8"], [1, 0]],
    "features": [[1, 2], [-1, "1/2"], [3, -2]],
    "discount": ["0.9", "0.7", "0.8"],
    "lambda": ["0.6", "0.25", "0.85"],
    "interest": [2, "1/2", 3],
    "initial_weights": ["1/2", "-3/4"],
}
_ACTION_FEATURES = [[[1, 2], [2, -1]], [[-1, "1/2"], ["1/2", 3]], [[3, -2], [-2, 1]]]
_BINARY = [[1, 0], [1, 1], [0, 1]]
# B and C each lack a feature, so something is left of a trace that is cleared for all their actions.
_BINARY_ACTION_FEATURES = [[[1, 0], [1, 1]], [[0, 1], [0, 0]], [[0, 0], [1, 0]]]

# The first state alone has the first feature, so the oldest term of a trace stands by itself. The second feature is
# small, so that θ stays moderate although the trace grows with every step.
_LONG_FEATURES, _LONG_BINARY = [[4, 0], [0, "1/8"], [0, "1/16"]], [[1, 0], [0, 1], [0, 1]]
_LONG_STEPS = [("A", "B", 1), ("B", "C", 3), ("C", "B", -2)]
_NEARLY_ONE = fmpq(1023, 1024)


def probing_model(
    action_values: bool = False,
    on_policy: bool = False,
    truncation: bool = True,
    binary: bool = False,
    average: bool = False,
) -> Document:
    """The first model. Its features are 0 or 1 if `binary`, and `average` asks for the average-reward criterion."""
    document = dict(PROBING_MODEL)
    if action_values:
        del document["features"]
        document["action_features"] = _BINARY_ACTION_FEATURES if binary else _ACTION_FEATURES
    elif binary:
        document["features"] = _BINARY
    if on_policy:
        document["target"] = document["behavior"]
    if truncation:
        rows = document["transitions"]
        halved = {**rows[3], "probability": "1/2"}
        document["transitions"] = [*rows[:3], halved, {**halved, "reward": -3, "truncated": True}, *rows[4:]]
    if average:
        del document["discount"]
        document["criterion"] = "average"
    return document


def with_large_numbers(document: Document, binary: bool) -> Iterator[tuple[str, Document]]:
    """Copies of the first model, each with the name of what is large in it.

    Only one kind of number is large at a time, so that it cannot hide a clip on another.
    """
    if document["behavior"] != document["target"]:
        first, _, last = document["behavior"]
        yield "a ratio is", document | {"behavior": [first, _left_with_chance(fmpq(1, LARGE)), last]}
    rows = [row | {"reward": _enlarged(row["reward"])} for row in document["transitions"]]
    yield "the rewards are", document | {"transitions": rows}
    yield "the values are", document | {"initial_weights": _enlarged(document["initial_weights"])}
    yield "the interest is", document | {"interest": _enlarged(document["interest"])}
    if not binary:
        key = "features" if "features" in document else "action_features"
        yield "the features are", document | {key: _enlarged(document[key])}


def with_long_episodes(
    document: Document, binary: bool, discount: fmpq | None, lambda_: fmpq | None
) -> Iterator[Document]:
    """Models like the first in which the target goes left for ever, and no term of a trace fades on the way.

    An eligibility trace is carried by γλρ. A follow-on trace is carried by γρ, and counts only where λ < 1. If the user
    has fixed γ or λ below 1, then off policy ρ makes up for them.
    """
    on_policy, gamma = document["behavior"] == document["target"], fmpq(1) if discount is None else discount
    lasting, emphatic = (fmpq(1), fmpq(1, 2)) if lambda_ is None else (lambda_, lambda_)
    # Each is a λ, and the inverse of ρ.
    settings = [(lasting, fmpq(1)), (emphatic, fmpq(1) if on_policy else gamma)]
    if not on_policy:
        settings.append((lasting, gamma * lasting))
    for own_lambda, inverse_ratio in dict.fromkeys(settings):
        if inverse_ratio:
            yield _long_model(document, binary, inverse_ratio) | {"lambda": str(own_lambda)}


def _long_model(document: Document, binary: bool, inverse_ratio: fmpq) -> Document:
    """Going left leads from A to B, and then between B and C. Going right ends the episode, and has no features."""
    rows: list[Document] = []
    for state, following, reward in _LONG_STEPS:
        rows.append({"state": state, "action": "left", "next": following, "reward": reward})
        rows.append({"state": state, "action": "right", "terminal": True})
    features = _LONG_BINARY if binary else _LONG_FEATURES
    changes = {
        "transitions": rows,
        "behavior": [_left_with_chance(_NEARLY_ONE * inverse_ratio)] * 3,
        "target": [_left_with_chance(_NEARLY_ONE)] * 3,
        "discount": 1,
        "features": features,
        "action_features": [[row, [0, 0]] for row in features],
        # With positive values, going left is greedy too.
        "initial_weights": ["1/2", 3],
    }
    return {key: changes.get(key, value) for key, value in document.items()}


def _left_with_chance(chance: fmpq) -> list[str]:
    return [str(chance), str(1 - chance)]


def _enlarged(numbers: object) -> object:
    """A number, or nested lists of them, times LARGE."""
    return np.vectorize(lambda number: str(fmpq(str(number)) * LARGE), [object])(numbers).tolist()
