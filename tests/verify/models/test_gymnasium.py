"""Gymnasium's tabular environments, and each trap in them."""

from fractions import Fraction
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from scipy import sparse

import verify

ACTIONS = (0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0)
FEATURES = np.array([(1, *divmod(state, 4)) for state in range(16)])


def model(env="FrozenLake-v1", **changes):
    settings = {"target": "optimal", "behavior": "uniform", "features": lambda state: [1], "discount": 0.99}
    return verify.from_gymnasium(
        gym.make(env) if isinstance(env, str) else env, **{"time_limit": None} | settings | changes
    )


def test_the_time_limit_is_that_of_the_wrappers():
    def limit(env, **keys):
        settings = {"target": "uniform", "behavior": "uniform", "features": FEATURES, "discount": 0.9}
        return verify.from_gymnasium(env, **settings, **keys).problem().time_limit

    env = gym.make("FrozenLake-v1")
    assert limit(env) == 100
    assert limit(gym.wrappers.TimeLimit(env, 7)) == limit(env, time_limit=7) == 7
    assert limit(gym.wrappers.TimeLimit(env, 500)) == 100
    assert limit(env.unwrapped) is limit(env, time_limit=None) is limit(env, weighting="uniform") is None


@pytest.mark.parametrize(
    ("target", "features"),
    [
        (ACTIONS, FEATURES),
        (np.array(ACTIONS), sparse.csr_array(FEATURES)),
        (np.eye(4, dtype=np.float32)[list(ACTIONS)], FEATURES.__getitem__),
        (lambda state: np.int64(ACTIONS[state]), FEATURES.astype(float)),
        (lambda state: np.eye(4)[ACTIONS[state]], FEATURES.tolist()),
    ],
)
def test_the_frozen_lake_check_value(target, features):
    result = verify.check(model(target=target, features=features))
    td, etd = result.methods.td, result.methods.etd
    assert result.stationary[0] == Fraction(4709, 11077)
    assert [f"{value:.4f}" for value in (result.true_values[0], td.fitted_values[0], etd.fitted_values[0])] == [
        "0.5420",
        "0.2887",
        "0.4999",
    ]
    assert (td.stability, td.negative_definite) == ("stable", False)
    assert result.dropped_states == ("5", "7", "11", "12", "15")
    assert result.traces.follow_on.best_cycle.per_step == 4 * Fraction(99, 100)


@pytest.mark.parametrize(("name", "live"), [("FrozenLake-v1", 11), ("CliffWalking-v1", 37), ("Taxi-v4", 400)])
def test_live_states(name, live):
    assert model(name, target="uniform").problem().size == live


def test_the_goal_of_the_cliff_ends_the_episode_although_it_is_not_absorbing():
    result = verify.check(model("CliffWalking-v1", discount=1))
    assert result.true_values[result.index(36)] == -13
    with pytest.raises(verify.InputError, match="dropped"):
        result.index(47)


@pytest.mark.parametrize(
    "arguments", [("FrozenLake8x8-v1",), ("CliffWalkingSlippery-v1",), ("Taxi-v4", {"is_rainy": True})]
)
def test_optimal_values_match_value_iteration(arguments):
    env = gym.make(arguments[0], **dict(*arguments[1:]))
    rows = [
        (state, action, *outcome)
        for state, table in env.unwrapped.P.items()
        for action, outcomes in table.items()
        for outcome in outcomes
    ]
    state, action, chance, following, reward, ended = map(np.array, zip(*rows, strict=True))
    values = np.zeros(len(env.unwrapped.P))
    for _ in range(400):
        worth = np.zeros((len(values), action.max() + 1))
        np.add.at(worth, (state, action), chance * (reward + 0.9 * ~ended * values[following]))
        values = worth.max(axis=1)
    result = verify.check(model(env, discount=0.9))
    assert np.allclose(result.true_values.to_numpy(), values[list(map(int, result.states))])


def test_rainy_probabilities_are_tenths():
    rows = model(gym.make("Taxi-v4", is_rainy=True), target="uniform").to_dict()["transitions"]
    assert {row.get("probability", 1) for row in rows} == {1, "0.8", "0.1"}


def test_the_rule_for_ties_is_followed_and_stated():
    """In state 6 of the lake, left and right are exactly as good."""
    rows = {ties: model(target=verify.Greedy(0.2, ties)) for ties in ("first", "last", "split")}
    assert [found.to_dict()["target"][6] for found in rows.values()] == [
        ["0.85", "0.05", "0.05", "0.05"],
        ["0.05", "0.05", "0.85", "0.05"],
        ["0.45", "0.05", "0.45", "0.05"],
    ]
    assert "Ties are split evenly" in str(verify.check(rows["split"]))


def test_repeated_next_states_keep_their_rewards_and_zero_probabilities_are_no_edges():
    table = {
        np.int64(0): {0: [(0.25, np.int64(0), 4, False), (0.75, 0, -8.0, np.False_), (0.0, 1, 99, False)]},
        1: {0: [(1.0, 1, 0, False)]},
    }
    result = verify.check(model(SimpleNamespace(unwrapped=SimpleNamespace(P=table)), start=0, discount=0.5))
    assert (result.states, result.true_values) == (("0",), [-10])


def test_taxi_with_factor_features_is_exact():
    env = gym.make("Taxi-v4")
    result = verify.check(model(env, features=verify.one_hot(env.unwrapped.decode)))
    assert (result.arithmetic, len(result.methods.td.b), result.methods.td.rank) == ("exact", 19, 16)
    assert [
        verify.Exact.parse(text) for text in result.to_dict()["methods"]["etd"]["fixed_point"]
    ] == result.methods.etd.fixed_point


def test_built_in_features():
    assert (
        model(features=verify.aggregation(lambda state: state // 8)).to_dict()["features"]
        == [[1, 0]] * 8 + [[0, 1]] * 8
    )
    assert model(features=verify.aggregation("ab" * 8)).to_dict()["features"][:2] == [[1, 0], [0, 1]]
    assert model(features=verify.one_hot()) == model(features="one-hot")
    assert model(features=None, action_features=verify.one_hot()) == model(features=None, action_features="one-hot")


def test_parallel_outcomes_do_not_repeat_a_cycle():
    walks = [(cycle.walk.states, cycle.walk.actions) for cycle in verify.cycles(model(lambda_=0.9)).cycles]
    assert len(set(walks)) == len(walks) > 5


class Windy(FrozenLakeEnv):
    def step(self, action):
        return super().step((action + 2) % 4)


class Misplaced(FrozenLakeEnv):
    def reset(self, **keys):
        self.s, info = 1, super().reset(**keys)[1]
        return self.s, info


class Observing(gym.ObservationWrapper):
    def observation(self, observation):
        return observation


class Charging(Observing):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward - 1, *rest


class TimeLimit(gym.wrappers.TimeLimit):
    def step(self, action):
        return super().step(3 - action)


def lake():
    return gym.make("FrozenLake-v1")


HARMLESS = {
    "TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "RecordVideo", "RenderCollection",
    "HumanRendering", "AddWhiteNoise", "ObstructView",
}  # fmt: skip


@pytest.mark.parametrize("name", [name for name, kind in vars(gym.wrappers).items() if isinstance(kind, type)])
def test_each_of_gymnasiums_wrappers_is_harmless_or_refused_by_name(name):
    # Its own constructor is skipped, as most need another kind of environment.
    kind = getattr(gym.wrappers, name)
    wrapper = object.__new__(type(name, (kind,), {"__del__": lambda self: None}))
    gym.Wrapper.__init__(wrapper, lake().unwrapped)
    if name in HARMLESS:
        assert model(wrapper, target="uniform", behavior="uniform").states == tuple(map(str, range(16)))
    else:
        with pytest.raises(verify.InputError, match=f"wrapper {name} "):
            model(wrapper)


def patched():
    env = gym.make("FrozenLake-v1")
    env.step = lambda action: env.env.step(0)
    return env


def test_a_wrapper_that_leaves_observations_as_they_are_is_passed_over():
    assert model(Observing(gym.make("FrozenLake-v1"))) == model()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Charging(gym.make("FrozenLake-v1")), "wrapper Charging"),
        (lambda: TimeLimit(gym.make("FrozenLake-v1"), 5), "wrapper TimeLimit"),
        (patched, "wrapper TimeLimit"),
        (Misplaced, "started in state 1"),
        (lambda: gym.make("CartPole-v1"), "no transition table"),
        (lambda: gym.make("Taxi-v4", fickle_passenger=True), "fickle_passenger"),
        (lambda: gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda reward: reward - 1), "TransformReward"),
        (lambda: gym.wrappers.TransformObservation(lake(), lambda state: state // 4, None), "TransformObservation"),
        (lambda: gym.wrappers.DelayObservation(lake(), 1), "wrapper DelayObservation"),
        (lambda: gym.wrappers.Autoreset(lake()), "wrapper Autoreset"),
        (lambda: SimpleNamespace(unwrapped=lake().unwrapped, step=None), "wrapper SimpleNamespace"),
        (lambda: gym.make_vec("FrozenLake-v1", 2), "vector of environments"),
        (Windy, "table is not its dynamics"),
    ],
)
def test_an_environment_whose_table_is_missing_or_wrong(make, cause):
    with pytest.raises(verify.InputError, match=cause):
        model(make())


def test_the_environment_is_left_as_it_was():
    env, twin = gym.make("FrozenLake-v1"), gym.make("FrozenLake-v1")
    env.reset(seed=5), twin.reset(seed=5)
    model(env)
    assert [env.step(2)[0] for _ in range(20)] == [twin.step(2)[0] for _ in range(20)]
