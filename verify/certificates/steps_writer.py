"""The certificate for a result of `predict`: which constant steps are mean-square stable."""

import math
from collections import Counter

import numpy as np
from flint import fmpq, fmpq_mat

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import ONE, ZERO
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve.spaces import row_space
from theorems.mean.analysis import analyze
from theorems.methods.rule import ratio_looks_ahead
from theorems.runs.amplification import Amplification
from theorems.runs.frames import span_of, without_harmless
from theorems.runs.mean_square import MeanSquare
from theorems.runs.sampled import Listing, SampledRuns
from theorems.runs.stepping import NO_EDGE
from theorems.runs.term_matrices import TermMatrices
from theorems.runs.witnesses import Contraction, Expansion
from verify.certificates import checker, opening, steps_checker
from verify.certificates.encoding import Encoding, JsonObject, written
from verify.certificates.mean_witnesses import mean_witnesses
from verify.certificates.method_witnesses import span_witness
from verify.certificates.rules import encoded_mean, encoded_rule, reduced_name
from verify.results.prediction import MethodPrediction, Prediction
from verify.results.values import as_flint

MAX_ENTRIES = 2_000_000
"""In the matrices of all the steps that the checker takes for one method."""


def steps_certificate(result: Prediction) -> JsonObject:
    model = opening.require_certifiable(result.model.problem(result.target))
    opening.require_few(result.methods)
    sampled = {key: found.runs for key, found in result.methods.items() if found.runs is not None}
    if len(sampled) < len(result.methods):
        raise InputError("a pickled prediction has lost its witnesses. Certify it where it was computed.")
    looks_ahead = ratio_looks_ahead(model.form)
    rules = {key: encoded_rule(runs.rule, looks_ahead) for key, runs in sampled.items()}
    shared, read = opening.opening(encoding := Encoding(model), analyze(model, True, rules={}), rules.values())
    solutions: list[JsonObject] = []
    methods: dict[str, JsonObject] = {}
    for key, runs in sampled.items():
        found = result.methods[key]
        overrides = {name.replace("λ", "lambda_"): as_flint(x) for name, x in found.setting.items()}
        with opening.certifying(key):
            method = opening.method_entry(rules[key], encoding, runs.model, overrides)
            node = checker.Node(method, "method", {})
            checked = steps_checker.Runs(steps_checker.AffineRule(node["rule"]), read.for_method(node)[0])
            witnesses = _Witnesses(found, runs, checked, encoding)
            claims = {"mean": None, "moments": witnesses.moments(), "cycles": witnesses.cycles()}
            name = opening.stored_name(found.certified_name + key.removeprefix(found.method), method, read)
            methods[name] = method | ({"batch": runs.batch} if runs.batch else {}) | claims
            if runs.mean is None:
                continue
            if runs.rule.linear(looks_ahead) is None:
                # The mean is that of another rule, which stands beside this one under a name that says so.
                method = method | {"rule": encoded_mean(runs.rule, looks_ahead)}
                name = opening.stored_name(reduced_name(found.certified_name, runs.rule, looks_ahead), method, read)
                if name in methods:
                    continue
                methods[name] = method | {"mean": None, "moments": None, "cycles": []}
            exact_mean = analyze(runs.model, True, rules={key: runs.rule}).finite_mean(key)
            methods[name]["mean"] = mean_witnesses(method, read, exact_mean, solutions)
    opening.require_few(methods)
    head = {"format": steps_checker.Certificate.FORMAT, "name": result.name}
    return head | shared | {"solutions": solutions, "methods": methods}


class _Witnesses:
    """For one method: those of its largest step, and of each constant step that was tried."""

    def __init__(self, found: MethodPrediction, runs: SampledRuns, checked: steps_checker.Runs, encoding: Encoding):
        self.runs, self.checked, self.encoding = runs, checked, encoding
        steps = [trial.schedule.scale for trial in found.trials if not trial.schedule.exponent]
        verdicts, largest = [runs.mean_square(step) for step in steps], runs.largest_step
        self.proofs = list(
            dict.fromkeys([*largest.ranges, largest.witness, *largest.expansions, *(x.witness for x in verdicts)])
        )
        self.neutral = "neutral direction" in {largest.ground, *(x.ground for x in verdicts)}

    def moments(self) -> JsonObject | None:
        """The situations, W, and the proofs that use second moments. None if there are no such proofs."""
        stable = [x for x in self.proofs if isinstance(x, Contraction)]
        unstable = [x for x in self.proofs if isinstance(x, Expansion)]
        if not (stable or unstable or self.neutral):
            return None
        listing, moments = self.runs.listing or self.runs.first_modes, self.runs.second_moments
        assert listing is not None and moments is not None
        situations = self._situations(listing)
        read = steps_checker.Listing(checker.Node(situations, "moments", {}), self.checked, self.runs.batch)
        directions = Block(np.array(read.entered, dtype=object).reshape(-1, self.checked.size))
        space, frame = row_space(directions), self.runs.frame_of(listing)
        if not read.complete:
            # The checker also counts the steps that leave the list, which can change W and what is neutral in it.
            matrices = TermMatrices.of(Block(np.array(read.matrices, dtype=object)))
            own = without_harmless(self.runs.model, space, matrices, self.runs.stepper.starting)
            if (space.rank, own.size) != (listing.space.rank, frame.size):
                frame, moments = own, MeanSquare(listing.modes.within(own))
                unstable = [x for x in (moments.verdict(x.step) for x in unstable) if isinstance(x, Expansion)]
        ignored = written(row_space(frame.reading @ space.basis.T).kernel.numerators.T) if frame.ignored else []
        return situations | {
            "span": span_witness(space, directions),
            "ignored": ignored,
            "stable": [
                {"low": str(x.low), "high": str(x.high or "inf"), "matrices": written(list(x.matrices))} for x in stable
            ],
            "unstable": [
                {"step": str(x.step), "rate": str(x.rate), "mode": x.mode}
                | {"matrix": written(x.matrix), "vector": written(x.vector)}
                for x in unstable
            ],
            "neutral": _neutral(moments) if self.neutral else None,
        }

    def _situations(self, listing: Listing) -> JsonObject:
        """Those with no past come first. Each of the others is named by the move on which it was found."""
        unfolding, leaving = listing.unfolding, self.checked.model.leaving
        states = range(len(leaving)) if unfolding is None else unfolding.situations.state.tolist()
        taken = sum(len(leaving[state]) for state in states) * len(self.checked.phases)
        if (entries := taken * self.checked.size**2) > MAX_ENTRIES:
            raise LimitError(
                f"the checker works out the matrix of every step, and is limited to {MAX_ENTRIES:,} entries for a "
                f"method. Method {self.runs.rule.name} has {entries:,}."
            )
        if unfolding is None:
            return {"modes": [0]}
        at = unfolding.situations
        starts, later = np.flatnonzero(at.previous == NO_EDGE), np.flatnonzero(at.previous != NO_EDGE)
        order = np.append(starts, later)
        goals, first_moves = np.unique(unfolding.destination, return_index=True)
        moves = first_moves[np.searchsorted(goals, later)]
        earlier = np.argsort(order)[unfolding.source[moves]].tolist()
        return {
            "starts": np.column_stack([unfolding.time[starts], at.state[starts]]).tolist(),
            "steps": [list(pair) for pair in zip(earlier, self.encoding.walk(unfolding.edge[moves]), strict=True)],
            "modes": listing.mode_of[order].tolist(),
        }

    def cycles(self) -> list[JsonObject]:
        """The amplifying cycles, one for each step size."""
        found = {x.step: x for x in self.proofs if isinstance(x, Amplification)}
        return [self._cycle(x) for x in found.values()]

    def _cycle(self, found: Amplification) -> JsonObject:
        """The traces on trip k are Σ c kⁱ bᵏ, where b is 1 or a trace's gain. The first few trips give each c."""
        stepper, model, cycle = self.runs.stepper, self.runs.model, self.encoding.walk(found.cycle)
        traces = [x for x in self.runs.rule.bound(model.form, model.criterion).traces if x.name in stepper.traces]
        gains = [math.prod(stepper.steps.on_edges(x.carried_gain)[list(found.cycle)], start=ONE) for x in traces]
        orders = [(base, i) for base, count in Counter([ONE, *filter(None, gains)]).items() for i in range(count)]
        # The first trip has another past, and what a trace of gain 0 brings is gone after one more for each.
        lead = self.encoding.walk(found.lead) + cycle * (1 + gains.count(ZERO))
        start = [0, self.checked.model.edges[lead[0]].s]
        at, samples = self.checked.without_past(*start), []
        for walk in [lead, *[cycle] * (len(orders) - 1)]:
            for edge in walk:
                at = self.checked.step(at, edge)[1]
            entries = (x.get((), 0) for name in self.checked.traces for x in at.traces[name])
            samples.append([fmpq(x.numerator, x.denominator) for x in entries])
        basis = fmpq_mat([[base**k * k**i for base, i in orders] for k in range(len(orders))])
        return {
            "step": str(found.step),
            "start": start,
            "lead": lead,
            "cycle": cycle,
            "orders": [[str(base), i] for base, i in orders],
            "traces": written(basis.solve(fmpq_mat(samples)).transpose().tolist()),
        }


def _neutral(moments: MeanSquare) -> JsonObject | None:
    """A vector v with Hv = 0 on every step, or with vᵀH = 0."""
    matrices = moments.modes.matrices
    for side, stack in (("right", matrices.rows()), ("left", matrices.columns())):
        if not (space := span_of(stack)).full:
            return {"side": side, "vector": written(space.kernel.numerators[:, 0])}
    return None
