"""Makes a function, or a Gymnasium environment, into a simulator that can take one step from any point."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Floats
from verify.models.importers.continuous.grids import whole_count
from verify.models.importers.wrappers import (
    innermost,
    name_of,
    require_harmless_wrappers,
    require_one_environment,
    time_limit_of,
    twin_of,
)
from verify.models.parse.entries import described, is_list
from verify.models.parse.raw import Document, Raw
from verify.support import limits

RESETS = 256
_PROBE_STEPS = 200
_FAR = 1e6
_USE_A_FUNCTION = "Give a function `step(point, action)` in its place."


class SimulatedStep(NamedTuple):
    next: Raw
    reward: Raw
    terminal: bool
    truncated: bool

    def same_as(self, other: "SimulatedStep") -> bool:
        return self[1:] == other[1:] and (self.terminal or np.array_equal(self.next, other.next))


@dataclass(frozen=True)
class Simulator:
    name: str
    actions: Document
    """What `step` is given for each action's name."""
    step: Callable[[Floats, Raw], SimulatedStep]
    starts: Sequence[Raw] = ()
    box: tuple[Raw, Raw] | None = None
    time_limit: int | None = None


def read_simulator(raw: Raw, actions: Raw, seed: int) -> Simulator:
    if hasattr(raw, "step") and hasattr(raw, "reset"):
        return _of_environment(raw, actions, seed)
    if not callable(raw):
        raise InputError(
            f"expected an environment, as `gymnasium.make` returns it, or a function, and found {described(raw)}."
        )

    def step(point: Floats, action: Raw) -> SimulatedStep:
        match raw(point, action):
            case (following, reward, bool() | np.bool_() as terminated):
                return SimulatedStep(np.array(following), reward, bool(terminated), False)
        raise InputError("the simulator must return the next point, the reward, and True or False for terminated.")

    return Simulator("A simulator", _actions(actions), step)


def _actions(raw: Raw) -> Document:
    if isinstance(raw, int | np.integer):
        limits.require_at_most(limits.ACTIONS, int(raw), "actions")
        return {str(action): action for action in range(whole_count(raw, "actions"))}
    # In a list of numbers such as -1, 0, 1, a policy's 1 could be a place or a value.
    if (isinstance(raw, Mapping) or is_list(raw)) and len(raw) and all(isinstance(name, str) for name in raw):
        return raw if isinstance(raw, Mapping) else {name: name for name in raw}
    raise InputError(
        "actions: give their number, or a mapping from names to what the simulator takes, such as "
        "{'left': [-1.0], 'right': [1.0]}."
    )


def _of_environment(environment: Raw, actions: Raw, seed: int) -> Simulator:
    require_one_environment(environment)
    inner, name = innermost(environment), name_of(environment)
    space: Raw = getattr(inner, "observation_space", None)
    choices: Raw = getattr(inner, "action_space", None)
    if not hasattr(space, "low"):
        advice = "Use `from_gymnasium`." if hasattr(inner, "P") else _USE_A_FUNCTION
        raise InputError(f"{name}: its observations are not points of a box. {advice}")
    if actions is None and type(choices).__name__ == "Discrete":
        actions = {str(action): action for action in range(int(choices.start), int(choices.start + choices.n))}
    else:
        actions = {key: np.array(value) if is_list(value) else value for key, value in _actions(actions).items()}
    try:
        twin = twin_of(inner)
    except TypeError:
        raise InputError(f"{name} cannot be copied, and stepping it would disturb it. {_USE_A_FUNCTION}") from None
    _require_settable_state(twin, list(actions.values()), name)

    def step(point: Floats, action: Raw) -> SimulatedStep:
        _put(twin, point)
        return _stepped(twin, action)

    twin.reset(seed=seed)
    starts = [twin.reset()[0] for _ in range(RESETS)]
    # Starts alone could miss a wrapper that clips, so points from all over the box are tried too.
    low, high = np.clip(space.low, -_FAR, _FAR), np.clip(space.high, -_FAR, _FAR)
    spread = np.random.default_rng(0).uniform(low, high, (RESETS, *low.shape)).astype(low.dtype)
    require_harmless_wrappers(environment, [*starts, low, high, *spread])
    return Simulator(name, actions, step, starts, (space.low, space.high), time_limit_of(environment))


def _put(twin: Raw, point: Floats) -> None:
    # An environment may remember that it has ended, as CartPole does.
    twin.reset()
    twin.state = point


def _stepped(twin: Raw, action: Raw) -> SimulatedStep:
    following, reward, terminated, truncated, _ = twin.step(action)
    return SimulatedStep(np.array(following), reward, bool(terminated), bool(truncated))


def _require_settable_state(twin: Raw, actions: Sequence[Raw], name: str) -> None:
    """Follow a short run, and see that each of its steps comes out the same from nothing but `state` and the seed."""
    other, choices = twin_of(twin), np.random.default_rng(0)
    other.reset(seed=1)
    seen = twin.reset(seed=0)[0]
    for seed in range(_PROBE_STEPS):
        state = getattr(twin, "state", None)
        if state is None or np.shape(state) != np.shape(seen) or not np.allclose(state, seen, rtol=1e-5, atol=1e-7):
            raise InputError(f"{name}: its observation is not its attribute `state`. {_USE_A_FUNCTION}")
        _put(other, np.array(state))
        twin.np_random, other.np_random = np.random.default_rng(seed), np.random.default_rng(seed)
        action = actions[int(choices.integers(len(actions)))]
        outcome = _stepped(twin, action)
        if not outcome.same_as(_stepped(other, action)):
            raise InputError(f"{name}: its steps depend on more than its attribute `state`. {_USE_A_FUNCTION}")
        seen = twin.reset()[0] if outcome.terminal or outcome.truncated else outcome.next
