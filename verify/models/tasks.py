"""Models of tasks whose probabilities are not known: from a simulator on a grid, or from a log of transitions."""

from collections.abc import Mapping
from typing import Any

from verify.models.importers.continuous.grids import Grid
from verify.models.importers.continuous.logs import document_from_log
from verify.models.importers.continuous.rollouts import RUNS, comparison_notes
from verify.models.importers.continuous.simulators import spec_from_simulator
from verify.models.importing import with_file_keys
from verify.models.model import Model, from_dict
from verify.support.memory import collector_paused


def from_simulator(
    simulator: Any,
    *,
    grid: Any,
    target: Any = None,
    behavior: Any = None,
    features: Any = None,
    discount: Any = None,
    lambda_: Any = 0,
    actions: Any = None,
    start: Any = None,
    samples: int | None = None,
    seed: int = 0,
    rollouts: int = RUNS,
    **other_keys: Any,
) -> Model:
    """A finite model of a continuous task. Its states are the points of a grid, and verdicts are about that model.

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
    given = {"target": target, "behavior": behavior, "features": features, "discount": discount, "lambda_": lambda_}
    given |= {"grid": grid, "actions": actions, "start": start, "samples": samples, "seed": seed, "rollouts": rollouts}
    keys = with_file_keys(given | other_keys)
    with collector_paused():
        spec, stepper, points = spec_from_simulator(simulator, keys)
        model = Model(spec)
    return model.replace(notes=comparison_notes(model.spec, stepper, points, keys))


def from_log(
    log: Any,
    *,
    target: Any = None,
    behavior: Any = None,
    features: Any = None,
    discount: Any = None,
    lambda_: Any = 0,
    grid: Grid | None = None,
    columns: Mapping[str, Any] | None = None,
    autoreset: str | None = None,
    uncovered: str = "refuse",
    **other_keys: Any,
) -> Model:
    """The model in which each outcome is as likely as it is frequent in a log. Verdicts are about that model.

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
    given = {"target": target, "behavior": behavior, "features": features, "discount": discount, "lambda_": lambda_}
    given |= {"grid": grid, "columns": columns, "autoreset": autoreset, "uncovered": uncovered}
    return from_dict(document_from_log(log, with_file_keys(given | other_keys)))
