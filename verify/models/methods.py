"""The methods that a user asks for: built-in ones by name, with settings, and the user's own rules."""

import re
import runpy
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from importlib import invalidate_caches
from itertools import product
from pathlib import Path
from typing import TypeAlias

from flint import fmpq

from theorems.errors import InputError, TdverifyError
from theorems.methods.library import DEFAULTS, RULES
from theorems.methods.rule import Rule, Shapes
from theorems.methods.tracing import Update
from verify.models.parse.entries import EntryReader
from verify.models.parse.raw import Document
from verify.models.parse.shapes import suggestion
from verify.support.spelling import spelled

MethodSource: TypeAlias = "str | Rule | Choice"
MethodSources: TypeAlias = "MethodSource | Iterable[MethodSource] | None"

_OF_THE_MODEL = {"lambda": "lambda_", "λ": "lambda_", "lambda_": "lambda_", "discount": "discount", "γ": "discount"}
_SWITCH = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_IN_A_FILE = re.compile(r"(?P<file>.+\.py):(?P<name>[^:]*)(?::(?P<settings>.*))?", re.DOTALL)


@dataclass(frozen=True)
class Choice:
    """A method under the key that its results get. `overrides` are keywords of `load`, for this method alone."""

    key: str
    rule: Rule
    overrides: Document = field(default_factory=dict)
    named: bool = True
    """Whether it was asked for by name, so that it is an error if the model does not admit it."""
    settings: str = ""

    @property
    def title(self) -> str:
        return f"{self.rule.label} with {self.settings}" if self.settings else self.rule.label

    @property
    def label(self) -> str:
        """The key, less the settings that change the model."""
        own = [x for x in self.settings.split(",") if x and x.partition("=")[0].strip() not in _OF_THE_MODEL]
        name = self.key.strip().removesuffix(self.settings).rstrip(": ") if self.settings else self.key
        return f"{name}:{','.join(own)}" if own else name

    def has_lambda(self, otherwise: bool | None) -> bool | None:
        """Whether its own λ is other than 0, if it sets one."""
        return bool(self.overrides["lambda_"]) if "lambda_" in self.overrides else otherwise


def rule(
    update: Update,
    *,
    name: str | None = None,
    weights: Shapes | None = None,
    traces: Shapes | Callable[..., Shapes] | None = None,
    parameters: Mapping[str, object] | None = None,
    starts: Mapping[str, str] | None = None,
) -> Rule:
    """Make a method of your own from one step of it. It then works wherever a built-in method does.

    Args:
        update: A function `update(memory, step)` that returns the new weights and traces in a dictionary. Any further
            arguments are parameters, which take their values from their defaults or from `parameters`. It may use
            helpers and constants, but whatever it remembers from step to step must be in `memory`.
        name: The key of its results. By default it is the function's name.
        weights: "vector" or "scalar" for each weight. The first is the vector θ. By default there is only "theta".
            Whatever reads θ is a weight too, such as a target network, a velocity or an old value. Weights outlive
            episodes and truncations.
        traces: "vector" or "scalar" for each trace. All of them start at 0.
        parameters: Values for the function's parameters.
        starts: For each weight that starts as a copy of another, that other, as in {"target": "theta"}. The rest start
            at 0, apart from θ.

    Example:
        >>> import verify
        >>> def update(memory, step):
        ...     theta = memory["theta"]
        ...     error = step.reward + (step.next_discount * step.next_features - step.features) @ theta
        ...     return {"theta": theta + step.step_size * min(1, step.ratio) * error * step.features}
        >>> verify.check("theta-2theta", methods=[verify.rule(update, name="mine")]).methods["mine"].stability
        'unstable'
    """
    if not callable(update):
        raise InputError("a rule is made from a function update(memory, step).")
    name = getattr(update, "__name__", "rule") if name is None else name
    if not isinstance(name, str) or not name.strip():
        raise InputError("a rule's name must be text.")
    weights = {"theta": "vector"} if weights is None else weights
    listed = {} if traces is None or callable(traces) else traces
    for key, shapes in (("weights", weights), ("traces", listed)):
        if not isinstance(shapes, Mapping) or not all(
            isinstance(x, str) and y in ("vector", "scalar") for x, y in shapes.items()
        ):
            raise InputError(f'method {name}: `{key}` must map each name to "vector" or "scalar".')
    if next(iter(weights.values()), None) != "vector":
        raise InputError(f"method {name}: its first weight must be a vector, the θ that gives the values.")
    if shared := sorted(weights.keys() & listed.keys()):
        raise InputError(f"method {name}: {shared[0]} is declared both a weight and a trace.")
    values = {key: read_number(raw, f"method {name}: {key}") for key, raw in (parameters or {}).items()}
    return Rule.of(
        update,
        name=name,
        weights=dict(weights),
        traces=traces if callable(traces) else dict(listed),
        parameters=values,
        starts={} if starts is None else _read_starts(starts, weights, f"method {name}: `starts`"),
    )


def _read_starts(starts: object, weights: Shapes, place: str) -> dict[str, str]:
    if not isinstance(starts, Mapping) or not all(isinstance(x, str) for pair in starts.items() for x in pair):
        raise InputError(f'{place} must map the name of a weight to that of another, as in {{"target": "theta"}}.')
    for copy, original in starts.items():
        if unknown := [name for name in (copy, original) if name not in weights]:
            raise InputError(f"{place} names {unknown[0]!r}, which is not among its `weights`: {', '.join(weights)}.")
        if copy == next(iter(weights)):
            raise InputError(f"{place} cannot set {copy}, which starts at the model's `initial_weights`.")
        if weights[copy] != weights[original]:
            raise InputError(f"{place} copies the {weights[original]} {original} into the {weights[copy]} {copy}.")
    try:
        TopologicalSorter({copy: [original] for copy, original in starts.items()}).prepare()
    except CycleError as error:
        raise InputError(f"{place} goes round in a circle: {' from '.join(reversed(error.args[1]))}.") from None
    return dict(starts)


def read_methods(sources: MethodSources, criterion: str = "discounted") -> list[Choice]:
    """None gives the default methods for the criterion."""
    if sources is None:
        return [Choice(default.name, default, named=False) for default in DEFAULTS[criterion]]
    chosen: dict[str, Choice] = {}
    for source in sources if isinstance(sources, Iterable) and not isinstance(sources, str) else [sources]:
        for choice in _choices(source):
            earlier = chosen.setdefault(choice.key, choice)
            if any(getattr(earlier.rule, x) != getattr(choice.rule, x) for x in ("update", "parameters", "starts")):
                raise InputError(f"two different methods are called {choice.key}. Give one of them another name.")
            chosen[choice.key] = earlier if earlier.named else choice
    if not chosen:
        raise InputError("methods: none is given. `tdverify methods` lists the built-in ones.")
    return list(chosen.values())


def by_overrides(choices: Iterable[Choice]) -> list[tuple[Document, list[Choice]]]:
    """The methods that see the same model. The first group, which may be empty, sees it unchanged."""
    groups: dict[tuple[tuple[str, fmpq], ...], list[Choice]] = {(): []}
    for choice in choices:
        groups.setdefault(tuple(sorted(choice.overrides.items())), []).append(choice)
    return [(dict(overrides), group) for overrides, group in groups.items()]


def with_each_lambda(choices: Iterable[Choice], lambdas: Iterable[str]) -> list[Choice]:
    """Each method once for each λ, unless it has one of its own."""
    found = []
    for text, choice in product(map(str.strip, lambdas), choices):
        if "lambda_" not in choice.overrides:
            key = f"{choice.key.rstrip(':')}{',' if choice.settings else ':'}lambda={text}"
            overrides = {**choice.overrides, "lambda_": read_number(text, "lambda")}
            choice = Choice(key, choice.rule, overrides, choice.named, f"{choice.settings},lambda={text}".lstrip(","))
        found.append(choice)
    return found


def with_those_named(sources: MethodSources, names: Iterable[str], criterion: str) -> list[Choice]:
    """The chosen methods, and any others that some claims speak of."""
    choices = read_methods(sources, criterion)
    known = {choice.key for choice in choices} | {choice.rule.name for choice in choices if not choice.rule.built_in}
    return read_methods([*choices, *(name for name in names if name not in known)], criterion)


def _choices(source: object) -> list[Choice]:
    """The one method that a source names, or every built-in one for "all"."""
    if isinstance(source, Choice):
        return [source]
    if isinstance(source, Rule):
        return [Choice(source.name, source.up_to_date())]
    if not isinstance(source, str):
        advice = " Make a rule of it with verify.rule." if callable(source) else ""
        raise InputError(f"a method is a name or a rule, and not a {type(source).__name__}.{advice}")
    if match := _IN_A_FILE.fullmatch(text := source.strip()):
        return [_with_settings(text, _from_file(Path(match["file"]), match["name"]), match["settings"] or "")]
    name, colon, settings = text.partition(":")
    if name.lower() == "all":
        return [_with_settings(f"{key}{colon}{settings}", own, settings, named=False) for key, own in RULES.items()]
    if name.lower() not in RULES:
        raise InputError(f"there is no method '{name}'.{_hint(name)} `tdverify methods` lists the built-in ones.")
    return [_with_settings(text, RULES[name.lower()], settings)]


def _hint(name: str) -> str:
    if name.endswith(".py"):
        return f" For a rule of your own, write {name}:NAME."
    if "," in name:
        return spelled(" For several, repeat --method.", " For several, give a list.")
    if iterative := {"lstd": "td", "elstd": "etd"}.get(name.lower()):
        return f" It is the least-squares form of `{iterative}`, and has the same C, b and fixed point."
    return suggestion(name, RULES)


def _with_settings(key: str, chosen: Rule, settings: str, named: bool = True) -> Choice:
    """Reads settings such as "eta=1/2,lambda=1". A parameter of the rule takes precedence over the model's λ."""
    values, overrides, seen = {}, {}, set()
    for setting in settings.split(",") if settings else ():
        name, equals, raw = (part.strip() for part in setting.partition("="))
        if not equals or (meant := _OF_THE_MODEL.get(name, name)) in seen:
            raise InputError(f"method {key}: write its settings as NAME=VALUE, once each, with commas between them.")
        seen.add(meant)
        if name in chosen.parameters or (name != "interest" and name not in _OF_THE_MODEL):
            values[name] = read_number(raw, f"method {key}: {name}")
        elif name != "interest":
            overrides[meant] = read_number(raw, f"method {key}: {name}")
        elif raw.lower() not in _SWITCH:
            raise InputError(f"method {key}: interest is yes or no.")
        elif _SWITCH[raw.lower()] and (named or chosen.program(False).reads_weight):
            chosen = chosen.weighted_by_interest()
    return Choice(key, chosen.with_parameters(values) if values else chosen, overrides, named, settings.strip())


def read_number(raw: object, place: str) -> fmpq:
    value = EntryReader().numbers([raw], lambda _: place)[0]
    if not isinstance(value, fmpq):
        raise InputError(f"{place}: {raw} is not a number.")
    return value


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Lets a file import its neighbours, as a script can.

    They are forgotten afterwards. Otherwise an edit would go unseen, and a file in another folder would be given them.
    """
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - before:
            package, file = folder / name.partition(".")[0], getattr(sys.modules[name], "__file__", None)
            places = [file] if file else list(getattr(sys.modules[name], "__path__", ()))
            if any(Path(place).is_relative_to(package) or Path(place).with_suffix("") == package for place in places):
                del sys.modules[name]


def _from_file(path: Path, name: str) -> Rule:
    """The one place where a user's code is run."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    try:
        with _importing_from(path.resolve().parent):
            names = runpy.run_path(str(path))
    except TdverifyError as error:
        raise type(error)(f"{path}: {error}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{path}: running it raised {type(error).__name__}: {error}") from error
    rules = {key: value for key, value in names.items() if isinstance(value, Rule)}
    if (found := ({own.name: own for own in rules.values()} | rules).get(name)) is None:
        known = f"Its rules are {', '.join(rules)}." if rules else "Make one with verify.rule(update, traces=...)."
        if rules and callable(names.get(name)):
            known += f" To make one of that function, add a line such as `mine = verify.rule({name})`."
        raise InputError(f"{path} has no rule called '{name}'. {known}")
    return found
