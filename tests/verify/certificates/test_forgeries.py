"""Each condition of the checker is needed: some forgery breaks it and nothing else. Near misses that are true pass."""

import random
from fractions import Fraction

import pytest
from planted_certificates import (
    array,
    bare,
    blank,
    broken_conditions,
    certificate_of,
    conditions_of,
    edited,
    identity,
    span,
    strings,
    system_with,
    system_with_gains,
    with_rule,
    witness,
)

import verify
from verify.certificates import checker

FORGERIES, TRUTHS = [], []
FINITE, INFINITE = "unbounded with finite variance", "unbounded with infinite variance"
DOMINANT, SPANS = "TᵀST is diagonally dominant", "the basis spans every row"
INDEPENDENT, NEGATIVE = "the pivot columns are independent", "the quadratic form is negative"
EXPECTED_MODEL = "this is the expected model"


def forge(path, condition, certificate):
    FORGERIES.append(pytest.param(certificate, path, condition, id=f"{path}: {condition}"))


class Slot:
    """One place in a real certificate, to be filled with hand-written witnesses."""

    def __init__(self, model, path):
        self.certificate, self.path = certificate_of(model), path

    def true(self, value):
        TRUTHS.append(pytest.param(edited(self.certificate, {self.path: value}), id=self.path))

    def false(self, value, condition, within=""):
        forge(f"{self.path}.{within}".rstrip("."), condition, edited(self.certificate, {self.path: value}))


# The assumptions. An edge is (s, s′, p, ρ, γ).
HALF, SYSTEM = "1/2", "linear system"
LOOP, STEP = (0, 0, 1, 1, HALF), (0, 1, 1, 1, HALF)
forge("model", "every probability is positive", blank([LOOP, (0, 0, 0, 1, 0)]))
forge("model", "every probability is positive", blank([(0, 0, 2, 1, 0), (0, 0, -1, 1, 0)]))
forge("model", "the probabilities from each state sum to 1", blank([LOOP, (1, 1, HALF, 2, 0)]))
forge("model", "every λ lies in [0, 1]", blank([LOOP], lambda_="11/10"))
forge("model", "every λ lies in [0, 1]", blank([LOOP], lambda_="-1/10"))
forge("model", "every λ lies in [0, 1]", blank([STEP, (1, 1, 1, 1, 0)], lambda_=[0, 2]))
forge("model", "every discount lies in [0, 1]", blank([(0, 0, HALF, 1, "11/10"), (0, 0, HALF, 1, 0)]))
forge("model", "every discount lies in [0, 1]", blank([(0, 0, 1, 1, "-1/10")]))
NEGATIVE_INTEREST = {"model.interest": ["-1/2"], "follow_on": array([-1]), "emphasis": array([-1])}
forge("model", "no interest is negative", edited(blank([LOOP]), NEGATIVE_INTEREST))
ONE_NEGATIVE = {"model.interest": ["0", "-1"], "follow_on": array([0, -1]), "emphasis": array([0, -1])}
forge("model", "no interest is negative", edited(blank([STEP, (1, 1, 1, 1, 0)]), ONE_NEGATIVE))
forge("model", "no given weight is negative", edited(blank([LOOP]), {"model.weighting": ["-1/2"]}))
forge("model", "no ratio is negative", blank([(0, 0, HALF, "5/2", 0), (0, 0, HALF, "-1/2", 0)]))
forge("model", "the behaviour covers the target", blank([LOOP, (1, 1, 1, HALF, 0)]))
for edges in (
    [(0, 0, 1, 1, 1)],
    [(0, 0, HALF, 2, 1), (0, 0, HALF, 0, 0)],  # only the behaviour is discounted
    [(0, 0, HALF, 2, 1), (0, 1, HALF, 0, 1), (1, 1, 1, 1, 0)],  # only the behaviour leaves
    [STEP, (1, 1, 1, 1, 1)],  # the discount is left behind
):
    forge("model", "from each state the target meets a discount below 1", blank(edges))
FADES = "Σ p|ρ|γλ is at most 1 from each state, and each leads to one where it is less"
forge("model", FADES, blank([(0, 0, 1, -1, 1)], kind=SYSTEM, lambda_=1))
forge("model", FADES, blank([STEP, (1, 0, 1, 2, 1)], kind=SYSTEM, lambda_=[1, 0]))
TRUTHS.append(pytest.param(blank([(0, 0, 1, -3, HALF)], kind=SYSTEM, lambda_=HALF), id="signed"))
forge("model", "every state reaches every other", blank([STEP, (1, 1, 1, 1, 0)], stationary=array([0, 1])))
forge("model", "every state reaches every other", blank([LOOP, (1, 0, 1, 1, 0)], stationary=array([1, 0])))

# The solutions. At λ = 1 the emphasis does not depend on f.
SWAP = blank([STEP, (1, 0, 1, 1, 1)], lambda_=1, stationary=array([1, 1], 2))
TRUTHS.append(pytest.param(SWAP, id="blank"))
forge("stationary", "Σ d = 1", edited(SWAP, {"stationary": array([1, 1])}))
forge("stationary", "Σ d = 1", edited(SWAP, {"stationary": array([0, 0])}))
forge("stationary", "d is stationary", edited(SWAP, {"stationary": array([1, 2], 3)}))
forge("stationary", "d is stationary", edited(SWAP, {"stationary": array([2, 1], 3)}))
forge("true_values", "v − Kv = r̄ − g", edited(SWAP, {"true_values": array([0, 1])}))
forge("returns", "X − KΛX = [KΦ − Φ, r̄]", edited(SWAP, {"returns": array([[0, 0], [1, 0]])}))
forge("returns", "X − KΛX = [KΦ − Φ, r̄]", edited(SWAP, {"returns": array([[0, 1], [0, 0]])}))
forge("follow_on", "f − Kᵀf = d∘i", edited(SWAP, {"follow_on": array([0, 1])}))
forge("emphasis", "m = λ∘d∘i + (1 − λ)∘f", edited(SWAP, {"emphasis": array([0, 1])}))

# Truncation, time limits, partial targets and average reward.
HOME, AWAY = (0, 0, 1, 1, HALF), (1, 1, 1, 1, HALF)
CUT = bare([HOME, AWAY], stationary=array([1, 0]), cuts=[1, None], start=["1", "0"])
TIMED = bare([STEP, AWAY], stationary=array([1, 2], 3), cuts=[None, None], start=["1", "0"], time_limit=3)
PARTIAL = bare([(0, 0, 1, 0, 1)], partial_target=True)
PAIRS = bare([LOOP], pairs=[[0, "1"]], behavior=["1"])
forge("model", "the start is a distribution", edited(CUT, {"model.start": ["2", "0"]}))
forge(
    "model", "the start is a distribution", edited(TIMED, {"model.start": ["2", "-1"], "stationary": array([2, 1], 3)})
)
forge("model", "every state reaches every other", edited(CUT, {"model.start": [HALF, HALF]}))
forge("stationary", "d is 0 outside the visited states", edited(CUT, {"stationary": array([1, 1], 2)}))
for changes in ({"model.time_limit": 2}, {"model.time_limit": 4}, {"model.cuts": [None, 1], "model.edges.1.1": 0}):
    forge("stationary", "d is an episode's share of visits", edited(TIMED, changes))
ELSEWHERE = {"model.cuts": [None, 1], "stationary": array([1, 1], 2)}
forge("model", "the edges that end an episode lead to the start", edited(TIMED, ELSEWHERE))
forge("model", "the behaviour covers the target", bare([(0, 0, 1, 2, 0)], partial_target=True))
forge("model", "the behaviour covers the target", bare([(0, 0, 1, 0, 1)]))
# The run goes on in state 1, which is discounted, but the edge bootstraps from state 0.
forge("model", "from each state the target meets a discount below 1", bare([(0, 1, 1, 1, 1), AWAY], cuts=[0, None]))


def averaged(edges, law, gain=0, **keys):
    return bare(edges, criterion="average", **keys) | {"average_reward": {"value": str(gain), "law": law}}


ROUND, STAY = [(0, 1, 1, 1, 1), (1, 0, 1, 1, 1)], (0, 0, 1, 1, 1)
AVERAGE = averaged(ROUND, array([1, 1], 2), stationary=array([1, 1], 2))
TRUTHS += [pytest.param(x, id="further keys") for x in (CUT, TIMED, PARTIAL, PAIRS, AVERAGE)]
NEVER_DISCOUNTED = "with average reward the target is never discounted"
forge("model", NEVER_DISCOUNTED, averaged([STAY, (1, 0, 1, 1, HALF)], array([1, 0])))
forge("average_reward", "Σ μ = 1", averaged(ROUND, array([1, 1])))
forge("average_reward", "Kᵀμ = μ", averaged(ROUND, array([1, 0])))
forge("average_reward", "the target has one closed class", averaged([STAY, (1, 1, 1, 1, 1)], array([1, 1], 2)))
forge("true_values", "μᵀv = 0", edited(AVERAGE, {"true_values": array([1, 1])}))
forge("true_values", "v − Kv = r̄ − g", averaged(ROUND, array([1, 1], 2), gain=1))
NEVER_MOVES = witness("bounded", centres=None, radii=[0, 0], bound=0)
forge("traces.follow_on", "the trace forgets its start", edited(AVERAGE, {"traces.follow_on": NEVER_MOVES}))

# Rules.
ONE = bare([LOOP], stationary=array([1]))
VALUE, ALONG = ("@", "features", "theta"), ("*", "F", "features")
for change, traces in (
    (("*", ("*", VALUE, VALUE), "features"), {}),
    (("*", ("min", VALUE, 1), "features"), {}),
    (("where", VALUE, "features", 0), {}),
    (("*", "step_size", "features"), {}),
    (("/", "features", "reward"), {}),
    (("*", "features", "theta"), {}),
    (("*", ("@", ("+", "features", 1), "theta"), "features"), {}),
    (1, {}),
    (("*", "F", ALONG), {"F": 1}),
    (("*", ("@", "e", "features"), "features"), {"e": "features"}),
    (("*", ("-", ("min", "F", 1), ("min", "F", 2)), "features"), {"F": 1}),
    (0, {"F": VALUE}),
    (0, {"e": "theta"}),
    (0, {"F": "step_size"}),
    (0, {"F": ("@", "e", "features"), "e": "features"}),
    (0, {"F": "G", "G": 1}),
):
    forge("methods.mine.rule", "the rule is defined and linear on every step", with_rule(ONE, change, **traces))
STEPLESS = edited(with_rule(ONE), {"methods.mine.rule.weights": [["theta", "vector", "0"]]})
forge("methods.mine.rule", "the rule is defined and linear on every step", STEPLESS)
BY_THE_PAST = ("*", ("/", 1, ("-", "previous_ratio", 1)), "features")
forge("methods.mine.rule", "the rule is defined after every edge", with_rule(ONE, BY_THE_PAST))
TRUTHS.append(pytest.param(with_rule(ONE, ("where", "reward", ("/", "features", "reward"), 0)), id="guarded"))


def counting(gain, mean, height=1):
    """F′ = gain · F + 1."""
    return with_rule(ONE, ALONG, {"values": array([[mean]]), "heights": [str(height)]}, F=("+", ("*", gain, "F"), 1))


COUNTED = counting(HALF, 2)
OWN_SETTINGS = {"methods.mine.lambda": HALF, "methods.mine.discount": {"value": "1", "kept": [0]}}
TRUTHS.append(pytest.param(edited(COUNTED, OWN_SETTINGS), id="own settings"))
forge("solutions[0]", "Y − AY = B", counting(HALF, 1))
forge("solutions[0]", "the trace shrinks on average", counting(2, -1))
forge(
    "solutions[0]",
    "the trace shrinks on average",
    edited(counting(-1, 1), {"solutions": [{"values": array([[1]], 2), "heights": ["1"]}]}),
)
forge("methods.mine", "every λ lies in [0, 1]", edited(COUNTED, {"methods.mine.lambda": "2"}))
UNDISCOUNTED = {"methods.mine.discount": {"value": "1", "kept": []}}
forge("methods.mine", "from each state the target meets a discount below 1", edited(COUNTED, UNDISCOUNTED))

# C, b and the span of the weighted features.
THETA = certificate_of("theta-2theta")
forge("methods.etd", "C is the model's", edited(THETA, {"methods.etd.C": array([[-1]])}))
# Another method's true verdicts do not pass for a rule.
FOR_TD = {key: THETA["methods"]["td"][key] for key in ("rule", "solutions")}
forge(
    "methods.etd",
    "C is the model's",
    THETA | {"methods": THETA["methods"] | {"own": THETA["methods"]["etd"], "etd": THETA["methods"]["etd"] | FOR_TD}},
)
NO_FIXED_POINT = {"methods.td.b": array([1]), "methods.td.fixed_point": witness("none", vector=[1])}
forge("methods.td", "b is the model's", edited(SWAP, NO_FIXED_POINT))
STABLE = witness("stable", lyapunov=[[1]], positive=[[1]], decrease=[[1]])
SADDLE = [[-1, 0], [0, 1]]
HIDDEN_DIRECTION = {"methods.td.span": span([0], [[1, 0]]), "methods.td.stability": STABLE}
forge("methods.td.span", SPANS, edited(certificate_of(system_with(SADDLE)), HIDDEN_DIRECTION))
ZERO_EIGENVALUE = witness("marginal", decaying=[1], neutral=[1, 0], vector=[1])
IDLE_DIRECTION = {"methods.td.span": span([0], [[1]]), "methods.td.stability": ZERO_EIGENVALUE}
forge("methods.td.span", INDEPENDENT, edited(SWAP, IDLE_DIRECTION))


def slot(key, c, b=None):
    return Slot(system_with(c, b), f"methods.td.{key}")


# Definiteness.
I1, I2, FLAT = identity(1), identity(2), [[-1, -1], [-1, -1]]
slot("definiteness", FLAT).false(witness("definite", congruence=I2), DOMINANT, "congruence")
slot("definiteness", [[-1, 2], [2, -1]]).false(witness("definite", congruence=I2), DOMINANT, "congruence")
slot("definiteness", SADDLE).false(witness("definite", congruence=I2), DOMINANT, "congruence")
slot("definiteness", [[-1]]).false(witness("definite", congruence=[[0]]), DOMINANT, "congruence")
slot("definiteness", [[-1, -2], [-2, -5]]).true(witness("definite", congruence=[[1, -2], [0, 1]]))
slot("definiteness", [[-3, 2], [2, -3]]).true(witness("definite", congruence=I2))
FIRST_AXIS = witness("semidefinite", span=span([0], [[1, 0]]), congruence=I1)
slot("definiteness", [[-1, 1], [-1, 0]]).true(FIRST_AXIS)
slot("definiteness", SADDLE).false(FIRST_AXIS, SPANS, "span")
slot("definiteness", [[1, 0], [0, 0]]).false(FIRST_AXIS, DOMINANT, "congruence")
slot("definiteness", [[1]]).false(witness("semidefinite", span=span([], []), congruence=[]), SPANS, "span")
slot("definiteness", [[-1]]).false(witness("semidefinite", span=span([0], I1), congruence=I1), "C + Cᵀ is singular")
slot("definiteness", SADDLE).true(witness("not semidefinite", vector=[0, 1]))
slot("definiteness", FLAT).false(witness("not semidefinite", vector=[1, -1]), NEGATIVE, "vector")
slot("definiteness", FLAT).false(witness("not semidefinite", vector=[1, 0]), NEGATIVE, "vector")

# Stability.
growing, decaying, still = slot("stability", [[1]]), slot("stability", [[-1]]), slot("stability", [[0]], [1])
decaying.true(STABLE)
growing.false(STABLE, DOMINANT, "decrease")
still.false(STABLE, DOMINANT, "decrease")
growing.false(STABLE | {"lyapunov": [["-1"]]}, DOMINANT, "positive")
LOPSIDED = witness("stable", lyapunov=[[2, 1], [0, 2]], positive=I2, decrease=I2)
slot("stability", [[-1, 0], [0, -1]]).false(LOPSIDED, "P is symmetric")
slot("stability", [[-1, 0], [0, -1]]).false(LOPSIDED | {"lyapunov": strings([[2, 0], [1, 2]])}, "P is symmetric")


def unstable(lyapunov, shift):
    return witness("unstable", lyapunov=[[lyapunov]], shift=shift, decrease=I1, vector=[1])


growing.true(unstable(-1, 0))
growing.true(unstable(-1, "9/10"))
growing.false(unstable(-1, 1), DOMINANT, "decrease")
still.false(unstable(-1, "-1/10"), "the shift is not negative")
decaying.false(unstable(-1, 0), DOMINANT, "decrease")
decaying.false(unstable(1, 0), NEGATIVE, "vector")


def marginal(p, g, x):
    return witness("marginal", decaying=p, neutral=g, vector=x)


still.true(ZERO_EIGENVALUE)
slot("stability", [[0, 1, 0], [0, 0, 1], [0, 0, 0]]).true(marginal([1], [1, 0], [1, 0, 0]))
slot("stability", [[0, HALF, 0], [-1, 0, 0], [0, 0, "-1/3"]]).true(marginal([1, "1/3"], [1, 0, HALF], [1, 0, 0]))
still.true(marginal([1, 1], [1, 0], [1]))
still.false(marginal([2], [1, 0], [1]), "p and g have leading coefficient 1")
still.false(marginal([1], [2, 0], [1]), "p and g have leading coefficient 1")
still.false(marginal([2], [2, 0], [1]), "p and g have leading coefficient 1")
still.false(marginal([HALF], [1, 0], [1]), "p and g have leading coefficient 1")
still.false(marginal([HALF], [HALF, 0], [1]), "p and g have leading coefficient 1")
decaying.false(marginal([1], [1, 1], [1]), "g has only even or only odd powers")
CUBIC = [[0, 1, 0], [0, 0, 1], [-1, -5, 0]]
slot("stability", CUBIC).false(marginal([1], [1, 0, 5, 1], [1, 0, 0]), "g has only even or only odd powers")
slot("stability", [[0, 0], [0, 1]]).false(marginal([1, -1], [1, 0], [1, 0]), "p passes Routh's test")
slot("stability", SADDLE).false(marginal([1], [1, 0, -1], [1, 0]), "g + g′ passes Routh's test")
# The roots of s⁴ + 3s² + 3 are off both axes, though no coefficient is negative.
QUARTIC = [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [-3, 0, -3, 0]]
slot("stability", QUARTIC).false(marginal([1], [1, 0, 3, 0, 3], [1, 0, 0, 0]), "g + g′ passes Routh's test")
TWO_CLOSE_FREQUENCIES = [[0, 1, 0, 0], [-10, 0, 0, 0], [0, 0, 0, 1], [0, 0, -11, 0]]
slot("stability", TWO_CLOSE_FREQUENCIES).true(marginal([1], [1, 0, 21, 0, 110], [1, 0, 0, 0]))
decaying.false(marginal([1, 1], [1, 0], [0]), "x ≠ 0")
decaying.false(marginal([1, 1], [1, 0], [1]), "g(M)x = 0")
decaying.false(marginal([1, 1], [1], [1]), "g(M)x = 0")
slot("stability", [[0, 0], [0, 1]]).false(marginal([1], [1, 0], [1, 0]), "p(M) g(M)ʳ = 0")

# The fixed point.
slot("fixed_point", [[1, 1], [2, 2]], [1, 0]).true(witness("none", vector=[2, -1]))
slot("fixed_point", [[1, 1], [2, 2]], [1, 2]).false(witness("none", vector=[1, -1]), "yᵀC = 0")
slot("fixed_point", [[1, 1], [2, 2]], [1, 2]).false(witness("none", vector=[2, -1]), "yᵀb ≠ 0")
line, FULL_RANK = slot("fixed_point", FLAT, [1, 1]), "C has full rank exactly when the claim is 'one'"
MIDDLE, DIAGONAL = array([1, 1], 2), span([1], [[3, 3]], denominator=3)
line.true(witness("many", point=MIDDLE, span=DIAGONAL))
line.false(witness("many", point=array([-1, -1], 2), span=DIAGONAL), "Cθ + b = 0")
line.false(witness("many", point=array([1, 0]), span=DIAGONAL), "θ has the least norm")
line.false(witness("one", point=MIDDLE, span=DIAGONAL), FULL_RANK)
line.false(witness("one", point=MIDDLE, span=span([0, 1], I2)), INDEPENDENT, "span")
line.false(witness("one", point=MIDDLE, span=span([0, 0], [[1, 1], [0, 0]])), INDEPENDENT, "span")
slot("fixed_point", [[0]]).false(witness("many", point=array([1]), span=span([], [])), "θ has the least norm")
slot("fixed_point", [[-1]]).false(witness("many", point=array([0]), span=span([0], I1)), FULL_RANK)


def only_zero(size, modulus):
    return witness("one", point=array([0] * size), span=span(list(range(size)), identity(size), modulus=modulus))


slot("fixed_point", [[-2, 0], [0, -2]]).true(only_zero(2, modulus=2))
slot("fixed_point", [[2, 1], [1, 1]]).true(only_zero(2, modulus=4))
slot("fixed_point", [[2, 1], [0, 1]]).false(only_zero(2, modulus=4), INDEPENDENT, "span")
slot("fixed_point", [[2, 3, 5], [7, 11, 13], [9, 14, 18]]).false(only_zero(3, modulus=101), INDEPENDENT, "span")


# Traces. The first feature is 0, so that a witness for the wrong component fails.
def traced(gains, feature=(1, 2), chain=(("1/4", "3/4"), (HALF, HALF))):
    """Slots for the trace and the cycle. With two states, the edges are 0 → 0, 0 → 1, 1 → 0 and 1 → 1."""
    model = system_with_gains([list(row) for row in chain], gains, [[0, x] for x in feature])
    return Slot(model, "traces.eligibility"), Slot(model, "traces.cycle")


def growth(cycle, escape, component=1):
    return {"component": component, "cycle": cycle, "escape": escape}


def pinning(values, lead=(0,)):
    return {"pinning": [[state, strings([*lead, value])] for state, value in values.items()]}


def bounded(centres, radii, bound):
    return witness("bounded", centres=centres and [[0, z] for z in centres], radii=radii, bound=bound)


def finite(grows, weights, pinned=None):
    return witness(FINITE, growth=grows, weights=weights) | pinning(pinned or {})


def infinite(grows, weights):
    return witness(INFINITE, growth=grows, weights=weights)


calm, calm_cycle = traced([["-1/2", 0], [HALF, HALF]], feature=(1, -2))
heavy, heavy_cycle = traced([[3, "1/6"], [HALF, 1]])
light, _ = traced([["3/2", "1/6"], [HALF, 1]])
critical, _ = traced([[2, 0], [HALF, 0]])
apart, apart_cycle = traced([["3/2", 0], [0, 0]])
signed, signed_cycle = traced([[-3, "1/6"], [HALF, -1]])
degenerate, degenerate_cycle = traced([[3, 0], [HALF, 0]], feature=(1, -3))
tripled, tripled_cycle = traced([[3, 0], [3, 0]], chain=[["1/4", "3/4"]] * 2)
ESCAPES, NEUTRAL, PINNED = growth([0], [1, 2]), growth([3], None), {0: "-1/2", 1: -3}

calm.true(bounded(None, [3, 4], 4))
calm.true(bounded([0, -2], [2, 2], 4))
calm.false(bounded(None, ["29/10", 4], 4), "no step leaves the intervals")
calm.false(bounded(None, [3, "39/10"], 4), "no step leaves the intervals")
calm.false(bounded([0, -2], [2, 2], "39/10"), "the bound is enough")
traced([[0, 0], [0, 0]], feature=(3, 1))[0].false(bounded([3, 1], [0, 0], 2), "the bound is enough")
signed.false(bounded(None, [9, 9], 9), "no step leaves the intervals")
traced([[-3, 0], [0, 0]])[0].false(bounded(None, [9, 9], 9), "no step leaves the intervals")
degenerate.true(bounded(["-1/2", -3], [0, 0], 3))
degenerate.false(bounded([HALF, -3], [0, 0], 3), "no step leaves the intervals")
forge("traces.follow_on", "no step leaves the intervals", edited(THETA, {"traces.follow_on": bounded(None, [9, 9], 9)}))

light.true(finite(ESCAPES, [1, 2]))
light.true(finite(NEUTRAL, [HALF, 1]))
heavy.true(infinite(ESCAPES, [HALF, 0]))
signed.true(infinite(ESCAPES, [1, 0]))
critical.true(infinite(ESCAPES, [1, 0]))
heavy.false(infinite(growth([0, 0, 0, 1], [0]), [1, 0]), "the edges form a closed walk", "growth.cycle")
heavy.false(infinite(growth([0], [1, 1, 2]), [1, 0]), "the edges form a closed walk", "growth.escape")
tripled.false(infinite(growth([2], [3]), [1, 0]), "the edges form a closed walk", "growth.cycle")
light.false(finite(growth([0], None), [1, 2]), "a cycle with no escape has gain 1", "growth")
calm.false(finite(growth([3], None), [1, 1]), "a cycle with no escape has gain 1", "growth")
traced([[0, 0], [0, -1]])[0].false(finite(NEUTRAL, [1, 1]), "a cycle with no escape has gain 1", "growth")
light.false(finite(growth([3], None, component=0), [1, 2]), "a cycle with no escape has an offset", "growth")
calm.false(finite(ESCAPES, [1, 1]), "a cycle with an escape has |gain| > 1", "growth")
signed.false(infinite(growth([3], [2, 1]), [1, 0]), "a cycle with an escape has |gain| > 1", "growth")
degenerate.false(infinite(growth([0], [3]), [1, 0]), "the escape starts where the cycle does", "growth.escape")
degenerate.false(infinite(ESCAPES, [1, 0]), "the escape moves the trace off ν", "growth.escape")
heavy.false(infinite(growth([0], [0]), [1, 0]), "the escape moves the trace off ν", "growth.escape")
heavy.false(infinite(growth([0], [1, 2], component=0), [1, 0]), "the escape moves the trace off ν", "growth.escape")
critical.false(finite(ESCAPES, [1, 1]), "second moments contract")
heavy.false(finite(ESCAPES, [1, 2]), "second moments contract")
heavy.false(finite(ESCAPES, [-1, 1]), "every weight is positive")
heavy.false(finite(ESCAPES, [1, 1], {0: 0, 1: 0}), "every edge keeps the pinned values", "pinning")
apart.false(finite(ESCAPES, [1, 1], {1: 5}), "every edge keeps the pinned values", "pinning")
tripled.false(finite(ESCAPES, [1, 3], {0: "-1/2"}), "only pinned states feed a pinned state", "pinning")
heavy.false(infinite(NEUTRAL, [1, 0]), "the growth has an escape")
apart.false(infinite(ESCAPES, [-1, 0]), "no weight is negative")
light.false(infinite(ESCAPES, ["-1/2", "-1/2"]), "no weight is negative")
light.false(infinite(ESCAPES, [0, 0]), "some weight is positive")
light.false(infinite(ESCAPES, [1, 0]), "second moments do not contract")

# State 0 amplifies strongly but is degenerate, and state 2 amplifies weakly. Edge 5 is 2 → 2; 4 and 3 go by state 1.
mixed, _ = traced(
    [[3, 0, 0], [HALF, 0, HALF], [0, 0, "3/2"]],
    feature=(1, -3, 1),
    chain=[["1/4", "3/4", 0], [HALF, 0, HALF], [0, "3/4", "1/4"]],
)
mixed.true(finite(growth([5], [4, 3]), [1, 1, 1], PINNED))
mixed.false(finite(growth([5], [0]), [1, 1, 1], PINNED), "the escape starts where the cycle does", "growth.escape")
mixed.false(finite(growth([5], [4, 3]), [0, 1, 1], PINNED), "every weight is positive")
mixed.false(infinite(growth([5], [4, 3]), [1, 0, 0]), "the cycle feeds every weighted state")

ONE_STATE = {"transitions": [{"state": 0, "action": action, "next": 0} for action in (0, 1)], "features": [[1]]}
ONE_STATE |= {"behavior": "uniform", "target": [[1, 0]], "discount": HALF}
lone, COUNTING = Slot(verify.from_dict(ONE_STATE), "traces.follow_on"), finite(growth([0], None, component=0), [1])
lone.true(COUNTING)
lone.false(COUNTING | pinning({0: 1}, lead=()), "every edge keeps the pinned values", "pinning")


# The cycle of Proposition 3.1.
def cycle(walk=(0,), gain=3, epsilon=1, nu="-1/2", feature=1, escape=(1, 2), pinned=None):
    keys = witness("escapes" if pinned is None else "degenerate", gain=gain, epsilon=epsilon, nu=nu)
    side = {"escape": list(escape)} if pinned is None else pinning(pinned, lead=())
    return keys | side | {"walk": list(walk), "feature": feature}


traced([[1, HALF], [2, 0]], chain=[[HALF, HALF], ["1/4", "3/4"]])[1].true(witness("none", heights=[1, HALF]))
signed_cycle.false(witness("none", heights=[1, 1]), "no edge has a negative gain")
calm_cycle.false(witness("none", heights=[1, 1]), "no edge has a negative gain")
heavy_cycle.false(witness("none", heights=[0, 0]), "every height is positive")
apart_cycle.false(witness("none", heights=[0, 1]), "every height is positive")
heavy_cycle.false(witness("none", heights=[1, 1]), "a h(s) ≤ h(s′) on every edge")
heavy_cycle.true(cycle())
heavy_cycle.false(cycle(gain=4), "the gain is the walk's")
heavy_cycle.false(cycle(gain=2), "the gain is the walk's")
heavy_cycle.false(cycle([1, 2], gain="1/12", epsilon=2, nu="24/11", escape=[0]), "the gain is above 1")
heavy_cycle.false(cycle(epsilon=2), "ε is the walk's offset")
heavy_cycle.false(cycle(epsilon=0), "ε is the walk's offset")
heavy_cycle.false(cycle(nu=HALF), "ν is the walk's fixed point")
heavy_cycle.false(cycle(nu=-1), "ν is the walk's fixed point")
ONE_SIGN = "the feature has one sign on the walk, and is not all 0"
heavy_cycle.false(cycle(feature=0, epsilon=0, nu=0, pinned={0: 0, 1: 0}), ONE_SIGN)
ROUND_TRIP = {"walk": [0, 0, 0, 1, 2], "gain": "9/4", "escape": [0]}
_, both_signs = traced([[3, "1/6"], [HALF, 1]], feature=(1, "-1/2"))
both_signs.false(cycle(**ROUND_TRIP, epsilon="11/6", nu="-22/15"), ONE_SIGN)
traced([[3, "1/6"], [HALF, 1]], feature=(1, 0))[1].true(cycle(**ROUND_TRIP, epsilon="25/12", nu="-5/3"))
degenerate_cycle.true(cycle(pinned=PINNED))
degenerate_cycle.false(cycle(), "the escape moves the trace off ν", "escape")
heavy_cycle.false(cycle(pinned={}), "the walk's first state is pinned")
heavy_cycle.false(cycle(pinned=PINNED), "every edge keeps the pinned values", "pinning")
tripled_cycle.false(cycle(pinned={1: 2}), "the walk's first state is pinned")
tripled_cycle.false(cycle(pinned={0: "-1/2"}), "only pinned states feed a pinned state", "pinning")


@pytest.mark.parametrize(("certificate", "path", "condition"), FORGERIES)
def test_a_forgery_breaks_one_condition_and_is_rejected_for_it(certificate, path, condition):
    outcome = checker.check(certificate)
    assert (outcome["valid"], outcome["reason"]) == (False, f"{path}: it is not true that {condition}")
    assert outcome["verified"] == outcome["uncertified"] == []
    assert broken_conditions(certificate, checker) == {(path, condition)}


def test_a_true_certificate_of_another_model_is_rejected():
    other = checker.fingerprint_of(SWAP["model"])
    assert not checker.check(THETA, other)["valid"]
    assert broken_conditions(THETA, checker, other) == {("model", EXPECTED_MODEL)}


def test_no_condition_lacks_a_forgery():
    assert conditions_of(checker) == sorted({EXPECTED_MODEL, *(forgery.values[2] for forgery in FORGERIES)})


@pytest.mark.parametrize("certificate", TRUTHS)
def test_a_true_witness_that_the_writer_did_not_choose_passes(certificate):
    assert checker.check(certificate)["reason"] is None


def test_routh_agrees_with_planted_roots():
    rng = random.Random(0)
    for _ in range(300):
        real_parts = [Fraction(rng.choice([-9, -4, -2, -1, -1, -1, 0, 1]), 3) for _ in range(rng.randint(0, 4))]
        polynomial = [Fraction(1)]
        for x in real_parts:
            factor = rng.choice([[1, -x], [1, -2 * x, x * x + rng.randint(1, 9)]])
            terms = [(i + j, a * b) for i, a in enumerate(polynomial) for j, b in enumerate(factor)]
            polynomial = [sum(term for i, term in terms if i == place) for place in range(terms[-1][0] + 1)]
        assert checker.passes_routh(polynomial) == all(x < 0 for x in real_parts), polynomial


def places(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(item, (*path, key))


def replaced(value, path, new):
    if not path:
        return new
    value = value.copy()
    value[path[0]] = replaced(value[path[0]], path[1:], new)
    return value


def malformations(path, value):
    """Values that no certificate may hold in place of this one."""
    if path[-1:] != ("escape",) or value is not None:  # any escape makes a cycle of gain 1 false as well
        yield from ("true" if path[-1:] == ("entered",) else value is not True, 0.0, [[[[]]]])
    if isinstance(value, dict):
        yield value | {"extra": None}
        required = (
            set()
            if path == ("methods",)
            else value.keys() - {"behavior", "pairs", "partial_target", "cuts", "time_limit"}
        )
        yield from ({key: item for key, item in value.items() if key != missing} for missing in required)
    elif isinstance(value, list):
        yield "0" * len(value)
        free_length = {"edges", "decaying", "neutral", "cycle", "escape", "walk", "terms"}
        if value and path[-1] not in free_length:
            yield [*value, value[-1]]
        if path[-1] not in {"edges", "pivots", "pinning", "kept"} and value:
            yield []
    elif isinstance(value, int):
        yield from (-1, 10**6) if "rule" in path or "cuts" in path else (-1, 10**6, str(value), None)
    elif isinstance(value, str):
        yield from () if "rule" in path or path[-1] == "lambda" else (0, None)
        if path[-1] != "name" and "states" not in path:
            yield from ("?", f"{value}\n")


def kind_of(certificate, path):
    """Places of one kind are read by the same line of the checker, under the same claim."""
    claim, value = None, certificate
    for key in path:
        value = value[key]
        claim = (key, value["claim"]) if isinstance(value, dict) and "claim" in value else claim
    keys = tuple(key if isinstance(key, str) else 0 for key in path)
    return claim, keys, type(value), path[-1] if keys == ("model", "edges", 0, 0) else None


def test_every_part_of_every_kind_of_witness_is_held_to_its_form():
    seen = set()
    shortest_first = sorted([THETA, *(truth.values[0] for truth in TRUTHS)], key=lambda x: len(str(x)))
    for certificate in (blank([LOOP]), *shortest_first):
        for path, value in places(certificate):
            if (kind := kind_of(certificate, path)) not in seen:
                seen.add(kind)
                for wrong in malformations(path, value):
                    assert is_malformed(replaced(certificate, path, wrong)), (path, wrong)
    assert len({claim for claim, *_ in seen if claim and claim[0] != "follow_on"}) == 15


def is_malformed(certificate):
    try:
        checker.check(certificate)
    except checker.Malformed:
        return True
    return False


@pytest.mark.parametrize(
    "changes",
    [
        {"traces.eligibility": bounded(None, ["-1/2", 0], 9)},
        {"traces.eligibility": infinite(growth([0], [1, 2], component=2), [1, 0])},
        {"traces.eligibility": infinite(growth([4], [1, 2]), [1, 0])},
        {"traces.cycle": cycle(feature=2)},
        {"traces.cycle": cycle(pinned={2: 0})},
        {"traces.cycle": cycle(pinned={}) | {"pinning": [[0, ["0"]], [0, ["0"]]]}},
        {"methods.td.span": span([1], [[0, 1]], modulus=1)},
        {"methods.td.span": span([1], [[0, 0]], denominator=0)},
        {"methods.td.span": span([1], [[0, -1]], denominator=-1)},
        {"methods.td.span": span([2], [[0, 1]])},
        {"methods.td.stability": marginal([1, 2, 1], [1, 0], [1])},
        {"methods.td.stability": marginal([1], [1, 0, 1], [1])},
        {"methods.etd": THETA["methods"]["etd"]},
        {"traces.follow_on": THETA["traces"]["follow_on"]},
        {"model.weighting": ["1", "1"]},
        {"true_values": array([0, 0])},
        {"stationary": None},
        {"traces": None},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_a_value_just_outside_its_range_is_malformed(changes):
    assert is_malformed(edited(heavy.certificate, changes))
