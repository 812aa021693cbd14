"""The float screen for some claims on a family, recorded from the formulas that `check` runs.

The screen passes the candidates for which the claims seem to hold. It only chooses what is worth an exact check, so a
mistake in it can lose a model but never give a false one.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import count
from math import prod
from typing import Protocol

import numpy as np

from theorems.errors import InputError, LimitError
from theorems.linalg.numbers.arrays import ONE, Floats, Mask, Number
from theorems.mean.method import MethodMean
from theorems.mean.projection import ProjectedOperator
from theorems.mean.quantities import Quantities
from theorems.methods.coefficients import product_of
from theorems.search.conditions import Conditions, Spectrum, has_finite_variance, recorded_mean, stays_bounded
from theorems.search.recording import ON_RECORDED, Tape
from theorems.search.replay import Choices, Instructions, assembled, replay
from verify.models.methods import Choice
from verify.models.model import Model, from_dict, problem_of
from verify.models.varying import with_values
from verify.results.expectations import MODEL_TRACES, OF_TRACES, Comparison, Expectation, is_of_the_operator
from verify.results.values import as_flint
from verify.searching.families import CandidateFamily, Slot
from verify.searching.grids import OptionList
from verify.simulation.engine.compiled import compiled

Claim = Expectation | Comparison
MAX_STATES = 60
_GAINS = {"follow-on": ("ratio", "next_discount"), "eligibility": ("ratio", "next_discount", "next_lambda")}


class Screen(Protocol):
    """Picks out in floats, from many candidates at once, those that are worth an exact check."""

    @property
    def complete(self) -> bool:
        """Whether it covers every claim."""

    @property
    def slots(self) -> list[int]:
        """The blanks that it reads."""

    @property
    def work(self) -> int:
        """For one candidate, in instructions."""

    def passed(self, choices: Choices, pools: Choices | None = None) -> Mask:
        """Which candidates pass. `choices` has a row for each of `slots`, of options or else of places in `pools`."""


@dataclass(frozen=True, eq=False)
class RecordedScreen:
    instructions: Instructions
    tables: Floats
    """The options of the slots that are read."""
    spectra: list[Spectrum]
    complete: bool

    @property
    def slots(self) -> list[int]:
        return self.instructions.slots

    @property
    def work(self) -> int:
        return len(self.instructions.code) + 20 * len(self.slots) + sum(2000 * x.size**2 for x in self.spectra)

    def passed(self, choices: Choices, pools: Choices | None = None) -> Mask:
        program, results = self.instructions, np.empty((self.instructions.outputs, choices.shape[1]))
        tables = self.tables if pools is None else np.take_along_axis(self.tables, pools[:, None], axis=2)
        inputs = np.ascontiguousarray(tables), np.ascontiguousarray(choices)
        compiled(replay, allocates=False)(program.code, program.factors, *inputs, program.memory(), results)
        passed, first = results[0] > 0.5, 1
        for spectrum in self.spectra:
            last = first + spectrum.size**2
            passed[passed] = spectrum.passed(results[first:last, passed])
            first = last
        return passed


def screen_for(
    family: CandidateFamily, claims: Sequence[Claim], methods: Mapping[str, Choice]
) -> RecordedScreen | None:
    """None where the family is too large to record. A claim that cannot be recorded is left to the exact check."""
    if family.shape.states > MAX_STATES:
        return None
    tape = Tape()
    with suppress(LimitError):
        recorder = _Recorder(family, tape, methods)
        recorder.conditions.require_valid(recorder.quantities(()))
        covered = [recorder.attempted(claim) for claim in claims]
        program = assembled(tape, [recorder.conditions.met, *recorder.conditions.entries])
        every = list(family.grids.values())
        tables = [every[slot].floats.T for slot in program.slots]
        padded = np.zeros((len(tables), *np.max([(1, 1), *(table.shape for table in tables)], axis=0)))
        for own, table in zip(padded, tables, strict=True):
            own[: table.shape[0], : table.shape[1]] = table
        return RecordedScreen(program, padded, recorder.conditions.spectra, all(covered))
    return None


def _with_parameters(family: CandidateFamily, tape: Tape) -> tuple[Model, dict[str, Number]]:
    """The family as one model, with a parameter in each blank; and a recorded number for each parameter."""
    taken = family.example.get("parameters", {})
    names = (name for at in count() if (name := f"blank{at}") not in taken)
    slots = count()
    examples: dict[str, object] = {}
    recorded: dict[str, Number] = {}

    def fill(_: Slot, grid: OptionList) -> list[object]:
        slot = next(slots)
        if len(grid) == 1:
            return list(grid.options[0])
        own = [next(names) for _ in grid.example]
        examples.update(zip(own, grid.example, strict=True))
        recorded.update(zip(own, tape.inputs(slot, list(map(float, grid.example)), grid.sums_to_one), strict=True))
        return list(own)

    return from_dict(family.written(fill) | {"parameters": taken | examples}), recorded


class _Recorder:
    """Runs the formulas of the mean on the recorded numbers of a family, and gathers the condition for each claim."""

    def __init__(self, family: CandidateFamily, tape: Tape, methods: Mapping[str, Choice]) -> None:
        self.model, self.values = _with_parameters(family, tape)
        self.methods, self.conditions = methods, Conditions()
        self.quantities, self.mean = cache(self._quantities), cache(self._mean)

    def _quantities(self, overrides: tuple[tuple[str, Number], ...]) -> Quantities:
        values = self.values | {key.rstrip("_"): value for key, value in overrides}
        problem = problem_of(with_values(self.model.spec, values), self.model.target_name(None))
        return Quantities(problem.require_finite(), operations=ON_RECORDED)

    def _mean(self, key: str) -> tuple[Quantities, MethodMean]:
        choice = self.methods[key]
        quantities = self.quantities(tuple(sorted(choice.overrides.items())))
        return quantities, recorded_mean(quantities, choice.rule)

    def attempted(self, claim: Claim) -> bool:
        """Records what it can of a claim. Returns whether the screen now covers the whole of it."""
        try:
            if isinstance(claim, Comparison):
                return self._comparison(claim)
            return self._trace(claim) if claim.wanted in OF_TRACES else self._verdict(claim)
        except InputError:
            return False

    def _verdict(self, claim: Expectation) -> bool:
        quantities, mean = self.mean(claim.subject)
        if is_of_the_operator(claim):
            if not mean.product_space.rank:
                return False
            operator = ProjectedOperator(quantities, mean)
            wanted = claim.wanted == claim.operator_fact(True)
            if claim.of_the_modulus:
                return self.conditions.require_contraction(quantities, operator.norm, wanted)
            return self.conditions.require_radius(operator.iteration, wanted)
        if claim.wanted in ("definite", "not-definite"):
            self.conditions.require_definiteness(quantities, mean.dynamics, claim.wanted == "definite")
        else:
            self.conditions.require_stability(quantities, mean.dynamics, claim.wanted)
        return True

    def _trace(self, claim: Expectation) -> bool:
        if claim.subject in MODEL_TRACES:
            flows, gains = self.quantities(()).flows, [product_of(*_GAINS[claim.subject])]
        else:
            mean = self.mean(claim.subject)[1]
            flows, gains = mean.flows, [trace.carried_gain for trace in mean.linear.traces if trace.gain]
        if flows.model.time_limit is not None:
            return False
        wanted = claim.wanted in ("bounded", "finite-variance")
        tame = (
            stays_bounded(flows, gain, not wanted)
            if claim.wanted in OF_TRACES[:2]
            else has_finite_variance(flows, gain)
            for gain in gains
        )
        all_tame = prod(tame, start=ONE)
        self.conditions.require(all_tame if wanted else 1 - all_tame)
        # What enters a trace matters too, and that is not screened.
        return False

    def _comparison(self, claim: Comparison) -> bool:
        sides = []
        for side in (claim.left, claim.right):
            if isinstance(side, str):
                quantities, mean = self.mean(side)
                sides.append(self.conditions.error(quantities, mean.dynamics))
            else:
                sides.append(as_flint(side))
        if any(side is None for side in sides):
            return False
        high, low = sides if claim.relation.startswith(">") else reversed(sides)
        self.conditions.require_above(high, low, or_equal=claim.relation.endswith("="))
        return True
