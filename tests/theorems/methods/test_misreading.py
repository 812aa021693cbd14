"""A user's function gets the right verdict or a refusal, every time, and honest code is accepted.

On θ → 2θ, TD(0) has C = 1/5, all of it from steps with ratio 2. So with the ratio capped at c ≤ 2, C = c/10.
"""

import enum
import functools
import itertools
import logging
import math
import pickle
import queue
import random
import time
from collections import ChainMap, defaultdict, deque
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

import verify

CALLS, CAP, SETTINGS, TABLE = 0, 1, {"cap": 1}, np.array([0.5, 1.0])
LOG = logging.getLogger(__name__)


def moved(memory, step, weight):
    theta = memory["theta"]
    error = step.reward + step.next_discount * (step.next_features @ theta) - step.features @ theta
    return {"theta": theta + step.step_size * weight * error * step.features}


def weighted_by(weight):
    return lambda memory, step: moved(memory, step, weight(step))


def matrix(rule):
    return verify.check("theta-2theta", methods=[rule]).methods[rule.name].C


def lazy(memory, step):
    if "F" not in memory:
        memory["F"] = 0.0
    memory["F"] = step.discount * step.previous_ratio * memory["F"] + step.interest
    return {**memory, **moved(memory, step, step.ratio * memory["F"])}


def from_a_copy(memory, step):
    F = step.discount * step.previous_ratio * dict(memory).get("F", 0) + step.interest
    return {"F": F, **moved(memory, step, step.ratio * F)}


def counting_in_memory(memory, step):
    count = memory.setdefault("count", 0)
    return {"count": count + 1, **moved(memory, step, step.ratio if count > 1000 else 1)}


def swallowing(memory, step):
    try:
        ratio = float(step.ratio)
    except Exception:
        ratio = 1
    return moved(memory, step, ratio)


class Agent:
    previous, steps, started, shared = None, 0, False, 0

    def __init__(self):
        self.history, self.counts, self.rng, self.cap = deque(maxlen=3), np.zeros(1), np.random.default_rng(0), 1

    def remembering(self, memory, step):
        emphasis = 1 + step.discount * (step.ratio if self.previous is None else self.previous)
        self.previous = step.ratio
        return moved(memory, step, step.ratio * emphasis)

    def warming_up(self, memory, step):
        self.steps += 1
        return moved(memory, step, step.ratio if self.steps > 1000 else 1)

    def latched(self, memory, step):
        weight, self.started = step.ratio if self.started else 1, True
        return moved(memory, step, weight)

    def on_a_rare_branch(self, memory, step):
        if step.reward == 12345:
            self.started = True
        return moved(memory, step, 1 if self.started else step.ratio)

    def on_its_class(self, memory, step):
        type(self).shared += 1
        return moved(memory, step, step.ratio if self.shared > 1000 else 1)

    def appending(self, memory, step):
        self.history.append(step.ratio)
        return moved(memory, step, self.history[0])

    def in_an_array(self, memory, step):
        self.counts += 1
        return moved(memory, step, step.ratio if self.counts[0] > 1000 else 1)

    def dropping(self, memory, step):
        return moved(memory, step, 1 if self.rng.random() < 1e-6 else step.ratio)

    def honest(self, memory, step):
        return moved(memory, step, self.capped(step.ratio) if self.started is False else 0)

    def capped(self, ratio):
        return min(self.limit, ratio)

    @property
    def limit(self):
        return getattr(self, "cap", 2)


class Naming:
    def __call__(self, memory, step):
        setattr(self, f"seen{len(vars(self))}", True)
        return moved(memory, step, step.ratio if len(vars(self)) > 1000 else 1)


class Slotted:
    __slots__ = ("steps",)

    def __call__(self, memory, step):
        self.steps = getattr(self, "steps", 0) + 1
        return moved(memory, step, step.ratio if self.steps > 1000 else 1)


def with_a_global(step):
    global CALLS
    CALLS += 1
    return step.ratio if CALLS > 1000 else 1


def with_a_closure():
    calls = 0

    def weight(step):
        nonlocal calls
        calls += 1
        return step.ratio if calls > 1000 else 1

    return weight


def with_an_attribute(step):
    with_an_attribute.calls = getattr(with_an_attribute, "calls", 0) + 1
    return step.ratio if with_an_attribute.calls > 1000 else 1


def with_a_default(memory, step, seen=[]):  # noqa: B006
    seen.append(1)
    return moved(memory, step, step.ratio if len(seen) > 1000 else 1)


def importing(step):
    from random import random

    return 1 if random() < 1e-6 else step.ratio


def holding(value, weight):
    return weighted_by(lambda step: weight(value, step))


def tally(counts, step):
    counts["calls"] += 1
    return step.ratio


@pytest.mark.parametrize(
    ("update", "message"),
    [
        (lazy, r"keeps memory\['F'\] .* traces=\{'F': 'scalar'\}"),
        (from_a_copy, r"keeps memory\['F'\]"),
        (counting_in_memory, r"keeps memory\['count'\]"),
        (swallowing, "converts or indexes ratio"),
        (Agent().remembering, r"changes self\.previous"),
        (Agent().warming_up, r"changes self\.steps"),
        (Agent().latched, r"changes self\.started"),
        (Agent().on_a_rare_branch, r"changes self\.started"),
        (Agent().on_its_class, r"changes Agent\.shared"),
        (Agent().appending, r"changes self\.history"),
        (Agent().in_an_array, r"changes self\.counts"),
        (Naming(), r"changes self\.seen0"),
        (Slotted(), r"changes self\.steps"),
        (weighted_by(with_a_global), "changes CALLS"),
        (weighted_by(with_a_closure()), "changes calls"),
        (weighted_by(with_an_attribute), r"changes \w+\.calls"),
        (weighted_by(functools.partial(tally, defaultdict(int))), "changes an argument of weight"),
        (with_a_default, "changes the default of seen"),
        (holding(SimpleNamespace(a={"calls": 0}), lambda own, step: tally(own.a, step)), r"changes value\.a"),
        (holding(ChainMap({"calls": 0}), tally), r"changes an entry of value\.maps"),
        (holding({"rng": random.Random()}, lambda own, step: own["rng"].random()), r"from value\['rng'\]"),
        (holding([].append, lambda add, step: add(1) or step.ratio), "changes the owner of value"),
        (holding(queue.Queue(), lambda own, step: own.put(1) or step.ratio), r"value\."),
        (holding(itertools.count(), lambda own, step: step.ratio * (next(own) > 1000)), "value, an iterator"),
        (Agent().dropping, r"random numbers, from self\.rng"),
        (weighted_by(lambda step: 1 if random.random() < 1e-6 else step.ratio), "random numbers"),
        (weighted_by(lambda step: 1 if np.random.rand() < 1e-6 else step.ratio), r"from np\.random"),
        (holding(np.random.rand, lambda draw, step: 1 if draw() < 1e-6 else step.ratio), "random numbers"),
        (holding(random.random, lambda draw, step: 1 if draw() < 1e-6 else step.ratio), "random numbers"),
        (weighted_by(importing), "random numbers"),
        (weighted_by(lambda step: step.ratio if time.time() > 0 else 1), "it uses time"),
        (lambda memory, step, correct=True: moved(memory, step, step.ratio if correct is True else 1), "`is`"),
        (lambda memory, step, cap=CAP: moved(memory, step, 1 if cap is CAP else step.ratio), "`is`"),
        (weighted_by(lambda step: 2 if (step.ratio > 100) is False else 1), "`is`"),
        (lambda memory, step, n=1: moved(memory, step, step.ratio if isinstance(n, int) else 1), "the type of n"),
        (lambda memory, step, n=1: moved(memory, step, step.ratio if isinstance(n, Real) else 1), "the type of n"),
        (lambda memory, step, n=1: moved(memory, step, step.ratio if type(n) in (int, bool) else 1), "calls type"),
        (weighted_by(lambda step: step.ratio if np.isscalar(step.ratio) else 1), "the type of ratio"),
        (weighted_by(lambda step: 1 if hasattr(step.ratio, "__len__") else step.ratio), "calls hasattr"),
        (weighted_by(lambda step: step.ratio if getattr(step.features, "ndim", 0) else 1), r"\.ndim of features"),
    ],
)
def test_what_would_be_misread_is_refused_every_time(update, message):
    rule = verify.rule(update, name="mine")
    for _ in range(3):
        with pytest.raises(verify.InputError, match=message):
            matrix(rule)


def test_a_refusal_leaves_the_users_objects_as_they_were():
    agent = Agent()
    for update in (agent.remembering, agent.appending, agent.in_an_array, agent.on_its_class):
        with pytest.raises(verify.InputError, match="outlives the step"):
            matrix(verify.rule(update))
    assert (agent.previous, list(agent.history), agent.counts[0], agent.shared) == (None, [], 0, 0)


def test_the_rewritten_rules_get_the_right_verdicts():
    # ETD(0) has the follow-on weights 1/2 and 19/2, and C = 0.8 f(low) − 0.4 f(high). With the emphasis 1 + γρ₋ they
    # are 1/2 and 1/2 + 9/10.
    assert matrix(verify.rule(lazy, traces={"F": "scalar"})) == [[Fraction(-17, 5)]]
    remembering = weighted_by(lambda step: step.ratio * (1 + step.discount * step.previous_ratio))
    assert matrix(verify.rule(remembering)) == [[Fraction(-4, 25)]]
    flagged = verify.rule(lambda memory, step, correct=True: moved(memory, step, step.ratio if correct else 1))
    assert matrix(flagged) == [[Fraction(1, 5)]]


class Child(Agent):
    def capped(self, ratio):
        return super().capped(ratio) + Agent.shared


class Mode(enum.Enum):
    CAPPED, PLAIN = 1, 2


@dataclass(frozen=True)
class Config:
    cap: float = 1.0
    mode: Mode = Mode.CAPPED

    @functools.cached_property
    def twice(self):
        return 2 * self.cap

    @staticmethod
    def least(one, other):
        return min(one, other)

    def __call__(self, memory, step):
        return moved(memory, step, self.least(self.twice / 2, step.ratio) if self.mode is Mode.CAPPED else step.ratio)


class Pair(NamedTuple):
    ratio: float
    cap: float


@functools.cache
def cached_cap(name):
    return SETTINGS[name]


def logged(update):
    @functools.wraps(update)
    def wrapper(*arguments, **keywords):
        LOG.debug("a step of %s", update.__name__)
        return update(*arguments, **keywords)

    return wrapper


def with_options(memory, step, cap=2, style="capped", least=min, floor=None):
    assert floor is None and isinstance(style, str)
    return moved(memory, step, least(cap, step.ratio) if style == "capped" else step.ratio)


def with_locals(memory, step):
    parts, scratch = [], SimpleNamespace()
    parts.append(step.ratio)
    scratch.weight = min(Pair(parts[0], Config().cap))
    with np.errstate(all="ignore"):
        return {"weight": scratch.weight, "note": "shown", **moved(memory, step, scratch.weight)}


def in_a_notebook():
    names = {"__name__": "__main__", "moved": moved, "np": np, "rng": np.random.default_rng(), "cap": 1}
    exec("def update(memory, step): return moved(memory, step, np.minimum(cap, step.ratio))", names)
    return names["update"]


@pytest.mark.parametrize(
    "update",
    [
        Agent().honest,
        Child().honest,
        holding({"cap": 1, "rng": random.Random(0)}, lambda own, step: min(own["cap"], step.ratio)),
        weighted_by(lambda step: 1 if np.float64(1) < step.ratio else step.ratio),
        Config(),
        functools.partial(with_options, cap=1),
        logged(weighted_by(lambda step: min(CAP, step.ratio))),
        with_locals,
        in_a_notebook(),
        weighted_by(lambda step: min(SETTINGS["cap"], step.ratio)),
        weighted_by(lambda step: min(cached_cap("cap"), step.ratio)),
        weighted_by(lambda step: TABLE[1] * np.clip(step.ratio, 0, TABLE[1])),
        weighted_by(lambda step: Fraction(1, 2) * min(math.sqrt(4), 2 * step.ratio)),
        weighted_by(lambda step: 0 if step.action_values is True else min(1, step.ratio)),
        holding(SimpleNamespace(cap=1, rng=random.Random(0)), lambda own, step: min(own.cap, step.ratio)),
    ],
)
def test_honest_code_is_accepted(update):
    assert matrix(verify.rule(update, name="mine")) == [[Fraction(1, 10)]]


def test_a_changed_constant_changes_the_answer_and_no_earlier_result():
    agent = Agent()
    rule = verify.rule(agent.honest)
    earlier = verify.check("theta-2theta", methods=[rule])
    for agent.cap in (0.5, 1.5, 1):
        assert matrix(rule) == matrix(pickle.loads(pickle.dumps(rule))) == [[Fraction(agent.cap) / 10]]
    assert [[Fraction(1, 10)]] == earlier.methods["honest"].C


def test_a_helper_that_is_defined_again_is_read_again():
    update = in_a_notebook()
    rule = verify.rule(update)
    assert matrix(rule) == [[Fraction(1, 10)]]
    update.__globals__["moved"] = lambda memory, step, weight: moved(memory, step, 3 * weight)
    assert matrix(rule) == [[Fraction(3, 10)]]
    update.__globals__["moved"] = lambda memory, step, weight: moved(memory, step, with_a_global(step))
    with pytest.raises(verify.InputError, match="changes CALLS"):
        matrix(rule)


def test_a_rules_file_imports_its_own_neighbour(tmp_path):
    text = """
import verify
from neighbour import CAP
def update(memory, step):
    theta = memory["theta"]
    error = (step.next_discount * step.next_features - step.features) @ theta
    return {"theta": theta + step.step_size * min(CAP, step.ratio) * error * step.features}
mine = verify.rule(update, name="mine")
"""
    for cap in (1, 2):
        (folder := tmp_path / str(cap)).mkdir()
        (folder / "neighbour.py").write_text(f"CAP = {cap}")
        (folder / "rules.py").write_text(text)
        result = verify.check("theta-2theta", methods=[f"{folder}/rules.py:mine"])
        assert [[Fraction(cap, 10)]] == result.methods["mine"].C


def step_towards(target, theta, step):
    error = step.reward + step.next_discount * (step.next_features @ target) - step.features @ theta
    return step.step_size * step.ratio * error * step.features


def forgets_to_copy(memory, step):
    """From step 100 on the target is θ itself, so a real run is plain TD."""
    memory["theta"] += step_towards(memory["target"], memory["theta"], step)
    if step.time % 100 == 0:
        memory["target"] = memory["theta"]


def shares_through_a_third_key(memory, step):
    """The shared array is changed only once it has moved on to `older`."""
    theta, target, older = memory["theta"], memory["target"], memory["older"]
    older *= 2
    if step.time % 2:
        return {"theta": theta, "target": older / 2, "older": target}
    theta = theta + step_towards(target, theta, step)
    return {"theta": theta, "target": theta}


def copies(memory, step):
    memory["theta"] += step_towards(memory["target"], memory["theta"], step)
    if step.time % 100 == 0:
        memory["target"] = memory["theta"].copy()


def shares_harmlessly(memory, step):
    """The old θ is never read after the target has changed in place."""
    theta, target = memory["theta"] + step_towards(memory["target"], memory["theta"], step), memory["target"]
    target += (theta - target) / 2
    return {"theta": theta, "target": theta if step.time % 100 == 0 else target}


def with_copies_of_theta(update, *names):
    return verify.rule(update, weights=dict.fromkeys(["theta", *names], "vector"), starts=dict.fromkeys(names, "theta"))


@pytest.mark.parametrize(
    ("update", "names"), [(forgets_to_copy, ["target"]), (shares_through_a_third_key, ["target", "older"])]
)
def test_an_array_that_is_shared_and_later_changed_in_place_is_refused(update, names):
    with pytest.raises(verify.InputError, match=r"one array as both theta and \w+, .* = theta\.copy\(\)"):
        verify.predict("theta-2theta", methods=[with_copies_of_theta(update, *names)], step_sizes="1/10")


@pytest.mark.parametrize("update", [copies, shares_harmlessly])
def test_a_change_in_place_that_reaches_no_other_key_is_accepted(update):
    assert matrix(with_copies_of_theta(update, "target")) == [[Fraction(1, 5)]]
