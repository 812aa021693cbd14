"""Defines the form of a chain on an interval.

Its densities and cost are polynomials in the state x and the next state y, and its features are polynomials in x.
"""

from dataclasses import dataclass, replace

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Number, Numbers, filled, vector
from theorems.linalg.symbolic.bivariate import Bivariate, X, Y
from theorems.model.interval import CompactModel
from verify.models import saving
from verify.models.build.binding import parameter_values
from verify.models.parse.entries import EntryReader, described, is_list, located
from verify.models.parse.expressions import Entry, Expression
from verify.models.parse.raw import Document, Raw
from verify.models.parse.shapes import Names, required
from verify.models.parse.spec import COMMON_KEYS, Form, Spec

_POLYNOMIALS = ("behavior_density", "target_density", "cost")


@dataclass(frozen=True, eq=False)
class Interval(Form):
    """A model whose states form an interval, with polynomial densities."""

    MARK = "interval"
    KEYS = (*COMMON_KEYS, "interval", *_POLYNOMIALS, "discount")

    ends: Numbers
    behavior_density: Entry
    target_density: Entry
    cost: Entry

    @classmethod
    def read(cls, document: Document, reader: EntryReader) -> tuple[Names, "Interval", Numbers]:
        states, ends = Names("state", ["x"]), document["interval"]
        if not is_list(ends) or len(ends) != 2:
            raise InputError(f"interval: expected its two ends, such as [0, 1], found {described(ends)}.")
        advice = "Give a polynomial in the state x and the next state y."
        raw = [required({"cost": 0, **document}, key, advice) for key in _POLYNOMIALS]
        form = cls(reader.numbers(ends, lambda _: "interval"), *reader.numbers(raw, _POLYNOMIALS.__getitem__))
        return states, form, cls.features_in(document, states, None, reader)

    @classmethod
    def features_in(cls, document: Document, states: Names, actions: Names | None, reader: EntryReader) -> Numbers:
        features = required(document, "features", "Give a list of polynomials in x.")
        if not is_list(features) or not len(features):
            raise InputError(f"features: expected a list of polynomials in x, found {described(features)}.")
        return reader.numbers(features, lambda at: f"features: feature {at}")

    def problem(self, spec: Spec, target: str) -> CompactModel:
        return _built(spec, self)

    def on_policy(self) -> Form:
        return replace(self, target_density=self.behavior_density)

    def one_hot(self, spec: Spec) -> Numbers:
        raise InputError("an interval has too many states for a table.")

    def document(self, states: Names) -> dict[str, Raw]:
        return {
            "interval": saving.entries(self.ends),
            **{key: saving.entry(getattr(self, key)) for key in _POLYNOMIALS},
        }

    def policy(self, spec: Spec, target: str | None) -> Numbers:
        return self.evaluated(spec, filled((), self.behavior_density if target is None else self.target_density))

    def rewards(self, spec: Spec) -> Numbers:
        return self.evaluated(spec, filled((), self.cost))

    def evaluated(self, spec: Spec, entries: Numbers) -> Numbers:
        """Polynomials have no one value, so they are shown as their text."""
        return vector(x.text if isinstance(x, Expression) else x for x in entries.flat).reshape(entries.shape)


def _built(spec: Spec, interval: Interval) -> CompactModel:
    parameters = parameter_values(spec)
    if {"x", "y"} & set(parameters):
        raise InputError("parameters: on an interval, x and y name the state and the next state. Use other names.")

    def value(entry: Entry, key: str, **variables: Bivariate) -> Number:
        with located(key):
            return entry.value(parameters | variables) if isinstance(entry, Expression) else entry

    assert spec.discount is not None
    low, high = (value(end, "interval") for end in interval.ends)
    discount, lambda_ = value(spec.discount[0], "discount"), value(spec.lambda_[0], "lambda")
    if not low < high:
        raise InputError("interval: the first end must be below the second.")
    if not 0 <= discount < 1:
        raise InputError("discount: on an interval it must be at least 0 and below 1.")
    if not 0 <= lambda_ <= 1:
        raise InputError("lambda: it must lie between 0 and 1.")
    model = CompactModel(
        low=low,
        high=high,
        behavior=Bivariate.of(value(interval.behavior_density, "behavior_density", x=X, y=Y)),
        target=Bivariate.of(value(interval.target_density, "target_density", x=X, y=Y)),
        cost=Bivariate.of(value(interval.cost, "cost", x=X, y=Y)),
        features=tuple(Bivariate.of(value(feature, "features", x=X)) for feature in spec.features),
        discount=discount,
        lambda_=lambda_,
        initial_weights=vector(value(weight, "initial_weights") for weight in spec.initial_weights),
    )
    model.require_assumptions()
    return model
