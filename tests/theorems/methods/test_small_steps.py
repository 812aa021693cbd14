"""The mean update for small steps, against the expected path of a rule's own function at a tiny step size."""

from fractions import Fraction

import numpy as np
import pytest
from rule_reference import fraction, step_of
from run_reference import small_model
from scipy.linalg import expm
from training_rules import COPY, OLD_VALUE, RULES, WITH_U, gradient, heavy_ball, stale_value, true_online

import verify
from verify.models.methods import read_methods

BUILT_IN = ["td-target:period=3", "td-polyak:tau=1/3", "td-polyak:tau=0", "td-momentum:beta=3/4", "implicit-td"]
STEP, PERIOD = Fraction(1, 10**7), 6
"""Every period here divides this one."""


def expected_theta(model, rule, theta, steps):
    """E θ after many steps. The function is run on each basis vector, in every situation that a run can meet."""
    edges, width = model.edges, model.feature_count
    parameters = {name: fraction(value) for name, value in rule.parameters.items()}
    sizes = {name: width if shape == "vector" else 1 for name, shape in (rule.weights | rule.traces).items()}
    count = sum(sizes[name] for name in rule.weights)
    no_traces = (Fraction(0),) * (sum(sizes.values()) - count)

    def run(step, weights, traces):
        flat, memory = [*weights, *traces], {}
        for name, shape in (rule.weights | rule.traces).items():
            own, flat = flat[: sizes[name]], flat[sizes[name] :]
            memory[name] = np.array(own, dtype=object) if shape == "vector" else own[0]
        memory |= rule.update(memory, step, **parameters)
        new = [entry for name in sizes for entry in np.ravel(memory[name])]
        return np.array(new[:count], dtype=object), tuple(new[count:])

    starts = [(0, 1)] if model.start is None else [(at, fraction(p)) for at, p in enumerate(model.start) if p]
    situations, moves = [(starts[0][0], None, 0, no_traces)], []
    for source, (state, previous, clock, traces) in enumerate(situations):
        for edge in np.flatnonzero(edges.source == state).tolist():
            step, matrices = step_of(model, rule, previous, edge), []
            step.step_size = STEP
            for step.time in range(1, PERIOD + 1):
                offset, after = run(step, [Fraction(0)] * count, traces)
                columns = [run(step, unit, traces)[0] - offset for unit in np.eye(count, dtype=int) * Fraction(1)]
                matrices.append(np.vstack([np.column_stack([*columns, offset]), np.eye(count + 1)[-1]]).astype(float))
            goal, limit = int(edges.destination[edge]), model.time_limit
            if edges.truncated[edge] or (limit and edges.terminal[edge]):
                ends = [((goal, None, 0, no_traces), 1)]
            elif clock + 1 == limit:
                ends = [((first, None, 0, no_traces), chance) for first, chance in starts]
            else:
                ends = [((goal, edge, clock + 1 if limit else 0, after), 1)]
            for end, chance in ends:
                situations += [] if end in situations else [end]
                moves.append(
                    (situations.index(end), source, float(chance * fraction(edges.probability[edge])), matrices)
                )
    size, over_a_period = len(situations) * (count + 1), None
    for phase in range(PERIOD):
        matrix = np.zeros((len(situations), count + 1, len(situations), count + 1))
        for goal, source, chance, matrices in moves:
            matrix[goal, :, source] += chance * matrices[phase]
        matrix = matrix.reshape(size, size)
        over_a_period = matrix if over_a_period is None else matrix @ over_a_period
    first = [theta if at == 0 or name in rule.starts else np.zeros(sizes[name]) for at, name in enumerate(rule.weights)]
    means = np.linalg.matrix_power(over_a_period, steps // PERIOD)[:, : count + 1] @ np.concatenate([*first, [1]])
    return means.reshape(-1, count + 1).sum(axis=0)[:width]


@pytest.mark.parametrize("kind", ["plain", "limit"])
@pytest.mark.parametrize("name", [*BUILT_IN, *RULES])
def test_a_run_with_tiny_steps_follows_the_mean_path(name, kind):
    rule = RULES.get(name) or read_methods(name)[0].rule
    if name == "stale_value" and kind == "limit":
        with pytest.raises(verify.InputError, match="after a truncation it reads old"):
            verify.check(small_model(0, kind), methods=[rule])
        return
    compared = 0
    for seed in range(3):
        model = small_model(seed, kind)
        (found,) = verify.check(model, methods=[rule]).methods.values()
        equation = np.column_stack([found.C.to_numpy(), found.b.to_numpy()])
        width = model.problem().feature_count
        theta, duration = np.arange(1.0, width + 1), 1 / max(np.abs(equation).max(), 1)
        steps = int(duration / STEP) // PERIOD * PERIOD
        start = np.concatenate([theta, np.zeros(len(equation) - width), [1]])
        path = (expm(np.vstack([equation, 0 * start]) * float(steps * STEP)) @ start)[:width]
        assert expected_theta(model.problem(), found.rule, theta, steps) == pytest.approx(path, rel=2e-4, abs=2e-4)
        compared += np.abs(path - theta).max() > 0.01
    assert compared


def found_for(method, model="theta-2theta", **settings):
    (found,) = verify.check(model, methods=[method], **settings).methods.values()
    return found


@pytest.mark.parametrize("model", ["baird", "collision", "five-state-chain"])
def test_a_target_network_changes_nothing_and_momentum_only_the_speed(model):
    plain = found_for("td", model, lambda_=0)
    for method in ("td-target", "td-target:period=1000000000", "td-polyak", "implicit-td"):
        found = found_for(method, model)
        assert (found.C, found.b, found.limit, found.weights) == (plain.C, plain.b, plain.limit, ("theta",))
    found = found_for("td-momentum", model)
    assert found.C.to_numpy() == pytest.approx(10 * plain.C.to_numpy()) and found.limit == plain.limit


def test_true_online_td_has_the_mean_of_td_however_its_old_value_is_declared():
    as_trace = verify.rule(true_online, traces={"z": "vector", "old": "scalar"})
    plain = found_for("td", "collision", lambda_="1/2")
    for rule in (RULES["true_online"], RULES["true_online_scaled"], as_trace):
        found = found_for(rule, "collision", lambda_="1/2")
        assert (found.C, found.b, found.limit) == (plain.C, plain.b, plain.limit)
    with pytest.raises(verify.InputError, match="Move 'old' from `traces` to `weights`"):
        found_for(as_trace, "collision", time_limit=5)


def test_the_limit_is_that_from_the_given_starts():
    # With a target that never moves, θ regresses on it: (5/2)θ = 3γθ₀, so from θ₀ = 1 it ends at 27/25.
    model = verify.from_dict(verify.load("theta-2theta", discount="0.9").to_dict() | {"initial_weights": [1]})
    assert found_for("td-polyak:tau=0", model).limit[0] == Fraction(27, 25)

    def frozen(memory, step):
        return {"theta": memory["theta"] + step.step_size * gradient(memory, step, memory["u"]), "u": 1 * memory["u"]}

    assert found_for(verify.rule(frozen, weights=WITH_U), model).limit[0] == 0


def test_only_a_proportional_rule_is_promised_convergence():
    for method in ("td-target", "td-polyak", "td-momentum", "implicit-td", RULES["true_online"]):
        found = found_for(method, discount="1/2")
        assert found.stability == "stable" and found.coverage.sampled_runs is None and found.ignores
        assert not found.coverage.needs_other_steps
    for method in ("td-ridge", RULES["slow_target"]):
        found = found_for(method, discount="1/2")
        assert found.coverage.sampled_runs.mode == "almost surely" and found.ignores is None


def stepping(change, other=None, **declared):
    def update(memory, step):
        new = {"theta": memory["theta"] + change(memory, step)}
        return new if other is None else new | {"u": other(memory, step)}

    return verify.rule(update, weights=None if other is None else WITH_U, **declared)


def with_target(memory, step):
    return step.step_size * gradient(memory, step, memory["u"])


@pytest.mark.parametrize(
    ("method", "reason"),
    [
        ("td-momentum:beta=1", "v still learns from each step"),
        (verify.rule(heavy_ball, weights=WITH_U), "should start as a copy"),
        (verify.rule(heavy_ball, weights=WITH_U, starts=COPY, parameters={"beta": 1}), "forget the start"),
        (verify.rule(heavy_ball, weights=WITH_U, starts=COPY, parameters={"beta": -1}), "forget the start"),
        (stepping(with_target, lambda x, step: 3 * x["theta"] - 2 * x["u"]), "u cannot be shown to forget"),
        (stepping(lambda x, step: step.step_size * gradient(x, step) - x["theta"] / 100), "does not come to rest"),
        (stepping(lambda x, step: step.step_size * min(1, step.time / 9) * gradient(x, step)), "Leave out a warm-up"),
        (stepping(lambda x, step: step.step_size * (step.time % 4 == 0) * gradient(x, step)), "depends on the time"),
        (stepping(lambda x, step: gradient(x, step) / (1 + 1 / step.step_size)), "divides by 0 when the step size"),
        (stepping(lambda x, step: (step.step_size < 1) * step.step_size * gradient(x, step)), "branches on the step"),
        (
            stepping(
                lambda x, step: step.step_size * x["u"], lambda x, step: step.discount * x["u"] + gradient(x, step)
            ),
            "u still learns from each step",
        ),
        (
            stepping(
                lambda x, step: step.step_size * step.ratio * x["u"], lambda x, step: x["u"] / 2 + gradient(x, step)
            ),
            "u gathers earlier steps",
        ),
    ],
)
def test_a_rule_with_no_reduction_is_refused_with_the_reason(method, reason):
    with pytest.raises(verify.InputError, match=reason):
        found_for(method)


def test_an_old_value_needs_a_trajectory():
    with pytest.raises(verify.InputError, match="what precedes a state"):
        found_for(verify.rule(stale_value, weights=OLD_VALUE), "kolter")


@pytest.mark.parametrize(
    ("starts", "message"),
    [
        ({"u": 0}, "must map the name of a weight"),
        ({"w": "theta"}, "names 'w', which is not among"),
        ({"theta": "u"}, "cannot set theta"),
        ({"old": "theta"}, "copies the vector theta into the scalar old"),
        ({"u": "u"}, "circle"),
    ],
)
def test_bad_starts_are_refused(starts, message):
    with pytest.raises(verify.InputError, match=message):
        verify.rule(heavy_ball, weights=WITH_U | OLD_VALUE, starts=starts)
