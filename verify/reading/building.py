"""A spec and values for its parameters to the edge list that the mathematics works on. Values are validated here."""

from dataclasses import replace

import numpy as np

from theorems.assumptions import reachable_part, require_assumptions
from theorems.errors import InputError
from theorems.linalg.numbers import ONE, ZERO, Indices, Mask, Number, Numbers, distinct, filled, nonzero, sum_by
from theorems.model import NO_ACTION, Edges, FiniteModel, Form
from verify import limits
from verify.reading.entries import Place, located
from verify.reading.expressions import Expression
from verify.reading.shapes import Names, Triples
from verify.reading.spec import DEFAULT_TARGET, Chains, DecisionProcess, Spec


def parameter_values(spec: Spec) -> dict[str, Number]:
    """Each parameter may use those before it."""
    values: dict[str, Number] = {}
    for name, entry in spec.parameters.items():
        with located(f"parameters: {name}"):
            values[name] = entry.value(values) if isinstance(entry, Expression) else entry
    return values


def build(spec: Spec, target: str) -> FiniteModel:
    return _Builder(spec).model(target)


class _Builder:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.states = spec.states
        self.parameters = parameter_values(spec)
        self.uncovered: list[tuple[str, str]] = []
        """Each state where the target does what the behaviour never does, with the complaint. Dropped ones pass."""

    def model(self, target: str) -> FiniteModel:
        moves = self.spec.dynamics
        key = "target" if target == DEFAULT_TARGET else f"targets: {target}"
        if isinstance(moves, Chains):
            model = self._from_chains(moves, moves.targets[target], key)
        else:
            assert isinstance(moves, DecisionProcess)
            model = self._from_process(moves, moves.targets[target], key)
        model = reachable_part(model)
        dropped = set(model.dropped)
        for state, complaint in self.uncovered:
            if state not in dropped:
                raise InputError(complaint)
        require_assumptions(model)
        return model

    def _bound(self, entries: Numbers, place: Place) -> Numbers:
        if not self.spec.has_expressions:
            return entries
        values, positions = distinct(entries)
        for index, entry in enumerate(values):
            if isinstance(entry, Expression):
                try:
                    values[index] = entry.value(self.parameters)
                except InputError as error:
                    raise InputError(f"{place(int(np.argmax(positions == index)))}: {error}") from None
        return values[positions]

    def _in_range(self, entries: Numbers, place: Place, at_most_one: bool = True) -> Numbers:
        values = self._bound(entries, place)
        kinds, positions = distinct(values)
        wrong = (kinds < 0) | (kinds > 1) if at_most_one else kinds < 0
        for position in np.flatnonzero(wrong[positions])[:1]:
            allowed = "lie between 0 and 1" if at_most_one else "not be negative"
            raise InputError(f"{place(position)}: is {_short(values.flat[position])}, and must {allowed}.")
        return values

    def _per_state(self, entries: Numbers, key: str, at_most_one: bool = True) -> Numbers:
        one_for_all = len(distinct(entries)[0]) == 1
        width = entries.size // len(entries)
        return self._in_range(
            entries, lambda at: key if one_for_all else f"{key}: {self.states.at(at // width)}", at_most_one
        )

    def _stochastic(self, table: Triples, key: str, columns: Names, needed: Mask) -> Triples:
        values = self._in_range(
            table.values, lambda at: f"{key}: {self.states.at(table.rows[at])}, {columns.at(table.columns[at])}"
        )
        _require_sums(table.rows, values, needed, lambda row: f"{key}: {self.states.at(row)}")
        return _without_zeros(replace(table, values=values))

    def _assembled(self, form: Form, actions: Names | None, edges: Edges) -> FiniteModel:
        spec = self.spec
        width = spec.features.size // len(self.states)
        start = weighting = None
        if spec.start is not None:
            start = self._start()
        if spec.weighting is not None:
            weighting = self._per_state(spec.weighting, "weighting", at_most_one=False)
            if not nonzero(weighting).any():
                raise InputError("weighting: every weight is 0. Give some state a positive weight.")
        return FiniteModel(
            form=form,
            states=self.states.labels,
            actions=actions.labels if actions else (),
            edges=edges,
            features=self._bound(spec.features, lambda at: f"features: {self.states.at(at // width)}"),
            lambda_=self._per_state(spec.lambda_, "lambda"),
            interest=self._per_state(spec.interest, "interest", at_most_one=False),
            initial_weights=self._bound(spec.initial_weights, lambda _: "initial_weights"),
            origin=np.arange(len(self.states)),
            start=start,
            weighting=weighting,
        )

    def _start(self) -> Numbers:
        assert self.spec.start is not None
        start = self._per_state(self.spec.start, "start")
        _require_sums(np.zeros(len(start), dtype=np.int64), start, np.ones(1, dtype=bool), lambda _: "start")
        return start

    def _discounts(self) -> Numbers:
        given = self.spec.discount
        return filled(len(self.states), ONE) if given is None else self._per_state(given, "discount")

    def _from_chains(self, chains: Chains, target: Triples, key: str) -> FiniteModel:
        everywhere = np.ones(len(self.states), dtype=bool)
        behavior_key = "sampling_chain" if chains.linear else "behavior_chain"
        behavior = self._stochastic(chains.behavior, behavior_key, self.states, everywhere)
        if chains.linear:
            key = "matrix"
            target = _without_zeros(replace(target, values=self._bound(target.values, lambda _: "matrix")))
        else:
            key = "target_chain" if key == "target" else key
            target = self._stochastic(target, key, self.states, everywhere)
        ratio = self._ratios(behavior, target, self.states, key, behavior_key)
        if isinstance(chains.rewards, Triples):
            rewards = replace(chains.rewards, values=self._bound(chains.rewards.values, lambda _: "rewards"))
            reward = _look_up(rewards, behavior.rows, behavior.columns)
        else:
            reward = self._bound(chains.rewards, lambda _: "offset" if chains.linear else "rewards")[behavior.rows]
        no_action = np.full(len(ratio), NO_ACTION)
        discount = self._discounts()[behavior.columns]
        edges = Edges(behavior.rows, behavior.columns, behavior.values, ratio, reward, discount, no_action)
        return self._assembled("linear system" if chains.linear else "chains", None, edges)

    def _ratios(self, behavior: Triples, target: Triples, columns: Names, key: str, behavior_key: str) -> Numbers:
        """ρ for each entry of the behaviour."""
        for at in np.flatnonzero(~nonzero(_look_up(behavior, target.rows, target.columns))):
            state, column = target.rows[at], columns.at(target.columns[at])
            move = f"takes {column}" if columns.kind == "action" else f"moves to {column}"
            complaint = (
                f"{key}: in {self.states.at(state)} it {move}, which `{behavior_key}` never does, so no data could "
                f"teach it. Give that a positive probability in `{behavior_key}`."
            )
            self.uncovered.append((self.states.labels[state], complaint))
        return _look_up(target, behavior.rows, behavior.columns) / behavior.values

    def _from_process(self, process: DecisionProcess, target: Triples, key: str) -> FiniteModel:
        outcomes = self._outcomes(process)
        behavior = self._policy(process, process.behavior, "behavior")
        target = self._policy(process, target, key)
        ratios = replace(behavior, values=self._ratios(behavior, target, process.actions, key, "behavior"))
        taken = _look_up(behavior, outcomes.source, outcomes.action)
        outcomes, taken = outcomes.select(nonzero(taken)), taken[nonzero(taken)]
        ratio = _look_up(ratios, outcomes.source, outcomes.action)
        edges = replace(outcomes, probability=taken * outcomes.probability, ratio=ratio)
        model = self._assembled("state values", process.actions, edges)
        return model if model.features.ndim == 2 else self._over_pairs(model, outcomes, behavior, ratios.values)

    def _policy(self, process: DecisionProcess, table: Triples, key: str) -> Triples:
        rows, actions = process.transitions, process.actions
        policy = self._stochastic(table, key, actions, np.bincount(rows.state, minlength=len(self.states)) > 0)
        offered = np.isin(policy.rows * len(actions) + policy.columns, rows.state * len(actions) + rows.action)
        for at in np.flatnonzero(~offered)[:1]:
            raise InputError(
                f"{key}: in {self.states.at(policy.rows[at])} it takes {actions.at(policy.columns[at])}, which has no "
                "transitions there. Add them, or give the action probability 0."
            )
        order = np.lexsort((policy.columns, policy.rows))
        return Triples(policy.rows[order], policy.columns[order], policy.values[order])

    def _outcomes(self, process: DecisionProcess) -> Edges:
        """What can follow each state and action, with its probability given the action. Episodes restart."""
        rows, actions = process.transitions, process.actions

        def place(key: str) -> Place:
            return lambda at: (
                f"transitions: row {at + 1} ({self.states.at(rows.state[at])}, {actions.at(rows.action[at])}): {key}"
            )

        probability = self._in_range(rows.probability, place("probability"))
        pairs, first, pair_of_row = np.unique(
            rows.state * len(actions) + rows.action, return_index=True, return_inverse=True
        )
        _require_sums(
            pair_of_row,
            probability,
            np.ones(len(pairs), dtype=bool),
            lambda pair: (
                f"transitions: {self.states.at(rows.state[first[pair]])}, {actions.at(rows.action[first[pair]])}"
            ),
        )
        own_discount = self._in_range(rows.discount, place("discount"))
        for at in np.flatnonzero(rows.terminal & nonzero(own_discount))[:1]:
            raise InputError(
                f"{place('discount')(at)}: a terminal transition has discount 0. Remove one of the two keys."
            )
        discount = np.where(rows.has_discount | rows.terminal, own_discount, self._discounts()[rows.next])
        reward = self._bound(rows.reward, place("reward"))
        edges = Edges(rows.state, rows.next, probability, probability, reward, discount, rows.action)
        possible = nonzero(probability)
        return self._restarted(edges.select(possible), rows.terminal[possible])

    def _restarted(self, edges: Edges, terminal: Mask) -> Edges:
        if not terminal.any():
            return edges
        if self.spec.start is None and self.spec.weighting is None:
            raise InputError(
                "`start` is missing. A terminal transition restarts from it: give a state or a distribution."
            )
        if self.spec.weighting is not None:
            # No trajectory is followed, and nothing is carried over a discount of 0, so any destination will do.
            return replace(edges, destination=np.where(terminal, edges.source, edges.destination))
        start = self._start()
        starts = np.flatnonzero(nonzero(start))
        origin, copy = _fan_out(np.where(terminal, len(starts), 1))
        edges, ending = edges.select(origin), terminal[origin]
        edges.destination[ending] = starts[copy[ending]]
        edges.probability[ending] *= start[edges.destination[ending]]
        return edges

    def _over_pairs(self, model: FiniteModel, outcomes: Edges, behavior: Triples, ratios: Numbers) -> FiniteModel:
        """Example 2.1 of Yu (2010): states are the pairs that the behaviour takes, and ρ is that of the next action."""
        by_states = reachable_part(replace(model, weighting=_by_state(model.weighting)))
        dropped = set(by_states.dropped)
        counts = np.bincount(behavior.rows, minlength=model.size)
        if any(model.states[state] not in dropped for state in np.flatnonzero(counts == 0)):
            require_assumptions(by_states)
        self.uncovered = [(state, complaint) for state, complaint in self.uncovered if state not in dropped]
        origin, copy = _fan_out(counts[outcomes.destination])
        edges = outcomes.select(origin)
        following = (np.cumsum(counts) - counts)[edges.destination] + copy
        width = len(model.actions)
        source = np.searchsorted(behavior.rows * width + behavior.columns, edges.source * width + edges.action)
        pairs = (behavior.rows, behavior.columns)
        labels = [f"({model.states[state]}, {model.actions[action]})" for state, action in zip(*pairs, strict=True)]
        features = model.features[pairs]
        for label, entry, state in zip(labels, features[:, 0], behavior.rows, strict=True):
            if entry is None and model.states[state] not in dropped:
                raise InputError(f"action_features: the behaviour takes the pair {label}, which has no row. Add one.")

        def per_pair(values: Numbers, share: Number = ONE) -> Numbers:
            return values[pairs] if values.ndim == 2 else values[behavior.rows] * share

        return replace(
            model,
            form="action values",
            states=labels,
            edges=replace(
                edges,
                source=source,
                destination=following,
                probability=edges.probability * behavior.values[following],
                ratio=ratios[following],
                action=behavior.columns[following],
            ),
            origin=behavior.rows * width + behavior.columns,
            features=features,
            lambda_=per_pair(model.lambda_),
            interest=per_pair(model.interest),
            start=None if model.start is None else per_pair(model.start, behavior.values),
            weighting=None if model.weighting is None else per_pair(model.weighting, behavior.values),
        )


def _by_state(values: Numbers | None) -> Numbers | None:
    return values if values is None or values.ndim == 1 else values.sum(axis=1)


def _fan_out(counts: Indices) -> tuple[Indices, Indices]:
    """For counts[i] copies of each item i: the item that each copy is of, and its number among those copies."""
    limits.require_at_most(limits.EDGES, int(counts.sum()), "edges, once restarts and next actions are written out")
    origin = np.repeat(np.arange(len(counts)), counts)
    return origin, np.arange(len(origin)) - (np.cumsum(counts) - counts)[origin]


def _without_zeros(table: Triples) -> Triples:
    kept = nonzero(table.values)
    return Triples(table.rows[kept], table.columns[kept], table.values[kept])


def _look_up(table: Triples, rows: Indices, columns: Indices) -> Numbers:
    """The table's entries at the given places, 0 where it has none."""
    keys, wanted = np.append(table.rows << 32 | table.columns, 1 << 62), rows << 32 | columns
    order = np.argsort(keys)
    found = order[np.searchsorted(keys[order], wanted)]
    return np.append(table.values, filled(1, ZERO))[np.where(keys[found] == wanted, found, -1)]


def _short(value: Number) -> str:
    text = str(value)
    return text if len(text) <= 60 else f"{text[:28]}...{text[-28:]}"


def _require_sums(rows: Indices, values: Numbers, needed: Mask, place: Place) -> None:
    totals = sum_by(rows, values, len(needed))
    for row in np.flatnonzero(needed & (totals != 1))[:1]:
        total = totals[row]
        if not total:
            raise InputError(f"{place(row)}: no probabilities are given. Give some that sum to 1.")
        nearly = 49 < 50 * total < 51
        advice = (
            "Write repeating decimals as fractions, such as 1/3."
            if nearly
            else "Correct them; they are never rescaled."
        )
        raise InputError(f"{place(row)}: the probabilities sum to {_short(total)}, not 1. {advice}")
