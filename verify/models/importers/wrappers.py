"""Decides what each wrapper of a Gymnasium environment means for a model, and copies the environment inside them.

A model is made from the innermost environment. So a wrapper is either honoured (`TimeLimit`), harmless (it records,
renders or checks, or leaves every observation as it is), or refused by name. Gymnasium itself is never imported.
"""

import copy
from collections.abc import Iterator, Sequence

import numpy as np

from theorems.errors import InputError
from verify.models.parse.raw import Raw

_ACTING = frozenset({"step", "reset"})
_PASSING_ON = frozenset({
    "Env", "Wrapper", "ObservationWrapper", "TimeLimit", "OrderEnforcing", "PassiveEnvChecker",
    "RecordEpisodeStatistics", "RecordVideo", "RenderCollection", "HumanRendering",
})  # fmt: skip
"""Gymnasium's classes whose own `step` and `reset` pass on what happens."""
_UNWRAP = "To check the environment without its wrappers, pass `env.unwrapped`, and any `time_limit`."
_OBSERVATIONS_PROBED = 2000


def innermost(environment: Raw) -> Raw:
    return getattr(environment, "unwrapped", environment)


def name_of(environment: Raw) -> str:
    return str(getattr(getattr(environment, "spec", None), "id", type(innermost(environment)).__name__))


def time_limit_of(environment: Raw) -> int | None:
    limits = (wrapper._max_episode_steps for wrapper in _wrappers(environment) if _is_a(wrapper, "TimeLimit"))
    return min(limits, default=None)


def require_one_environment(environment: Raw) -> None:
    if hasattr(innermost(environment), "num_envs"):
        raise InputError("this is a vector of environments. Give one of them, as `gymnasium.make` returns it.")


def require_harmless_wrappers(environment: Raw, observations: Sequence[Raw]) -> None:
    """Refuse any wrapper that may change what happens, or that changes one of these observations."""
    for wrapper in _wrappers(environment):
        name = type(wrapper).__name__
        if _is_a(wrapper, "Autoreset"):
            raise InputError(
                f"the wrapper {name} spends a step on each reset, which a model does not have. If your learner skips "
                f"those steps, leave the wrapper out. {_UNWRAP}"
            )
        if _is_a(wrapper, "ObservationWrapper") and not _keeps(wrapper, observations):
            raise InputError(
                f"{name_of(environment)}: the wrapper {name} changes its observations, and features and policies here "
                "are functions of the state. If an observation depends on the state alone, compute it within those "
                f"functions. {_UNWRAP}"
            )
        if not _passes_on(wrapper):
            raise InputError(
                f"the wrapper {name} may change the actions, observations, rewards or dynamics, and the model would "
                f"not show it. {_UNWRAP}"
            )


def twin_of(inner: Raw, shared: Sequence[object] = ()) -> Raw:
    """A copy that can be stepped without disturbing the environment. It raises TypeError if there can be none."""
    copies = {id(part): part for part in shared}
    twin = copy.deepcopy(inner, copies)
    # `EzPickle` copies by calling the constructor again, which loses whatever was set afterwards.
    vars(twin).update(copy.deepcopy(vars(inner), copies))
    twin.render_mode = None
    return twin


def _wrappers(environment: Raw) -> Iterator[Raw]:
    """From the outside in. One that does not hold the next as `env` is the last to be seen."""
    inner = innermost(environment)
    while environment is not inner and (hasattr(environment, "env") or hasattr(environment, "step")):
        yield environment
        environment = getattr(environment, "env", inner)


def _is_a(wrapper: object, name: str) -> bool:
    return any(base.__name__ == name for base in type(wrapper).__mro__)


def _passes_on(wrapper: object) -> bool:
    """Whether every `step` and `reset` that the wrapper could run is one of Gymnasium's that pass on what happens."""
    acting = [kind for kind in type(wrapper).__mro__ if _ACTING & set(vars(kind))]
    trusted = all(x.__name__ in _PASSING_ON and x.__module__.partition(".")[0] in ("gymnasium", "gym") for x in acting)
    return bool(acting) and trusted and hasattr(wrapper, "env") and not _ACTING & set(vars(wrapper))


def _keeps(wrapper: Raw, observations: Sequence[Raw]) -> bool:
    """Whether a copy of the wrapper returns each observation as it is, many times over."""
    try:
        twin = copy.deepcopy(wrapper, {id(wrapper.env): wrapper.env})
        rounds = 1 + _OBSERVATIONS_PROBED // len(observations)
        return all(np.array_equal(twin.observation(copy.copy(seen)), seen) for seen in [*observations] * rounds)
    except Exception:
        # It needs more than the observation, such as a picture of a running environment.
        return False
