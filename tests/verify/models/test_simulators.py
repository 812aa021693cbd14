"""`from_simulator`, its grids and its tile coding."""

from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest

import verify
from verify import Grid, tile_coding

LINE = {"grid": Grid(0, 1, 5), "actions": 1, "behavior": 0, "target": 0, "features": "one-hot", "discount": "1/2"}
CAR = {"grid": 6, "behavior": "uniform", "target": 2, "features": tile_coding(2, 2), "discount": 0.9}


def pump(point):
    return 2 if point[1] >= 0 else 0


def halve(point, action):
    return point / 2 + 0.25, point[0], False


def notes(model):
    return " ".join(model.to_dict()["notes"])


@pytest.mark.parametrize("shape", [(2,), (4, 7), (3, 2, 5, 4)])
def test_interpolation_averages_to_the_point_from_its_own_cell(shape):
    grid = Grid([-1] * len(shape), np.arange(len(shape)) + 0.5, shape)
    points = np.vstack([np.random.default_rng(0).uniform(grid.low, grid.high, (200, len(shape))), grid.points])
    states, weights = grid.interpolated(points)
    spacing = (grid.high - grid.low) / (np.array(shape) - 1)
    assert (weights >= 0).all() and (weights.sum(axis=1) == 256).all()
    assert (abs(np.einsum("pc,pcx->px", weights / 256, grid.points[states]) - points) <= spacing / 511).all()
    assert (abs(grid.points[states] - points[:, None]) <= spacing * 1.01).all()
    distances = (((points[:, None] - grid.points) / spacing) ** 2).sum(axis=2)
    assert (grid.nearest(points) == distances.argmin(axis=1)).all()


def test_points_share_a_tile_when_its_formula_says_so():
    grid, tilings, tiles = Grid([0, 0], [1, 1], (14, 11)), 4, (3, 2)
    active = tile_coding(tilings, tiles).active(grid)
    for tiling in range(tilings):
        shifts = [Fraction(tiling, tilings), Fraction(3 * tiling, tilings)]
        # The upper edge of the box belongs to the tile below it.
        inside = [
            [min(Fraction(x, n - 1), Fraction(999, 1000)) for x, n in zip(at, grid.shape, strict=True)]
            for at in grid.positions.tolist()
        ]
        cells = [
            tuple((x * n + shift) // 1 for x, n, shift in zip(point, tiles, shifts, strict=True)) for point in inside
        ]
        assert len(set(cells)) == len(set(active[:, tiling])) == len(set(zip(cells, active[:, tiling], strict=True)))
    table = tile_coding(tilings, tiles).matrix(grid).toarray()
    assert table.max() == 1 and (table.sum(axis=1) == tilings).all() and table.any(axis=0).all()


def test_linear_dynamics_keep_their_values():
    # v(x) = x + v(x/2 + 1/4)/2 is solved by 4x/3 + 1/3, and interpolation is exact for a linear function.
    result = verify.check(verify.from_simulator(halve, weighting="uniform", **LINE))
    assert list(result.true_values) == [Fraction(at + 1, 3) for at in range(5)]


def test_a_simulator_of_theta_to_two_theta_diverges_as_it_does():
    settings = {"grid": Grid(1, 2, 2), "behavior": "uniform", "target": "right", "features": lambda point: point}
    model = verify.from_simulator(
        lambda _, to: (to, 0, False), actions={"left": 1, "right": 2}, discount=0.9, **settings
    )
    assert verify.check(model).methods.td.C == verify.check("theta-2theta").methods.td.C


def test_mountain_car_has_the_values_of_real_episodes():
    env = gym.make("MountainCar-v0")
    grid = Grid(env.observation_space.low, env.observation_space.high, 41)
    model = verify.from_simulator(env, **CAR | {"grid": 41, "target": pump, "discount": 0.99, "time_limit": None})
    result = verify.check(model, methods=["td"])
    for point in [(-0.5, 0.02), (-0.9, 0.03), (0, 0.045), (-0.6, -0.04)]:
        state, steps = grid.nearest(point), 1
        env.reset()
        env.unwrapped.state = grid.points[state]
        while not env.step(pump(env.unwrapped.state))[2]:
            steps += 1
        assert float(result.true_values[result.index(state)]) == pytest.approx(100 * (0.99**steps - 1), rel=0.1)
    assert "on a grid of 41 × 41 points" in str(result) and "not about the task itself" in " ".join(str(result).split())


def test_an_environment_gives_its_limit_and_start_and_is_left_alone(tmp_path):
    env = gym.make("MountainCar-v0")
    before = env.reset(seed=1)[0]
    model = verify.from_simulator(env, **CAR)
    document, points = model.to_dict(), Grid([-1.2, -0.07], [0.6, 0.07], 6).points
    assert document["time_limit"] == 200 and np.allclose(env.unwrapped.state, before)
    start = document["start"] if isinstance(document["start"], dict) else dict(enumerate(document["start"]))
    assert sum(float(Fraction(x)) * points[int(at)] for at, x in start.items()) == pytest.approx([-0.5, 0], abs=0.01)
    model.save(tmp_path / "car.yaml")
    assert verify.load(tmp_path / "car.yaml") == model == verify.from_simulator(env, **CAR)
    assert "not about the task itself" in notes(model.replace(discount=0.5))


def test_each_action_gets_its_own_tiles():
    env = gym.make("MountainCar-v0")
    by_state = verify.from_simulator(env, **CAR).features
    by_pair = verify.from_simulator(env, **CAR | {"features": None, "action_features": CAR["features"]}).features
    flat, table = np.array(by_pair, dtype=int).reshape(36 * 3, -1), np.array(by_state, dtype=int)
    assert (flat @ flat.T == np.kron(table @ table.T, np.eye(3))).all()


def test_a_random_simulator_needs_samples():
    rng = np.random.default_rng(0)

    def coin(point, action):
        return point, int(rng.random() < 0.25), False

    with pytest.raises(verify.InputError, match="random"):
        verify.from_simulator(coin, **LINE)
    rewards = verify.from_simulator(coin, samples=2000, weighting="uniform", **LINE).rewards
    assert rewards.astype(float) == pytest.approx(0.25, abs=0.04)


def test_notes_say_what_the_grid_loses():
    settings = LINE | {"weighting": "uniform"}
    assert "2 left the grid's box" in notes(verify.from_simulator(lambda x, _: (x + 0.3, 0, False), **settings))
    assert "5 moved too little" in notes(verify.from_simulator(lambda x, _: (x * 0.9999 + 2e-5, 0, False), **settings))
    assert "coarser" in notes(verify.from_simulator(halve, **settings | {"features": tile_coding(2, 3)}))
    resolved = verify.from_simulator(halve, rollouts=0, **settings | {"features": tile_coding(2, 2)})
    assert len(resolved.to_dict()["notes"]) == 1


def test_a_coarse_mountain_car_is_said_not_to_hold_up():
    model = verify.from_simulator(gym.make("MountainCar-v0"), **CAR | {"grid": 20, "target": pump, "discount": 0.99})
    shown = " ".join(str(verify.check(model)).split())
    # Random pushes do not reach the goal within the time limit.
    assert "does not hold up" in shown and "200 steps, 0 terminated" in shown


def test_the_gap_is_that_between_the_model_and_a_true_return():
    def jump(point, action):
        return np.array([0.5]), point[0] ** 2, bool(point[0] > 0)

    settings = LINE | {"grid": Grid(0, 1, 2), "start": 0, "time_limit": 1, "discount": 0.5}
    # From 0 the task earns 0 + (1/2)(1/4). In the model v₁ = 1, and v₀ = (v₀ + v₁)/4 = 1/3.
    found = notes(verify.from_simulator(jump, **settings))
    assert "a return of 0.3333 and the simulator 0.125" in found and "squared gap is 0.043" in found
    assert "does not hold up" in found
    assert "does not hold up" not in notes(verify.from_simulator(halve, start="uniform", time_limit=5, **LINE))


def test_a_policy_that_is_defined_only_on_the_grid():
    on_grid = dict.fromkeys(LINE["grid"].points[:, 0].tolist(), 0)
    model = verify.from_simulator(halve, weighting="uniform", **LINE | {"target": lambda point: on_grid[point[0]]})
    assert "could not be held against its simulator" in notes(model) and "KeyError" in notes(model)


class Paying(gym.Env, gym.utils.EzPickle):
    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(1)

    def __init__(self):
        gym.utils.EzPickle.__init__(self)
        self.pay = 1

    def reset(self, seed=None):
        self.state = np.zeros(1)
        return self.state, {}

    def step(self, action):
        return self.state, self.pay, False, False, {}


def test_attributes_that_were_set_on_an_ezpickle_environment_are_kept():
    env = Paying()
    env.pay = 7
    assert verify.from_simulator(env, **LINE).rewards.tolist() == [[7]] * 5


class Tiring(gym.Env):
    """Its reward depends on a count of steps that `state` does not hold."""

    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(3)

    def reset(self, seed=None):
        self.state, self.steps = np.zeros(1), 0
        return self.state, {}

    def step(self, action):
        self.steps += 1
        return self.state, -self.steps, False, False, {}


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: gym.make("Acrobot-v1"), "not its attribute `state`"),
        (lambda: gym.make("CartPole-v1"), "must be finite"),
        (lambda: gym.make("FrozenLake-v1"), "from_gymnasium"),
        (lambda: gym.make("MountainCarContinuous-v0"), "actions: give"),
        (lambda: gym.wrappers.ClipReward(gym.make("MountainCar-v0"), 0, 1), "ClipReward"),
        (lambda: gym.wrappers.NormalizeObservation(gym.make("MountainCar-v0")), "changes its observations"),
        (lambda: gym.wrappers.Autoreset(gym.make("MountainCar-v0")), "wrapper Autoreset"),
        (lambda: gym.make_vec("MountainCar-v0", 2), "vector of environments"),
        (Tiring, "more than its attribute"),
        (lambda: "MountainCar-v0", "expected an environment"),
    ],
)
def test_environments_that_would_be_misread_are_refused(make, complaint):
    with pytest.raises(verify.InputError, match=complaint):
        verify.from_simulator(make(), **CAR)


@pytest.mark.parametrize(
    ("step", "changes", "complaint"),
    [
        (lambda x, _: (x, False, 0), {}, "True or False"),
        (lambda x, _: (x * np.nan, 0, False), {}, "not finite"),
        (lambda x, _: ([0, 0], 0, False), {}, "shape"),
        (lambda x, _: (x, [0, 1], False), {}, "one number"),
        (halve, {"grid": 5}, "no box"),
        (halve, {"actions": [-1, 1]}, "mapping from names"),
        (halve, {"start": 2}, "outside"),
        (halve, {"features": verify.one_hot()}, "numbered states"),
        (halve, {"features": tile_coding(2, (2, 2))}, "each of the 1 coordinates"),
        (halve, {"samples": 10**8}, "past the limit"),
    ],
)
def test_bad_input(step, changes, complaint):
    with pytest.raises(verify.InputError, match=complaint):
        verify.from_simulator(step, **LINE | changes)
