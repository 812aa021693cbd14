"""Logs as vector environments, D4RL and Minari store them. Each must give the model of its real steps."""

from fractions import Fraction
from itertools import chain
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.vector import AutoresetMode

import verify

HEADINGS = ["state", "action", "reward", "next", "terminal", "truncated"]
HALF = {"target": "uniform", "discount": 0.5}
LAKE = {"target": "uniform", "discount": 0.9, "features": lambda state: (1, state), "uncovered": "restrict"}


def table(rows):
    return pd.DataFrame(rows, columns=HEADINGS[: len(rows[0])])


def counted_model(log, **keys):
    document = verify.from_log(log, **LAKE | keys).to_dict()
    return {key: value for key, value in document.items() if key != "notes"}


def test_reset_rows_are_no_steps():
    log = table(([(0, 0, 0, 1, False), (1, 0, 1, 2, True), (2, 0, 0, 0, False)] * 5)[:-1])
    result = verify.check(verify.from_log(log, features=lambda state: (1,), **HALF))
    # (w/2 − w) + (1 − w) = 0.
    assert list(result.methods.td.limit) == [Fraction(2, 3)] and "4 rows in which" in " ".join(result.notes)
    kept = verify.from_log(log, features=lambda state: (1,), autoreset="disabled", **HALF)
    assert list(verify.check(kept).methods.td.limit) == [Fraction(10, 19)]


D4RL = pd.DataFrame({"observations": [0, 1, 1] * 4, "actions": 0, "rewards": [0, 1, 1] * 4, "timeouts": [0, 0, 1] * 4})
EPISODE = {"observations": [0, 1, 1, 1], "actions": [0] * 3, "rewards": [0, 1, 1], "truncations": [False, False, True]}
LABELLED = D4RL.drop(columns="timeouts").assign(episode=np.arange(12) // 3)


@pytest.mark.parametrize(
    "log",
    [
        D4RL,
        dict(D4RL.items()) | {"infos/qpos": np.zeros(12), "metadata/algorithm": "SAC"},
        D4RL.rename(columns={"observations": "state", "timeouts": "truncated"}),
        D4RL.assign(next_observations=D4RL.observations.shift(-1, fill_value=0)),
        D4RL.assign(next_observations=D4RL.observations.shift(-1)),
        LABELLED,
        LABELLED.assign(next=LABELLED.groupby("episode").observations.shift(-1)),
        EPISODE,
        [EPISODE] * 3,
        [SimpleNamespace(id=7, infos={}, terminations=[False] * 3, **EPISODE)] * 3,
        table([(0, 0, 0), (1, 0, 1), (1, 0, 1), (1, None, None)] * 3),
    ],
)
def test_no_step_leads_into_the_following_episode(log):
    # v₁ = 1 + v₁/2 and v₀ = v₁/2.
    assert list(verify.check(verify.from_log(log, features=verify.one_hot(), **HALF)).true_values) == [1, 2]


def vector_run(name, mode, steps=400):
    """The arrays that a training loop stores, and the real steps of each environment in turn."""
    envs = gym.make_vec(name, 3, "sync", vector_kwargs={"autoreset_mode": mode}, max_episode_steps=9)
    envs.action_space.seed(0)
    state, rows, real, ended = envs.reset(seed=0)[0], [], [[], [], []], np.zeros(3, dtype=bool)
    for step in range(steps):
        action = envs.action_space.sample()
        following, reward, terminal, truncated, _ = envs.step(action)
        rows.append((state, action, reward, following, terminal, truncated))
        for at, own in enumerate(real):
            if mode == AutoresetMode.SAME_STEP and truncated[at] and not terminal[at]:
                own[-1][-1] = True
            elif mode == AutoresetMode.SAME_STEP or not ended[at]:
                own.append([column[at] for column in rows[-1]])
                own[-1][-1] |= step == steps - 1
        state, ended = following, terminal | truncated
    return dict(zip(HEADINGS, map(np.array, zip(*rows, strict=True)), strict=True)), table([*chain(*real)])


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("name", ["FrozenLake-v1", "Taxi-v4", "CartPole-v1"])
def test_real_vector_environments(name, mode):
    arrays, real = vector_run(name, mode)
    keys = {"grid": verify.Grid([-1] * 4, [1] * 4, 3), "features": lambda point: point} if "Cart" in name else {}
    expected = counted_model(real, autoreset="disabled", **keys)
    flat = {key: column.reshape(-1, *column.shape[2:]) for key, column in arrays.items()}
    longer = {key: column for key, column in arrays.items() if key != "next"}
    longer["state"] = np.concatenate([arrays["state"], arrays["next"][-1:]])
    for log in (arrays, flat, longer):
        assert counted_model(log, **keys) == expected
    assert counted_model(arrays, autoreset=mode, **keys) == expected


def test_an_episode_that_happens_to_end_at_the_start_keeps_its_last_step():
    rows = [
        (0, 0, 1, 0, False, False),
        (0, 0, 1, 1, False, False),
        (1, 0, 5, 0, False, True),
        (0, 0, 1, 0, False, False),
    ]
    assert verify.from_log(table(rows), **LAKE).rewards.tolist() == [[1], [5]]


def test_rows_that_could_be_resets_or_steps_are_refused():
    log = table([(0, 0, 0, 0, False), (0, 0, 1, 0, True)] * 4)
    with pytest.raises(verify.InputError, match="autoreset='next-step'"):
        verify.from_log(log, **LAKE)
    shuffled = table([(0, 0, 0, 1, False)] * 3 + [(2, 0, 0, 0, False)] * 2 + [(1, 0, 1, 2, True)] * 3)
    with pytest.raises(verify.InputError, match="in order of time"):
        verify.from_log(shuffled, weighting="visits", **LAKE)


@pytest.mark.parametrize(("low", "high"), [(1, 2), (9, 10), (-3, 5), (0, 7), (0, 10**12)])
@pytest.mark.parametrize("action", [0, 1, -1])
def test_ids_need_not_count_from_zero(low, high, action):
    log = table([(low, action, 1, high), (high, action, 0, low)] * 3)
    rows = {low: (1, 0), high: (0, 1)}
    for keys in (
        {"features": rows.__getitem__},
        {"features": [(1, 0), (0, 1)]},
        {"features": verify.one_hot()},
        {"action_features": lambda state, taken: {action: rows}[taken][state]},
    ):
        result = verify.check(verify.from_log(log, target=action, discount=0.5, **keys))
        assert list(result.true_values) == [Fraction(4, 3), Fraction(2, 3)]


def test_a_table_with_a_row_for_every_id_is_read_by_position():
    model = verify.from_log(table([(1, 0, 1, 2), (2, 0, 0, 1)]), features=[[5], [6], [7]], **HALF)
    assert model.problem().features.tolist() == [[6], [7]]


@pytest.mark.parametrize(
    ("log", "keys", "complaint"),
    [
        ([{"state": 0, "action": 0, "reward": 0, "next": 0}] * 2, {}, "expected a DataFrame"),
        (EPISODE | {"observations": [0] * 5}, {}, "equally long"),
        (EPISODE | {"observations": {"goal": [0] * 4}}, {}, "`Dict` space"),
        (D4RL.assign(terminals=False, after=1), {}, "no column is headed `next`"),
        ({key: np.zeros((4, 3)) for key in HEADINGS[:3]}, {}, "which axis is time"),
        (D4RL.assign(next=1), {"autoreset": "next-step"}, "must be followed by a row"),
        (D4RL, {"autoreset": "always"}, "autoreset: expected"),
    ],
)
def test_bad_input(log, keys, complaint):
    with pytest.raises(verify.InputError, match=complaint):
        verify.from_log(log, **LAKE | keys)
