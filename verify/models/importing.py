"""Makes models from arrays, Gymnasium environments, simulators and logs.

Each function here gathers its arguments, and one of `importers/` turns them into the keys of a model file.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from numpy.typing import ArrayLike

from theorems.errors import InputError
from verify.models.arguments import (
    Environment,
    FeaturesLike,
    LogLike,
    PerState,
    PolicyLike,
    StepFunction,
    TableLike,
)
from verify.models.importers.arrays import document_from_arrays
from verify.models.importers.continuous.grids import Grid
from verify.models.importers.environments import document_from_environment
from verify.models.model import Model, from_dict
from verify.models.parse.given_numbers import NumberLike
from verify.models.parse.raw import Document, Raw
from verify.support.memory import collector_paused


def _file_keys(
    target: object, behavior: object, features: object, discount: object, lambda_: object, others: Document
) -> dict[str, Raw]:
    """The keywords as a model file spells them."""
    keys = {"target": target, "behavior": behavior, "features": features, "discount": discount, "lambda": lambda_}
    keys |= others
    if "behaviour" in keys:
        if behavior is not None:
            raise InputError("`behavior` is given under two spellings. Keep one.")
        keys["behavior"] = keys.pop("behaviour")
    return keys


def from_arrays(
    transitions: TableLike,
    rewards: NumberLike | TableLike | None = None,
    *,
    layout: str | None = None,
    target: PolicyLike | None = None,
    behavior: PolicyLike | None = None,
    features: FeaturesLike | None = None,
    discount: PerState | None = None,
    lambda_: PerState = 0,
    terminal: int | str | set[int] | set[str] | TableLike | None = None,
    **other_keys: object,
) -> Model:
    """Make a model of an MDP that is held as NumPy, SciPy sparse, SymPy or pandas arrays, or as nested lists.

    Args:
        transitions: The probability of each next state, given the state and action. A row of zeros, or None, is an
            action that the state lacks.
        rewards: One number, or one for each state, each state and action, or each transition. By default they are 0.
        layout: The order of the axes, which is never guessed: "SAS" for (S, A, S′), "ASS" for (A, S, S′) or "SSA" for
            (S, S′, A). In its place, QuantEcon's `s_indices` and `a_indices` give the state and action of each row.
        target: An (S, A) array, an action for each state, a function of the state, "uniform", "optimal" or a `Greedy`.
        behavior: The policy that gathers the data, in the same forms.
        features: An array with a row for each state, a function of the state, `one_hot(...)` or `aggregation(...)`.
        discount: One number, or one for each state, each state and action, or each transition.
        lambda_: One number, one for each state, or a function of the state.
        terminal: The states whose entry ends the episode; or a boolean for each state, each state and action, or each
            transition.
        **other_keys: Other keys of model files, such as `start`. `truncated` marks pairs or transitions as `terminal`
            does. If an end state has a reward, `reward_on` must say whether rewards are paid on "entering", "visiting"
            or "leaving" a state.

    Returns:
        The validated model.

    Example:
        >>> import verify
        >>> moves = [[[1, 0], [0, 1]], [[1, 0], [0, 1]]]
        >>> model = verify.from_arrays(
        ...     moves, layout="SAS", behavior="uniform", target=[1, 1], features=[[1], [2]], discount=0.9
        ... )
        >>> verify.check(model).methods.td.stability
        'unstable'
    """
    own: dict[str, object] = {"transitions": transitions, "rewards": rewards, "layout": layout, "terminal": terminal}
    keys = _file_keys(target, behavior, features, discount, lambda_, {**own, **other_keys})
    return from_dict(document_from_arrays(keys))


def from_gymnasium(
    env: Environment,
    *,
    target: PolicyLike | None = None,
    behavior: PolicyLike | None = None,
    features: FeaturesLike | None = None,
    discount: PerState | None = None,
    lambda_: PerState = 0,
    **other_keys: object,
) -> Model:
    """Make a model of a Gymnasium environment that has a table of transitions, such as FrozenLake or Taxi.

    Args:
        env: An environment with the table `unwrapped.P`. It is refused if a wrapper may change its actions,
            observations, rewards or dynamics. A `TimeLimit` wrapper gives the model its `time_limit`.
        target: An (S, A) array, an action for each state, a function of the state, "uniform", "optimal" or a `Greedy`.
        behavior: The policy that gathers the data, in the same forms.
        features: An array with a row for each state, a function of the state, `one_hot(...)` or `aggregation(...)`.
        discount: One number, one for each state, or a function of the state.
        lambda_: The trace parameter λ, in the same forms.
        **other_keys: Other keys of model files, such as `interest`, `targets` or `action_features`. With
            `time_limit=None`, the model has no time limit.

    Returns:
        The validated model.

    Example:
        >>> import gymnasium, verify
        >>> env = gymnasium.make("FrozenLake-v1")
        >>> model = verify.from_gymnasium(
        ...     env, target="optimal", behavior="uniform", features=verify.one_hot(), discount=0.99
        ... )
        >>> len(model.states), model.to_dict()["time_limit"]
        (16, 100)
    """
    keys = _file_keys(target, behavior, features, discount, lambda_, other_keys)
    return from_dict(document_from_environment(env, keys))


def from_simulator(
    simulator: Environment | StepFunction,
    *,
    grid: Grid | int | Sequence[int],
    target: PolicyLike | None = None,
    behavior: PolicyLike | None = None,
    features: FeaturesLike | None = None,
    discount: PerState | None = None,
    lambda_: PerState = 0,
    actions: int | Sequence[str] | Mapping[str, object] | None = None,
    start: ArrayLike | None = None,
    samples: int | None = None,
    seed: int = 0,
    rollouts: int = 32,
    **other_keys: object,
) -> Model:
    """Make a finite model of a continuous task. Its states are the points of a grid, and verdicts are about it.

    Args:
        simulator: A Gymnasium environment whose observation is its attribute `state`, or a function
            `step(point, action)` that returns the next point, the reward and whether the episode terminated.
        grid: A `Grid`. For an environment, the number of points along each coordinate of its observations will do.
        target: A function from a point to an action or a row of probabilities, or any form that `from_arrays` takes.
        behavior: The behaviour policy, in the same forms.
        features: `tile_coding(...)`, a function of the point, or a row for each point.
        discount: A number, or a function of the point.
        lambda_: A number, or a function of the point.
        actions: Their number, or a mapping from names to what the simulator takes. By default, an environment's own.
        start: A point, a list of equally likely points, or "uniform". By default, an environment's resets.
        samples: The steps to draw for each point and action. A random simulator needs it.
        seed: It seeds an environment's resets and steps.
        rollouts: How many runs of each policy in the simulator the model is held against. With 0, there are none.
        other_keys: Keys of model files. A `TimeLimit` wrapper gives the `time_limit`; None leaves that out.

    Returns:
        A `Model`, whose state i is point i of the grid. Its notes, which every result shows, say how it was made,
        and how far it is from the simulator.

    Example:
        >>> import verify
        >>> def drift(point, action):
        ...     return point + (0.3 if action else -0.3), 0, False
        >>> verify.from_simulator(drift, grid=verify.Grid(0, 1, 5), actions=2, behavior="uniform", target=1,
        ...                       features=verify.tile_coding(2, 2), discount=0.9)
        <Model 'A simulator on a grid of 5 points'>
    """
    from verify.models.importers.continuous.rollouts import comparison_notes
    from verify.models.importers.continuous.simulators import spec_from_simulator

    own: dict[str, object] = {
        "grid": grid,
        "actions": actions,
        "start": start,
        "samples": samples,
        "seed": seed,
        "rollouts": rollouts,
    }
    keys = _file_keys(target, behavior, features, discount, lambda_, {**own, **other_keys})
    with collector_paused():
        spec, stepper, points = spec_from_simulator(simulator, keys)
        model = Model(spec)
    return model.replace(notes=comparison_notes(model.spec, stepper, points, keys))


def from_log(
    log: LogLike,
    *,
    target: PolicyLike | None = None,
    behavior: PolicyLike | None = None,
    features: FeaturesLike | None = None,
    discount: PerState | None = None,
    lambda_: PerState = 0,
    grid: Grid | None = None,
    columns: Mapping[str, str | Sequence[str] | None] | None = None,
    autoreset: str | None = None,
    uncovered: Literal["refuse", "restrict"] = "refuse",
    **other_keys: object,
) -> Model:
    """Make the model in which each outcome is as likely as it is frequent in a log. Verdicts are about that model.

    Args:
        log: A DataFrame or a mapping of columns, with a row for each step in order of time: `state`, `action`,
            `reward` and `next`, and any of `terminal`, `truncated` and `episode`. Without `next`, as in D4RL, each
            step reaches the state that is logged after it. A Minari data set, or a list of episodes, also serves.
        target: A function from a state to an action or a row of probabilities, or any form that `from_arrays` takes.
        behavior: The behaviour policy. By default it is the frequency of each action in the log.
        features: A function of the state, a row for each state or, with a grid, `tile_coding(...)`.
        discount: A number, or a function of the state.
        lambda_: A number, or a function of the state.
        grid: For states that are points. Each is moved to the nearest point of this grid.
        columns: Other headings, such as `{"state": ["x", "v"], "terminal": "goal", "truncated": None}`.
        autoreset: How the log passes from one episode to the next, in Gymnasium's terms: "next-step" if a row is spent
            on each reset, "same-step" if `next` then holds the new start, or "disabled". By default the rows show it.
        uncovered: What to do if the model needs steps that the log lacks: "refuse", or "restrict" it to the log.
        other_keys: Keys of model files. `weighting="visits"` weights states as the log does, in any order of rows.

    Returns:
        A `Model`. Its notes, which every result shows, say how thinly the log covers it.

    Example:
        >>> import verify
        >>> log = {"state": [0, 1, 1], "action": [0, 0, 0], "reward": [0, 0, 1], "next": [1, 1, 0]}
        >>> verify.from_log(log, target=0, features=[[1], [2]], discount=0.9)
        <Model 'A log of 3 steps'>
    """
    from verify.models.importers.continuous.logs import document_from_log

    own: dict[str, object] = {"grid": grid, "columns": columns, "autoreset": autoreset, "uncovered": uncovered}
    keys = _file_keys(target, behavior, features, discount, lambda_, {**own, **other_keys})
    return from_dict(document_from_log(log, keys))
