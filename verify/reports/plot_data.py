"""The floats behind a report's pictures of the mean update: its eigenvalues, and the path that it gives θ."""

import numpy as np

from theorems.linalg.numbers.arrays import ONE, Floats, filled
from theorems.linalg.numbers.block import Block
from theorems.mean.dynamics import MeanDynamics
from verify.results.check import Result
from verify.results.report import Motion, Sketch

_MOST_FEATURES, _ENTRIES, _STRIDES, _FLOAT_RANGE = 500, 10, 16, 300


def sketch(result: Result) -> Sketch:
    """If every method would stand still at θ₀, the paths start from θ₀ + 1."""
    moving = {key: result.analyses[key].methods[key] for key, method in result.methods.items() if method.rank}
    if excuse := _excuse(list(moving.values()), result.problem.feature_count):
        return Sketch({}, excuse=excuse)
    at_rest = all((one.matrix @ one.initial_weights + one.offset).may_be_zero() for one in moving.values())
    motions: dict[str, Motion] = {}
    for name, dynamics in moving.items():
        assert dynamics.modes is not None
        start = dynamics.initial_weights
        if at_rest:
            start = start + Block.of(np.append(filled(dynamics.width, ONE), filled(len(start) - dynamics.width)))
        times, path = mean_path(dynamics, start)
        # Of many entries, those that travel furthest are drawn, so that a lone one that diverges is seen.
        entries = sorted(np.argsort(-np.ptp(path, axis=0), kind="stable")[:_ENTRIES].tolist())
        motions[name] = Motion(dynamics.modes.eigenvalues, times, path[:, entries], entries)
    return Sketch(motions, displaced=at_rest)


def _excuse(moving: list[MeanDynamics], width: int) -> str:
    if not moving:
        return "θ is never updated"
    if width > _MOST_FEATURES:
        return f"there are more than {_MOST_FEATURES} features"
    for dynamics in moving:
        blocks = (dynamics.restricted, dynamics.offset, dynamics.initial_weights, dynamics.space.basis)
        if any(abs(block.magnitude) > _FLOAT_RANGE for block in blocks if block.numerators.any()):
            return "their numbers are beyond the range of floats"
    return ""


def _horizon(dynamics: MeanDynamics, fastest: float) -> float:
    """How long to follow the path: until the fastest growth is e³, or else the slowest decay is e⁻⁶."""
    assert dynamics.modes is not None
    real_parts, negligible = dynamics.modes.eigenvalues.real, 1e-9 * fastest
    if dynamics.stability.verdict == "unstable" and real_parts.max() > negligible:
        return 3 / real_parts.max()
    rates = np.abs(real_parts[np.abs(real_parts) > negligible])
    return 6 / rates.min() if len(rates) else 20 / fastest


def mean_path(dynamics: MeanDynamics, start: Block) -> tuple[Floats, Floats]:
    """Solves θ′ = Cθ + b from `start`, and returns times with θ at each.

    The stride doubles as it goes, so that fast and slow modes are both seen.
    """
    from scipy.linalg import expm

    matrix, rank = dynamics.restricted.floats(), dynamics.space.rank
    velocity = (dynamics.matrix @ start + dynamics.offset)[dynamics.space.pivots].floats()
    speed, fastest = np.abs(velocity).max() or 1, np.abs(matrix).max() or 1
    horizon = _horizon(dynamics, fastest)
    doublings = max(int(np.ceil(np.log2(horizon * fastest))), 2)
    stride = horizon / (2 * _STRIDES * 2**doublings)
    # On W the displacement obeys y′ = My + v, which a last coordinate fixed at 1 makes linear.
    system = np.zeros((rank + 1, rank + 1))
    system[:rank, :rank], system[:rank, rank] = matrix * stride, velocity / speed
    advance, times, points = expm(system), [0.0], [np.eye(rank + 1)[rank]]
    unit = speed * stride
    with np.errstate(all="ignore"):
        for count in (2 * _STRIDES, *[_STRIDES] * doublings):
            for _ in range(count):
                times.append(times[-1] + stride)
                points.append(advance @ points[-1])
            advance, stride = advance @ advance, 2 * stride
        path = start.floats() + unit * np.array(points)[:, :rank] @ dynamics.space.basis.floats()
    finite = (np.abs(path) < 1e300).all(axis=1)
    return np.array(times)[finite], path[finite, : dynamics.width]
