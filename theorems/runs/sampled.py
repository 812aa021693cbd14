"""All that can be computed about the sampled runs of one method on one model.

`SampledRuns` lists the modes of the runs, chooses the coordinates in which to follow them, and then answers each
question from the best ground that it has: the second moments, the mean update, an amplifying cycle, or
bounds on norms.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from flint import fmpq

from theorems.errors import InputError, UndecidedError
from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import (
    ONE,
    ZERO,
    Floats,
    Indices,
    Numbers,
    filled,
    nonzero,
    to_float,
)
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.solve import dense
from theorems.linalg.solve.spaces import RowSpace
from theorems.linalg.spectra.polynomials import Verdict
from theorems.linalg.spectra.stability import Eigenmodes, Stability, modes, stability
from theorems.mean.analysis import Analysis, Problem
from theorems.mean.dynamics import MeanDynamics
from theorems.mean.method import MethodMean, NoMeanError
from theorems.mean.quantities import Quantities
from theorems.methods.coefficients import OF_THE_EDGE
from theorems.methods.expression import outermost
from theorems.methods.linear import NotLinearError
from theorems.methods.rule import Rule
from theorems.methods.step_coefficients import StepCoefficients
from theorems.runs.amplification import Amplification, amplification
from theorems.runs.batches import batch_modes, past_that_is_needed
from theorems.runs.covariance import NoCovarianceError, Noise, affordable_work, long_run_covariance
from theorems.runs.curves import Curves
from theorems.runs.episodes import Episodes
from theorems.runs.estimated_step import estimated_step
from theorems.runs.frames import Frame, space_entered_by, span_of, value_changes, without_harmless
from theorems.runs.mean_square import MeanSquare
from theorems.runs.modes import Modes, edges_taken, modes_of, require_room
from theorems.runs.safe_step import safe_step
from theorems.runs.single_steps import SingleSteps
from theorems.runs.slowest_rate import slowest_rate
from theorems.runs.stepping import Stepper
from theorems.runs.unfolding import (
    FirstSteps,
    TooManyModesError,
    Unfolding,
    first_steps,
    never_repeats,
    too_many,
    unfold,
)
from theorems.runs.windows import Window, first_window
from theorems.runs.witnesses import Contraction, Expansion
from theorems.traces.of_rule import TraceFate, trace_fates, usual_traces

Ground = Literal[
    "moments",
    "some modes",
    "unstable mean",
    "marginal mean",
    "neutral direction",
    "amplifying cycle",
    "norm bound",
    "single step",
    "no learning",
    "undecided",
]
"""What an answer rests on. "some modes" are those that runs meet first, where there are too many to list."""
LargerSteps = Literal["none stable", "none found", "some stable", "not examined"]
"""Where the largest step is 0, what is known of the steps that are not small."""
MAX_UNKNOWNS = 150_000
"""In the second moments of all the modes together."""
MAX_UNKNOWNS_FOR_ONE_STEP = 1_700_000
"""Up to here, single steps are still decided. Under a time limit it counts the modes without the clock."""
_SOME_ENTRIES = 20_000
_SCANNED_UNKNOWNS = 300
"""Where the mean of a proportional rule is unstable, larger steps are looked at only in a system this small."""
_WILD_TRACE = 10**6
"""A trace that can grow this far does so too rarely for a simulation to see."""
_PAST_ENCLOSURES = 2**128
_TYPICAL_STEP = fmpq(1, 101)
_TRIAL_STEPS = (fmpq(13, 10_000), fmpq(1, 7))
"""For an amplifying cycle. With a step 1/n, a trace that counts up would make 1 − αF = 0 on the way."""


@dataclass(frozen=True, eq=False)
class LargestStep:
    """The infimum of the steps that are not mean-square stable lies from `low` to `high`. None is no bound."""

    ground: Ground
    low: fmpq = ZERO
    high: fmpq | None = None
    ranges: tuple[Contraction, ...] = ()
    """Every proof of stable steps that the search found, whether or not they begin at 0."""
    witness: Expansion | Amplification | None = None
    window: Window | None = None
    """The first stretch of stable steps, if it was looked for and found."""
    infinite: bool = False
    """Whether every step is proved stable."""
    by_norms: bool = False
    """Whether `low` comes from bounds on norms, which have no witness, and not from `ranges`."""
    cut_short: bool = False
    """Whether a longer search might bring `low` and `high` closer."""

    @property
    def expansions(self) -> list[Expansion]:
        """The proofs that steps just outside the stable ones are not stable."""
        found = (self.window.below, self.window.beyond) if self.window else (self.witness,)
        return [proof for proof in found if isinstance(proof, Expansion)]

    @property
    def highest_stable(self) -> fmpq | None:
        """The highest step that a range names."""
        return max((proof.high or proof.low for proof in self.ranges), default=None)


@dataclass(frozen=True, eq=False)
class StepVerdict:
    """Whether one constant step is mean-square stable. None if that is undecided, or if the method learns nothing."""

    stable: bool | None
    ground: Ground
    witness: Contraction | Expansion | Amplification | None = None


@dataclass(frozen=True, eq=False)
class Listing:
    """The situations that runs meet, the mode that each belongs to, and the directions that their steps enter.

    Batches have one mode, and no situations.
    """

    unfolding: Unfolding | None
    modes: Modes
    mode_of: Indices
    space: RowSpace


def without_runs(problem: Problem, batch: int | None = None) -> str | None:
    """Why a model has no sampled runs to predict, as a clause."""
    if problem.finite is None:
        return "its states form an interval, and are not finitely many"
    if problem.weighting is None or batch is not None:
        return None
    return "it gives a `weighting` in place of a trajectory, so only batches can be drawn from it"


def require_runs(problem: Problem, batch: int | None = None) -> None:
    """Refuses at once a model that has no runs."""
    if reason := without_runs(problem, batch):
        raise InputError(f"the model has no sampled runs to predict: {reason}.")


class NeedsPastError(InputError):
    """A method cannot learn from independent transitions. `reason` is a clause that says why."""

    def __init__(self, method: str, reason: str) -> None:
        self.reason = f"it needs a past, which the independent transitions of a batch do not have: {reason}"
        super().__init__(f"method {method}: {self.reason}.")


class SampledRuns:
    """Computed on first use. Runs start with no past, from a stationary state unless `start` gives each state's chance.

    With a `batch`, each step averages that many independent transitions, and there is no trajectory. The analysis need
    not have examined the rule, which need be affine only in its weights.
    """

    def __init__(
        self,
        analysis: Analysis,
        rule: Rule,
        start: Floats | None = None,
        batch: int | None = None,
        digits: int | None = None,
        quickly: bool = False,
    ) -> None:
        require_runs(analysis.problem, batch)
        self.quickly = quickly
        """Whether to leave out a covariance that would be slow."""
        self.digits = digits
        """To which the largest step is enclosed. None leaves that to the size of the work."""
        self.analysis, self.model, self.start = analysis, analysis.problem.require_finite(), start
        self.rule = rule.suited_to(self.model)
        if reason := self.rule.unfit(self.model.form, self.model.criterion):
            raise InputError(f"method {rule.name}: {reason}.")
        steps = analysis.finite_quantities.steps
        # A run goes on across the ends of episodes, which the compact form of a large model does not keep.
        self.stepper = Stepper(
            steps if steps.model is self.model else StepCoefficients(self.model, steps.average_reward), self.rule
        )
        self.batch = batch
        if batch is not None and (reason := past_that_is_needed(self.stepper)):
            raise NeedsPastError(rule.name, reason)
        self.reduced = not self.stepper.proportional or bool(self.rule.copies_of_theta)
        """Whether the mean update is only that of the slow weights, for small steps."""
        self._verdicts: dict[fmpq, StepVerdict] = {}
        self._long_listing: Listing | None = None
        """What `listing` found, if that is too long for anything but single steps."""

    def with_parameter(self, name: str, value: fmpq) -> "SampledRuns":
        rule = self.rule.with_parameters({name: value})
        return SampledRuns(self.analysis, rule, self.start, self.batch, self.digits, self.quickly)

    @cached_property
    def mean(self) -> MethodMean | None:
        """None if the rule's traces are not linear, or have no mean."""
        known = (self.analysis.finite_mean(key) for key, mean in self.analysis.means.items() if mean.rule is self.rule)
        with suppress(NotLinearError, NoMeanError):
            return next(known, None) or self.analysis.finite_quantities.mean(self.rule)
        return None

    @cached_property
    def fates(self) -> dict[str, TraceFate]:
        """Of the traces that reach the weights, if the rule has a mean."""
        if self.mean is None or self.batch is not None or self.analysis.traces is None:
            return {}
        found = trace_fates(self.analysis.traces, self.mean.flows.steps, self.mean.linear)
        return {name: fate for name, fate in found.items() if name in self.stepper.traces}

    @cached_property
    def _trace_peak(self) -> fmpq:
        """A bound on those of the rule's usual traces that have one, or else 0."""
        if self.mean is None or self.analysis.traces is None:
            return ZERO
        fates = usual_traces(self.analysis.traces, self.mean.linear).values()
        return max((fate.bound or ZERO for fate in fates), default=ZERO)

    @cached_property
    def _first_steps(self) -> FirstSteps:
        return first_steps(self.model, self.start, self._visits)

    @cached_property
    def _visits(self) -> Floats:
        return self.analysis.quantities.weighting.floats()

    @property
    def _exact_weighting(self) -> Numbers:
        known = self.analysis.finite_quantities.weighting
        return (known if known.exact else Quantities(self.model).weighting).values()

    def _listed(self, most: int | None = None) -> Listing:
        """Of all the situations, or of the first `most`. Raises TooManyModesError."""
        if self.batch is not None:
            unfolding, mode_of = None, np.zeros(1, dtype=np.int64)
            found = batch_modes(self.stepper, self._exact_weighting, self.batch)
        else:
            require_room(self.stepper, edges_taken(self.model) if most is None else 0)
            unfolding = unfold(self.stepper, self._first_steps, self.stepper.remembered, most)
            if not len(Graph(len(unfolding.time), unfolding.source, unfolding.destination).on_cycles().edges):
                raise TooManyModesError("every run soon leaves the situations that are listed")
            found, mode_of = modes_of(self.stepper, unfolding)
        space = space_entered_by(found.matrices, self.stepper.starting)
        listing = Listing(unfolding, found, mode_of, space)
        if (unknowns := found.count * space.rank * (space.rank + 1) // 2) > MAX_UNKNOWNS:
            if most is None and unknowns <= MAX_UNKNOWNS_FOR_ONE_STEP and found.recurrent is not None:
                self._long_listing = listing
            sizes = f"{found.count:,} modes with {space.rank:,} weights"
            raise too_many(self.model, f"{sizes} pass the limit of {MAX_UNKNOWNS:,} second moments")
        return listing

    def _carrying_cycles(self) -> Iterator[list[int]]:
        """For each trace of a linear rule, a short cycle that carries it, if there is one."""
        model, edges = self.model, self.model.edges
        if self.mean is None or self.reduced or self.batch is not None:
            return
        rule = self.rule.bound(model.form, model.criterion)
        for trace in rule.traces:
            if trace.name in self.stepper.traces and rule.separable:
                carried = nonzero(self.stepper.steps.on_edges(trace.carried_gain))
                taken = carried & model.carries & model.visited[edges.source]
                graph = Graph(model.size, edges.source, edges.destination, taken).on_cycles()
                if len(graph.edges):
                    edge = int(graph.edges[0])
                    yield [edge, *graph.path(int(edges.destination[edge]), int(edges.source[edge]))]

    @property
    def _never_repeats(self) -> bool:
        """Whether the traces are seen to take infinitely many values, but for any time limit."""
        return any(never_repeats(self.stepper, cycle) for cycle in self._carrying_cycles())

    @cached_property
    def _listing_or_reason(self) -> Listing | str:
        # A rule that is not linear may still find finitely many values in an unbounded trace, but it has no fates.
        if unbounded := [name for name, fate in self.fates.items() if fate.bounded is False]:
            return f"its trace {unbounded[0]} is unbounded, and so takes infinitely many values"
        if self.model.time_limit is None and self._never_repeats:
            return "its traces take infinitely many values"
        try:
            found = self._listed()
        except TooManyModesError as error:
            return str(error)
        return found if found.modes.recurrent is not None else "its traces never forget how the run began"

    @property
    def listing(self) -> Listing | None:
        """All the situations of the runs, unless there are too many."""
        return None if isinstance(self._listing_or_reason, str) else self._listing_or_reason

    @property
    def why_no_modes(self) -> str | None:
        """A clause that says why there is no `listing`."""
        return self._listing_or_reason if isinstance(self._listing_or_reason, str) else None

    @cached_property
    def first_modes(self) -> Listing | None:
        """Where there are too many: those that runs meet first, if a run can stay among them for ever."""
        if self.batch is not None:
            return None
        with suppress(TooManyModesError):
            return self._listed(max(_SOME_ENTRIES // (self.stepper.width**2 + 40), 8))
        return None

    @cached_property
    def initial_weights(self) -> Block:
        """x₀: θ₀ for θ and its copies, and 0 for every other weight."""
        rows, columns = np.nonzero(self.stepper.starting)
        weights = filled(self.stepper.width)
        weights[rows] = self.model.initial_weights[columns]
        return Block.of(weights)

    @cached_property
    def dynamics(self) -> MeanDynamics | None:
        """The mean update: from the linear rule, or else averaged over the modes."""
        found = None if self.mean is None else self.mean.dynamics
        if found is not None and self.model.weighting is not None and (total := self.model.weighting.sum()) != 1:
            # Batches are drawn in proportion to the weighting, whereas `check` takes it as it stands.
            matrix, offset = (part * scalar(1 / total) for part in (found.matrix, found.offset))
            found = MeanDynamics(matrix, offset, found.space, found.initial_weights, False, found.width)
        if self.listing is None or self.reduced:
            return found
        if found is not None:
            return found if found.space.rank == self.listing.space.rank else found.on(self.listing.space)
        both, width = self.listing.modes.mean(self.analysis.quantities.arithmetic), self.model.feature_count
        return MeanDynamics(both[:, :-1], both[:, -1], self.listing.space, self.initial_weights, False, width)

    @cached_property
    def _noise(self) -> Noise:
        """The increments as the covariance needs them: by mode if the modes are listed, and otherwise by trace."""
        if self.listing is not None:
            return Noise.of_modes(self.listing.modes)
        return self._noise_of_traces()

    def _noise_of_traces(self) -> Noise:
        chain = self._noise_chain
        return Noise.of_rule(self.stepper, self.rule.bound(self.model.form, self.model.criterion), chain)

    @cached_property
    def _noise_chain(self) -> Unfolding:
        """Its nodes remember just as much of the previous edge as the rule reads."""
        if self.mean is None:
            raise NoCovarianceError(self.why_no_modes)
        rule = self.rule.bound(self.model.form, self.model.criterion)
        settled = outermost([x.node for x in rule.coefficients], lambda node: not node.reads & OF_THE_EDGE)
        read = [node for node in settled if "previous" in node.reads]
        try:
            return unfold(self.stepper, self._first_steps, read)
        except TooManyModesError as error:
            raise NoCovarianceError(str(error)) from None

    @cached_property
    def frame(self) -> Frame:
        """W, less any harmless neutral direction. The mean update or the modes must be known."""
        if self.reduced and self.listing is not None:
            return self._harmless_left_out(self.listing.space, self.listing)
        assert self.dynamics is not None
        dynamics = self.dynamics
        if self.reduced:
            return Frame.on(dynamics.space)
        if self.mean is not None and dynamics.stability.verdict == "stable":
            return Frame.on(dynamics.space)
        if self.listing is not None:
            return self._harmless_left_out(dynamics.space, self.listing)
        return self._without_hidden(dynamics)

    def _harmless_left_out(self, space: RowSpace, listing: Listing) -> Frame:
        return without_harmless(self.model, space, listing.modes.matrices, self.stepper.starting)

    @cached_property
    def mean_frame(self) -> Frame:
        """The frame of the mean update. For slow weights it loses what C ignores, if `frame` loses as much."""
        if not self.reduced:
            return self.frame
        assert self.dynamics is not None
        frame = Frame.on(self.dynamics.space)
        if not self.frame.ignored or self.dynamics.stability.verdict != "marginal":
            return frame
        read = span_of(self.dynamics.restricted.numerators)
        return frame.keeping(read) if frame.size - read.rank == self.frame.ignored else frame

    def _without_hidden(self, dynamics: MeanDynamics) -> Frame:
        """With no list of the steps, the directions that C and the values ignore are tried on the rule's terms."""
        frame = Frame.on(dynamics.space)
        if dynamics.stability.verdict != "marginal":
            return frame
        unseen = span_of(dynamics.restricted.numerators, value_changes(self.model, frame))
        with suppress(NoCovarianceError):
            if all(self._noise.ignores(direction) for direction in (frame.basis @ unseen.kernel).T.values()):
                return frame.keeping(unseen)
        return frame

    def frame_of(self, listing: Listing) -> Frame:
        """The frame that goes with `listing` or with `first_modes`."""
        if listing is self.listing:
            return self.frame
        return self._harmless_left_out(listing.space, listing)

    @cached_property
    def matrix(self) -> Block:
        """C in the frame."""
        assert self.dynamics is not None
        return self.mean_frame.reading @ self.dynamics.matrix @ self.mean_frame.basis

    @cached_property
    def stability(self) -> Stability | None:
        """Of the mean update in the frame."""
        if self.dynamics is None:
            return None
        return stability(self.matrix) if self.mean_frame.ignored else self.dynamics.stability

    @cached_property
    def centre(self) -> Block | None:
        """The one fixed point that runs can reach; where they can rest at many, the limit of the mean path."""
        if self.dynamics is None:
            return None
        dynamics = self.dynamics
        if self.frame.visible is not None and dynamics.limit is not None:
            return dynamics.limit.reduced()
        if not self.mean_frame.ignored and dynamics.space.rank and dynamics.stability.verdict == "stable":
            return dynamics.limit and dynamics.limit.reduced()
        start = dynamics.initial_weights if self.reduced else self.initial_weights
        return self.mean_frame.rest_point(dynamics.matrix, dynamics.offset, start)

    @property
    def _origin(self) -> Block:
        """Where curves measure the weights from. Any point serves, but one at which runs rest keeps the most digits."""
        found = self.centre
        if self.reduced:
            assert self.listing is not None
            modes, found = self.listing.modes, None
            if modes.form.defined_at(_TYPICAL_STEP):
                both = modes.mean(self.analysis.finite_quantities.arithmetic, _TYPICAL_STEP)
                with suppress(UndecidedError):
                    found = self.frame.rest_point(both[:, :-1], both[:, -1], self.initial_weights)
        return found or self.initial_weights

    @cached_property
    def second_moments(self) -> MeanSquare | None:
        """On `listing` if there is one, and else on `first_modes`. Its `modes` are those that witnesses speak of."""
        listing = self.listing or self.first_modes
        if listing is None:
            return None
        frame = self.frame_of(listing)
        return MeanSquare(listing.modes.within(frame), self.digits) if frame.size else None

    @property
    def never_learns(self) -> bool:
        """Whether no step changes any value."""
        return (self.dynamics or self.listing) is not None and not self.frame.size

    @property
    def neutral_directions(self) -> int:
        """The number of harmless ones, which every verdict here leaves aside."""
        return 0 if (self.dynamics or self.listing) is None else self.frame.ignored

    def _amplification(self, step: fmpq) -> Amplification | None:
        if self.listing is not None or self.reduced or self.batch is not None:
            return None
        with suppress(NotLinearError):
            return amplification(self.stepper, self.rule.bound(self.model.form, self.model.criterion), step)
        return None

    @cached_property
    def _neutral(self) -> bool:
        """Whether every move leaves one direction, or one coordinate, as it is. Then 1 is always an eigenvalue."""
        if self.listing is None or self.second_moments is None:
            return False
        if not self.reduced and self.stability and not self.stability.split:
            return False
        matrices = self.second_moments.modes.matrices
        return not (span_of(matrices.rows()).full and span_of(matrices.columns()).full)

    @cached_property
    def safe_step(self) -> fmpq | None:
        """Every step up to this one is stable, by bounds on norms. It needs a stable mean, and no modes."""
        if self.mean is None or self.reduced or self.never_learns:
            return None
        if any(fate.bounded is False for fate in self.fates.values()):
            return None
        if self.stability is None or self.stability.verdict != "stable":
            return None
        rule, anchor = self.rule.bound(self.model.form, self.model.criterion), int(self._visits.argmax())
        return safe_step(self.stepper, rule, self.frame, self.matrix, anchor if self.batch is None else None)

    @cached_property
    def single_steps(self) -> SingleSteps | None:
        """Where there is no `listing`, but the traces take few values. The mean must be stable."""
        if self.listing is not None or self.reduced or self.mean is None or self.never_learns:
            return None
        if self.stability is None or self.stability.verdict != "stable" or self.frame.ignored:
            return None
        if self.model.time_limit is not None and self.batch is None and not self._never_repeats:
            episodes = Episodes.of(self.stepper, self.frame, self.matrix, MAX_UNKNOWNS_FOR_ONE_STEP)
            if episodes is not None:
                return SingleSteps(episodes)
        if self._long_listing is None or self._long_listing.space.rank != self.frame.size:
            return None
        frame = Frame.on(self._long_listing.space)
        return SingleSteps(MeanSquare(self._long_listing.modes.within(frame), share=0.5))

    @cached_property
    def single_bracket(self) -> tuple[fmpq | None, fmpq | None]:
        """A step that is proved stable, and a larger one that is proved not to be, where only single steps can be."""
        if self.largest_step.high == 0 or self.single_steps is None:
            return None, None
        self.single_steps.search()
        return self.single_steps.bracket

    @cached_property
    def largest_step(self) -> LargestStep:
        """Where nothing else proves the small steps stable or unstable, bounds on norms are tried."""
        found = self._largest_step_with_witnesses()
        if found.low or found.infinite or found.high == 0 or self.safe_step is None:
            return found
        ground: Ground = "norm bound" if found.ground == "undecided" else found.ground
        return replace(found, ground=ground, low=self.safe_step, by_norms=True)

    def _largest_step_with_witnesses(self) -> LargestStep:
        """The cheap grounds for there being no safe step are tried before the second moments."""
        if self.never_learns:
            return LargestStep("no learning")
        verdict = None if self.stability is None else self.stability.verdict
        if verdict == "unstable" and (self.listing or all(fate.bounded for fate in self.fates.values())):
            window = self._window(False)
            return LargestStep("unstable mean", high=ZERO, ranges=window.stable if window else (), window=window)
        if self._neutral:
            return LargestStep("neutral direction", high=ZERO)
        for step in _TRIAL_STEPS:
            if cycle := self._amplification(step):
                return LargestStep("amplifying cycle", high=ZERO, witness=cycle)
        if self.second_moments is None:
            return LargestStep("undecided")
        if self.reduced:
            return self._largest_step_in(self._window(verdict == "stable" or None))
        return self._largest_step_of(self.second_moments, verdict)

    @property
    def larger_steps(self) -> LargerSteps | None:
        """With batches and a proportional rule the mean is multiplied by I + αC, so no step tames an unstable C."""
        found = self.largest_step
        if found.high != 0:
            return None
        if self.stable_ranges:
            return "some stable"
        if found.ground == "neutral direction" or (found.ground == "unstable mean" and self.batch and not self.reduced):
            return "none stable"
        return "none found" if found.ground == "unstable mean" and self._can_scan else "not examined"

    @property
    def stable_ranges(self) -> list[tuple[fmpq, fmpq | None]]:
        """All that has been proved stable so far, in order. Ranges that meet are joined, and None is no end."""
        proofs = [*self.largest_step.ranges, *(verdict.witness for verdict in self._verdicts.values())]
        ranges = [(x.low, x.high) for x in proofs if isinstance(x, Contraction)]
        ranges += [(step, step) for step, stable in self.single_verdicts.items() if stable]
        joined: list[tuple[fmpq, fmpq | None]] = [(ZERO, self.largest_step.low)] if self.largest_step.by_norms else []
        for first, last in sorted(ranges, key=lambda ends: ends[0]):
            low, high = joined[-1] if joined else (ZERO, -ONE)
            if high is not None and high < first:
                joined.append((first, last))
            else:
                joined[-1] = low, None if high is None or last is None else max(high, last)
        return joined

    @property
    def _can_scan(self) -> bool:
        """Whether a grid of steps is worth trying. For a proportional rule that seldom finds anything."""
        if self.listing is None or not (size := self.frame.size):
            return False
        if not self.reduced:
            return self.batch is None and self.listing.modes.count * size * (size + 1) // 2 <= _SCANNED_UNKNOWNS
        return self.second_moments is not None and self.second_moments.can_scan

    def _window(self, small_steps_stable: bool | None) -> Window | None:
        if not self._can_scan or self.second_moments is None:
            return None
        return first_window(self.second_moments, small_steps_stable)

    @staticmethod
    def _largest_step_in(window: Window | None) -> LargestStep:
        if window is None:
            return LargestStep("undecided")
        reach: fmpq | None = ZERO
        for proved in window.stable:
            reach = proved.high if proved.low == reach else reach
        witness = window.below or window.beyond
        return LargestStep(
            "moments", reach or ZERO, witness.step if witness else None, window.stable, witness, window, reach is None
        )

    def _largest_step_of(self, moments: MeanSquare, verdict: Verdict | None) -> LargestStep:
        """From the second moments, given the verdict on the mean update."""
        if self.listing is not None and verdict == "stable":
            bounds = moments.bounds
            return LargestStep(
                "moments", bounds.low, bounds.high, bounds.ranges, bounds.beyond, cut_short=bounds.cut_short
            )
        if self.listing is not None and verdict == "marginal":
            small, all_smaller = moments.small_steps()
            if small and all_smaller:
                return LargestStep("marginal mean", high=ZERO)
            if small:
                return LargestStep("moments", high=small.step, witness=small)
        if beyond := moments.unstable:
            return LargestStep("moments" if self.listing else "some modes", high=beyond.step, witness=beyond)
        return LargestStep("undecided")

    def mean_square(self, step: fmpq) -> StepVerdict:
        """Whether a constant step is mean-square stable."""
        if step not in self._verdicts:
            self.require_defined(step)
            known = self._range_with(step) if "largest_step" in vars(self) else None
            self._verdicts[step] = StepVerdict(True, "moments", known) if known else self._verdict(step)
        return self._verdicts[step]

    def require_defined(self, step: fmpq) -> None:
        listing = (self.listing or self.first_modes) if self.reduced else None
        if listing is not None and not listing.modes.form.defined_at(step):
            raise InputError(f"method {self.rule.name} divides by 0 with the step size {step}.")

    def _range_with(self, step: fmpq) -> Contraction | None:
        """The proof of a range of stable steps that holds this one, if there is any."""
        return next((x for x in self.largest_step.ranges if x.covers(step)), None)

    def _verdict(self, step: fmpq) -> StepVerdict:
        if self.never_learns:
            return StepVerdict(None, "no learning")
        if cycle := self._amplification(step):
            return StepVerdict(False, "amplifying cycle", cycle)
        found = self.second_moments and self.second_moments.verdict(step)
        if isinstance(found, Expansion):
            return StepVerdict(False, "moments" if self.listing else "some modes", found)
        if self._neutral:
            return StepVerdict(False, "neutral direction")
        if self.listing is not None and found is None:
            # A step that is too small for floats lies in the first of the ranges.
            found = self._range_with(step)
        if self.listing and found:
            return StepVerdict(True, "moments", found)
        if self.safe_step is not None and step <= self.safe_step:
            return StepVerdict(True, "norm bound")
        stable = None if self.single_steps is None else self.single_steps.verdict(step)
        return StepVerdict(stable, "undecided" if stable is None else "single step")

    @property
    def single_verdicts(self) -> dict[fmpq, bool]:
        """All that `single_steps` has proved so far."""
        known = vars(self).get("single_steps")
        return dict(known.verdicts) if known else {}

    @cached_property
    def estimated_step(self) -> float | None:
        """The largest step as simulation finds it. None if the mean is not stable, or if a proof refutes it.

        It is also None unless every trace is bounded. Otherwise the mean square can be ruined by excursions that are
        too rare for any simulation to meet.
        """
        if not all(fate.bounded for fate in self.fates.values()):
            return None
        if self.reduced or self.batch is not None:
            return None
        if self._trace_peak > _WILD_TRACE:
            return None
        if self.never_learns or (self.stability is not None and self.stability.verdict != "stable"):
            return None
        basis = np.eye(self.stepper.width) if self.dynamics is None else self.frame.basis.floats()
        try:
            first = self._first_steps
        except TooManyModesError:
            # The runs forget in their warm-up that their clocks all began at 0.
            first = FirstSteps(
                np.arange(self.model.size), np.zeros(self.model.size, dtype=np.int64), self._visits.clip(0)
            )
        found, ceiling = estimated_step(self.stepper, first, basis), self.unstable_at
        return None if found and ceiling is not None and found > to_float(ceiling) else found

    @property
    def unstable_at(self) -> fmpq | None:
        """The least step that has been proved not to be stable, or 0 if all small ones are not."""
        known = [self.largest_step.high, *(step for step, stable in self.single_verdicts.items() if not stable)]
        return min((step for step in known if step is not None), default=None)

    def error_at(self, weights: Block) -> float | None:
        """The squared value error of some weights. None if the model defines none."""
        fit = self.analysis.fit
        if fit is None:
            return None
        error = fit.enough_to_show(weights[: self.model.feature_count])
        return 0.0 if error.may_be_zero() else float(error.floats()[0])

    @cached_property
    def curves(self) -> Curves | None:
        """None without modes, or if the model defines no error."""
        if self.listing is None or self.analysis.fit is None:
            return None
        frame = self.frame.visible or self.frame
        return Curves(self.listing.modes, frame, self.analysis.fit, self.initial_weights, self._origin)

    def steady_error(self, step: fmpq) -> float | None:
        """The limit of the expected squared value error, for a step that is mean-square stable."""
        if self.curves is None or self.second_moments is None:
            return None if self.curves is None else self.curves.floor
        if self.frame.visible is not None:
            return self.curves.at_rest(self.second_moments.solver, to_float(step))
        return self.curves.steady(self.second_moments.solver, to_float(step))

    def covariance(self, exact: bool | None = None) -> Block:
        """C⁻¹ΓC⁻ᵀ over all the weights. Raises NoCovarianceError."""
        if self.reduced:
            raise NoCovarianceError("it is known only where the change is the step size times a fixed increment")
        if heavy := [name for name, fate in self.fates.items() if fate.finite_variance is False]:
            raise NoCovarianceError(f"its trace {heavy[0]} has infinite variance")
        if self.dynamics is None:
            raise NoCovarianceError("its mean update is not known")
        if self.centre is None:
            raise NoCovarianceError("it has no single fixed point")
        if self.listing is None and not exact and self.model.time_limit and self._trace_peak > _PAST_ENCLOSURES:
            raise NoCovarianceError("a trace grows too large for enclosures before the time limit clears it")
        # The least that the work can be is known before the increments take up any memory.
        if self.listing is None:
            affordable_work(edges_taken(self.model), self.stepper.width, 1, self.quickly)
        moves = self._noise_chain.source if self.listing is None else self.listing.modes.source
        affordable_work(len(moves), self.stepper.width, 1, self.quickly)
        try:
            spread = long_run_covariance(self._noise, self.centre, exact, self.quickly)
        except MemoryError:
            raise NoCovarianceError("there is not enough memory for it") from None
        except UndecidedError:
            raise NoCovarianceError(
                "its equations are too large for fractions, and enclosures do not settle them"
            ) from None
        inverse = self.frame.basis @ self._inverse(None if spread.exact else spread.length)
        inverse = inverse if spread.exact else inverse.rounded(spread.length)
        return (inverse @ spread @ inverse.T).reduced()

    def _inverse(self, bits: int | None) -> Block:
        """C⁻¹ times the frame's reading. Where so many bits are enough, long fractions would only slow it down."""
        inverse = None
        if bits is not None and self.matrix.exact:
            # 1 give or take a little, which makes the product an enclosure.
            nearly_one = Block(filled((1, 1), 4**bits), 4**bits, filled((1, 1), 1))
            with suppress(UndecidedError):
                inverse = dense.solve((self.matrix * nearly_one).rounded(2 * bits), self.frame.reading)
        inverse = inverse or dense.solve(self.matrix, self.frame.reading)
        assert inverse is not None
        return inverse

    def value_variance(self, covariance: Block) -> fmpq | None:
        """tr(ΦᵀDΦ · covariance), rounded: the limit of t times the values' mean squared distance from their limit."""
        if self.analysis.fit is None:
            return None
        width = self.model.feature_count
        products = self.analysis.fit.gram.rounded(256) * covariance[:width, :width].rounded(256)
        total = Block(filled(width, 1)).column.T @ (products @ Block(filled(width, 1)))
        return ZERO if total.may_be_zero() else total.midpoint().values()[0]

    @cached_property
    def _mean_modes(self) -> Eigenmodes:
        assert self.dynamics is not None and self.stability is not None
        known = None if self.mean_frame.ignored else self.dynamics.modes
        return known or modes(self.matrix, self.stability.bits)

    @cached_property
    def eigenvalues(self) -> tuple[complex, ...]:
        """Of C in the frame, in floats, the slowest first. There are none if they are beyond the range of floats."""
        if self.stability is None or not self.mean_frame.size:
            return ()
        found = self._mean_modes.eigenvalues
        return tuple(sorted(found.tolist(), key=lambda x: (-x.real, -x.imag))) if np.isfinite(found).all() else ()

    @property
    def mean_step(self) -> float | None:
        """The least −2 Re(1/λ) over the eigenvalues. Below this step I + αC has spectral radius below 1."""
        if self.reduced or self.slowest_rate is None or not self.eigenvalues or self.eigenvalues[0].real >= 0:
            return None
        return min(-2 * (1 / value).real for value in self.eigenvalues)

    @cached_property
    def slowest_rate(self) -> tuple[fmpq, fmpq] | None:
        """An enclosure of the least |Re λ| of a stable mean update."""
        if self.stability is None or self.stability.verdict != "stable" or not self.mean_frame.size:
            return None
        return slowest_rate(self.matrix, -self._mean_modes.growth)
