"""Defines two forms with no actions: a behaviour chain with a target chain, and a linear system.

With chains P and Q, as in Yu (2010), the move from s to s′ has the ratio Q[s, s′]/P[s, s′]. A linear system x = Ax + b
is sampled by a chain P, and A takes the place of Q.
"""

from dataclasses import dataclass, replace

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Numbers
from theorems.model import finite
from theorems.model.finite import NO_ACTION, Edges, FiniteModel
from verify.models import saving
from verify.models.build.binding import Binder, look_up
from verify.models.forms.finite import FiniteForm
from verify.models.parse.entries import EntryReader, as_vector, has_rows, is_list, is_sparse, located, plain
from verify.models.parse.features import features_given, is_one_hot, state_count
from verify.models.parse.policies import read_chain, read_matrix, read_targets
from verify.models.parse.raw import Document, Raw
from verify.models.parse.shapes import Names, Triples, per_state, required
from verify.models.parse.spec import DEFAULT_TARGET, FINITE_KEYS, POLICY_KEYS, Form, Problem, Spec
from verify.models.parse.tables import Labelled
from verify.models.parse.transitions import names_in


@dataclass(frozen=True, eq=False)
class Chains(FiniteForm):
    """A model that is given as the chains of the behaviour and the target."""

    MARK = "behavior_chain"
    KEYS = (*POLICY_KEYS, "behavior_chain", "target_chain", "rewards")

    payments: Numbers | Triples
    """The reward for leaving each state, or for each move."""

    @classmethod
    def read(cls, document: Document, reader: EntryReader) -> tuple[Names, "Chains", Numbers]:
        states = _states(document, cls.MARK)

        def chain(raw: Raw, key: str) -> Triples:
            return read_chain(raw, key, states, reader)

        behavior = chain(document["behavior_chain"], "behavior_chain")
        rewards = _rewards(document.get("rewards", 0), states, reader)
        form = cls(behavior, read_targets(document, "target_chain", chain), rewards)
        return states, form, cls.features_in(document, states, None, reader)

    def edges(self, binder: Binder, target: Triples, key: str) -> FiniteModel:
        key = "target_chain" if key == "target" else key
        behavior = _sampling(binder, self.behavior, "behavior_chain")
        target = binder.target(target, key, binder.states, self.live_states(binder.states))
        ratio = binder.ratios(behavior, target, binder.states, key, "behavior_chain")
        if isinstance(self.payments, Triples):
            rewards = replace(self.payments, values=binder.bound(self.payments.values, lambda _: "rewards"))
            reward = look_up(rewards, behavior.rows, behavior.columns)
        else:
            reward = binder.bound(self.payments, lambda _: "rewards")[behavior.rows]
        return _assembled(binder, "chains", behavior, ratio, reward, key)

    def rewards(self, spec: Spec) -> Numbers:
        given, size = self.payments, len(spec.states)
        return self.evaluated(spec, given.dense((size, size)) if isinstance(given, Triples) else given)

    def document(self, states: Names) -> dict[str, Raw]:
        given = self.payments
        return {
            "states": saving.names(states),
            "behavior_chain": saving.table(self.behavior, states, states),
            **saving.targets("target_chain", self.targets, states, states),
            "rewards": saving.table(given, states, states) if isinstance(given, Triples) else saving.entries(given),
        }


@dataclass(frozen=True, eq=False)
class LinearSystem(FiniteForm):
    """The matrix takes the place of the target, and the sampling chain that of the behaviour."""

    MARK = "matrix"
    KEYS = (*FINITE_KEYS, "matrix", "offset", "sampling_chain")

    offset: Numbers

    @classmethod
    def read(cls, document: Document, reader: EntryReader) -> tuple[Names, "LinearSystem", Numbers]:
        states = _states(document, cls.MARK)
        sampling = required(document, "sampling_chain", "Give a row of probabilities for each unknown.")
        offset = required(document, "offset", "Give the vector b of x = Ax + b.")
        form = cls(
            read_chain(sampling, "sampling_chain", states, reader),
            {DEFAULT_TARGET: read_matrix(document["matrix"], "matrix", states, reader)},
            per_state(offset, "offset", states, reader, default=0),
        )
        return states, form, cls.features_in(document, states, None, reader)

    def edges(self, binder: Binder, target: Triples, key: str) -> FiniteModel:
        sampling = _sampling(binder, self.behavior, "sampling_chain")
        matrix = replace(target, values=binder.bound(target.values, lambda _: "matrix")).without_zeros()
        ratio = binder.ratios(sampling, matrix, binder.states, "matrix", "sampling_chain")
        offset = binder.bound(self.offset, lambda _: "offset")[sampling.rows]
        return _assembled(binder, "linear system", sampling, ratio, offset, "matrix")

    def refitted(self, spec: Spec, target: str, problem: Problem) -> Problem:
        """Here an assumption depends on λ."""
        return self.problem(spec, target)

    def with_discount(self, spec: Spec, discount: Numbers) -> Spec:
        raise InputError("a linear system has no discount.")

    def on_policy(self) -> Form:
        raise InputError("a linear system has no policies.")

    def rewards(self, spec: Spec) -> Numbers:
        return self.evaluated(spec, self.offset)

    def document(self, states: Names) -> dict[str, Raw]:
        return {
            "states": saving.names(states),
            "sampling_chain": saving.table(self.behavior, states, states),
            "matrix": saving.table(self.targets[DEFAULT_TARGET], states, states),
            "offset": saving.entries(self.offset),
        }


def _states(document: Document, key: str) -> Names:
    """The states: as listed, as the chain labels or counts them, or else as many as the features have rows."""
    with located(key):
        table = document[key] if is_sparse(document[key]) else plain(document[key])
    features = document.get("features")
    labelled = (isinstance(table, Labelled) and not table.counted) or (type(table) is dict and is_one_hot(features))
    has_all_rows = is_list(table) or is_sparse(table) or isinstance(table, Labelled) or labelled
    counted = table if has_all_rows else features_given(document)[1]
    return names_in("state", document, [list(table)] if labelled else [], labelled, lambda: state_count(counted))


def _rewards(raw: Raw, states: Names, reader: EntryReader) -> Numbers | Triples:
    if not (is_sparse(raw) and raw.shape == (len(states), len(states))):
        with located("rewards"):
            raw = as_vector(raw) if is_sparse(raw) else states.without_lone_column(plain(raw))
        if not has_rows(raw):
            return per_state(raw, "rewards", states, reader, default=0)
    return read_matrix(raw, "rewards", states, reader)


def _sampling(binder: Binder, chain: Triples, key: str) -> Triples:
    return binder.stochastic(chain, key, binder.states, np.ones(len(binder.states), dtype=bool))


def _assembled(
    binder: Binder, form: finite.Form, behavior: Triples, ratio: Numbers, reward: Numbers, key: str
) -> FiniteModel:
    discount, no_action = binder.discounts()[behavior.columns], np.full(len(ratio), NO_ACTION)
    edges = Edges.continuing(behavior.rows, behavior.columns, behavior.values, ratio, reward, discount, no_action)
    return binder.with_target_checked(binder.assembled(form, None, edges), key)
