"""What the pictures of `predict` and `region` hold, read from the figure as it is saved."""

import numpy as np
import pytest

import verify
from verify.render.pictures import figures
from verify.render.pictures.states import _sampled


@pytest.fixture
def saved(monkeypatch):
    kept = []
    monkeypatch.setattr(figures, "save", lambda figure, path: kept.append(figure))
    return kept


def notes(figure):
    return " ".join(figure.get_supxlabel().split())


def test_a_method_without_a_curve_is_named_with_the_reason(saved, tmp_path):
    verify.predict("theta-2theta", methods=["td", "tdc"], steps=50, initial_weights=1).plot(tmp_path / "a.png")
    assert saved[0].legends[0].get_texts()[0].get_text() == "tdc"
    assert "Not drawn: td (no small step is safe" in notes(saved[0])


def test_a_curve_under_another_is_named(saved, tmp_path):
    # With λ = 0 there is no trace to clip, so these two are one method.
    methods = ["td-sutton", "retrace", "gtd2"]
    model = verify.load("collision", lambda_=0)
    verify.predict(model, methods=methods, steps=200, step_sizes="0.05").plot(tmp_path / "a.png")
    assert notes(saved[0]) == "The curves of td-sutton and retrace coincide."


def test_a_step_whose_error_is_off_the_scale_has_a_mark(saved, tmp_path):
    verify.predict("collision", methods=["td"], steps=200, step_sizes=["0.01", "4"]).plot(tmp_path / "a.png")
    axes = saved[0].axes[0]
    (mark,) = (line for line in axes.lines if line.get_marker() == "^")
    assert mark.get_xydata().tolist() == [[4, axes.get_ylim()[1]]]


def test_an_error_of_0_is_labelled_0(saved, tmp_path):
    verify.predict("theta-2theta", methods=["tdc"], steps=50, step_sizes="0.01").plot(tmp_path / "a.png")
    assert [label.get_text() for label in saved[0].axes[0].get_yticklabels()] == ["0"]


def test_no_error_is_drawn_where_the_method_diverges(saved, tmp_path):
    verify.region("theta-2theta", "discount", methods=["td", "etd"], plot=tmp_path / "a.png")
    td, etd = ([line for line in axes.lines if not line.get_label().startswith("_")] for axes in saved[0].axes)
    # TD's C is (6γ − 5)/2, so it is unstable past 5/6. Emphatic TD is stable throughout.
    for lines, end in ((td, 5 / 6), (etd, 1)):
        assert len(lines) == 2
        for line in lines:
            places, errors = line.get_data()
            assert end - 0.02 < places[np.isfinite(errors)].max() <= end


def test_a_sample_of_many_states_keeps_a_lone_peak():
    values = np.zeros(10_000)
    values[1234], values[4321] = 5, -3
    sample, _ = _sampled({"emphasis": (values, "red")}, len(values))["emphasis"]
    assert (sample.min(), sample.max()) == (-3, 5) and len(sample) < 600
