"""What a report says and draws."""

import re
from fractions import Fraction

import numpy as np
import pytest
from random_models import random_models

import verify
from verify.commands.cross_check import cross_check
from verify.render.document.cells import cells
from verify.render.document.composing import document
from verify.render.formats.markdown import Markdown
from verify.render.parts import Figure, Section, pictures_in
from verify.render.pictures.dynamics import dynamics_figures
from verify.render.pictures.figures import painted
from verify.render.pictures.graph import graph_figure
from verify.render.wording.verdicts import headline
from verify.reports.digest import digest
from verify.reports.plot_data import mean_path, sketch
from verify.reports.sources import origin
from verify.results.report import CrossCheck, Findings

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def composed(result):
    return document(Findings(result, origin(result, {}, None), CrossCheck(), sketch(result), digest(result)), "model")


def markdown(section):
    return Markdown({picture.name: picture.name for picture in pictures_in(section)}).page(section)


def test_verdicts_come_first_and_every_claim_follows():
    result = verify.check("yu-appendix")
    report = composed(result)
    titles = [part.title for part in report.parts if isinstance(part, Section)]
    assert report.parts[0].text == headline(result)
    assert titles[:5] == ["Verdicts", "Pictures", "Sampled runs", "Theorems", "Exact quantities"]
    text = markdown(report).replace("\\", "").replace("**", "")
    labels = dict(re.findall(r"\| (H\d+) \| (.*): \w+ \|", text))
    for claim in result.ledger:
        entry = text.partition(f"- {claim.source}: {claim.status}\n")[2].partition("\n")[0]
        assert claim.statement in entry
        assert {labels[label] for label in re.findall(r"H\d+", entry)} == {one.text for one in claim.hypotheses}


def test_a_reduction_is_stated_once_and_cited_by_each_claim():
    result = verify.check("collision")
    reduction = result.claim("theorem-3.3").reductions[0]
    text = markdown(composed(result)).replace("\\", "")
    assert text.count(reduction) == 1 and f"**Reduction R1.** {reduction}" in text
    assert text.count("Uses R1") == sum(reduction in claim.reductions for claim in result.ledger)


def test_the_interval_shows_its_known_matrix_and_polynomials():
    text = markdown(composed(verify.check("unit-interval")))
    assert "-\\frac{2}{11} & 0 \\\\[3pt]\n0 & -\\frac{14}{51}" in text
    assert "| true value | 30/7 + 10/7 x |" in text and "Emphatic" not in text


def test_a_linear_system_shows_its_signed_entries_and_no_emphasis():
    text = markdown(composed(verify.check("linear-system")))
    assert "| 0 | 1 | 1/3 | -1.8 | -0.6 | 1 |" in text and "emphasis" not in text


@pytest.mark.parametrize(
    ("values", "texts", "exact"),
    [
        (["1/4", "-3"], ["0.25", "-3"], True),
        (["1/4", "1/3"], ["1/4", "1/3"], True),
        (["1/4", f"{10**20 + 1}/{3 * 10**20}"], ["0.250000", "0.333333"], False),
        ([f"{10**20 + 1}/{10**20}"], ["1.00000"], False),
    ],
)
def test_rounded_cells_are_never_called_exact(values, texts, exact):
    assert cells([verify.Exact(value) for value in values]) == (texts, exact)


def test_a_large_certified_model_is_summarized():
    size = 5001
    moves = [
        {"state": state, "action": action, "next": following % size, "reward": state % 3, "probability": "1/2"}
        for state in range(size)
        for action, followers in enumerate([(state + 1, 2 * state), (state + 7, 3 * state + 1)])
        for following in followers
    ]
    features = [[int(state % 13 == column) for column in range(13)] for state in range(size)]
    settings = {"behavior": "uniform", "target": [[1, 0]] * size, "discount": "0.6"}
    result = verify.check(verify.from_dict({"transitions": moves, "features": features, **settings}))
    report = composed(result)
    text = markdown(report)
    assert result.arithmetic == "certified" and len(text) < 20_000
    assert "## Certified quantities" in text and "The first 8 of the 5,001" in text and r"\ddots" in text
    assert r"C &\approx" in text and "C &=" not in text
    greatest = re.search(r"\| greatest \|.*", text.partition("### By state")[2])[0].split("|")[5]
    assert float(greatest) == pytest.approx(result.true_values.to_numpy().max(), rel=1e-3)
    assert "only on request" in cross_check(result, None, 0, print).excuse
    assert all(len(painted(picture, "svg")) < 200_000 for picture in pictures_in(report))


def test_random_models_get_reports_whose_digests_tell_them_apart():
    results = [verify.check(model) for model in random_models(40, seed=3)]
    for result in results:
        assert headline(result) in markdown(composed(result))
    assert len(set(map(digest, results))) == len(results)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"features": [["1e400"], [2]]}, "beyond the range of floats"),
        ({"features": [["1e-400"], ["2e-400"]]}, "beyond the range of floats"),
        ({"features": [[0], [0]]}, "θ is never updated"),
    ],
)
def test_a_picture_that_cannot_be_drawn_says_why(two_states, change, reason):
    assert reason in markdown(composed(verify.check(verify.from_dict(two_states | change))))


@pytest.mark.parametrize("name", ["bertsekas", "boyan", "unit-interval"])
def test_pictures_draw(name):
    for picture in pictures_in(composed(verify.check(name))):
        assert painted(picture, "svg").rstrip().endswith(b"</svg>")


def test_the_mean_path_solves_the_mean_equation(two_states):
    # Here C = 1/5 and b = 5/2, so from 0 the path is θ(t) = 12.5 (exp(t/5) − 1).
    result = verify.check(verify.from_dict(two_states))
    assert (result.methods.td.C[0][0], result.methods.td.b[0]) == (Fraction(1, 5), Fraction(5, 2))
    times, path = mean_path(result.analysis.methods["td"], result.analysis.methods["td"].initial_weights)
    assert times[-1] == pytest.approx(15) and path[:, 0] == pytest.approx(12.5 * np.expm1(times / 5))


def test_the_mean_path_ends_at_the_exact_limit_though_c_is_singular():
    result = verify.check("baird")
    _, path = mean_path(result.analysis.methods["etd"], result.analysis.methods["td"].initial_weights)
    assert path[-1] == pytest.approx(result.methods.etd.limit.to_numpy(), abs=0.01)


def test_a_path_that_would_stand_still_starts_elsewhere(two_states):
    result = verify.check(verify.from_dict(two_states | {"rewards": [0, 0]}))
    paths = dynamics_figures(result, sketch(result))[1]
    assert isinstance(paths, Figure) and "from θ₀ + 1" in paths.caption


def test_the_graph_marks_the_amplifying_cycle_alone():
    result = verify.check("yu-appendix")
    (graph,) = graph_figure(result, result.finite).pictures[0].draw.args
    marked = [arrow for arrow, kind in graph.arrows.items() if kind == max(graph.arrows.values())]
    assert len(graph.arrows) == 4 and [[graph.names[end] for end in arrow] for arrow in marked] == [["2", "2"]]
