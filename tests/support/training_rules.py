"""Rules that are affine in their weights, written as people write them."""

import verify

WITH_U, COPY = {"theta": "vector", "u": "vector"}, {"u": "theta"}


def gradient(memory, step, target=None):
    target = memory["theta"] if target is None else target
    error = step.reward + step.next_discount * step.next_features @ target - step.features @ memory["theta"]
    return step.ratio * error * step.features


def true_online(memory, step):
    """Van Seijen et al. (2016), with the ratios of van Hasselt, Mahmood and Sutton (2014)."""
    theta, x, alpha, rho = memory["theta"], step.features, step.step_size, step.ratio
    value, following, decay = theta @ x, theta @ step.next_features, step.discount * step.lambda_
    error = step.reward + step.next_discount * following - value
    z = rho * (decay * memory["z"] + (1 - alpha * rho * decay * (memory["z"] @ x)) * x)
    theta = theta + alpha * (error + value - memory["old"]) * z - alpha * rho * (value - memory["old"]) * x
    return {"theta": theta, "z": z, "old": following}


def true_online_scaled(memory, step):
    """Van Hasselt, Mahmood and Sutton (2014): the trace has the step size, and the whole of the last θ is kept."""
    theta, x, alpha, rho = memory["theta"], step.features, step.step_size, step.ratio
    error, decay = (
        step.reward + step.next_discount * theta @ step.next_features - theta @ x,
        step.discount * step.lambda_,
    )
    e = rho * (decay * memory["e"] + alpha * (1 - rho * decay * (memory["e"] @ x)) * x)
    return {"e": e, "u": theta, "theta": theta + error * e + (e - alpha * rho * x) * ((theta - memory["u"]) @ x)}


def stale_value(memory, step):
    """Takes the value of this state from the step before."""
    error = step.reward + step.next_discount * step.next_features @ memory["theta"] - memory["old"]
    theta = memory["theta"] + step.step_size * step.ratio * error * step.features
    return {"theta": theta, "old": step.next_features @ memory["theta"]}


def heavy_ball(memory, step, beta=0.5):
    theta = memory["theta"]
    return {"theta": theta + step.step_size * gradient(memory, step) + beta * (theta - memory["u"]), "u": theta}


def scaled_velocity(memory, step, beta=0.5):
    velocity = beta * memory["u"] + step.step_size * gradient(memory, step)
    return {"theta": memory["theta"] + velocity, "u": velocity}


def nesterov(memory, step, beta=0.5):
    velocity = beta * memory["u"] + gradient(memory, step)
    return {"theta": memory["theta"] + step.step_size * (gradient(memory, step) + beta * velocity), "u": velocity}


def traced_momentum(memory, step, beta=0.25):
    theta, z = memory["theta"], step.ratio * (step.discount * step.lambda_ * memory["z"] + step.features)
    error = step.reward + (step.next_discount * step.next_features - step.features) @ theta
    velocity = beta * memory["u"] + (1 - beta) * error * z
    return {"theta": theta + step.step_size * velocity, "u": velocity, "z": z}


def slow_target(memory, step):
    """The target moves at a rate in proportion to the step size, so it is a slow weight."""
    theta, target = memory["theta"], memory["u"]
    return {
        "theta": theta + step.step_size * gradient(memory, step, target),
        "u": target + step.step_size * (theta - target) / 2,
    }


def copy_first(memory, step, period=3):
    if step.time > 0 and not (step.time + 1) % period:
        memory["u"] = memory["theta"].copy()
    memory["theta"] = memory["theta"] + step.step_size * gradient(memory, step, memory["u"])
    return memory


def lookahead(memory, step, period=2):
    theta = memory["theta"] + step.step_size * gradient(memory, step)
    if step.time % period == 0:
        theta = memory["u"] + (theta - memory["u"]) / 4
        return {"theta": theta, "u": theta}
    return {"theta": theta}


def target_and_momentum(memory, step):
    velocity = memory["v"] / 2 + gradient(memory, step, memory["u"])
    theta = memory["theta"] + step.step_size * velocity
    return {"theta": theta, "v": velocity, "u": (theta + memory["u"]) / 2 if step.time % 3 == 1 else memory["u"]}


OLD_VALUE = {"theta": "vector", "old": "scalar"}
RULES = {
    rule.name: rule
    for rule in (
        verify.rule(true_online, weights=OLD_VALUE, traces={"z": "vector"}),
        verify.rule(true_online_scaled, weights=WITH_U, traces={"e": "vector"}, starts=COPY),
        verify.rule(stale_value, weights=OLD_VALUE),
        verify.rule(heavy_ball, weights=WITH_U, starts=COPY),
        verify.rule(scaled_velocity, weights=WITH_U),
        verify.rule(nesterov, weights=WITH_U),
        verify.rule(traced_momentum, weights=WITH_U, traces={"z": "vector"}),
        verify.rule(slow_target, weights=WITH_U, starts=COPY),
        verify.rule(copy_first, weights=WITH_U, starts=COPY),
        verify.rule(lookahead, weights=WITH_U, starts=COPY),
        verify.rule(target_and_momentum, weights=WITH_U | {"v": "vector"}, starts=COPY),
    )
}
