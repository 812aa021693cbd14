"""`search`: the simplest model that can be found for which some claims hold."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Unpack

from theorems.errors import InputError, LimitError
from theorems.mean.analysis import silent
from theorems.methods.notation import ignored_by_mean, readings
from theorems.methods.rule import Rule, ratio_looks_ahead
from verify.commands.check import check
from verify.commands.declaring import Option, command
from verify.commands.delivering import (
    keeping,
    printing,
    require_output,
    write_certificate,
)
from verify.commands.options import (
    CertificateOption,
    DecimalOption,
    FilePath,
    ModelStructure,
    NumberLike,
    ParametersOption,
    ProgressOption,
    TargetOption,
    Texts,
    WorkersOption,
    given_settings,
    split_at_commas,
)
from verify.commands.status import Complaint, Status
from verify.commands.workers import ExecutorOption, read_workers
from verify.models.control import control_task, names_control_method
from verify.models.methods import Choice, MethodSources, read_methods, with_those_named
from verify.models.model import Model, ModelSource, from_dict, load
from verify.results.check import Result
from verify.results.expectations import OF_TRACES, UNDECIDED, Expectation, is_of_the_operator, read_expectations
from verify.results.search import FORMAT, Covered, Search
from verify.searching.executors import require_executor, threads
from verify.searching.families import VARIABLE, CandidateFamily, Document, Limits, Shape, Variations
from verify.searching.grids import LARGEST
from verify.searching.hunting import Hunt
from verify.searching.screen import Claim, Screen, screen_for
from verify.searching.trials import Judge
from verify.support.spelling import option
from verify.support.text import counted, one_or_many

if TYPE_CHECKING:
    from verify.results.control import Control

Predicate = Callable[[Result], object]
Sizes = int | str | tuple[int, int] | range
SECONDS = 20
SIZES = {"states": (2, 4), "actions": (1, 2), "features": (1, 2)}
CONTROL_SIZES = {"states": (1, 3), "actions": (2, 2), "features": (1, 2)}
_MOST = {"states": 8, "actions": 4, "features": 8}
EXAMPLES = """\
tdverify search --where td=unstable --output found.yaml
tdverify search --where td:lambda=0=stable --where td:lambda=1/2=unstable --output found.yaml
tdverify search --where "error(etd) > error(td)" --output found.yaml --certificate found.json
tdverify search --where td=unstable --on-policy --state-lambda
tdverify search --where q-learning=converges --where fitted-q=cycles
tdverify search --where rules.py:mine=unstable --model mine.yaml --vary features"""


def _size_option(key: str) -> Option:
    fewest, most = SIZES[key]
    return Option(
        f"How many {key} the models have, as a number or a range. By default it is {fewest}:{most}, "
        f"and for control {':'.join(map(str, dict.fromkeys(CONTROL_SIZES[key])))}.",
        "N[:M]",
        in_python="A range may also be (fewest, most).",
    )


def _complaints(result: Search) -> list[Complaint]:
    return [] if result.found else [Complaint(Status.LIMIT_REACHED, "no model was found.")]


@command(examples=EXAMPLES, complaints=_complaints)
def search(
    where: Annotated[
        str | Predicate | Iterable[str | Predicate],
        Option(
            "A claim, written as `check` or `control` expects one, such as `td:lambda=1/2=unstable`, "
            "`error(etd) > error(td)` or `q-learning=diverges`.",
            "CLAIM",
            several="repeated",
            in_python="It may also be a function that takes the result of `check` and returns whether it will do. "
            "Those are not screened, and so are far slower.",
        ),
    ],
    *,
    methods: Annotated[
        MethodSources,
        Option("Rules of your own that the claims name, and methods that the functions look at.", given_by="python"),
    ] = None,
    output: Annotated[FilePath | None, Option("Write the model that is found, as YAML or JSON.", "FILE")] = None,
    certificate: CertificateOption = None,
    states: Annotated[Sizes | None, _size_option("states")] = None,
    actions: Annotated[Sizes | None, _size_option("actions")] = None,
    features: Annotated[Sizes | None, _size_option("features")] = None,
    deterministic_target: Annotated[bool, Option("The target takes one action in each state.")] = False,
    state_lambda: Annotated[bool, Option("Let λ differ between states.")] = False,
    action_values: Annotated[bool, Option("The features are of states and actions.")] = False,
    average_reward: Annotated[bool, Option("Use average reward in place of a discount.")] = False,
    discount: Annotated[NumberLike | None, Option("Give every model this discount.", "NUMBER")] = None,
    lambda_: Annotated[NumberLike | None, Option("Give every model this λ.", "NUMBER")] = None,
    largest: Annotated[int, Option("The largest numerator or denominator to use.", "N", read=int)] = LARGEST,
    model: Annotated[ModelSource | None, Option("Keep this model as it is, but for what is varied.", "MODEL")] = None,
    vary: Annotated[
        Texts,
        Option(
            f"What to vary in that model, from {', '.join(VARIABLE)}. By default it is the features.",
            "KEY",
            several="repeated",
        ),
    ] = (),
    target: TargetOption = None,
    parameters: ParametersOption = None,
    seed: Annotated[int, Option("The same seed gives the same model, unless the time runs out.", "S", read=int)] = 0,
    seconds: Annotated[float, Option("The time budget.", "SECONDS", read=float)] = SECONDS,
    workers: WorkersOption = None,
    executor: ExecutorOption = None,
    decimal: DecimalOption = False,
    progress: ProgressOption = silent,
    **settings: Unpack[ModelStructure],
) -> Search:
    """Look for the simplest model for which all the claims hold: fewest states, actions and features, then numbers.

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
    workers = read_workers(workers, executor)
    _require_outputs(output, certificate, model)
    changes = given_settings({**settings, "parameters": parameters})
    fixed = {key: value for key, value in (("discount", discount), ("lambda", lambda_)) if value is not None}
    fixed |= {"criterion": "average"} if average_reward else {}
    # A fixed model is made on-policy as it is loaded. Otherwise that limits the models that are made.
    on_policy = model is None and bool(changes.pop("on_policy", False))
    limits = Limits(on_policy, deterministic_target, state_lambda, action_values, largest, fixed)
    sizes = {"states": states, "actions": actions, "features": features}
    keys = frozenset(one_or_many(vary))
    if model is None and (changes or target is not None):
        raise InputError(f"{option(next(iter(changes), 'target'))} is for a fixed model, and none is given.")
    if model is not None:
        _require_legs_to_stay_removed(changes, keys)
    fixed_model = None if model is None else load(model, **changes)
    given = _listed(where)
    if any(map(names_control_method, given)):
        if methods is not None or target is not None or "on_policy" in changes:
            raise InputError("control has no target, so drop the methods, the target and the on-policy setting.")
        plan = _control_plan(given, fixed_model, limits, sizes, keys)
    else:
        plan = _evaluation_plan(given, methods, fixed_model, target, limits, sizes, keys)
    hunt = Hunt(plan.families, plan.screens, plan.judge, seed, seconds, lambda hunt: progress(_stage(hunt)))
    progress("Preparing the screen")
    if executor is not None:
        hunt.run(executor)
    else:
        with threads() if workers is None else ThreadPoolExecutor(workers) as pool:
            hunt.run(pool)
    result = printing(_result(hunt, plan, seed), decimal=decimal)
    with keeping(result):
        if result.model is not None and output is not None:
            result.model.save(output)
        if result.result is not None and certificate is not None:
            write_certificate(result.result, certificate, progress)
    return result


class _Plan(NamedTuple):
    """What to search, in words too, and how a candidate is screened and judged."""

    families: Sequence[CandidateFamily]
    words: str
    screens: Callable[[CandidateFamily], Screen | None]
    judge: Judge
    claims: tuple[str, ...]
    checked: Callable[[Model], "Result | Control"]
    rules: Mapping[str, Rule] | None = None


def _evaluation_plan(
    where: Sequence[str | Predicate],
    methods: MethodSources,
    model: Model | None,
    target: str | None,
    limits: Limits,
    sizes: Mapping[str, Sizes | None],
    keys: frozenset[str],
) -> _Plan:
    claims = read_expectations([own for own in where if isinstance(own, str)], option("where"))
    predicates = [own for own in where if not isinstance(own, str)]
    if model is None:
        families, words = _families(limits, sizes, keys)
    else:
        families, words = _variations(model, target, limits, sizes, keys)
    judge = _Judge(claims, predicates, _choices(families, methods, claims, bool(predicates)))
    if (ignoring := _ignoring_searched_lambda(families[0], judge)) is not None:
        if model is not None or limits.state_lambda:
            raise InputError(
                f"{ignoring} never reads λ, so a search over λ would change only the methods that it is compared with. "
                "Leave λ out of the search, or give each of those its own, as in td:lambda=0."
            )
        families, words = _families(replace(limits, fixed={**limits.fixed, "lambda": 0}), sizes, keys)
        words += f". λ is held at 0, because {ignoring} never reads it"
    screens = partial(screen_for, claims=claims, methods=_by_name(judge.choices))
    texts = (*map(str, claims), *(f"{getattr(own, '__name__', 'a function')} holds" for own in predicates))
    return _Plan(families, words, screens, judge, texts, judge.checked, {own.key: own.rule for own in judge.choices})


def _control_plan(
    where: Sequence[str | Predicate],
    model: Model | None,
    limits: Limits,
    sizes: Mapping[str, Sizes | None],
    keys: frozenset[str],
) -> _Plan:
    from theorems.control.analysis import require_suited
    from verify.commands.control import control, read_claim
    from verify.searching.control import ControlFamily, ControlJudge
    from verify.searching.control_screen import control_screen

    texts = split_at_commas([own for own in where if isinstance(own, str)])
    if not all(map(names_control_method, [*where, *texts])):
        raise InputError(f"{option('where')}: a claim about control can be combined only with others about control.")
    claims = [read_claim(text, "where") for text in texts]
    methods = [method.key for method, _ in claims]
    idle = {"on_policy": limits.on_policy, "deterministic_target": limits.deterministic_target}
    idle |= {"state_lambda": limits.state_lambda, "lambda_": "lambda" in limits.fixed}
    idle |= {"average_reward": "criterion" in limits.fixed, "vary": bool(keys & {"target", "lambda", "lambda_"})}
    if given := [keyword for keyword, is_given in idle.items() if is_given]:
        raise InputError(f"{option(given[0])}: control has no target, λ or average reward. Drop it.")
    families: Sequence[CandidateFamily]
    if model is None:
        _require_nothing_varied(keys)
        if all(method.epsilon is not None for method, _ in claims):
            limits = replace(limits, fixed={**limits.fixed, "behavior": "uniform"})
        ranges = (_range(key, CONTROL_SIZES[key] if size is None else size) for key, size in sizes.items())
        families = [ControlFamily(Shape(*shape), limits) for shape in product(*ranges)]
        discount = f", discount {limits.fixed['discount']}" if "discount" in limits.fixed else ""
        words = f"continuing decision processes (action values{discount}){_of_numbers(limits)}"
    else:
        for method, _ in claims:
            require_suited(control_task(model), method)
        families, words = _variations(model, None, limits, sizes, keys, of_control=True)
    named = tuple(f"{method.key}={wanted}" for method, wanted in claims)
    screens = partial(control_screen, claims=claims)
    return _Plan(families, words, screens, ControlJudge(claims), named, partial(control, methods=methods))


def _require_legs_to_stay_removed(changes: Mapping[str, object], keys: frozenset[str]) -> None:
    for switch, held in (("on_policy", {"target", "behavior", "behaviour", "weighting"}), ("tabular", {"features"})):
        if switch in changes and (varied := held & (keys or {"features"})):
            raise InputError(
                f"{option(switch, True)} fixes the {min(varied)}. Choose another part with {option('vary')}."
            )


def _require_outputs(output: FilePath | None, certificate: FilePath | None, model: ModelSource | None) -> None:
    require_output(output, model)
    require_output(certificate, model)
    if output is not None and certificate is not None and Path(output).resolve() == Path(certificate).resolve():
        raise InputError(f"{option('output')} and {option('certificate')} name the same file. Choose two names.")


def _result(hunt: Hunt, plan: _Plan, seed: int) -> Search:
    families, texts = plan.families, plan.claims
    found = None if hunt.best is None else _described(hunt.best[0].document(hunt.best[1]), texts, seed)
    covered = tuple(
        Covered(*family.shape, tally.screened, tally.checked, tally.refuted == family.size)
        for family, tally in hunt.tallies.items()
    )
    exhaustive = found is None and len(covered) == len(families) and all(own.exhaustive for own in covered)
    varied = tuple(key for key in VARIABLE if key in getattr(families[0], "keys", ()))
    result = Search(
        FORMAT,
        texts,
        plan.words,
        varied,
        seed,
        found is not None,
        hunt.finished,
        exhaustive,
        covered,
        found,
        None if found is None else plan.checked(found),
    )
    if plan.rules is None:
        return result
    example = from_dict(families[0].example).problem()
    return replace(result, readings=readings(plan.rules, example), ignores=ignored_by_mean(plan.rules, example))


@dataclass(frozen=True)
class _Judge:
    """The exact test of a candidate. A call gives whether every claim holds, or None if that is undecided."""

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
    if is_of_the_operator(claim):
        return not str(claim.failure(result)).endswith(UNDECIDED)
    traces = [result.methods[key].traces or {} for key in claim.methods if claim.wanted in OF_TRACES]
    return all(None not in (x.bounded, x.finite_variance) for own in traces for x in own.values())


def _require_settings(seed: object, seconds: object, largest: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError("seed: it must be a whole number, 0 or more.")
    if not isinstance(seconds, Real) or not 0 < float(seconds) < math.inf:
        raise InputError("seconds: the time budget must be a positive number.")
    if not isinstance(largest, Integral) or not 1 <= int(largest) <= LARGEST:
        raise InputError(f"largest: it must be a whole number from 1 to {LARGEST}.")


def _listed(where: str | Predicate | Iterable[str | Predicate]) -> list[str | Predicate]:
    given = list(where) if isinstance(where, Iterable) and not isinstance(where, str) else [where]
    if not given or not all(isinstance(own, str) or callable(own) for own in given):
        raise InputError('where: give claims such as "td=unstable", or functions of the result of `check`.')
    return given


def _choices(
    families: Sequence[CandidateFamily], methods: MethodSources, claims: Sequence[Claim], has_functions: bool
) -> list[Choice]:
    """What could fail for every candidate is an error here, and not a search that finds nothing."""
    example = from_dict(families[0].example)
    problem, named = example.problem(), [name for claim in claims for name in claim.methods]
    if methods is None and not has_functions:
        choices = read_methods(named, problem.criterion) if named else []
    else:
        choices = with_those_named(methods, named, problem.criterion)
    if unknown := set(named) - _by_name(choices).keys():
        raise InputError(f"{option('where')}: a claim is about one method, and {min(unknown)} is not one.")
    for choice in choices:
        if (reason := choice.rule.unfit(problem.form, problem.criterion)) is None:
            choice.rule.bound(problem.form, problem.criterion)
            load(example, **choice.overrides)
        elif choice.named or choice.key in named:
            raise InputError(f"method {choice.key} has no mean update on these models: {reason}.")
    return [replace(choice, named=True) if choice.key in named else choice for choice in choices]


def _ignoring_searched_lambda(family: CandidateFamily, judge: _Judge) -> str | None:
    """A method that never reads λ, if λ is being searched and another method reads it.

    The search could then win just by setting λ to 1, which turns TD into another method and leaves this one as it is.
    """
    if not any(slot.key == "lambda" for slot in family.grids):
        return None
    problem, named = from_dict(family.example).problem(), _by_name(judge.choices)
    judged = judge.choices if judge.predicates else [named[key] for claim in judge.claims for key in claim.methods]
    ignoring, following = None, False
    for choice in judged:
        if choice.rule.unfit(problem.form, problem.criterion):
            continue
        if not choice.rule.program(ratio_looks_ahead(problem.form)).reads_lambda:
            ignoring = ignoring or choice.rule.name
        elif "lambda_" not in choice.overrides:
            following = True
    return ignoring if following else None


def _by_name(choices: Sequence[Choice]) -> dict[str, Choice]:
    return {x.rule.name: x for x in choices if not x.rule.built_in} | {x.key: x for x in choices}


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


def _require_nothing_varied(keys: frozenset[str]) -> None:
    if keys:
        raise InputError(f"{option('vary')} says what to change in a fixed model. Give one with {option('model')}.")


def _families(
    limits: Limits, sizes: Mapping[str, Sizes | None], keys: frozenset[str]
) -> tuple[list[CandidateFamily], str]:
    _require_nothing_varied(keys)
    if limits.state_lambda and "lambda" in limits.fixed:
        raise InputError("λ cannot both be fixed and differ between states. Drop one of the two.")
    ranges = {key: _range(key, given) for key, given in sizes.items()}
    if limits.on_policy and limits.deterministic_target:
        # The behaviour takes every action.
        if 1 not in ranges["actions"]:
            raise InputError("a deterministic on-policy model takes one action in each state. Allow 1 action.")
        ranges["actions"] = range(1, 2)
    traits = [
        "on-policy" if limits.on_policy else "",
        "a deterministic target" if limits.deterministic_target else "",
        "action values" if limits.action_values else "state values",
        "average reward" if "criterion" in limits.fixed else "",
        *(f"{key} {limits.fixed[key]}" for key in ("discount", "lambda") if key in limits.fixed),
        "" if "lambda" in limits.fixed else "a λ for each state" if limits.state_lambda else "one λ for all states",
    ]
    words = f"continuing decision processes ({', '.join(filter(None, traits))})"
    return [CandidateFamily(Shape(*shape), limits) for shape in product(*ranges.values())], words + _of_numbers(limits)


def _of_numbers(limits: Limits) -> str:
    return f", from a fixed list of fractions with terms up to {limits.largest}"


def _variations(
    source: ModelSource,
    target: str | None,
    limits: Limits,
    sizes: Mapping[str, Sizes | None],
    keys: frozenset[str],
    of_control: bool = False,
) -> tuple[list[CandidateFamily], str]:
    keys = frozenset({"behaviour": "behavior", "lambda_": "lambda"}.get(key, key) for key in keys or ["features"])
    if unknown := keys - set(VARIABLE):
        raise InputError(f"vary: '{min(unknown)}' cannot be searched. The choices are {', '.join(VARIABLE)}.")
    idle = {
        "states": sizes["states"] is not None,
        "actions": sizes["actions"] is not None,
        "features": sizes["features"] is not None and "features" not in keys,
        "action_values": limits.action_values,
        "average_reward": "criterion" in limits.fixed,
        "deterministic_target": limits.deterministic_target and "target" not in keys,
        "state_lambda": limits.state_lambda and "lambda" not in keys,
    }
    for keyword, given in idle.items():
        if given:
            raise InputError(f"{option(keyword)} concerns a part of the model that stays fixed. Drop it.")
    if both := keys & limits.fixed.keys():
        raise InputError(f"{min(both)} cannot be both fixed and varied. Drop one of the two.")
    model = load(source, discount=limits.fixed.get("discount"), lambda_=limits.fixed.get("lambda"))
    task, base = control_task(model) if of_control else None, model.to_dict()
    problem = model.problem(target) if task is None else task.process
    if problem.form == "interval" or (problem.form == "linear system" and keys - {"features", "lambda"}):
        raise InputError(f"this search needs a finite Markov model, and {model.name} is not one.")
    if "targets" in base and task is None:
        key = {"chains": "target_chain", "linear system": "matrix"}.get(problem.form, "target")
        base[key] = base.pop("targets")[model.target_name(target)]
    states, actions = (len(x) if isinstance(x := base.get(key, 0), list) else x for key in ("states", "actions"))
    width = problem.feature_count if task is None else task.given_features.shape[1]
    widths = _range("features", sizes["features"]) if "features" in keys else [width]
    words = f"{model.name}, with other values of {' and '.join(x for x in VARIABLE if x in keys)}"
    kind = Variations
    if task is not None:
        from verify.searching.control import ControlVariations

        kind = ControlVariations
    return [kind(Shape(states, actions, x), limits, base, keys) for x in widths], words + _of_numbers(limits)


def _described(document: Document, claims: Sequence[str], seed: int) -> Model:
    name = f"A variant of {document['name']}" if "name" in document else "A model found by search"
    description = f"Found by tdverify search, with seed {seed}. These claims hold exactly: {'; '.join(claims)}"
    return from_dict({**{k: v for k, v in document.items() if k != "notes"}, "name": name, "description": description})


def _stage(hunt: Hunt) -> str:
    screened, checked = (sum(getattr(x, key) for x in hunt.tallies.values()) for key in ("screened", "checked"))
    best = "none yet" if hunt.best is None else f"simplifying one of {counted(hunt.best[0].shape.states, 'state')}"
    return f"Screened {screened:,}, checked {checked:,}; {best}"
