"""`search`: the simplest model that can be found for which some claims hold."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from numbers import Integral, Real
from typing import Any

from theorems.errors import InputError, LimitError
from theorems.mean.analysis import Progress, silent
from verify.commands.check import check
from verify.models.methods import Choice, MethodSources, read_methods, with_those_named
from verify.models.model import Model, ModelSource, from_dict, load
from verify.results.check import Result
from verify.results.expectations import OF_TRACES, Expectation, read_expectations
from verify.results.search import FORMAT, Covered, Search
from verify.searching.executors import require_executor, threads
from verify.searching.families import VARIABLE, Document, Family, Limits, Shape, Variations
from verify.searching.grids import LARGEST
from verify.searching.hunting import Hunt
from verify.searching.screen import Claim, screen_for
from verify.support.text import counted, one_or_many

Predicate = Callable[[Result], Any]
Sizes = int | str | tuple[int, int] | range
SECONDS = 20
SIZES = {"states": (2, 4), "actions": (1, 2), "features": (1, 2)}
_MOST = {"states": 8, "actions": 4, "features": 8}


def search(
    where: str | Predicate | Iterable[str | Predicate],
    *,
    methods: MethodSources = None,
    states: Sizes | None = None,
    actions: Sizes | None = None,
    features: Sizes | None = None,
    on_policy: bool = False,
    deterministic_target: bool = False,
    state_lambda: bool = False,
    action_values: bool = False,
    average_reward: bool = False,
    discount: Any = None,
    lambda_: Any = None,
    largest: int = LARGEST,
    model: ModelSource | None = None,
    vary: str | Iterable[str] = (),
    target: str | None = None,
    seed: int = 0,
    seconds: float = SECONDS,
    executor: Executor | None = None,
    progress: Progress = silent,
) -> Search:
    """Look for the simplest model for which all the claims hold: fewest states, actions and features, then numbers.

    Args:
        where: Claims such as "td:lambda=1/2=unstable" or "error(etd) > error(td)", and functions that take the
            result of `check` and return whether it will do. Those are not screened, and so are far slower.
        methods: Rules of your own that the claims name, and any methods that the functions look at.
        states: How many, as a number or as (fewest, most). By default 2 to 4.
        actions: The same. By default 1 to 2.
        features: The same. By default 1 to 2.
        on_policy: Whether the target must be the behaviour.
        deterministic_target: Whether the target must take one action in each state.
        state_lambda: Whether λ may differ between states.
        action_values: Whether the features are of states and actions.
        average_reward: Whether the criterion is average reward.
        discount: A discount for every candidate.
        lambda_: A λ for every candidate.
        largest: The largest numerator or denominator to use.
        model: A model to keep as it is, but for the keys in `vary`.
        vary: Some of "features", "behavior", "target", "discount" and "lambda". By default the features.
        target: Which of the targets of `model` to keep.
        seed: The same seed gives the same model on any executor, unless the time runs out.
        seconds: The time budget.
        executor: Any `concurrent.futures` executor. By default there is a thread for each core.
        progress: A function that is told how far the search has come.

    Returns:
        A `Search`, whose `model` is None if none was found.

    Example:
        >>> import verify
        >>> found = verify.search("td=unstable", states=2, actions=2, features=1)
        >>> verify.check(found.model).methods.td.stability
        'unstable'
    """
    _require_settings(seed, seconds, largest)
    require_executor(executor)
    claims, predicates = _read_where(where)
    fixed = {key: value for key, value in (("discount", discount), ("lambda", lambda_)) if value is not None}
    fixed |= {"criterion": "average"} if average_reward else {}
    limits = Limits(on_policy, deterministic_target, state_lambda, action_values, largest, fixed)
    sizes = {"states": states, "actions": actions, "features": features}
    keys = frozenset(one_or_many(vary))
    families, words = (
        _families(limits, sizes, keys) if model is None else _variations(model, target, limits, sizes, keys)
    )
    if model is None and target is not None:
        raise InputError("`target` chooses among the targets of a fixed model, and none is given.")
    judge = _Judge(claims, predicates, _choices(families, methods, claims, bool(predicates)))
    screens = partial(screen_for, claims=claims, methods=_by_name(judge.choices))
    hunt = Hunt(families, screens, judge, seed, seconds, lambda hunt: progress(_stage(hunt)))
    progress("Preparing the screen")
    with threads() if executor is None else nullcontext(executor) as workers:
        hunt.run(workers)
    texts = (*map(str, claims), *(f"{getattr(own, '__name__', 'a function')} holds" for own in predicates))
    found = None if hunt.best is None else _described(hunt.best[0].document(hunt.best[1]), texts, seed)
    covered = tuple(
        Covered(*family.shape, tally.screened, tally.checked, tally.refuted == family.size)
        for family, tally in hunt.tallies.items()
    )
    exhaustive = found is None and len(covered) == len(families) and all(own.exhaustive for own in covered)
    varied = tuple(key for key in VARIABLE if key in getattr(families[0], "keys", ()))
    result = None if found is None else judge.checked(found)
    return Search(
        FORMAT, texts, words, varied, seed, found is not None, hunt.finished, exhaustive, covered, found, result
    )


@dataclass(frozen=True)
class _Judge:
    claims: Sequence[Claim]
    predicates: Sequence[Predicate]
    choices: Sequence[Choice]

    def checked(self, model: Model) -> Result:
        return check(model, methods=self.choices or None, target=model.targets[0])

    def __call__(self, document: Document) -> bool | None:
        try:
            result = self.checked(from_dict(document))
            if result.finite is None or not result.finite.features.any():
                return False
            # Parts of a result are computed as they are read, so a limit can be met here too.
            if failed := [claim for claim in self.claims if claim.failure(result)]:
                return False if any(_is_decided(claim, result) for claim in failed) else None
        except InputError:
            # Not a valid model, or one on which a method has no mean update.
            return False
        except LimitError:
            return None
        return all(predicate(result) for predicate in self.predicates)


def _is_decided(claim: Claim, result: Result) -> bool:
    if not isinstance(claim, Expectation):
        return result.arithmetic == "exact"
    traces = [result.methods[key].traces or {} for key in claim.methods if claim.wanted in OF_TRACES]
    return all(None not in (x.bounded, x.finite_variance) for own in traces for x in own.values())


def _require_settings(seed: Any, seconds: Any, largest: Any) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError("seed: it must be a whole number, 0 or more.")
    if not isinstance(seconds, Real) or not 0 < float(seconds) < math.inf:
        raise InputError("seconds: the time budget must be a positive number.")
    if not isinstance(largest, Integral) or not 1 <= int(largest) <= LARGEST:
        raise InputError(f"largest: it must be a whole number from 1 to {LARGEST}.")


def _read_where(where: Any) -> tuple[list[Claim], list[Predicate]]:
    given = list(where) if isinstance(where, Iterable) and not isinstance(where, str) else [where]
    if not given or not all(isinstance(own, str) or callable(own) for own in given):
        raise InputError('where: give claims such as "td=unstable", or functions of the result of `check`.')
    texts = [own for own in given if isinstance(own, str)]
    return read_expectations(texts, "--where"), [own for own in given if not isinstance(own, str)]


def _choices(families: Sequence[Family], methods: MethodSources, claims: Sequence[Claim], all_: bool) -> list[Choice]:
    """What could fail for every candidate is an error here, and not a search that finds nothing."""
    example = from_dict(families[0].example)
    problem, named = example.problem(), [name for claim in claims for name in claim.methods]
    if methods is None and not all_:
        choices = read_methods(named, problem.criterion) if named else []
    else:
        choices = with_those_named(methods, named, problem.criterion)
    for name in set(named) - _by_name(choices).keys():
        raise InputError(f"--where: a claim is about one method, and {name} is not one.")
    for choice in choices:
        if (reason := choice.rule.unfit(problem.form, problem.criterion)) is None:
            choice.rule.bound(problem.form, problem.criterion)
            load(example, **choice.overrides)
        elif choice.named or choice.key in named:
            raise InputError(f"method {choice.key} has no mean update on these models: {reason}.")
    return [replace(choice, named=True) if choice.key in named else choice for choice in choices]


def _by_name(choices: Sequence[Choice]) -> dict[str, Choice]:
    return {x.rule.name: x for x in choices if not x.rule.source} | {x.key: x for x in choices}


def _range(key: str, given: Sizes | None) -> range:
    ends: Any = SIZES[key] if given is None else given
    if isinstance(ends, str) and (match := re.fullmatch(r"\s*([0-9]{1,9})(?::([0-9]{1,9}))?\s*", ends)):
        ends = int(match[1]), int(match[2] or match[1])
    elif isinstance(ends, range) and ends and ends.step == 1:
        ends = ends[0], ends[-1]
    elif isinstance(ends, Integral):
        ends = ends, ends
    whole = isinstance(ends, tuple | list) and len(ends) == 2 and all(isinstance(end, Integral) for end in ends)
    if not whole or not 1 <= ends[0] <= ends[1] <= _MOST[key]:
        raise InputError(f"{key}: give a number or a range, such as 2:4, from 1 to {_MOST[key]}.")
    return range(ends[0], ends[1] + 1)


def _families(limits: Limits, sizes: Mapping[str, Any], keys: frozenset[str]) -> tuple[list[Family], str]:
    if keys:
        raise InputError("`vary` says what to change in a fixed model. Give one with --model (in Python, model=).")
    if limits.state_lambda and "lambda" in limits.fixed:
        raise InputError("λ cannot both be fixed and differ between states. Drop one of the two.")
    ranges = {key: _range(key, given) for key, given in sizes.items()}
    if limits.on_policy and limits.deterministic_target:
        # The behaviour takes every action.
        if 1 not in ranges["actions"]:
            raise InputError("a deterministic on-policy model takes one action in each state. Allow 1 action.")
        ranges["actions"] = range(1, 2)
    traits = [
        "on-policy" * limits.on_policy,
        "a deterministic target" * limits.deterministic_target,
        "action values" if limits.action_values else "state values",
        "average reward" * ("criterion" in limits.fixed),
        *(f"{key} {limits.fixed[key]}" for key in ("discount", "lambda") if key in limits.fixed),
        "" if "lambda" in limits.fixed else "a λ for each state" if limits.state_lambda else "one λ for all states",
    ]
    words = f"continuing decision processes ({', '.join(filter(None, traits))})"
    return [Family(Shape(*shape), limits) for shape in product(*ranges.values())], words + _of_numbers(limits)


def _of_numbers(limits: Limits) -> str:
    return f", from a fixed list of fractions with terms up to {limits.largest}"


def _variations(
    source: ModelSource, target: str | None, limits: Limits, sizes: Mapping[str, Any], keys: frozenset[str]
) -> tuple[list[Family], str]:
    keys = frozenset({"behaviour": "behavior", "lambda_": "lambda"}.get(key, key) for key in keys or ["features"])
    for key in keys - set(VARIABLE):
        raise InputError(f"vary: '{key}' cannot be searched. The choices are {', '.join(VARIABLE)}.")
    idle = {
        "states": sizes["states"] is not None,
        "actions": sizes["actions"] is not None,
        "features": sizes["features"] is not None and "features" not in keys,
        "on-policy": limits.on_policy,
        "action-values": limits.action_values,
        "average-reward": "criterion" in limits.fixed,
        "deterministic-target": limits.deterministic_target and "target" not in keys,
        "state-lambda": limits.state_lambda and "lambda" not in keys,
    }
    for option in (option for option, given in idle.items() if given):
        raise InputError(f"--{option} concerns a part of the model that stays fixed. Drop it.")
    for key in keys & limits.fixed.keys():
        raise InputError(f"{key} cannot be both fixed and varied. Drop one of the two.")
    model = load(source, discount=limits.fixed.get("discount"), lambda_=limits.fixed.get("lambda"))
    problem, base = model.problem(target), model.to_dict()
    if problem.form == "interval" or (problem.form == "linear system" and keys - {"features", "lambda"}):
        raise InputError(f"this search needs a finite Markov model, and {model.name} is not one.")
    if "targets" in base:
        key = {"chains": "target_chain", "linear system": "matrix"}.get(problem.form, "target")
        base[key] = base.pop("targets")[model.target_name(target)]
    states, actions = (len(x) if isinstance(x := base.get(key, 0), list) else x for key in ("states", "actions"))
    widths = _range("features", sizes["features"]) if "features" in keys else [problem.feature_count]
    words = f"{model.name}, with other values of {' and '.join(x for x in VARIABLE if x in keys)}"
    return [Variations(Shape(states, actions, x), limits, base, keys) for x in widths], words + _of_numbers(limits)


def _described(document: Document, claims: Sequence[str], seed: int) -> Model:
    name = f"A variant of {document['name']}" if "name" in document else "A model found by search"
    description = f"Found by tdverify search, with seed {seed}. These claims hold exactly: {'; '.join(claims)}"
    return from_dict({**{k: v for k, v in document.items() if k != "notes"}, "name": name, "description": description})


def _stage(hunt: Hunt) -> str:
    screened, checked = (sum(getattr(x, key) for x in hunt.tallies.values()) for key in ("screened", "checked"))
    best = "none yet" if hunt.best is None else f"simplifying one of {counted(hunt.best[0].shape.states, 'state')}"
    return f"Screened {screened:,}, checked {checked:,}; {best}"
