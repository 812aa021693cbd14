"""`region`: where the verdicts change as one parameter varies, or a map of two."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from operator import attrgetter
from typing import Annotated, TypeVar, Unpack

from flint import fmpq

from theorems.errors import InputError, LimitError, UndecidedError
from theorems.linalg.numbers.arrays import round_down, to_float
from theorems.linalg.symbolic.algebraic import Algebraic, between
from theorems.linalg.symbolic.cells import Cell
from theorems.mean.analysis import Problem, Progress, silent
from theorems.mean.regions import Layers, MethodFamily, TraceFamily, merged
from theorems.mean.sampled_regions import FEWEST_POINTS, MOST_POINTS, MethodAtPoint, TraceAtPoint
from verify.commands.declaring import Option, command
from verify.commands.delivering import (
    prepare_certificate,
    prepare_plot,
    printing,
    write_certificate,
    write_plot,
)
from verify.commands.options import (
    CertificateOption,
    Count,
    DecimalOption,
    LatexOption,
    MethodsOption,
    ModelArgument,
    ModelSettings,
    NumberLike,
    PlotOption,
    ProgressOption,
    TargetOption,
    Texts,
    load_with,
    split_at_commas,
)
from verify.commands.region_map import sampled_map
from verify.commands.region_sampled import sampled_regions
from verify.models.methods import with_those_named
from verify.models.parse.entries import EntryReader, is_list
from verify.models.parse.given_numbers import whole_number
from verify.models.varying import Ends, ParametricModel, visible_range
from verify.results.expectations import (
    MODEL_TRACES,
    OF_TRACES,
    Comparison,
    Expectation,
    is_of_the_operator,
    mean_facts,
    read_expectations,
    trace_facts,
)
from verify.results.records import ByName
from verify.results.region import (
    FORMAT,
    Boundary,
    ClaimVerdict,
    ErrorCurves,
    MethodPartition,
    Partition,
    Region,
    Regions,
    SampledMap,
)
from verify.results.sampled_region import SampledRegions
from verify.results.values import as_flint
from verify.support.spelling import option
from verify.support.text import one_or_many

_CURVE_POINTS = 80
_QUICK_SYMBOLIC_WORK, _QUICK_TRACE_WORK = 3_000_000, 6_000_000
_MOST_POINTS_ASKED = 10_000
Answer = TypeVar("Answer")
EXAMPLES = """\
tdverify region baird --vary discount
tdverify region baird --method etd-beta --vary beta
tdverify region collision --vary lambda --where "error(etd) < error(td)"
tdverify region theta-2theta --vary lambda --where td=contracts
tdverify region kolter --vary p --range 0.5:0.9 --plot pole.png
tdverify region mine.yaml --vary discount --range 0.9:1 --points 100
tdverify region theta-2theta --vary discount --vary lambda --plot map.png"""


def _read_ranges(texts: Iterable[str]) -> dict[str, list[str]]:
    """The ends in each [NAME=]LOW:HIGH, under its name, which may be empty."""
    return {name: ends.split(":") for name, _, ends in (text.rpartition("=") for text in texts)}


@command(examples=EXAMPLES)
def region(
    model: ModelArgument,
    vary: Annotated[
        Texts,
        Option(
            "What to vary: `discount`, `lambda`, or a parameter of the model or of a method. Two names give a map.",
            "NAME",
            several="repeated",
        ),
    ],
    *,
    methods: MethodsOption = None,
    where: Annotated[
        Texts,
        Option("Also find where this claim holds. It is written as `check` expects one.", "CLAIM", several="repeated"),
    ] = (),
    ranges: Annotated[
        Mapping[str, Sequence[NumberLike]] | None,
        Option(
            "The values to cover. By default a parameter takes all that it may, and the discount and λ go from 0 to 1.",
            "[NAME=]LOW:HIGH",
            read=_read_ranges,
            several="repeated",
            in_python="It maps a name to its two ends.",
        ),
    ] = None,
    exact: Annotated[
        bool,
        Option("Find exact regions even if that takes minutes. By default a large model is checked at chosen values."),
    ] = False,
    points: Annotated[
        Count | None,
        Option(
            "Check so many values across the range, and narrow each change by bisection. By default a large model "
            f"gets from {FEWEST_POINTS} to {MOST_POINTS}.",
            "N",
        ),
    ] = None,
    latex: LatexOption = False,
    plot: PlotOption = None,
    certificate: CertificateOption = None,
    target: TargetOption = None,
    decimal: DecimalOption = False,
    progress: ProgressOption = silent,
    **settings: Unpack[ModelSettings],
) -> Regions | SampledRegions | SampledMap:
    """Find the values of a parameter at which the verdicts change.

    Returns:
        The exact `Regions` of one parameter, its `SampledRegions` if the model is large, or a `SampledMap` of two.
        Each has `plot(path)`.

    Example:
        >>> import verify
        >>> verify.region("baird", "beta", methods=["etd-beta"]).methods["etd-beta"].boundaries[0].exact
        Exact('183/218')
    """
    loaded, claims = load_with(model, settings), read_expectations(one_or_many(where), option("where"))
    target = loaded.target_name(target)
    problem = loaded.problem(target)
    named = [name for claim in claims for name in claim.methods]
    family = ParametricModel(loaded, target, with_those_named(methods or named or None, named, problem.criterion))
    names = [family.variable(name) for name in split_at_commas(vary)]
    if len(set(names)) != len(names) or len(names) not in (1, 2):
        raise InputError("vary one parameter for exact regions, or two different ones for a map.")
    if len(names) == 2:
        _refuse_for_a_map(
            where=bool(claims), certificate=certificate is not None, latex=latex, exact=exact, points=points is not None
        )
    ends = _ends_of_each(family, names, ranges or {})
    if certificate is not None:
        prepare_certificate(certificate, model, problem)
    _refuse_claims_on_other_traces(claims, problem)
    points = None if points is None else whole_number(points, "points", 2, _MOST_POINTS_ASKED)
    why_sampled = None
    if len(names) == 2:
        family.require_symbolic()
    elif exact or certificate is not None:
        _require_exact(family, option("exact", True) if exact else option("certificate"), points)
    else:
        family.require_linear()
        why_sampled = None if points else _why_not_symbolic(family, names[0])
    prepare_plot(plot)

    found: Regions | SampledRegions | SampledMap
    if len(names) == 2:
        found = sampled_map(family, names, ends, progress)
    elif points or why_sampled:
        found = sampled_regions(
            family,
            names[0],
            ends[0],
            where=[str(claim) for claim in claims],
            all_hold=partial(_all_hold, family, claims),
            points=points,
            why_sampled=why_sampled,
            progress=progress,
        )
    else:
        found = _exact(family, names[0], ends[0], claims, progress)
        if certificate is not None:
            write_certificate(found, certificate, progress)
    printing(found, decimal=decimal, latex=latex)
    write_plot(found, plot, progress)
    return found


def _refuse_for_a_map(*, latex: bool, **given: bool) -> None:
    if latex:
        raise InputError(f"{option('latex')} is for one parameter. For two, draw a .pdf with {option('plot')}.")
    if keywords := [keyword for keyword, is_given in given.items() if is_given]:
        raise InputError(
            f"{option(keywords[0])} is for one parameter. Fix the other with "
            f"{option('parameters')}, {option('discount')} or {option('lambda_')}."
        )


def _refuse_claims_on_other_traces(claims: Sequence[Expectation | Comparison], problem: Problem) -> None:
    for claim in claims:
        if isinstance(claim, Expectation) and claim.methods and claim.wanted in OF_TRACES:
            covered = " and ".join(MODEL_TRACES)
            raise InputError(f"{option('where')} {claim}: regions are found for the traces {covered} alone.")
        if not claim.methods and (problem.time_limit is not None or problem.criterion == "average"):
            raise InputError(
                f"{option('where')} {claim}: regions are not found for traces under a time limit or with average "
                "reward. `check` decides them."
            )


def _require_exact(family: ParametricModel, asked_by: str, points: int | None) -> None:
    if points:
        raise InputError(f"{asked_by} is for exact regions, and {option('points')} tries chosen values. Drop one.")
    family.require_linear()
    if limit := family.past_symbolic_limit():
        raise LimitError(
            f"{asked_by} is for exact regions, but {limit} Without it, chosen values are tried, and `check` can write "
            "a certificate at each end of a bracket."
        )


def _why_not_symbolic(family: ParametricModel, name: str) -> str | None:
    """Why exact regions are not found by default. None if they are."""
    if limit := family.past_symbolic_limit():
        return limit[0].upper() + limit[1:]
    if family.symbolic_work > _QUICK_SYMBOLIC_WORK or family.symbolic_trace_work(name) > _QUICK_TRACE_WORK:
        return f"Exact regions could take from ten seconds to minutes. Ask for them with {option('exact', True)}."
    return None


def _ends_of_each(
    family: ParametricModel, names: Sequence[str], ranges: Mapping[str, Sequence[NumberLike]]
) -> list[Ends]:
    if "" in ranges and len(names) > 1:
        raise InputError(f"{option('ranges')}: with two parameters, say which: NAME=LOW:HIGH.")
    given = {family.variable(name or names[0]): ends for name, ends in ranges.items()}
    if idle := given.keys() - set(names):
        raise InputError(f"a range is given for {min(idle)}, which is not being varied.")
    return [_ends(name, given[name]) if name in given else family.ends(name) for name in names]


def _ends(name: str, raw: Sequence[NumberLike]) -> Ends:
    values = EntryReader().numbers(list(raw) if is_list(raw) else [], lambda _: f"the range of {name}")
    if len(values) != 2 or not all(isinstance(value, fmpq) for value in values) or values[0] >= values[1]:
        raise InputError(f"the range of {name} must be two numbers, the lower first.")
    return Algebraic.of(values[0]), Algebraic.of(values[1])


def _exact(
    family: ParametricModel, name: str, ends: Ends, claims: Sequence[Expectation | Comparison], progress: Progress
) -> Regions:
    errors = any(isinstance(claim, Comparison) for claim in claims)
    layers = Layers(lambda value: family.analyses({name: value}), *ends, progress, errors)
    structure = layers.structure()
    excluded = _gaps(structure, partial(_reason, family, name, None))
    if all(cell.answer is None for cell in structure):
        raise InputError(f"the model is invalid for every {name} in the range. {excluded[0].verdict}")
    methods: dict[str, MethodPartition] = {}
    for choice in family.choices:
        progress(f"Isolating the boundaries for {choice.key}")
        cells = layers.method(choice.key)
        gaps = [
            Cell(x.low, x.high, x.answer is None or any(choice.key in y.means for y in x.answer) or None)
            for x in layers.pieces
        ]
        undefined = _gaps(gaps, partial(_reason, family, name, choice.key))
        if any(cell.answer for cell in cells):
            poles = tuple(Boundary.of(cell.low) for cell in cells if cell.low and cell.answer and cell.answer.pole)
            found = _partition(cells, attrgetter("stability"))
            methods[choice.key] = MethodPartition(found.regions, found.boundaries, poles, undefined)
        elif choice.named:
            raise InputError(
                f"method {choice.key} has no mean update for any {name} in the range. {undefined[0].verdict}"
            )
    progress("Isolating the boundaries for the traces")
    traces = {key: _partition(layers.trace(key)) for key in ("eligibility", "follow_on") if family.of_the_model(name)}
    valid = _partition(structure)
    return Regions(
        format=FORMAT,
        name=family.model.name,
        target=family.target,
        parameter=name,
        excluded=excluded,
        structure=valid,
        methods=ByName(methods),
        traces=ByName({key: found for key, found in traces.items() if found.regions}),
        where=tuple(map(str, claims)),
        claims=_partition(layers.claim(partial(_all_hold, family, claims))) if claims else None,
        family=family,
        find_error_curves=partial(_error_curves, family, name, valid.regions, methods),
    )


def _all_hold(
    family: ParametricModel,
    claims: Sequence[Expectation | Comparison],
    methods: Mapping[str, MethodFamily | MethodAtPoint],
    traces: Mapping[str, TraceFamily | TraceAtPoint],
) -> ClaimVerdict:
    keys = {x.rule.name: x.key for x in family.choices} | {x.key: x.key for x in family.choices}

    def holds(claim: Expectation | Comparison) -> bool:
        if any(keys[name] not in methods for name in claim.methods):
            return False
        if isinstance(claim, Comparison):
            sides = [
                methods[keys[x]].error_ends() if isinstance(x, str) else [as_flint(x)]
                for x in (claim.left, claim.right)
            ]
            outcomes = {claim.relates(left, right) for left, right in product(*sides)}
            if len(outcomes) > 1:
                raise UndecidedError(f"the enclosures of the two sides of {claim} overlap")
            return True in outcomes
        if is_of_the_operator(claim):
            method = methods[keys[claim.subject]]
            below_one = method.contracts() if claim.of_the_modulus else method.fitted_stable()
            return claim.wanted == claim.operator_fact(below_one)
        if claim.methods:
            verdict = methods[keys[claim.subject]].verdict()
            return claim.wanted in mean_facts(verdict.stability, verdict.negative_definite)
        trace = traces.get(claim.subject.replace("-", "_"))
        return trace is not None and claim.wanted in trace_facts([trace.verdict()])

    return ClaimVerdict(all(map(holds, claims)))


def _region(first: Cell[Answer], last: Cell[Answer], verdict: object) -> Region:
    low, high = (None if end is None else Boundary.of(end) for end in (first.low, last.high))
    return Region(low, high, first.is_point, last.is_point, verdict)


def _partition(
    cells: Sequence[Cell[Answer]], aspect: Callable[[Answer], object] = lambda verdict: verdict
) -> Partition:
    """The valid cells, merged, and the points between them at which this aspect of the answer changes."""
    boundaries = []
    for before, cell, after in zip(cells, cells[1:], cells[2:], strict=False):
        if cell.low and cell.is_point and before.answer is not None and after.answer is not None:
            seen = {aspect(side.answer) for side in (before, cell, after) if side.answer is not None}
            if len(seen) > 1:
                boundaries.append(Boundary.of(cell.low))
    valid = tuple(_region(first, last, first.answer) for first, last in merged(cells) if first.answer is not None)
    return Partition(valid, tuple(boundaries))


def _gaps(cells: Sequence[Cell[Answer]], reason: Callable[[Cell[Answer], Cell[Answer]], str]) -> tuple[Region, ...]:
    return tuple(_region(first, last, reason(first, last)) for first, last in merged(cells) if first.answer is None)


def _reason(family: ParametricModel, name: str, key: str | None, first: Cell[Answer], last: Cell[Answer]) -> str:
    """What `check` would say at one value of a region where the model is invalid, or a method has no mean."""
    lone = first.low if first is last and first.is_point else None
    if lone is not None and not lone.rational:
        return f"The {'model breaks an assumption' if key is None else 'method has no mean'} at this one value."
    value = between(first.low, last.high) if lone is None else lone.low
    try:
        reason = next(f"{x.unavailable[key]}." for x in family.analyses({name: value}) if key in x.unavailable)
    except InputError as error:
        reason = str(error)
    return (reason if key is None else reason[0].upper() + reason[1:]) if lone else f"For instance at {value}, {reason}"


def _error_curves(
    family: ParametricModel, name: str, valid: Sequence[Region], methods: Mapping[str, MethodPartition]
) -> ErrorCurves:
    """Each method's error at evenly spread values of the parameter, and at more of them near a pole."""
    inner = sorted(end.number for partition in methods.values() for end in partition.boundaries)
    first, last = (None if end is None else end.number for end in (valid[0].low, valid[-1].high))
    low, high = visible_range([first, *inner, last])
    values = [low + (high - low) * step / _CURVE_POINTS for step in range(_CURVE_POINTS + 1)]
    # The error shoots up near a pole, which an even grid would miss.
    for pole in (pole for partition in methods.values() for pole in partition.poles):
        values += [
            round_down(pole.number.low + side * (high - low) / 2**halvings, 30)
            for halvings in range(6, 13)
            for side in (-1, 1)
        ]
    values = sorted(value for value in values if low <= value <= high)
    return ErrorCurves(tuple(map(to_float, values)), tuple(_errors(family, name, value) for value in values))


def _errors(family: ParametricModel, name: str, value: fmpq) -> dict[str, tuple[float, float]]:
    errors = {}
    for analysis in family.valid_analyses({name: value}):
        for key, dynamics in analysis.methods.items():
            if (fit := analysis.fit) is not None and (point := dynamics.limit) is not None:
                errors[key] = float(fit.error(point[: dynamics.width]).floats()[0]), float(fit.best_error.floats()[0])
    return errors
