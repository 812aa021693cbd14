"""The certificate of a result of `control`: its task, and the witnesses of each verdict, fixed point and return.

What the checker has no test for is left out, and it then lists that as uncertified.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from flint import arb_mat, fmpq

from theorems.control.analysis import ControlAnalysis, Finding
from theorems.control.cones import primitive
from theorems.control.fields import Dynamics, MeanField, Piece
from theorems.control.fixed_points import FixedPoint, zeros_within
from theorems.control.lspi import PolicyGraph
from theorems.control.max_norm import MaxNorm
from theorems.control.orbits import Cycle, Ray
from theorems.control.quadratic import Quadratic
from theorems.control.returns import state_values
from theorems.control.task import ControlTask, Policy
from theorems.errors import LimitError
from theorems.linalg.numbers.arrays import ONE, ZERO, Numbers, filled, nonzero, power_of_two, sum_by, vector
from theorems.linalg.numbers.balls import from_balls, precision, to_balls
from theorems.linalg.numbers.block import Block, scalar
from theorems.linalg.solve import dense
from theorems.mean.witnesses import matrix_witness
from verify.certificates import checker, control_checker
from verify.certificates.encoding import JsonObject, array, text_of, written
from verify.certificates.method_witnesses import encoded_stability
from verify.results.control import Control
from verify.results.records import Json

_POLICIES_PER_POINT = 4
_MOST_COMPARING_WORK = 3_000_000
"""The checker solves for the values of every policy to find the best. This bounds the policies times the states³."""
_BITS, _NEWTON_STEPS = 320, 8


def require_certifiable_task(task: ControlTask) -> None:
    needs = {
        "states": (task.state_count, checker.MAX_STATES),
        "pairs": (task.pair_count, control_checker.MAX_PAIRS),
        "features": (task.given_features.shape[1], control_checker.MAX_WIDTH),
    }
    for what, (amount, limit) in needs.items():
        if amount > limit:
            raise LimitError(f"certificates of control are limited to {limit:,} {what}, and this model has {amount:,}.")


def encoded_task(task: ControlTask) -> JsonObject:
    """An edge that ends an episode stands once for each state of the start. Those copies are added up again."""
    edges, process = task.process.edges, task.process
    reached = np.where(nonzero(edges.discount) | ~edges.ending, edges.reached, 0)
    columns = (task.edge_pairs.tolist(), reached.tolist(), edges.reward, edges.discount, edges.ending.tolist())
    chances: dict[tuple[Json, ...], fmpq] = defaultdict(fmpq)
    for key, chance in zip(zip(*columns, strict=True), task.edge_chances, strict=True):
        chances[key] += chance
    table = task.given_features
    features = [[[j, text_of(row[j])] for j in np.flatnonzero(nonzero(row)).tolist()] for row in np.asarray(table)]
    pairs = zip(task.state.tolist(), task.action.tolist(), written(task.behavior), features, strict=True)
    return {
        "states": list(process.states),
        "pairs": [[state, process.actions[action], *rest] for state, action, *rest in pairs],
        "width": table.shape[1],
        "outcomes": [
            [pair, to, text_of(chance), text_of(reward), text_of(discount), ends]
            for (pair, to, reward, discount, ends), chance in sorted(chances.items())
        ],
        "start": written(task.start),
        "time_limit": process.time_limit,
        "weighting": None if task.weighting is None else written(task.weighting),
    }


def control_certificate(result: Control) -> JsonObject:
    analysis, task = result.analysis, result.analysis.task
    require_certifiable_task(task)
    listed = 0 if analysis.fan is None else len(analysis.fan)
    best = analysis.best_return if 0 < listed * task.state_count**3 <= _MOST_COMPARING_WORK else None
    certificate = {
        "format": control_checker.Certificate.FORMAT,
        "name": result.name,
        "model": encoded_task(task),
        "pivots": task.pivots.tolist(),
        "policies": listed or None,
        "optimal_values": None if result.optimal_return is None else _optimal_values(task),
        "best_return": None if best is None else str(best),
        "methods": [_MethodWriter(analysis, own.finding).entry() for own in result.methods.values()],
    }
    # Reading it back refuses a model that is past a limit of the format.
    control_checker.Certificate(certificate)
    return certificate


def _optimal_values(task: ControlTask) -> JsonObject | None:
    """By policy iteration from the uniform policy. A state changes its action only for a strictly better one."""
    probabilities = task.uniform
    while (values := state_values(task, probabilities, np.ones(task.state_count, dtype=bool))) is not None:
        worth = (task.rewards + task.transitions @ values).values()
        largest = task.maxima(worth)
        if not (improves := largest > values.values()).any():
            return array(values)
        best = worth == largest[task.state]
        shares = np.where(best, ONE / np.bincount(task.state[best])[task.state].astype(object), filled(1))
        probabilities = np.where(improves[task.state], shares, probabilities)
    return None


class _MethodWriter:
    """A large model's findings have enclosures, so its points are solved for again here, in fractions."""

    def __init__(self, analysis: ControlAnalysis, finding: Finding) -> None:
        self.task, self.fan, self.finding, self.method = analysis.task, analysis.fan, finding, finding.method
        self.field = MeanField(self.task, self.method.epsilon, self.method.on_policy)
        self.is_dense = self.task.dimension <= control_checker.MAX_DENSE
        self.is_flow = self.method.update == "incremental"

    def entry(self) -> JsonObject:
        finding, epsilon = self.finding, self.method.epsilon
        points = [entry for entry in map(self._point, finding.fixed_points) if entry is not None]
        proof = self._proof()
        several = finding.verdict == "several-limits" and sum(map(_is_stable, points)) > 1
        verdict = finding.verdict if proof is not None or several else None
        complete = finding.complete and len(points) == len(finding.fixed_points)
        return {
            "method": self.method.name,
            "epsilon": None if epsilon is None else str(epsilon),
            "stationary": self._stationary(),
            "verdict": verdict,
            "proof": proof,
            "fixed_points": points,
            "complete": complete and (verdict == "converges" or self._has_only_isolated_solutions()),
        }

    def _stationary(self) -> JsonObject | None:
        task = self.task
        if not self.field.is_continuous or task.weighting is not None or task.process.time_limit or task.is_table:
            return None
        return array(Block.of(sum_by(task.state, task.visits(task.behavior).values(), task.state_count)))

    def _has_only_isolated_solutions(self) -> bool:
        if self.fan is None or not self.field.is_continuous:
            return False
        equations = map(self.field.equation, self.fan)
        return all(own.zero() is not None or zeros_within(own, []) is None for own in equations)

    def _change(self, policy: Policy) -> Block:
        """[E e], exactly."""
        equation = Block.beside(self.field.equation(policy))
        if self.is_flow:
            return Dynamics(self.field, discrete=False).scaled(equation)
        change = dense.solve(self.field.moments.gram, equation)
        assert change is not None
        return change

    def _round(self, policies: Sequence[Policy]) -> tuple[list[Block], Piece]:
        """The maps on (x, 1) from the first point of a round to each of its points, and the change over it all."""
        size = self.task.dimension
        unchanged = Block.identity(size + 1)
        maps = [unchanged]
        for policy in policies:
            maps.append((maps[-1] + unchanged[:, :size] @ self._change(policy) @ maps[-1]).reduced())
        whole = (maps.pop() - unchanged)[:size]
        return [to[:size] for to in maps], Piece(whole[:, :size], whole[:, size])

    def _proof(self) -> JsonObject | None:
        match self.finding.witness:
            case MaxNorm(test=test, weights=weights):
                return {"kind": test, "weights": array(weights)}
            case Quadratic(kind="sector") as found:
                return {"kind": "sector", "matrix": array(found.matrix), "multipliers": array(found.multipliers[0])}
            case Quadratic(kind=kind, centre=centre) as found:
                return {"kind": kind, **_decreases(found), **({} if centre is None else {"centre": array(centre)})}
            case PolicyGraph():
                return {"kind": "policy-graph"}
            case Cycle(policies=policies) if self.is_dense:
                return {"kind": "cycle", "points": list(map(array, self._cycle(policies)))}
            case Ray() as ray if self.is_dense:
                return self._ray(ray)
        return None

    def _cycle(self, policies: Sequence[Policy]) -> list[Block]:
        if self.method.update == "solved":
            return [_zero(self.field.equation(policy)) for policy in [policies[-1], *policies[:-1]]]
        maps, change = self._round(policies)
        first = Block.of(vector([*_zero(change).values(), ONE]))
        return [to @ first for to in maps]

    def _ray(self, ray: Ray) -> JsonObject:
        change, direction = self._round(ray.policies)[1], ray.mode.direction.midpoint()
        held = int(np.argmax(abs(direction.numerators)))
        reach = (ray.start.midpoint() - ray.centre.midpoint()).values()[held] / direction.values()[held]
        return {
            "kind": "ray",
            "policies": list(map(list, ray.policies)),
            "centre": array(ray.centre if ray.centre.exact else _zero(change)),
            "scale": str(reach.round()),
            **_eigenpair(change.matrix, ray.mode.rate.midpoint().values()[0], direction.values(), held),
        }

    def _point(self, found: FixedPoint) -> JsonObject | None:
        """None for a set of points, and for a blend of more than two policies."""
        policies = list(found.policies)
        if found.kind == "sliding" and found.blend is not None:
            entry = self._sliding(found)
        elif found.kind in ("interior", "tie") and (found.point.exact or self.is_dense):
            point = found.point if found.point.exact else _zero(self.field.equation(policies[0]))
            if found.kind == "tie" and not self.field.is_continuous and not self.task.fits_any_values:
                if self.fan is None:
                    return None
                policies.sort(key=lambda policy: not self.field.equation(policy).at(point).may_be_zero())
            entry = {"sliding": False, "point": array(point), "stability": self._stability(found)}
        else:
            return None
        return {**entry, "policies": [self._with_values(policy) for policy in policies[:_POLICIES_PER_POINT]]}

    def _with_values(self, policy: Policy) -> list[Json]:
        values = state_values(self.task, self.task.probabilities(policy), nonzero(self.task.start))
        return [list(policy), None if values is None else array(values)]

    def _stability(self, found: FixedPoint) -> Json:
        """A point to which every path converges needs no proof of its own."""
        if found.stability == "undecided" or self.finding.verdict == "converges" or not self.is_dense:
            return None
        if self.method.update == "solved":
            return found.stability
        if found.kind == "tie":
            return None if found.lyapunov is None else _decreases(found.lyapunov)
        matrix: Block | None = self._change(found.policies[0])[:, : self.task.dimension]
        if matrix is not None and not self.is_flow:
            matrix = dense.solve(matrix + Block.identity(len(matrix)) * scalar(fmpq(2)), matrix)
        return None if matrix is None else encoded_stability(matrix_witness(matrix))

    def _sliding(self, found: FixedPoint) -> JsonObject:
        assert found.blend is not None
        coefficients, rows = found.blend.coefficients, self.task.features.dense.numerators
        weight = found.blend.weight.narrowed(_BITS + 2 * max(coefficients.magnitude, 0))
        own, other = next(pairs for pairs in zip(*found.policies, strict=True) if pairs[0] != pairs[1])
        return {
            "sliding": True,
            "polynomial": written(weight.polynomial.coeffs()),
            "weight": written([weight.low, weight.high]),
            "point": array(coefficients),
            "normal": written(list(primitive(rows[own] - rows[other]))),
            "stability": None if found.stability == "undecided" else found.stability,
        }


def _is_stable(point: JsonObject) -> bool:
    proof = point["stability"]
    return proof.get("claim", "stable") == "stable" if isinstance(proof, dict) else proof == "stable"


def _zero(piece: Piece) -> Block:
    point = piece.zero()
    assert point is not None
    return point


def _decreases(found: Quadratic) -> JsonObject:
    """P, and under each policy the products whose multipliers are not 0."""
    size, products = len(found.matrix), []
    for decrease, multipliers in zip(found.decreases, found.multipliers, strict=True):
        rows = []
        for left, right, value in zip(
            decrease.left.values(), decrease.right.values(), multipliers.values(), strict=True
        ):
            if value:
                (first, scale), (second, other_scale) = _factor(left, size), _factor(right, size)
                rows.append([first, second, str(value * scale * other_scale)])
        if rows and decrease.policy is not None:
            products.append([list(decrease.policy), rows])
    return {"matrix": array(found.matrix), "products": products}


def _factor(row: Numbers, size: int) -> tuple[Json, fmpq]:
    """A wall in coprime integers, or None for the constant 1; and the multiple of that which the row is."""
    wall = primitive(Block.of(row[:size]).numerators)
    if not any(wall):
        return None, row[size]
    return written(list(wall)), next(x / y for x, y in zip(row, wall, strict=False) if y)


def _eigenpair(matrix: Block, rate: fmpq, direction: Numbers, held: int) -> JsonObject:
    """The keys of Krawczyk's test, after Newton's method has added digits to μ and v."""
    exact, unit = matrix.values(), Block.identity(len(matrix))
    with precision(_BITS):
        for _ in range(_NEWTON_STEPS):
            jacobian = exact - unit.values() * rate
            residual = Block.of(jacobian @ direction)
            jacobian[:, held] = -direction
            solved: arb_mat = to_balls(Block.of(jacobian)).mid().solve(to_balls(unit), algorithm="approx")
            inverse = from_balls(solved.mid()).midpoint()
            step = -(inverse @ residual).values()
            rate, step[held] = rate + step[held], ZERO
            rate = scalar(rate).rounded(_BITS).midpoint().values().ravel()[0]
            direction = Block.of(direction + step).rounded(_BITS).midpoint().values()
    return {
        "rate": str(rate),
        "direction": array(Block.of(direction)),
        "held": held,
        "inverse": array(inverse),
        "radius": str(power_of_two(-_BITS // 2) * min(rate, ONE)),
    }
