"""Sparse features and wide starts, which large models keep in a form of their own."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import verify
from theorems.linalg.arithmetic import DOUBLES
from theorems.linalg.numbers.tables import SparseTable
from theorems.mean.quantities import Quantities
from theorems.model import restarts
from verify.support import limits


def ring(size, **keys):
    """Every step moves on with probability 9/10 and otherwise ends the episode, so each value is 10."""
    rows = [{"state": s, "next": (s + 1) % size, "probability": "0.9", "reward": 1} for s in range(size)]
    rows += [{"state": s, "terminal": True, "probability": "0.1", "reward": 1} for s in range(size)]
    return {"states": size, "transitions": rows, "start": "uniform", "discount": 1, "features": [1] * size} | keys


def tiles(size, width):
    states = np.arange(size)
    active = np.column_stack([states * (width // 2) // size, width // 2 + states % (width // 2)]).ravel()
    return sparse.csr_array((np.ones(2 * size), (np.repeat(states, 2), active)), (size, width))


def test_a_wide_start_is_never_written_out(monkeypatch):
    monkeypatch.setattr(restarts, "MOST_EDGES", 5000)
    model = verify.from_dict(ring(700))
    result = verify.check(model, methods="all")
    assert len(model.problem().edges) == 700 + 700 * 700
    assert Fraction(1, 700) in result.stationary[123]
    assert 10 in result.methods.td.limit[0] and 10 in result.methods.etd.limit[0]
    assert "700 states" in str(result) and result.traces.eligibility.bounded
    assert verify.cycles(model).cycles == ()


def test_episodes_too_long_for_floats_to_count():
    """A walk that drifts away from its one end, which it reaches once in about 2⁷⁰⁰ steps."""
    rows = [{"state": s, "next": max(s - 1, 0), "probability": "2/3"} for s in range(700)]
    rows += [{"state": s, "next": s + 1, "probability": "1/3"} for s in range(699)]
    rows += [{"state": 699, "terminal": True, "probability": "1/24"}] * 8
    model = verify.from_dict(ring(700, transitions=rows, discount="0.9"))
    found = Quantities(model.problem(), DOUBLES).weighting
    assert model.problem().compact.is_compact
    assert np.allclose(found.floats()[:50], 0.5 ** np.arange(1, 51), rtol=1e-9, atol=0) and found.rad.max() < 1e-9


def test_states_that_a_wide_start_never_reaches_are_dropped():
    document = ring(700, states=701, start=["1/700"] * 700 + [0], features=[1] * 701)
    document["transitions"].insert(0, {"state": 700, "terminal": True})
    problem = verify.from_dict(document).problem()
    assert problem.compact is not problem and problem.dropped == ["700"]
    assert np.allclose(np.bincount(problem.edges.destination, problem.edges.probability.astype(float)), 1)


def test_sparse_features_stay_sparse_through_a_file(tmp_path):
    features = tiles(1000, 100)
    model = verify.from_dict(ring(1000, features=features, start=0))
    model.save(tmp_path / "tiles.json")
    for copy in (verify.load(tmp_path / "tiles.json"), model.replace(lambda_=0), pickle.loads(pickle.dumps(model))):
        assert isinstance(copy.problem().features, SparseTable)
        assert (copy.features == features.toarray()).all()
    assert model.to_dict()["features"]["sparse_rows"][999] == {"49": 1, "99": 1}
    assert isinstance(model.replace(features=features.toarray()).problem().features, SparseTable)


def test_tiles_that_can_hold_the_values_find_them():
    result = verify.check(verify.from_dict(ring(1000, features=tiles(1000, 100), discount="1/2")))
    # Each tiling sums to 1, and v = 1 / (1 − 0.45) everywhere; the two tilings share it evenly.
    assert result.methods.td.rank == 99
    assert all(Fraction(10, 11) in weight for weight in result.methods.td.limit)


def test_sparse_rows_of_a_small_model_may_use_names_and_parameters():
    features = {"width": 3, "sparse_rows": {1: {2: "2*a"}, 0: {0: 1}}}
    model = verify.from_dict(ring(2, features=features, parameters={"a": 4}))
    assert model.features.tolist() == [[1, 0, 0], [0, 0, 8]]


@pytest.mark.parametrize(
    ("features", "complaint"),
    [
        ({"sparse_rows": [{}, {}]}, "`width` is missing"),
        ({"width": 0, "sparse_rows": [{}, {}]}, "at least 1"),
        ({"width": 2, "sparse_rows": [{2: 1}, {}]}, "state 0: there is no feature"),
        ({"width": 2, "sparse_rows": [{1: 1}]}, "expected 2 entries"),
        ({"width": 10**9, "sparse_rows": [{}, {}]}, "past the limit of 5,000"),
    ],
)
def test_bad_sparse_rows(features, complaint):
    with pytest.raises(verify.InputError, match=complaint):
        verify.from_dict(ring(2, features=features))


def test_rounded_features_too_many_to_guard_need_the_key_that_the_message_names(monkeypatch):
    monkeypatch.setattr(limits, "FEATURES", 50)
    document = ring(1000, features=tiles(1000, 100) * np.sqrt(2), start=0)
    assert verify.from_dict(document).problem().feature_count == 100, "one number throughout only scales the table"
    document["features"].data[::2] = np.sqrt(3)
    with pytest.raises(verify.InputError, match="exact_features: true"):
        verify.from_dict(document)
    assert verify.from_dict(document | {"exact_features": True}).problem().feature_count == 100


def test_many_features_share_one_bound_under_a_time_limit(monkeypatch):
    """With gain 1/2, one feature starts at 4 and the other ends at −3.5. Their sizes together go 4, 3, 4.5."""
    rows = [{"state": s, "next": (s + 1) % 3} for s in range(3)]
    document = ring(3, transitions=rows, features=[[4, 0], [0, -1], [0, -3]], start=0, time_limit=3, lambda_=1)
    document["discount"] = "1/2"
    tight = verify.check(verify.from_dict(document)).traces.eligibility.bound
    monkeypatch.setattr("theorems.traces.bounds._MOST_WORK", 0)
    loose = verify.check(verify.from_dict(document)).traces.eligibility.bound
    assert 4 <= tight < 4.001 and 4.5 <= loose < 4.501
