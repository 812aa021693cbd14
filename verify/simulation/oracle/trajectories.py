"""Reading a trajectory that a user supplies into the edges of a model."""

from collections.abc import Mapping

from theorems.errors import InputError
from theorems.model.clock import successor
from theorems.model.finite import FiniteModel
from theorems.runs.moves import Moves
from verify.models.parse.entries import Raw, described, is_list, plain
from verify.models.parse.given_numbers import exact_number
from verify.models.parse.shapes import require_known_keys
from verify.simulation.engine.settings import state_number
from verify.simulation.engine.source import FRESH

_IN_ORDER = ("state", "action", "next", "reward", "discount")
_ENDS = ("terminal", "truncated")


def read_trajectory(model: FiniteModel, raw: Raw) -> list[int]:
    """The edges of a trajectory that begins an episode. FRESH marks those of the steps that have no past.

    It is a list of the states visited, or of transitions: tuples in the order above, or mappings with those keys.
    """
    raw = plain(raw)
    if not is_list(raw):
        raise InputError(f"trajectory: expected a list of states or of transitions, found {described(raw)}.")
    spelled_out = len(raw) > 0 and (isinstance(raw[0], Mapping) or (is_list(raw[0]) and len(raw[0]) > 2))
    if spelled_out:
        transitions = [_as_mapping(entry, f"trajectory: step {step}") for step, entry in enumerate(raw, 1)]
    else:
        transitions = [{"state": raw[step - 1], "next": raw[step]} for step in range(1, len(raw))]
    if not transitions:
        raise InputError("trajectory: give at least one transition, or two states.")
    moves, edges = Moves(model), model.edges
    clock, has_past, arrived = 0, False, None
    path: list[int] = []
    for step, transition in enumerate(transitions, 1):
        place = f"trajectory: step {step}"
        state = state_number(model, transition["state"], place)
        if arrived is not None and state != arrived:
            raise InputError(
                f"{place}: it starts in {model.states[state]}, but the step before ended in {model.states[arrived]}. "
                "At the end of an episode, give the first state of the next one as `next`."
            )
        if path and arrived is None:
            if not spelled_out:
                raise InputError(f"{place}: the step before is truncated, so give transitions and not only states.")
            if model.start is not None and not model.start[state]:
                raise InputError(f"{place}: the step before is truncated, and no episode starts in this state.")
        edge = _edge(model, moves.edges(state), transition, place)
        path.append(edge if has_past else edge + FRESH)
        clock, has_past, _ = successor(clock, bool(model.carries[edge]), model.time_limit or 0)
        arrived = int(edges.reached[edge]) if has_past or edges.terminal[edge] else None
    return path


def _as_mapping(entry: Raw, place: str) -> Mapping[str, Raw]:
    if is_list(entry) and 3 <= len(entry) <= len(_IN_ORDER):
        return dict(zip(_IN_ORDER, entry, strict=False))
    if not isinstance(entry, Mapping) or "state" not in entry or "next" not in entry:
        raise InputError(f"{place}: expected (state, action, next), or a mapping with `state` and `next`.")
    require_known_keys(entry, (*_IN_ORDER, *_ENDS))
    return entry


def _edge(model: FiniteModel, candidates: list[int], transition: Mapping[str, Raw], place: str) -> int:
    """The one of the `candidates` that the transition describes. Edges that no method could tell apart count as one."""
    edges, following = model.edges, state_number(model, transition["next"], place)
    move = f"from {model.states[edges.source[candidates[0]]]} to {model.states[following]}"
    candidates = [edge for edge in candidates if edges.reached[edge] == following]
    if (action := transition.get("action")) is not None:
        if model.form != "state values":
            hint = "each state is a pair (state, action)" if model.actions else "the model has none"
            raise InputError(f"{place}: leave the action out, for {hint}.")
        candidates = [edge for edge in candidates if model.actions[edges.action[edge]] == str(action)]
        move += f" by action {described(str(action))}"
    for key in ("reward", "discount"):
        if transition.get(key) is not None:
            value = exact_number(transition[key], f"{place}: {key}", in_range=False)
            candidates = [edge for edge in candidates if getattr(edges, key)[edge] == value]
            move += f" with {key} {value}"
    for key in _ENDS:
        if transition.get(key) is not None:
            if transition[key] not in (True, False):
                raise InputError(f"{place}: {key}: expected true or false, found {described(transition[key])}.")
            candidates = [edge for edge in candidates if getattr(edges, key)[edge] == transition[key]]
            move += f" with {key} {str(bool(transition[key])).lower()}"
    if not candidates:
        raise InputError(f"{place}: the behaviour never moves {move}.")
    telling = [("action", edges.ratio), ("action", edges.behavior_probability), ("reward", edges.reward)]
    telling += [("discount", edges.discount), ("key `truncated`", edges.truncated), ("key `terminal`", model.carries)]
    for key, column in telling:
        if any(column[edge] != column[candidates[0]] for edge in candidates):
            raise InputError(f"{place}: there are several ways to move {move}. Give the {key} too.")
    return candidates[0]
