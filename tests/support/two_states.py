"""The θ → 2θ model as a document, for tests that change one thing in it."""

TRANSITIONS = [
    {"state": "low", "action": "left", "next": "low"},
    {"state": "low", "action": "right", "next": "high"},
    {"state": "high", "action": "left", "next": "low"},
    {"state": "high", "action": "right", "next": "high"},
]


def two_states(**changes):
    """A change to None removes the key, and `lambda_` stands for `lambda`."""
    document = {
        "states": ["low", "high"],
        "actions": ["left", "right"],
        "transitions": TRANSITIONS,
        "behavior": "uniform",
        "target": [[0, 1], [0, 1]],
        "features": [[1], [2]],
        "discount": "0.9",
    }
    return {key.rstrip("_"): value for key, value in (document | changes).items() if value is not None}
