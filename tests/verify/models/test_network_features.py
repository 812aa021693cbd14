"""Features from the last hidden layer of a trained network, and the one step that a refusal offers for them."""

import re

import numpy as np
import pytest

import verify


def trained_layer(kind, states, width, dtype, seed):
    """Two hidden layers, fitted to a curve by gradient descent."""
    rng, x = np.random.default_rng(seed), np.linspace(-1, 1, states)[:, None]
    gain = 6 if kind == "saturated" else 1
    act = (lambda z: np.maximum(z, 0)) if kind == "relu" else np.tanh
    weights = [gain * rng.normal(size=(n, m)) / np.sqrt(n) for n, m in ((2, 8), (8, width), (width, 1))]
    inputs = np.column_stack([x, np.ones(states)])
    for _ in range(200):
        layers = [inputs, first := act(inputs @ weights[0]), act(first @ weights[1])]
        error = (layers[2] @ weights[2] - np.sin(3 * x)) / states
        for at in (2, 1, 0):
            gradient = layers[at].T @ error
            error = error @ weights[at].T * ((layers[at] > 0) if kind == "relu" else 1 - layers[at] ** 2)
            weights[at] -= 0.01 * gradient
    return act(act(inputs.astype(dtype) @ weights[0].astype(dtype)) @ weights[1].astype(dtype))


def ring(features, **keys):
    size = len(features)
    chain = (np.roll(np.eye(size), 1, axis=1) + np.roll(np.eye(size), -1, axis=1)) / 2
    return {"behavior_chain": chain, "target_chain": chain, "rewards": np.arange(size), "features": features} | keys


def as_advised(document):
    with pytest.raises(verify.InputError, match="but for rounding") as refusal:
        verify.from_dict(document)
    tolerance = float(re.search("feature_tolerance=([0-9.e-]+)", str(refusal.value))[1])
    return verify.from_dict(document | {"feature_tolerance": tolerance}), tolerance


@pytest.mark.parametrize(
    ("kind", "states", "width", "dtype"),
    [
        ("relu", 40, 24, np.float32),
        ("relu", 40, 24, np.float64),
        ("relu", 20, 48, np.float32),
        ("tanh", 40, 24, np.float32),
        ("tanh", 24, 40, np.float32),
        ("saturated", 40, 24, np.float32),
    ],
)
def test_the_advice_works_at_once_and_keeps_the_features(kind, states, width, dtype, tmp_path):
    features = trained_layer(kind, states, width, dtype, seed=0)
    model, tolerance = as_advised(ring(features, discount=0.9))
    strengths = np.linalg.svd(features.astype(float), compute_uv=False)
    result = verify.check(model, methods=["td"])
    # On-policy TD is stable for any features (Tsitsiklis and Van Roy 1997).
    assert (result.methods.td.rank, result.methods.td.stability) == (
        sum(strengths > tolerance * strengths[0]),
        "stable",
    )
    assert tolerance <= 1e-4 and np.abs(model.features.astype(float) - features).max() < tolerance * strengths[0]
    assert not model.features[:, ~features.any(axis=0)].any() and "were removed" in result.changes[0]
    model.save(tmp_path / "model.yaml")
    assert verify.load(tmp_path / "model.yaml") == model


def test_the_rank_is_exact_on_the_weighted_states_too():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(9, 2)) @ rng.normal(size=(2, 4))
    features[0] = rng.normal(size=4)
    model, _ = as_advised(ring(features, discount=0.9, weighting=[0] + [1] * 8))
    assert verify.check(model).methods.td.rank == 2
    assert verify.check(model.replace(weighting="uniform")).methods.td.rank == 3


def test_with_average_reward_a_hidden_constant_stays_a_constant():
    rng = np.random.default_rng(1)
    features = np.column_stack([np.ones(9), rng.normal(size=(9, 2))]) @ rng.normal(size=(3, 3))
    model, _ = as_advised(ring(features, criterion="average"))
    differences = (model.features - model.features[0]).astype(float)
    assert np.linalg.matrix_rank(differences) == 2 and np.allclose(model.features.astype(float), features, atol=1e-5)


def test_features_with_nothing_weak_are_left_alone():
    features = [[0.1, 0, 0.2], [0.7, 0, 1.4]]
    assert verify.load("theta-2theta", features=features, feature_tolerance=1e-5) == verify.load(
        "theta-2theta", features=features
    )


@pytest.mark.parametrize("tolerance", [0, 1, "p", True])
def test_a_bad_tolerance(tolerance):
    with pytest.raises(verify.InputError, match="feature_tolerance"):
        verify.load("baird", feature_tolerance=tolerance)
