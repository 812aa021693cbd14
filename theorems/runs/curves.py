"""The expected squared value error of sampled runs, from their second moments. It is computed in floats, with no noise.

The weights are measured from the fixed point, as y. With ỹ = (y, 1), the error is ỹᵀEỹ, and its mean is Σ ⟨E, Q(mode)⟩.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import Floats, Indices, filled, to_float, to_floats
from theorems.linalg.numbers.block import Block
from theorems.linalg.solve import krylov
from theorems.linalg.solve.threads import one_blas_thread
from theorems.mean.fit import Fit
from theorems.model.schedule import Schedule
from theorems.runs.frames import Frame
from theorems.runs.long_periods import Scaled, Squares, factors_of, product_of
from theorems.runs.lyapunov_solver import LyapunovSolver
from theorems.runs.modes import Modes
from theorems.runs.moment_map import MomentMap
from theorems.runs.moment_steps import transposed
from theorems.runs.step_form import first_phases, period_of, variants_in_turn

MAX_STEPS = 10**9
MAX_WORK = 10**11
"""In multiplications, roughly, for one curve that is followed step by step."""
_QUICK_WORK = 4 * 10**9
_STRIDE = 12
"""The Krylov space is that of this many steps at once."""
_AGREEMENT = 1e-7
_ROUNDING = 1e-4
_TOLERANCE, _WORST_RESIDUAL = 1e-11, 1e-5
"""For a sum over the future: the relative residual that is sought, and the largest that is accepted."""


class Curves:
    """Runs begin at the weights `start`. `centre` differs from them by a vector of the frame."""

    def __init__(self, modes: Modes, frame: Frame, fit: Fit, start: Block, centre: Block) -> None:
        size, width = frame.size, len(fit.gram)
        last = Block(np.append(filled(size, 0), 1))
        placing = Block.beside([Block.beside([frame.basis, centre.rounded(128).midpoint()]).T, last]).T
        matrices = modes.matrices.times(Block.beside([frame.reading.T, Block(filled(len(start), 0))]).T, placing)
        self.map = MomentMap(modes, matrices)
        """Of ỹ."""
        basis, theta = frame.basis[:width], centre[:width].rounded(256)
        gram, correlation, square = (part.rounded(256) for part in (fit.gram, fit.correlation, fit.square))
        least = Fit(gram, correlation, square, fit.pivots).error(theta)
        self.floor = 0.0 if least.may_be_zero() else float(least.floats()[0])
        """The error at the centre."""
        self.form = np.zeros((size + 1, size + 1))
        """E."""
        self.form[:size, :size], self.form[size, size] = (basis.T @ gram @ basis).floats(), self.floor
        if self.floor:
            self.form[size, :size] = self.form[:size, size] = (basis.T @ (gram @ theta - correlation)).floats()
        self.noisy = not Block(matrices.rows()[:, size]).may_be_zero()
        """Whether any step moves the weights from the centre."""
        # Without noise the error can fall for ever, and a constant beside it would drown it in rounding.
        self.start = np.append((frame.reading @ (start - centre)).floats(), bool(self.floor or self.noisy))
        """ỹ before the first step."""
        self.first = modes.start[:, None, None] * np.outer(self.start, self.start)
        """Q before the first step."""
        self.step_work = self.map.step_work

    def _error(self, moments: Floats) -> float:
        """Σ ⟨E, Q(mode)⟩."""
        return float(np.vdot(moments.sum(axis=0), self.form))

    @one_blas_thread()
    def errors(
        self, schedule: Schedule, times: Sequence[int] | Indices, quickly: bool = False, most_work: int = MAX_WORK
    ) -> Floats:
        """After each of some ascending numbers of steps. `quickly` extrapolates even where stepping is affordable."""
        times = np.asarray(times, dtype=np.int64)
        if times[-1] > MAX_STEPS:
            raise LimitError(f"a curve is limited to {MAX_STEPS:,} steps.")
        if schedule.exponent and self.map.form.constant_only:
            raise LimitError("a trace of this method holds the step size, so only constant steps can be followed.")
        if not self.first.any():
            return np.zeros(len(times))
        work = int(times[-1]) * self.step_work
        with np.errstate(all="ignore"):
            if not schedule.exponent and (found := self._leaping(schedule, times, quickly)) is not None:
                return found
            if work > most_work:
                raise LimitError(
                    f"with these step sizes the curve must be followed step by step, which on this model is limited to "
                    f"{most_work // self.step_work:,} steps."
                )
            return self._stepped(schedule, times)

    def _leaping(self, schedule: Schedule, times: Indices, quickly: bool) -> Floats | None:
        """For a constant step, by a route that is quicker than stepping. None if there is none."""
        own, step, work = self.map, to_float(schedule.scale), int(times[-1]) * self.step_work
        if own.periodic:
            return self._by_squaring(step, times) if own.can_be_written_out and work > 10 * own.unknowns**3 else None
        long = times[-1] > 25 * _STRIDE and (quickly or work > _QUICK_WORK)
        return self._extrapolated(step, times) if long else None

    def _by_squaring(self, step: float, times: Indices) -> Floats:
        """Σ ⟨P(mode), Q(mode)⟩ at the start, where P is E taken back over part of a period and then over whole ones."""
        own, found = self.map, []
        squares, periods = own.squares(step), Squares(own.period_matrix(step))
        for time in times.tolist():
            whole, rest = divmod(time, period_of(own.phases))
            factors = [*periods.factors(whole), *factors_of(first_phases(own.phases, rest), squares)]
            costs = product_of(*factors, Scaled(own.packed(own.identity @ self.form)))
            found.append(np.ldexp(np.vdot(own.unpacked(costs.entries), self.first), min(costs.exponent, 5000)))
        return np.where(np.isfinite(found), np.maximum(found, 0), np.inf)

    def _stepped(self, schedule: Schedule, times: Indices) -> Floats:
        """By applying the forward map once for each step. Past an overflow the errors are infinite."""
        scale, delay, exponent = map(to_float, (schedule.scale, schedule.delay, schedule.exponent))
        found, moments, done = np.full(len(times), np.inf), self.first, 0
        forward, variants = lru_cache(maxsize=8)(self.map.forward), variants_in_turn(self.map.phases)
        for at, time in enumerate(times.tolist()):
            for step in range(done + 1, time + 1):
                moments = forward(scale * (delay + step) ** -exponent, next(variants))(moments)
                if not step % 256 and not np.isfinite(moments).all():
                    return found
            if not math.isfinite(error := self._error(moments)):
                break
            found[at], done = max(error, 0), time
        return found

    def _extrapolated(self, step: float, times: Indices) -> Floats | None:
        """From the map's action on a Krylov space of the first moments, which grows until the answer stops changing."""
        forward, readings = self.map.forward(step), []
        strides, rests = np.divmod(times, _STRIDE)
        wanted = set(rests.tolist())

        def stride(entries: Floats) -> Floats:
            moments, errors = self.map.unpacked(entries), []
            for rest in range(_STRIDE):
                errors.append(self._error(moments) if rest in wanted else 0)
                moments = forward(moments)
            readings.append(errors)
            return self.map.packed(moments)

        def logarithms(matrix: Floats) -> Floats:
            powers, exponents = _first_columns(matrix, strides)
            values = (np.array(readings)[:, rests] * powers).sum(axis=0) * np.linalg.norm(start)
            return np.where(values, np.log(values) + exponents, -1e4)

        start, before, due = self.map.packed(self.first), None, 8
        for basis, small in krylov.arnoldi(stride, start, min(500, MAX_WORK // (_STRIDE * self.step_work))):
            if (whole := not small[-1].any()) or len(basis) == due:
                logs = logarithms(small[:-1])
                close = before is not None and _agree(logs, before, _AGREEMENT)
                if (whole or close) and not np.isnan(logs).any():
                    # Where the error grows like a power of t, rounding splits a repeated eigenvalue 1 far apart.
                    nudged = logarithms(small[:-1] + np.abs(small).max() * np.finfo(float).eps)
                    return np.exp(logs) if _agree(logs, nudged, _ROUNDING) else None
                before, due = logs, due + 3 + due // 10
        return None

    def steady(self, solver: LyapunovSolver, step: float) -> float | None:
        """The long-run mean of the error, for a step that is mean-square stable. None if floats cannot find it.

        With P and q the sums over the future of the error's quadratic and linear parts, it is the error at the centre
        and the mean of hᵀP′h + 2 hᵀq′, which is what the noise of one step adds. One step back from [P q; qᵀ 0] has
        that in its corner, and beside it Tᵀ(P′h + q′), of which q is the sum.
        """
        own, size = self.map, solver.map.size
        if not self.noisy:
            return self.floor
        if own.periodic:
            return self._steady_over_a_period(step) if own.can_be_written_out else None
        quadratic = _summed(solver.solve, step, solver.map.identity @ self.form[:size, :size])
        if quadratic is None:
            return None
        back, future = own.back(step), np.pad(quadratic, [(0, 0), (0, 1), (0, 1)])
        slopes = _summed(solver.solve_for_columns, step, (back(future) + self.form)[:, :size, size:])
        if slopes is None:
            return None
        future[:, :size, size:], future[:, size:, :size] = slopes, transposed(slopes)
        return self.floor + float(own.law @ back(future)[:, size, size])

    def _steady_over_a_period(self, step: float) -> float | None:
        """The error rises and falls with the period, so this is its average over one.

        On packed entries with those off the diagonal doubled, the forward map is the transpose of the backward one.
        The moments at the start of a period are its fixed point, given the law of the modes.
        """
        own, corner = self.map, np.zeros_like(self.form)
        corner[-1, -1] = 1
        free, forward = own.packed(own.identity @ corner) == 0, own.period_matrix(step).entries.T
        moments = own.packed(own.law[:, None, None] * corner)
        right = (forward @ moments)[free]
        system = np.eye(len(right)) - forward[np.ix_(free, free)]
        moments[free] = np.linalg.solve(system, right)
        if not np.linalg.norm(system @ moments[free] - right) <= _WORST_RESIDUAL * np.linalg.norm(right):
            return None
        # Summed over the k steps of a phase, the errors are (A + … + Aᵏ) E. Halving k finds that sum.
        errors, total = own.packed(own.identity @ self.form), np.zeros(own.unknowns)
        for variant, length in reversed(own.phases):
            squares = own.squares(step)[variant]
            summed = squares.factors(1)[0].entries @ errors
            for bit in range(length.bit_length()):
                power = squares.factors(1 << bit)[0].entries
                total = summed + power @ total if length >> bit & 1 else total
                summed = summed + power @ summed
        return max(float(moments @ total) / period_of(own.phases), 0)

    def at_rest(self, solver: LyapunovSolver, step: float) -> float | None:
        """The limit of the error, where runs come to rest somewhere along the neutral directions.

        Here y = (s, n). `solver` is about s, which dies away, and each step adds N s to the neutral part n. Let
        L(mode) s be the mean of all that is still to be added: L = Σ p (N + L′T). Then n + Ls is a martingale with
        the same limit as n, and increments D s, where D = N + L′T − L. So the error in the limit is that at the mean
        n + Ls, plus the expected sum of the errors sᵀDᵀE D s.
        """
        if self.map.periodic:
            return None
        modes, size = self.map.modes, solver.map.size
        matrices, neutral = self.map.increments(step)[modes.kind], slice(size, -1)
        added, jumps = matrices[:, neutral, :size], np.eye(size) + matrices[:, :size, :size]

        def averaged(by_move: Floats) -> Floats:
            total = np.zeros((modes.count, *by_move.shape[1:]))
            np.add.at(total, modes.source, to_floats(modes.probability)[:, None, None] * by_move)
            return total

        rows = [_summed(solver.solve_for_columns, step, row[:, :, None]) for row in averaged(added).swapaxes(0, 1)]
        if any(row is None for row in rows):
            return None
        future = transposed(np.concatenate([row for row in rows if row is not None], axis=2))
        increments = added + future[modes.destination] @ jumps - future[modes.source]
        spread = _summed(
            solver.solve, step, averaged(transposed(increments) @ self.form[neutral, neutral] @ increments)
        )
        if spread is None:
            return None
        dying, limit = self.start[:size], self.start.copy()
        limit[neutral] += modes.start @ (future @ dying)
        limit[:size] = 0
        return max(float(limit @ self.form @ limit + modes.start @ (spread @ dying @ dying)), 0)


def _summed(solve: Callable[[float, Floats, float], tuple[Floats, float]], step: float, costs: Floats) -> Floats | None:
    """The costs summed over the future, by one of the methods of `LyapunovSolver`. None if floats cannot find that."""
    length = float(np.linalg.norm(costs))
    if not length:
        return costs
    total, residual = solve(step, costs, _TOLERANCE * length)
    return total if residual <= _WORST_RESIDUAL * length else None


def _agree(logs: Floats, others: Floats, share: float) -> bool:
    """Whether two curves of logarithms differ by at most this share."""
    return bool((abs(logs - others) <= share * np.maximum(abs(logs), 1)).all())


def _first_columns(matrix: Floats, powers: Indices) -> tuple[Floats, Floats]:
    """The first column of each power of a matrix, scaled to stay in range, and the logarithm of each scale."""
    columns, exponents, exponent = np.zeros((len(matrix), len(powers))), np.zeros(len(powers)), 0.0
    columns[0] = 1
    for bit in range(int(powers.max()).bit_length()):
        chosen = (powers >> bit) & 1 == 1
        columns[:, chosen] = matrix @ columns[:, chosen]
        exponents[chosen] += exponent
        matrix = matrix @ matrix
        peak = np.abs(matrix).max() or 1
        matrix, exponent = matrix / peak, 2 * exponent + np.log(peak)
    return columns, exponents
