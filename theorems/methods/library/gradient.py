"""The gradient methods. A second weight w tracks the projected error, with η times the step size of θ.

With action values they back up Σπφ′, and TDC is GQ(λ).
"""

from theorems.methods.library.common import difference, eligibility, td_error
from theorems.methods.rule import Rule, Shapes
from theorems.methods.step_fields import Scalar, Step, Vector
from theorems.methods.tracing import Memory


def correction(step: Step, z: Vector, w: Vector) -> Vector:
    """γ′(1 − λ′)(zᵀw)φ′."""
    return step.next_discount * (1 - step.next_lambda) * (z @ w) * step.expected_next_features


def gtd2(memory: Memory, step: Step, eta: Scalar = 1) -> Memory:
    """θ += α((wᵀφ)φ − γ′(1 − λ′)(zᵀw)φ′), and w += αη(δz − (wᵀφ)φ)."""
    theta, w, z = memory["theta"], memory["w"], eligibility(step, memory["z"])
    estimate = step.weight * (w @ step.features) * step.features
    return {
        "z": z,
        "theta": theta + step.step_size * (estimate - correction(step, z, w)),
        "w": w + step.step_size * eta * (td_error(step, theta) * z - estimate),
    }


def tdc(memory: Memory, step: Step, eta: Scalar = 1) -> Memory:
    """θ += α(δz − γ′(1 − λ′)(zᵀw)φ′), and w is learned as in GTD2."""
    theta, new = memory["theta"], gtd2(memory, step, eta)
    change = td_error(step, theta) * new["z"] - correction(step, new["z"], memory["w"])
    return {**new, "theta": theta + step.step_size * change}


def tdrc(memory: Memory, step: Step, eta: Scalar = 1, beta: Scalar = 1) -> Memory:
    """TDC with w drawn towards 0: w += αη(δz − (wᵀφ)φ − βw)."""
    new = tdc(memory, step, eta)
    return {**new, "w": new["w"] - step.step_size * eta * beta * memory["w"]}


def htd(memory: Memory, step: Step, eta: Scalar = 1) -> Memory:
    """θ += α(δz + ((z − u)ᵀw)(φ − γ′φ′)). The trace u has no ratios, so on-policy the correction vanishes."""
    theta, w, z = memory["theta"], memory["w"], eligibility(step, memory["z"])
    u = step.discount * step.lambda_ * memory["u"] + step.weight * step.features
    learned = td_error(step, theta) * z
    on_policy = (u @ w) * (step.features - step.next_discount * step.next_features)
    return {
        "z": z,
        "u": u,
        "theta": theta + step.step_size * (learned + (z @ w) * difference(step) - on_policy),
        "w": w + step.step_size * eta * (learned - on_policy),
    }


_WEIGHTS: Shapes = {"theta": "vector", "w": "vector"}

RULES = (
    Rule.of(
        gtd2,
        name="gtd2",
        title="GTD2(λ)",
        summary="the saddle-point gradient of the projected error",
        source="Sutton et al. (2009); Maei (2011)",
        weights=_WEIGHTS,
        traces={"z": "vector"},
        ranges={"eta": (0, None)},
    ),
    Rule.of(
        tdc,
        name="tdc",
        title="TDC(λ)",
        summary="TD with a gradient correction, also called GTD(λ)",
        source="Sutton et al. (2009); Maei (2011)",
        weights=_WEIGHTS,
        traces={"z": "vector"},
        ranges={"eta": (0, None)},
    ),
    Rule.of(
        tdrc,
        name="tdrc",
        title="TDRC(λ)",
        summary="TDC with a regularised correction",
        source="Ghiassian, Patterson, Garg, Gupta, White and White (2020)",
        weights=_WEIGHTS,
        traces={"z": "vector"},
        ranges={"eta": (0, None), "beta": (0, None)},
    ),
    Rule.of(
        htd,
        name="htd",
        title="HTD(λ)",
        summary="a hybrid that is TD(λ) on-policy",
        source="Hackman (2012); White and White (2016)",
        weights=_WEIGHTS,
        traces={"z": "vector", "u": "vector"},
        ranges={"eta": (0, None)},
    ),
)
