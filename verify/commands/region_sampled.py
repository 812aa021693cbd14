"""`region` for one parameter past the reach of symbolic work: certified checks at chosen values, and bisection."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from flint import fmpq

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, ZERO, to_float
from theorems.linalg.solve.threads import one_blas_thread
from theorems.mean.analysis import Progress
from theorems.mean.sampled_regions import (
    Bisection,
    MethodAtPoint,
    ModelAtPoint,
    NoAnswer,
    TraceAtPoint,
    planned_checks,
    short_decimal_between,
    spread,
)
from verify.models.varying import Ends, ParametricModel
from verify.results.records import ByName
from verify.results.region import ClaimVerdict, ErrorCurves
from verify.results.sampled_region import FORMAT, PROVED, Bracket, SampledRegions, Samples, TriedValue, Verdict
from verify.results.values import Exact
from verify.support.decimals import decimal
from verify.support.spelling import option

_LONG_HORIZONS = (fmpq(9, 10), fmpq(99, 100))
"""Verdicts change fastest as a discount or λ nears 1, so these are always tried."""
_STEPS_TO_AN_END = 10

_Question = Callable[[ModelAtPoint], Verdict | NoAnswer]
AllHold = Callable[[Mapping[str, MethodAtPoint], Mapping[str, TraceAtPoint]], ClaimVerdict]


class _Values:
    """Puts questions to the model at values of one parameter. Only the latest is kept, as a model may be large."""

    def __init__(self, family: ParametricModel, name: str) -> None:
        self.family, self.name = family, name
        self._latest: dict[fmpq, ModelAtPoint | NoAnswer] = {}

    def model(self, value: fmpq) -> ModelAtPoint | NoAnswer:
        if value not in self._latest:
            try:
                self._latest = {value: ModelAtPoint(self.family.analyses({self.name: value}))}
            except InputError as error:
                self._latest = {value: NoAnswer(str(error))}
        return self._latest[value]

    def ask(self, question: _Question, value: fmpq) -> tuple[Verdict | NoAnswer, int]:
        model = self.model(value)
        return (model, 1) if isinstance(model, NoAnswer) else model.ask(question)

    def error_curves(self, values: Iterable[fmpq]) -> ErrorCurves:
        places, errors = [], []
        for value in sorted(values):
            model = self.model(value)
            found = model if isinstance(model, NoAnswer) else model.ask(_errors)[0]
            places.append(to_float(value))
            errors.append({} if isinstance(found, NoAnswer) else found)
        return ErrorCurves(tuple(places), tuple(errors))


def _errors(model: ModelAtPoint) -> dict[str, tuple[float, float]]:
    """Each method's error at its limit, and the best possible."""
    errors = {}
    for key, method in model.methods.items():
        if (ends := method.error_ends()) and (fit := method.analysis.fit) is not None:
            # An enclosure that reaches 0 has no digits to draw.
            bounds = ends, [end.flat[0] for end in fit.best_error.bounds()]
            own, best = (to_float((low + high) / 2) if low > 0 else 0.0 for low, high in bounds)
            errors[key] = own, best
    return errors


def _of_method(key: str, model: ModelAtPoint) -> Verdict | NoAnswer:
    methods = model.methods
    return methods[key].verdict() if key in methods else NoAnswer(f"{model.why_no_mean(key)}.")


def _of_trace(key: str, model: ModelAtPoint) -> Verdict:
    return model.traces[key].verdict()


@one_blas_thread()
def sampled_regions(
    family: ParametricModel,
    name: str,
    ends: Ends,
    *,
    where: Sequence[str],
    all_hold: AllHold,
    points: int | None,
    why_sampled: str | None,
    progress: Progress,
) -> SampledRegions:
    """Try so many `points` across the range, and then narrow each bracket with about as many checks again."""
    at, letter = _Values(family, name), family.label(name)
    points, bisections = planned_checks(family.model.problem(family.target), family.weight_counts, points)
    first = _first_values(at, ends)
    values = spread(first, points)
    valid = next((model for model in map(at.model, values) if isinstance(model, ModelAtPoint)), None)
    if valid is None:
        raise InputError(f"the model is invalid at every {name} that was tried. {_instance(at.model, values[0])}")

    def bisection(question: _Question) -> Bisection[Verdict]:
        return Bisection(partial(at.ask, question))

    methods = {choice.key: bisection(partial(_of_method, choice.key)) for choice in family.choices}
    traces = {key: bisection(partial(_of_trace, key)) for key in valid.traces if family.of_the_model(name)}
    claims = bisection(lambda model: all_hold(model.methods, model.traces)) if where else None
    searches = [*methods.values(), *traces.values(), *([claims] if claims else [])]
    for count, value in enumerate(values):
        progress(f"Checking {letter} = {decimal(value)}, value {count + 1} of {len(values)}")
        for search in searches:
            if count < len(first) or search.spent < points:
                search.try_at(value)
    for search in searches:
        if search is claims:
            # A claim on errors may hold only in a narrow window beside a change of stability.
            for end in {end for own in methods.values() for bracket in own.brackets() for end in bracket[:2]} - set(
                values
            ):
                search.try_at(end)
        search.narrow(bisections, lambda value: progress(f"Narrowing a bracket at {letter} = {decimal(value, 7)}"))

    for choice in family.choices:
        answers = methods[choice.key].answers
        if all(isinstance(answer, NoAnswer) and not answer.undecided for answer in answers.values()):
            if choice.named:
                reason = _instance(answers.__getitem__, values[0])
                raise InputError(f"method {choice.key} has no mean update at any {name} that was tried. {reason}")
            del methods[choice.key]
    return SampledRegions(
        format=FORMAT,
        name=family.model.name,
        target=family.target,
        sampled=True,
        proved=PROVED,
        why_sampled=why_sampled,
        parameter=name,
        low=Exact.of(min(values)),
        high=Exact.of(max(values)),
        methods=ByName({key: _samples(search) for key, search in methods.items()}),
        traces=ByName({key: _samples(search) for key, search in traces.items()}),
        where=tuple(where),
        claims=None if claims is None else _samples(claims),
        family=family,
        find_error_curves=partial(at.error_curves, values),
    )


def _instance(answer: Callable[[fmpq], object], value: fmpq) -> str:
    found = answer(value)
    assert isinstance(found, NoAnswer)
    return f"For instance at {value}, {found.reason} Give other values with {option('ranges')}."


def _first_values(at: _Values, ends: Ends) -> list[fmpq]:
    """The model's own value, the ends of the range, and any others that are always tried."""
    low, high = (None if end is None else end.low for end in ends)
    own = at.family.own_value(at.name)
    if own is not None and (low is None or low <= own) and (high is None or own <= high):
        inner, centre = [own], own
    else:
        inner, centre = [], next((end for end in (low, high) if end is not None), ZERO)
    reach = max(abs(centre), ONE)
    low = _last_valid(at, centre, fmpq((centre - reach).floor())) if low is None else low
    high = _last_valid(at, centre, fmpq((centre + reach).ceil())) if high is None else high
    if low == high:
        raise InputError(f"no range of {at.name} was found in which the model is valid. Give {option('ranges')}.")
    usual = [value for value in _LONG_HORIZONS if at.name in ("discount", "lambda") and low < value < high]
    return list(dict.fromkeys([*inner, low, high, *usual]))


def _last_valid(at: _Values, near: fmpq, far: fmpq) -> fmpq:
    """A stand-in for a missing end of the range: `far`, or about where the model stops being valid on the way."""
    if isinstance(at.model(far), ModelAtPoint):
        return far
    for _ in range(_STEPS_TO_AN_END):
        middle = short_decimal_between(min(near, far), max(near, far))
        near, far = (middle, far) if isinstance(at.model(middle), ModelAtPoint) else (near, middle)
    return near


def _samples(search: Bisection[Verdict]) -> Samples:
    points = [
        TriedValue(Exact.of(value), None, answer.reason, answer.undecided)
        if isinstance(answer, NoAnswer)
        else TriedValue(Exact.of(value), answer)
        for value, answer in sorted(search.answers.items())
    ]
    brackets = [Bracket(Exact.of(low), Exact.of(high), names) for low, high, names in search.brackets()]
    return Samples(tuple(points), tuple(brackets))
