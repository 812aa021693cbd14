import numpy as np
import pytest
from scipy import stats

import verify
from theorems.linalg.numbers.arrays import ZERO
from verify.simulation.engine.finite_sampler import FiniteSampler
from verify.simulation.engine.interval_sampler import IntervalSampler
from verify.simulation.engine.paths import generator
from verify.simulation.engine.source import FRESH

LEANING = {
    "interval": [2, 5],
    "behavior_density": "(1 + (2*x - 7)*(2*y - 7)/18 + ((2*y - 7)/3)^3/4)/3",
    "target_density": "1/3",
    "cost": "x*y",
    "features": [1, "x - 3"],
    "discount": "1/2",
    "lambda": "1/2",
}


def test_edges_are_drawn_with_their_probabilities():
    weights = np.random.default_rng(0).multinomial(1000, np.arange(1, 8) / 28, 7) * (1 - np.eye(7, dtype=int))
    chain = [[f"{weight}/{row.sum()}" for weight in row] for row in weights]
    model = verify.from_dict(
        {"behavior_chain": chain, "target_chain": chain, "features": "one-hot", "discount": 0}
    ).problem()
    path = next(FiniteSampler(model, np.ones(7), ZERO).stretches(generator(0), 3, 400_000, 0)).path % FRESH
    edges = model.edges
    assert edges.source[path[0]] == 3
    assert (edges.source[path[1:]] == edges.destination[path[:-1]]).all()
    expected = np.bincount(edges.source[path])[edges.source] * edges.probability.astype(float)
    assert stats.chisquare(np.bincount(path), expected, ddof=6).pvalue > 1e-3


@pytest.mark.parametrize("continuous", [False, True])
def test_the_path_does_not_depend_on_the_length_of_stretches(continuous):
    problem = (verify.from_dict(LEANING) if continuous else verify.load("baird")).problem()
    sampler = IntervalSampler(problem) if continuous else FiniteSampler(problem, np.ones(7), ZERO)

    def features(stretch, part):
        return stretch.floats.features[stretch.floats.source[stretch.path[part] % FRESH]]

    whole = features(next(sampler.stretches(generator(5), None, 12, 0)), slice(None))
    pieces = sampler.stretches(generator(5), None, 3, 5)
    last = [next(pieces) for _ in range(4)][-1]
    assert (features(last, slice(None)) == whole[4:]).all()


@pytest.mark.parametrize("name", ["collision", "yu-appendix", "cycle"])
def test_walking_four_parts_at_once_gives_the_path_of_single_steps(name):
    """Walks on a cycle from different states never meet."""
    cycle = dict.fromkeys(("behavior_chain", "target_chain"), np.roll(np.eye(7), 1, 1))
    model = verify.from_dict({**cycle, "features": "one-hot", "discount": 0}) if name == "cycle" else verify.load(name)
    sampler = FiniteSampler(problem := model.problem(), np.ones(problem.size), ZERO)
    singles, stretches = (sampler.stretches(generator(1), 0, length, 0) for length in (1, 103))
    for _ in range(3):
        assert next(stretches).path.tolist() == [next(singles).path[0] for _ in range(103)]


def test_a_walk_draws_the_bits_that_numpy_would():
    """On a fair coin, the lowest bit chooses the next state."""
    coin = dict.fromkeys(("behavior_chain", "target_chain"), [[0.5, 0.5]] * 2)
    problem = verify.from_dict({**coin, "features": "one-hot", "discount": 0}).problem()
    stretches = FiniteSampler(problem, np.ones(2), ZERO).stretches(generator(3), 0, 1001, 0)
    path = np.concatenate([next(stretches).path for _ in range(3)]) % FRESH
    # The first draw is spent on the first state.
    bits = generator(3).bit_generator.random_raw(3004)[1:]
    assert problem.edges.destination[path].tolist() == (bits % 2).tolist()


def test_the_next_point_has_the_behaviours_density():
    """With u and v the points on [−1, 1], the density is (1 + uv/2 + v³/4)/2."""
    stretch = next(IntervalSampler(verify.from_dict(LEANING).problem()).stretches(generator(0), None, 50_000, 0))
    points = (2 * (stretch.floats.features[:, 1] + 3) - 7) / 3
    u, v = points[:-1], points[1:]
    assert stats.kstest((v + 1 + u * (v**2 - 1) / 4 + (v**4 - 1) / 16) / 2, "uniform").pvalue > 1e-3
    assert stretch.floats.ratio == pytest.approx(1 / (1 + u * v / 2 + v**3 / 4))


def test_lstd_agrees_on_a_continuous_chain_with_memory():
    assert verify.simulate(verify.from_dict(LEANING), steps=30_000).verdict == "agrees"


@pytest.mark.parametrize("density", ["2*y", "(1e-9 + 2*y)/(1 + 1e-9)", "(1e-9 + 9*(y - 1/3)^2)/(1 + 1e-9)"])
def test_a_density_near_zero_gets_no_error_bar(density):
    model = verify.from_dict({**LEANING, "interval": [0, 1], "behavior_density": density, "target_density": 1})
    found = verify.simulate(model, steps=1000)
    assert found.verdict == "inconclusive"
    assert "ratio of the densities" in found.reason
