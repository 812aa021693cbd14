"""Makes a model into a task of control, and reads the names of the methods of control."""

import re
from dataclasses import replace

import numpy as np

from theorems.control.methods import CONTROL_METHODS, ControlMethod
from theorems.control.task import ControlTask
from theorems.errors import InputError
from theorems.linalg.numbers.arrays import ONE, Indices, Numbers, filled, nonzero, occurring
from theorems.model.assumptions import reachable_part, require_assumptions
from verify.models.build.binding import Binder, look_up
from verify.models.forms.process import DecisionProcess
from verify.models.methods import read_number
from verify.models.model import Model
from verify.models.parse.entries import EntryReader, described, first_where
from verify.models.parse.policies import read_policy
from verify.models.parse.shapes import suggestion
from verify.support.text import one_line

METHOD_FORMS = ("q-learning", "q-learning:epsilon=E", "sarsa:epsilon=E", "fitted-q", "lspi")


def names_control_method(text: object) -> bool:
    """Whether a method, or a claim about one, begins with the name of a method of control."""
    name = re.split("[:=]", text)[0] if isinstance(text, str) else ""
    return name.strip().lower().replace("_", "-") in CONTROL_METHODS


def read_control_method(text: object) -> ControlMethod:
    """A method in one of the forms of METHOD_FORMS."""
    forms = f"The methods of control are {', '.join(METHOD_FORMS)}."
    if not isinstance(text, str):
        raise InputError(f"method: expected a name, found {described(text)}. {forms}")
    name, colon, setting = (part.strip() for part in text.partition(":"))
    name, place = name.lower().replace("_", "-"), f"method {one_line(text, 60)}"
    if name not in CONTROL_METHODS:
        raise InputError(f"{place}: there is no such method.{suggestion(name, CONTROL_METHODS)} {forms}")
    method = CONTROL_METHODS[name]
    if not colon and not method.on_policy:
        return method
    if method.update != "incremental":
        raise InputError(f"{place}: it learns from the model's own behaviour, and has no settings.")
    key, equals, value = (part.strip() for part in setting.partition("="))
    if key != "epsilon" or not equals:
        raise InputError(f"{place}: give the rate of random actions, as in {name}:epsilon=0.1.")
    if not 0 < (epsilon := read_number(value, place)) <= 1:
        raise InputError(f"{place}: epsilon must be above 0, so that every action is tried, and at most 1.")
    return replace(method, epsilon=epsilon)


def control_task(model: Model) -> ControlTask:
    """The task on the states that some policy reaches. The model's targets and interest play no part in it."""
    spec, form, binder = model.spec, _require_decision_process(model), Binder(model.spec)
    states, width = spec.states, len(form.actions)
    available = occurring(form.transitions.state * width + form.transitions.action)
    uniform = read_policy("uniform", "behavior", states, form.actions, available, EntryReader())
    weights = None if spec.weighting is None else binder.per_state(spec.weighting, "weighting", at_most_one=False)
    everywhere = filled(len(states), ONE)
    plain = replace(
        spec,
        features=everywhere[:, None],
        lambda_=filled(len(states)),
        interest=everywhere,
        weighting=None if weights is None else weights.reshape(len(states), -1).sum(axis=1),
    )
    process = reachable_part(replace(form, behavior=uniform).edges(Binder(plain), uniform, "behavior"))
    require_assumptions(process)

    origin, action = np.divmod(available[np.isin(available // width, process.origin)], width)
    features = binder.features()[origin, action]
    if (at := first_where(np.array([entry is None for entry in features[:, 0]]))) is not None:
        pair = f"({states.labels[origin[at]]}, {form.actions.labels[action[at]]})"
        raise InputError(f"action_features: the pair {pair} has no row, and control weighs every action. Add one.")
    behavior = look_up(
        binder.stochastic(form.behavior, "behavior", form.actions, form.live_states(states)), origin, action
    )
    weighting = None if weights is None else _of_pairs(weights, origin, action, behavior)
    return ControlTask(process, np.searchsorted(process.origin, origin), action, features, behavior, weighting)


def _of_pairs(weights: Numbers, state: Indices, action: Indices, behavior: Numbers) -> Numbers:
    """Each pair's share of the updates. A weight for a whole state is shared out as the behaviour shares it."""
    given = weights[state, action] if weights.ndim == 2 else weights[state] * behavior
    shares: Numbers = given / (given.sum() or ONE)
    return shares


def _require_decision_process(model: Model) -> DecisionProcess:
    spec = model.spec
    if not isinstance(spec.form, DecisionProcess):
        raise InputError("control needs actions to choose from, so the model must be given by its `transitions`.")
    if spec.features_key != "action_features":
        raise InputError(
            "control learns action values, and this model has `features` of states. Give `action_features` instead: a "
            "row for each state and action, or `one-hot`."
        )
    if spec.criterion == "average":
        raise InputError("criterion: control needs a `discount`, and does not cover average reward.")
    if nonzero(Binder(spec).per_state(spec.lambda_, "lambda")).any():
        raise InputError("lambda: control covers one-step methods only. Set it to 0.")
    return spec.form
