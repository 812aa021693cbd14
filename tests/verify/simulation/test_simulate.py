import dataclasses
import json
import subprocess
import sys
import tracemalloc
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import verify
from theorems.linalg.numbers.arrays import ZERO
from verify.cli.main import main
from verify.simulation.crosschecks import exact_side
from verify.simulation.engine import arithmetic, compiled
from verify.simulation.engine.finite_sampler import FiniteSampler
from verify.simulation.engine.paths import generator
from verify.simulation.engine.source import FRESH
from verify.simulation.oracle.probing import PROBING_MODEL

PROBING = verify.from_dict(PROBING_MODEL)


def one_state(**rest):
    return verify.from_dict(
        {"behavior_chain": [[1]], "target_chain": [[1]], "features": [[1]], "rewards": [1], "discount": "1/2", **rest}
    )


@pytest.mark.parametrize(("method", "truncate"), [("lstd", None), ("td", 2), ("elstd", 3), ("etd", None), ("htd", 1)])
def test_three_arithmetics_follow_one_path_alike(method, truncate):
    problem = PROBING.problem()
    path = next(FiniteSampler(problem, np.ones(3), ZERO).stretches(generator(7, 0, 0), 1, 40, 0)).path
    states = [problem.states[state] for state in [1, *problem.edges.destination[path % FRESH]]]
    last = verify.replay(PROBING, states, method, step_sizes="1/(20+t)", truncate=truncate)[-1]
    exact = last.b if "lstd" in method else last.theta
    for digits, tolerance in ((None, 1e-12), (60, 1e-56)):
        options = {"step_sizes": "1/(20+t)", "truncate": truncate, "initial": {"state": "B"}}
        (run,) = verify.simulate(PROBING, method, steps=40, seed=7, digits=digits, **options).runs
        with mpmath.workdps(80):
            for found, wanted in zip(run.b or run.theta, exact, strict=True):
                assert abs(found - mpmath.mpf(wanted.numerator) / wanted.denominator) < tolerance


def test_long_floats_never_set_the_precision_that_all_threads_share(monkeypatch):
    shared, changes = type(mpmath.mp).prec, []

    def set_precision(context, bits):
        if context is mpmath.mp:
            changes.append(bits)
        shared.fset(context, bits)

    with monkeypatch.context() as patch:
        patch.setattr(type(mpmath.mp), "prec", property(shared.fget, set_precision))
        (run,) = verify.simulate(PROBING, "lstd", steps=40, digits=60, workers=1).runs
    assert not changes
    with mpmath.workdps(80):
        assert mpmath.norm(mpmath.matrix(run.C) * mpmath.matrix(run.theta) + mpmath.matrix(run.b)) < 1e-56


def test_results_depend_on_the_seed_alone():
    first, second, other = (
        verify.simulate("collision", "etd", steps=5000, runs=3, seed=seed, workers=workers)
        for seed, workers in ((1, 1), (1, 5), (2, 1))
    )
    assert first.to_dict() == second.to_dict()
    assert len({run.theta for run in (*first.runs, *other.runs)}) == 6
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.verdict = "agrees"


def test_the_fast_paths_of_long_jobs_give_the_same_bits(monkeypatch):
    def run():
        return verify.simulate("yu-appendix", "elstd", steps=300_000, truncate=2, clip=9, workers=2).runs

    usual = run()
    monkeypatch.setattr(arithmetic, "_LONG_JOB", 1)
    monkeypatch.setattr("verify.simulation.engine.running._AHEAD_FROM", 1)
    assert run() == usual


def test_an_overflow_is_reported_with_its_step():
    """θ′ = θ + 6(θ/2 − θ) = −2θ, and 2¹⁰²⁴ is the first power past float64; the increment 3θ gets there no sooner."""
    options = {"steps": 5000, "step_sizes": 6, "initial": {"theta": 1}}
    found = verify.simulate(one_state(rewards=[0]), "td", **options)
    assert (found.runs[0].diverged_at, found.runs[0].theta) == (1024, (-(2.0**1023),))
    assert found.verdict == "inconclusive"
    assert "diverged at step 1,024" in str(found)
    precise = verify.simulate(one_state(rewards=[0]), "td", digits=30, **options)
    assert precise.runs[0].theta == (mpmath.mpf(2) ** 5000,)
    assert "overflows at step 1,024" in precise.rounding_check.reason
    assert json.loads(json.dumps(precise.to_dict(), allow_nan=False))["runs"][0]["theta"][0].startswith("1.41246703213")


def test_td_diverges_on_baird_and_the_constraint_holds_it():
    free = verify.simulate("baird", "td", steps=100_000)
    assert (free.verdict, free.prediction.stability) == ("agrees", "unstable")
    held = verify.simulate("baird", "td", steps=100_000, radius=20)
    assert 19 < np.linalg.norm(held.runs[0].theta) <= 20 + 1e-12
    assert held.verdict == "inconclusive"


def test_td_agrees_only_once_its_weights_have_settled():
    settled = verify.simulate("random-walk", "td", radius=10)
    assert settled.verdict == "agrees"
    assert settled.runs[0].theta == pytest.approx(np.arange(1, 6) / 6, abs=0.03)
    stuck = verify.simulate("random-walk", "td", steps=100_000, step_sizes="1e-9")
    assert (stuck.long_run_check.verdict, stuck.verdict) == ("agrees", "inconclusive")


def test_every_part_of_the_initial_condition_is_used():
    initial = {"e": 8, "F": 4, "C": -1, "b": 2}
    (run,) = verify.simulate(one_state(**{"lambda": "1/2"}), "elstd", steps=2, initial=initial).runs
    # The second step has F = 3, M = 2 and e = 8/4 + 2.
    assert (run.b[0], run.C[0][0]) == pytest.approx(((2 + 8 + 4) / 3, (-1 - 4 - 2) / 3))


def test_the_continuous_chain_reaches_its_check_values():
    found = verify.simulate("unit-interval", steps=100_000, initial={"state": "1/4"})
    assert found.prediction.theta == [5, Fraction(5, 7)]
    assert found.runs[0].theta == pytest.approx([5, 5 / 7], rel=0.05)


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        tracemalloc.start()
        verify.simulate(one_state(), steps=steps, workers=1)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(3_000_000) < 1.5 * peak(300_000)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("kolter", {}, "weighting"),
        ("baird", {"method": "reinforce"}, "there is no method"),
        ("linear-system", {"method": "etd"}, "linear system"),
        ("baird", {"steps": 0}, "steps: must be a whole number"),
        ("baird", {"steps": "many"}, "steps: expected a number"),
        ("baird", {"seed": -1}, "seed"),
        ("baird", {"digits": 3}, "at least 16"),
        ("baird", {"radius": 1}, "give clip"),
        ("baird", {"method": "td", "clip": 1}, "give a radius"),
        ("baird", {"clip": 0}, "positive"),
        ("baird", {"resolution": 5}, "between 0 and 1"),
        ("baird", {"initial": {"theta": 1}}, "It has state, e, C, b"),
        ("baird", {"initial": {"e": [1, 2]}}, "expected 8 numbers"),
        ("unit-interval", {"initial": {"state": 2}}, "between 0 and 1"),
    ],
)
def test_bad_settings_are_explained(model, options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.simulate(model, **options)


@pytest.mark.parametrize(
    "options", [{"steps": "1e13"}, {"runs": 10**6}, {"digits": 10**6}, {"truncate": 10**6}, {"step_sizes": "1e400"}]
)
def test_limits_are_refused(options):
    with pytest.raises(verify.LimitError):
        verify.simulate("baird", **options)


def test_the_command_prints_json_draws_and_sets_its_status(tmp_path, capsys, monkeypatch):
    one_state(name="costs $\\bad{ and $5").save(model := tmp_path / "model.json")
    line = ["simulate", str(model), "--steps", "1e3", "--initial", "b=3"]
    assert main([*line, "--json", "--plot", str(tmp_path / "run.svg")]) == 0
    assert json.loads(capsys.readouterr().out)["verdict"] == "agrees"
    assert "costs $\\bad{ and $5" in (tmp_path / "run.svg").read_text()
    assert main([*line, "--plot", str(tmp_path / "run.gif")]) == 2
    assert ".png" in capsys.readouterr().err
    monkeypatch.setattr(exact_side.MeanUpdate, "equation", np.array([[-0.6, 1]]))
    assert main(line) == 1
    assert "disagrees" in capsys.readouterr().out


def test_compiling_works_where_no_cache_can_be_written():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # Numba finds no folder for a function without a file.
    assert compiled.compiled(namespace["double"])(4) == 8


def test_the_oracle_loads_no_heavy_library():
    code = "import sys, verify; verify.replay('yu-appendix', [1, 2]); print({'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_an_iterative_method_runs_on_an_interval():
    result = verify.simulate("unit-interval", "td", steps=20_000)
    assert result.verdict != "disagrees" and result.weights_check.verdict == "skipped"
    assert result.runs[0].error < 0.5
