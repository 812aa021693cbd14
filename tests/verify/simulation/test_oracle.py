import numpy as np
import pytest

import verify


def etd(memory, step, mistake=None, inside=False):
    """ETD(λ) as Yu (2015) writes it, or with ρ inside the trace as Sutton, Mahmood and White (2015) do."""
    ratio = step.ratio if mistake == "current ratio in F" else step.previous_ratio
    discount = step.next_discount if mistake == "outgoing discount" else step.discount
    lambda_ = step.next_lambda if mistake == "next lambda" else step.lambda_
    interest = 1 if mistake == "no interest" else step.interest
    follow_on = discount * ratio * memory["F"] + interest
    emphasis = lambda_ * interest + (1 - lambda_) * follow_on
    carried = lambda_ * discount * memory["e"] * (step.ratio if mistake == "ratio twice" else 1)
    if inside:
        trace = step.ratio * (carried + emphasis * step.features)
    else:
        trace = step.previous_ratio * carried + emphasis * step.features
    error = step.reward + (step.next_discount * step.next_features - step.features) @ memory["theta"]
    theta = memory["theta"] + step.step_size * error * trace * (1 if inside else step.ratio)
    return {"F": follow_on, "M": emphasis, "e": trace, "theta": theta}


@pytest.mark.parametrize(("inside", "convention"), [(False, "yu"), (True, "sutton")])
@pytest.mark.parametrize("tolerance", [1e-9, 0])
def test_correct_code_passes_in_either_convention(inside, convention, tolerance):
    match = verify.assert_update(lambda memory, step: etd(memory, step, inside=inside), tolerance=tolerance)
    assert (match.conventions, match.quantities) == ((convention,), ("F", "M", "e", "theta"))


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize(
    ("mistake", "step", "quantity"),
    [
        ("current ratio in F", 2, "F"),
        ("outgoing discount", 2, "F"),
        ("ratio twice", 2, "e"),
        ("no interest", 1, "F"),
        ("next lambda", 2, "M"),
    ],
)
def test_planted_mistakes_are_caught_where_they_begin(mistake, step, quantity, inside):
    with pytest.raises(verify.Mismatch, match=f"{quantity} is wrong at step {step} of the path") as caught:
        verify.assert_update(lambda memory, given: etd(memory, given, mistake, inside))
    assert (caught.value.step, caught.value.quantity, len(caught.value.path)) == (step, quantity, step)


@pytest.mark.parametrize("mistake", ["current ratio in F", "outgoing discount", "ratio twice"])
def test_mistakes_are_caught_from_the_weights_alone(mistake):
    def private(memory, step):
        found = etd({"F": memory.get("f", 0), "e": memory.get("z", 0), "theta": memory["theta"]}, step, mistake, True)
        return {"theta": found["theta"], "f": found["F"], "z": found["e"]}

    with pytest.raises(verify.Mismatch, match="theta is wrong at step 2"):
        verify.assert_update(private)


def lstd_in_place(memory, step, whole=False):
    memory["e"] *= step.lambda_ * step.discount * step.previous_ratio
    memory["e"] += step.features
    difference = step.next_discount * step.ratio * step.next_features - step.features * (step.ratio if whole else 1)
    memory["C"] += step.step_size * (np.outer(memory["e"], difference) - memory["C"])
    memory["b"] += step.step_size * (memory["e"] * step.ratio * step.reward - memory["b"])
    return memory


def test_lstd_may_work_in_place_and_put_the_ratio_on_either_part():
    assert verify.assert_update(lstd_in_place, "lstd").conventions == ("yu",)
    assert verify.assert_update(lambda *given: lstd_in_place(*given, True), "lstd").conventions == ("outside",)
    with pytest.raises(verify.Mismatch, match="C is wrong at step 1"):
        verify.assert_update(lambda *given: lstd_in_place(*given, True), "lstd", convention="yu")


def test_a_convention_cannot_change_between_paths():
    with pytest.raises(verify.Mismatch, match="e is wrong at step 1"):
        verify.assert_update(lambda memory, step: etd(memory, step, inside=step.state == "B"))


@pytest.mark.parametrize("value", [np.nan, np.inf, "two", None, [1, 2, 3]])
def test_nonsense_never_passes(value):
    with pytest.raises(verify.Mismatch):
        verify.assert_update(lambda memory, step: {"F": value})


@pytest.mark.parametrize("returned", [None, {}, {"weights": 1}])
def test_a_function_that_returns_nothing_known_is_refused(returned):
    with pytest.raises(verify.InputError, match="must return a mapping with some of F, M, e, theta"):
        verify.assert_update(lambda memory, step: returned)


def test_too_many_paths_are_refused():
    with pytest.raises(verify.LimitError, match="horizon of at most"):
        verify.assert_update(etd, horizon=50)
