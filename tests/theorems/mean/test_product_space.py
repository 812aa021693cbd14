"""The product space, which is read off the graph, against the C and b that are computed."""

import pytest
import sympy

import verify

# Updates begin only in state 0, and the trace carries them on through states 1 and 2.
ROUND = {
    "behavior_chain": [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0]],
    "target_chain": [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0]],
    "rewards": [1, 2, 3, 4],
    "features": "one-hot",
    "states": 4,
    "discount": "9/10",
    "lambda": [0, 1, "1/2", 0],
}


@pytest.mark.parametrize("name", ["td", "gtd2", "tdc", "tdrc", "htd"])
@pytest.mark.parametrize(("key", "setting"), [("weighting", ""), ("interest", ":interest=yes")])
def test_a_trace_reaches_states_of_no_weight(name, key, setting):
    method = name + setting
    result = verify.check(verify.from_dict(ROUND | {key: [1, 0, 0, 0]}), methods=[method])
    found, basis = result.methods[method], result.analyses[method].means[method].product_space.basis.values()
    span = sympy.Matrix([[str(entry) for entry in row] for row in basis]).T
    assert span.row_join(found.C.to_sympy()).row_join(found.b.to_sympy()).rank() == span.rank()
