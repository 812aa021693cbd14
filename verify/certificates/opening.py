"""What every kind of certificate begins with: the limits, the model, and each method's name and rule."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from flint import fmpq

from theorems.errors import InputError, LimitError
from theorems.mean.analysis import Analysis, analyze, exact_bits
from theorems.model.finite import FiniteModel
from verify.certificates import checker
from verify.certificates.encoding import Encoding, JsonObject, array
from verify.certificates.rules import claimed_by, is_method, reads_behavior
from verify.models.model import Problem
from verify.results.records import Json
from verify.support.spelling import option

_MAX_LENGTH = 800_000
_MAX_DIGITS = 300_000_000


def require_certifiable(problem: Problem) -> FiniteModel:
    """The finite model, unless its certificate could pass a limit of the checker."""
    problem = problem.require_finite("certificates cover finite models")
    size, width = problem.size, problem.feature_count
    if size > checker.MAX_STATES or width > checker.MAX_FEATURES:
        raise LimitError(
            f"certificates hold exact solutions, so they are limited to {checker.MAX_STATES:,} states and "
            f"{checker.MAX_FEATURES} features. This model has {size:,} and {width:,}."
        )
    if (timed := (problem.time_limit or 0) * len(problem.edges)) > checker.MAX_TIMED_EDGES:
        raise LimitError(
            f"the checker follows an episode step by step, so the time limit times the number of edges may be at most "
            f"{checker.MAX_TIMED_EDGES:,}. Here it is {timed:,}. Drop the limit with {option('time_limit', None)}."
        )
    length = exact_bits(problem) * 3 // 10
    needs = {
        "edges": (len(problem.edges), checker.MAX_EDGES),
        "digits in one number": (width * length, _MAX_LENGTH),
        "digits in all": ((size * (width + 5) // 2 + 4 * width * width) * length, _MAX_DIGITS),
    }
    for what, (amount, limit) in needs.items():
        if amount > limit:
            raise LimitError(f"this certificate could need {amount:,} {what}, past the limit of {limit:,}.")
    return problem


def require_few(methods: Mapping[str, Json]) -> None:
    if len(methods) > checker.MAX_METHODS:
        raise LimitError(f"a certificate holds at most {checker.MAX_METHODS} methods.")


def in_fractions(analysis: Analysis) -> Analysis:
    """The analysis itself if it is exact, and otherwise the same again in fractions."""
    return analysis if analysis.exact else analyze(analysis.problem, True, rules=analysis.rules)


@contextmanager
def certifying(key: str) -> Iterator[None]:
    """Name the method for which the checker's conditions cannot be met."""
    try:
        yield
    except (InputError, checker.Refuted) as error:
        raise InputError(f"method {key} cannot be certified: {error}.") from None


def opening(encoding: Encoding, analysis: Analysis, rules: Iterable[JsonObject]) -> tuple[JsonObject, checker.Model]:
    """What a certificate says of the model alone, from an exact analysis; and the model as the checker reads that."""
    quantities, model, average = analysis.finite_quantities, encoding.model, None
    if model.criterion == "average":
        average = {"value": str(quantities.exact_average_reward), "law": array(quantities.target_law[0])}
    true_values = quantities.true_values if model.markov else None
    certificate = {
        "model": encoding.encoded(any(map(reads_behavior, rules))),
        "stationary": array(quantities.weighting) if model.weighting is None else None,
        "true_values": None if true_values is None else array(true_values),
        "average_reward": average,
    }
    root = checker.Node(certificate, "", {})
    read = checker.Model(root["model"], has_rules=True)
    read.check_visits(root["stationary"])
    if average:
        read.g = root["average_reward"]["value"].number()
    return certificate, read


def overrides_of(key: str, model: FiniteModel, own: FiniteModel) -> dict[str, fmpq]:
    """The λ and discount that make a method's own model from the common one."""
    if own is model:
        return {}
    claimed, changed = claimed_by(key), own.edges.discount[own.edges.discount != model.edges.discount]
    # A built-in's name says what it overrides, even where that changes nothing.
    overrides = dict(claimed.overrides) if claimed else {}
    if (own.lambda_ != model.lambda_).any():
        overrides["lambda_"] = own.lambda_[0]
    if len(changed):
        overrides["discount"] = changed[0]
    return overrides


def method_entry(rule: JsonObject, encoding: Encoding, own: FiniteModel, overrides: Mapping[str, fmpq]) -> JsonObject:
    """A method's rule, λ and discount. `own` is the model with those two."""
    if overrides and Encoding(own).features() != encoding.features():
        raise InputError("its λ or discount changes the features. Give that to the whole model")
    return {
        "rule": rule,
        "lambda": str(overrides["lambda_"]) if "lambda_" in overrides else None,
        "discount": encoding.discount(own, overrides["discount"]) if "discount" in overrides else None,
    }


def stored_name(key: str, method: JsonObject, read: checker.Model, varied: str | None = None) -> str:
    """The key, marked if it is a built-in's name on another rule, which `recheck` would take for a forgery."""
    claimed = claimed_by(key)
    return f"own {key}" if claimed and not is_method(claimed, method, read, varied) else key
