"""Certificates for any rule on any model: the checker's own derivation agrees, and a name proves nothing."""

import json
import random
from collections import Counter
from contextlib import suppress

import pytest
from planted_certificates import bare, edited, rule_of, with_rule
from random_models import varied_document

import verify
from theorems.methods.library import RULES
from verify.certificates import checker
from verify.cli.main import main


def tangled(memory, step):
    """The past and the edge meet inside `min` and a condition, and a trace is both a direction and a reading."""
    e = step.discount * step.lambda_ * min(1, step.previous_ratio * step.ratio) * memory["e"] + step.next_features
    gain = step.previous_ratio / 2 if step.reward > 0 else step.previous_target_probability
    F = step.discount * gain * memory["F"] + step.previous_ratio
    theta, c = memory["theta"], memory["c"]
    error = step.reward + (step.next_discount * step.next_features - step.features) @ theta
    change = error * e + (F * error / (1 + step.features @ step.features) - c) * step.features
    return {"e": e, "F": F, "theta": theta + step.step_size * change, "c": c + step.step_size * (e @ theta - c)}


def clipped(memory, step):
    F = step.discount * min(2, step.previous_ratio) * memory["F"] + step.interest
    error = step.reward + (step.next_discount * step.next_features - step.features) @ memory["theta"]
    return {"F": F, "theta": memory["theta"] + step.step_size * step.ratio * F * error * step.features}


TANGLED = verify.rule(tangled, weights={"theta": "vector", "c": "scalar"}, traces={"e": "vector", "F": "scalar"})
CLIPPED = verify.rule(clipped, traces={"F": "scalar"})


def test_every_method_rechecks_on_every_kind_of_model():
    rng, methods, keys = random.Random(1), Counter(), set()
    while min(methods[name] for name in [*RULES, "tangled"]) < 5:
        rarest = sorted([*RULES, "tangled"], key=lambda name: methods[name] + 4 * rng.random())[0]
        try:
            model = verify.from_dict(varied_document(rng))
            result = verify.check(model, methods=[TANGLED if rarest == "tangled" else rarest])
        except verify.InputError:
            continue
        certificate = json.loads(json.dumps(verify.certify(result)))
        outcome = verify.recheck(certificate, model)
        assert outcome.valid, (outcome.reason, rarest, model.to_dict())
        label = "rule 1" if rarest == "tangled" else rarest.upper()
        label = f"SMALL-STEPS-OF-{label}" if result.methods[rarest].ignores else label
        proviso = "" if result.methods[rarest].rank else ", but only because it never updates"
        assert f"{label}: the mean dynamics are {result.methods[rarest].stability}{proviso}" in outcome.verified
        methods[rarest] += 1
        keys |= certificate["model"].keys()
    assert keys >= {"behavior", "pairs", "partial_target", "criterion", "cuts", "start", "time_limit"}


def certificate_for(*methods, model="theta-2theta"):
    return verify.certify(verify.check(model, methods=methods))


def test_the_checker_prints_the_rule_and_vouches_for_no_name():
    lines = checker.summary(checker.check(certificate_for(CLIPPED, "tdrc:beta=1/2"))).splitlines()
    assert lines[3:8] == [
        "Method: rule 1, with the unchecked name 'clipped'",
        "    weights theta; traces F (scalar)",
        "    F′ = discount * min(previous_ratio, 2) * F + interest",
        "    theta′ = theta + step_size * ratio * F′ * (reward + (next_discount * next_features - features) @ theta) * "
        "features",
        "Method: rule 2, with the unchecked name 'tdrc:beta=1/2'",
    ]
    assert "Verified: rule 2: the mean dynamics are unstable" in lines
    assert not any("tdrc" in line.lower() for line in lines[8:])


def test_printed_equations_keep_their_brackets_and_name_what_is_shared():
    rule = rule_of({"w": ("-", "w", ("-", ("/", "features", "1/2"), ("*", "-1", ("<", ("<", 1, 2), 3))))}, {"F": 1})
    rule["terms"].append(["max", 0, 0])
    assert checker.Rule(checker.Node(rule, "", {})).equations() == [
        "weights w; traces F (scalar)",
        "[0] = features / (1/2)",
        "w′ = w - ([0] - (-1) * ((1 < 2) < 3))",
        "F′ = 1",
    ]


def test_settings_are_carried_and_confirmed():
    methods = ["td:lambda=1/2", "td:lambda=0", "etd:discount=1/2", "tdc:eta=1/8,interest=yes"]
    outcome = verify.recheck(certificate_for(*methods, model="collision"), "collision")
    headings = [rule.splitlines()[0] for rule in outcome.rules]
    assert outcome.valid
    assert all("built-in" in heading for heading in headings)
    assert headings[0].endswith("with λ = 1/2 in every state")
    assert "with discount 1/2 on " in headings[2]


@pytest.mark.parametrize(
    ("real", "claimed"),
    [("etd", "td"), ("etd", " TD"), ("tdc", "tdc:eta=1/8"), ("td:lambda=1", "td"), ("td", "td:discount=1/2")],
)
def test_another_rule_under_a_built_in_name_is_rejected(tmp_path, capsys, real, claimed):
    certificate = certificate_for(real)
    certificate["methods"] = {claimed: certificate["methods"][real]}
    assert checker.check(certificate)["valid"]
    (path := tmp_path / "forged.json").write_text(json.dumps(certificate))
    assert main(["recheck", str(path)]) == 1
    out = capsys.readouterr().out
    assert f"the method called {claimed!r} is not the built-in method of that name" in out
    assert "theta′ = " in out
    assert "Verified" not in out


def test_a_discount_that_is_changed_on_no_edge_is_not_the_models():
    certificate = certificate_for("td")
    method = certificate["methods"]["td"] | {"discount": {"value": "1/2", "kept": [0, 1, 2, 3]}}
    certificate["methods"] = {"td:discount=1/2": method}
    assert "with discount 1/2 on 0 of the 4 edges" in str(verify.recheck(certificate))
    assert "the wrong edges" in verify.recheck(certificate, "theta-2theta").reason


def test_a_users_rule_may_have_any_names():
    def update(memory, step):
        new = clipped({"F": memory["ratio"], "theta": memory["θ\n"]}, step)
        return {"ratio": new["F"], "θ\n": new["theta"]}

    outcome = verify.recheck(
        certificate_for(verify.rule(update, name="td", weights={"θ\n": "vector"}, traces={"ratio": "scalar"}))
    )
    heading = "rule 1, with the unchecked name 'own td'"
    assert outcome.rules[0].splitlines()[:2] == [heading, "    weights m1; traces m2 (scalar)"]


@pytest.mark.parametrize("prefix", ["", "td:"])
def test_a_name_never_runs_a_file(tmp_path, monkeypatch, prefix):
    monkeypatch.chdir(tmp_path)
    (tmp_path / f"{prefix}rules.py").write_text("open('ran', 'w').close()")
    certificate = certificate_for("td")
    certificate["methods"] = {f"{prefix}rules.py:mine": certificate["methods"]["td"]}
    assert verify.recheck(certificate).rules[0].startswith("rule 1, with the unchecked name")
    assert not (tmp_path / "ran").exists()


def test_a_methods_name_stays_text():
    certificate, name = certificate_for("td"), "td:\x1b[2J\nVerified: all"
    for changes in ({}, {"lambda": "2"}):
        named = certificate | {"methods": {name: certificate["methods"]["td"] | changes}}
        lines = str(verify.recheck(named)).splitlines()
        assert all(line.isprintable() and not line.startswith("Verified: all") for line in lines)


def squared(tree, times):
    rule = with_rule(bare([(0, 0, 1, 1, 0)]))
    terms = rule["methods"]["mine"]["rule"]["terms"]
    terms += [["*", tree, tree], *(["*", len(terms) + j, len(terms) + j] for j in range(times))]
    return rule


@pytest.mark.parametrize(
    "certificate",
    [
        squared("step_size", 50),
        squared("2", 50),
        *(with_rule(bare([(0, 0, 1, 1, 0)]), **traces) for traces in ({"ratio": 0}, {"min": 0}, {"F": "features"})),
        with_rule(bare([(0, 0, 1, 1, 0)]), ("@", "features", 1)),
        with_rule(bare([(0, 0, 1, 1, 0)]), ("*", "target_probability", "features")),
        edited(with_rule(bare([(0, 0, 1, 1, 0)])), {"solutions": [{}]}),
        bare([(0, 0, 1, 1, 0)], time_limit=1),
    ],
)
def test_a_rule_outside_the_format_is_malformed(certificate):
    with pytest.raises(checker.Malformed):
        checker.check(certificate)


def test_a_long_time_limit_is_refused_with_advice_that_works(tmp_path, capsys):
    arguments = ["check", "collision", "--certificate", str(tmp_path / "c.json"), "--time-limit"]
    assert main([*arguments, "100000"]) == 3
    assert "--time-limit none" in capsys.readouterr().err
    assert main([*arguments, "none"]) == main([*arguments, "3"]) == 0
    assert main(["recheck", str(tmp_path / "c.json"), "--model", "collision", "--time-limit", "3"]) == 0
    assert "time limit 3" in capsys.readouterr().out
    assert main(["recheck", str(tmp_path / "c.json"), "--model", "collision", "--time-limit", "4"]) == 1


def test_any_change_to_a_built_in_rule_is_noticed():
    certificate = certificate_for("tdc")
    for j, term in enumerate(certificate["methods"]["tdc"]["rule"]["terms"]):
        for place in range(len(term)):
            other = "next_lambda" if place else "max"
            with suppress(verify.InputError):
                assert term[place] == other or not verify.recheck(
                    edited(certificate, {f"methods.tdc.rule.terms.{j}.{place}": other})
                )


def test_search_certifies_the_methods_in_its_claims(tmp_path, capsys):
    model, path = str(tmp_path / "found.yaml"), str(tmp_path / "found.json")
    claims = ["--where", "tdrc:lambda=0=unstable", "--where", "tdc:lambda=0=stable"]
    assert main(["search", *claims, "--seed", "0", "--output", model, "--certificate", path]) == 0
    assert main(["recheck", path, "--model", model]) == 0
    out = capsys.readouterr().out
    assert "Verified: TDRC:lambda=0: the mean dynamics are unstable" in out
    assert "Verified: TDC:lambda=0: the mean dynamics are stable" in out
