"""Holds what the forms with finitely many states share: a behaviour and targets, each as a sparse table."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Numbers
from theorems.linalg.numbers.tables import thinned
from theorems.model.assumptions import reachable_part, require_assumptions
from theorems.model.finite import FiniteModel
from theorems.model.restarts import expanded
from verify.models.build.binding import Binder
from verify.models.parse.entries import EntryReader
from verify.models.parse.features import features_given, read_action_features, read_features
from verify.models.parse.raw import Document
from verify.models.parse.shapes import Names, Triples
from verify.models.parse.spec import DEFAULT_TARGET, Form, Problem, Spec


@dataclass(frozen=True, eq=False)
class FiniteForm(Form):
    """What the forms with finitely many states share."""

    behavior: Triples
    targets: Mapping[str, Triples]

    @abstractmethod
    def edges(self, binder: Binder, target: Triples, key: str) -> FiniteModel:
        """The model on all the states, reached or not. `key` names the target in messages."""

    @classmethod
    def features_in(cls, document: Document, states: Names, actions: Names | None, reader: EntryReader) -> Numbers:
        key, raw = features_given(document)
        if key == "action_features" and actions is not None:
            return read_action_features(raw, states, actions, reader)
        return read_features(raw, states, reader)

    @property
    def target_names(self) -> tuple[str, ...]:
        return tuple(self.targets)

    def problem(self, spec: Spec, target: str) -> FiniteModel:
        _require_compatible_keys(spec)
        key = "target" if target == DEFAULT_TARGET else f"targets: {target}"
        policy, key = (self.targets[target], key) if self.targets else (self.behavior, "behavior")
        model = reachable_part(self.edges(Binder(spec), policy, key))
        require_assumptions(model)
        return expanded(replace(model, features=thinned(model.features)))

    def refitted(self, spec: Spec, target: str, problem: Problem) -> Problem:
        model, binder = problem.require_finite(), Binder(spec)
        features = binder.features()
        if features.ndim == 3:
            features = features.reshape(-1, features.shape[-1])
            if any(entry is None for entry in features[model.origin, 0]):
                return self.problem(spec, target)
        lambda_ = binder.per_state(spec.lambda_, "lambda").ravel()
        return replace(
            model,
            features=thinned(features[model.origin]),
            # With action values, one λ may stand for all the pairs of a state.
            lambda_=lambda_[model.origin // (len(features) // len(lambda_))],
            initial_weights=binder.initial_weights(),
        )

    def on_policy(self) -> Form:
        return replace(self, targets={DEFAULT_TARGET: self.behavior})

    def one_hot(self, spec: Spec) -> Numbers:
        return self.features_in({spec.features_key: "one-hot"}, spec.states, self.actions, EntryReader())

    def policy_columns(self, spec: Spec) -> Names:
        return spec.states

    def policy(self, spec: Spec, target: str | None) -> Numbers:
        table = self.behavior if target is None else self.targets[target]
        return self.evaluated(spec, table.dense((len(spec.states), len(self.policy_columns(spec)))))

    def evaluated(self, spec: Spec, entries: Numbers) -> Numbers:
        return Binder(spec).bound(entries, lambda _: "an entry")


def _require_compatible_keys(spec: Spec) -> None:
    if spec.criterion == "average" and spec.discount is not None:
        raise InputError("discount: a model with `criterion: average` has none. Remove one of the two.")
    if spec.time_limit is not None and spec.weighting is not None:
        raise InputError(
            "`time_limit` decides how often each state is visited, and so does `weighting`. Keep one; in Python, "
            "time_limit=None drops the limit."
        )
    if spec.time_limit is not None and spec.start is None:
        raise InputError(
            "`start` is missing. At the `time_limit` a run restarts from it: give a state or a distribution."
        )
