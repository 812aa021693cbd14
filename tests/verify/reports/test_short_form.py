"""The proof by hand is followed here as a referee would follow it, in SymPy."""

import subprocess

import numpy as np
import pytest
import sympy
from random_models import random_models
from rule_reference import fraction, fractions, step_of

import verify
from theorems.methods.library import RULES
from theorems.methods.notation import equations
from verify.commands.hand_proof import hand_proof
from verify.render.formats.tex_math import inline_tex


def matrix(values):
    rows = np.array(values.tolist(), dtype=object)
    return sympy.Matrix(rows.reshape(len(rows), -1).tolist()).applyfunc(lambda x: sympy.Rational(str(x)))


def proofs(count, methods, seed):
    for model in random_models(count, seed, largest=3):
        try:
            result = verify.check(model, methods=methods)
            yield result, hand_proof(result, [])
        except (verify.InputError, verify.LimitError):
            continue


def verdict_by_the_argument(own):
    coefficients = list(own.polynomial)
    if own.argument == "sign":
        entry = own.restricted[0][0]
        return "stable" if entry < 0 else "unstable" if entry > 0 else "marginal"
    if own.argument == "trace and determinant":
        return "unstable" if min(coefficients) < 0 else "stable" if min(coefficients) > 0 else "marginal"
    if own.argument == "routh":
        return "stable" if min(own.routh) > 0 else "unstable"
    return {"no weights": "stable", "coefficient": "unstable", "factors": "marginal"}[own.argument]


def test_the_printed_matrices_satisfy_the_printed_equations():
    arguments = set()
    for result, found in proofs(60, ["td", "etd"], seed=3):
        features, weighting = matrix(result.finite.features), matrix(result.weighting or result.stationary)
        if found.behavior is not None:
            assert weighting.T * matrix(found.behavior) == weighting.T
        for name, own in found.methods.items():
            method, chain, returns = result.methods[name], matrix(own.discounted), matrix(own.returns)
            identity, weights = sympy.eye(chain.rows), weighting
            assert (identity - chain * sympy.diag(*matrix(own.lambdas))) * returns == chain - identity
            if name == "etd":
                weights = matrix(method.emphasis)
                assert returns.T * weights == -weighting.multiply_elementwise(matrix(found.interest))
            assert matrix(method.C) == features.T * sympy.diag(*weights) * returns * features
            if own.basis is not None and len(own.basis):
                assert matrix(method.C) * matrix(own.basis).T == matrix(own.basis).T * matrix(own.restricted)
            if len(own.restricted):
                assert matrix(own.restricted).charpoly().all_coeffs() == list(matrix(own.polynomial))
            assert verdict_by_the_argument(own) == method.stability
            arguments.add(own.argument)
    assert {"sign", "trace and determinant", "routh"} <= arguments


def test_averaging_the_rule_over_the_printed_traces_gives_its_matrix():
    checked = 0
    for result, found in proofs(25, ["tdc"], seed=4):
        model, rule, traces = result.finite, RULES["tdc"], found.methods["tdc"].traces["z"]
        size = model.feature_count
        weights = np.arange(1, 2 * size + 1).astype(object)
        total = -np.array(result.methods["tdc"].b.tolist(), dtype=object)
        for edge, source in enumerate(model.edges.source):
            step, z = step_of(model, rule, None, edge), np.array(traces[edge].tolist(), dtype=object)
            theta, w, following = weights[:size], weights[size:], fractions(model.features[model.edges.reached[edge]])
            error = step.reward + step.next_discount * (following @ theta) - step.features @ theta
            correction = step.next_discount * (1 - step.next_lambda) * (z @ w) * following
            share = result.stationary[int(source)] * fraction(model.edges.probability[edge])
            total += share * np.concatenate([error * z - correction, error * z - (w @ step.features) * step.features])
        assert list(result.methods["tdc"].C @ weights.tolist()) == total.tolist()
        checked += 1
    assert checked > 10


def test_a_rule_is_written_with_the_brackets_that_it_needs():
    def update(memory, step):
        theta, z = memory["theta"], step.ratio * (step.discount * memory["z"] + step.features)
        error = step.reward - (step.features @ theta - step.next_features @ theta)
        return {"z": z, "theta": theta + step.step_size * (error * z - (z @ theta) * step.features / (1 + step.ratio))}

    written = equations(verify.rule(update, traces={"z": "vector"}), False)
    assert written == {"z": "ρ (γ z + φ)", "θ": "θ + α ((r − (φᵀθ − φ′ᵀθ)) z⁺ − ((z⁺ᵀθ) φ)/(1 + ρ))"}


def test_a_name_in_a_formula_is_never_obeyed():
    assert inline_tex("\\def$%{x_1}") == r"?\mathit{def}???x\_1?"


def test_the_short_form_is_the_model_and_then_the_proof(command, tmp_path):
    assert command("theta-2theta", "--prove", "td=unstable", "--vary", "discount", "--output", "a.md")[0] == 0
    text = (tmp_path / "a.md").read_text(encoding="utf-8")
    headings = [line for line in text.splitlines() if line.startswith("## ")]
    assert headings == ["## The model", "## Proposition and proof", "## As γ varies"]
    assert "the mean update of TD(λ) is unstable" in text and r"C = \frac{1}{5}" in text and "5/6" in text


def test_a_method_with_its_own_discount_has_its_own_chain(command, tmp_path):
    assert command("theta-2theta", "--short", "--method", "tree-backup:discount=1/3", "--output", "a.md")[0] == 0
    setting, _, own = (tmp_path / "a.md").read_text(encoding="utf-8").partition("It has its own discount")
    # The target always goes right, so the last column of K is the discount, and π is 0 or 1.
    assert r"0 & \frac{9}{10}" in setting and r"0 & \frac{1}{3}" not in setting
    assert r"0 & \frac{1}{3}" in own and r"(0,\,1,\,0,\,1)" in own


def test_sections_come_in_the_order_given(command, tmp_path):
    assert command("baird", "--sections", "model, verdicts", "--output", "a.md")[0] == 0
    lines = (tmp_path / "a.md").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if line.startswith("## ")] == ["## The model", "## Verdicts"]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["theta-2theta", "--prove", "td=stable"], 2, "nothing to prove"),
        (["theta-2theta", "--prove", "eligibility=bounded"], 2, "covers stability and errors"),
        (["theta-2theta", "--sections", "proofs"], 2, "'proofs' is not one of"),
        (["unit-interval", "--short"], 2, "finite discounted"),
        (["boyan", "--short"], 3, "limited to 8 states"),
    ],
)
def test_what_cannot_be_proved_is_refused_and_nothing_is_written(command, tmp_path, arguments, status, cause):
    found, _, errors = command(*arguments, "--output", "a.tex")
    assert (found, cause in errors, list(tmp_path.iterdir())) == (status, True, []), errors


@pytest.mark.needs("pdflatex")
@pytest.mark.parametrize(("methods", "most_pages"), [(["td", "etd"], 1), (["all"], 5)])
def test_the_short_form_compiles_alone(tmp_path, methods, most_pages):
    verify.report("theta-2theta", methods=methods, short=True, output=tmp_path / "a.tex")
    arguments = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "a.tex"]
    run = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    assert int(run.stdout.partition("a.pdf (")[2].split()[0]) <= most_pages
