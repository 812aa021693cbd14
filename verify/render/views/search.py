"""What `search` shows: the model that it found, or else what it covered."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from verify.render.parts import Group, Paragraph, Part, Section, Table, line, paragraphs
from verify.render.sections.rules import reading_parts
from verify.render.views.view import View
from verify.render.wording.verdicts import small_steps_warning
from verify.results.check import Result
from verify.results.search import Covered, Search
from verify.support.text import counted, one_line

if TYPE_CHECKING:
    from verify.results.control import Control

_MOST_STATES = 40
_OF_A_NEW_MODEL = ("transitions", "features", "behavior", "target", "discount", "lambda", "criterion")
_TRANSITION_DEFAULTS = {"state": 0, "action": 0, "next": 0, "probability": 1, "reward": 0}


class SearchView(View[Search], of=Search):
    def parts(self) -> list[Part]:
        search = self.result
        claims = [line(one_line(claim)) for claim in search.claims]
        read = [*paragraphs(small_steps_warning(search.ignores)), *reading_parts(search.readings)]
        if search.model is None or search.result is None:
            return [Section("No model was found for which these claims hold:", claims), *_coverage(search), *read]
        document = search.model.to_dict()
        states, actions = (_names(document.get(key, [])) for key in ("states", "actions"))
        size = counted(len(states), "state") + (f", {counted(len(actions), 'action')}" if actions else "")
        features = counted(_feature_count(search.result), "feature")
        parts: list[Part] = [Section(f"Found a model with {size} and {features}. These claims hold exactly:", claims)]
        if len(states) <= _MOST_STATES:
            parts += _model_parts(_searched_keys(document, search.varied), states)
        ending = "A simpler one may exist." if search.finished else "The time ran out before the simplifying was done."
        return [*parts, *read, Paragraph(f"{_effort(search.covered)}, with seed {search.seed}. {ending}")]


def _feature_count(result: "Result | Control") -> int:
    return result.problem.feature_count if isinstance(result, Result) else result.task.given_features.shape[1]


def _effort(covered: Sequence[Covered]) -> str:
    screened, checked = sum(own.screened for own in covered), sum(own.checked for own in covered)
    if not screened:
        return f"Checked {counted(checked, 'model')} exactly"
    return f"Screened {counted(screened, 'random draw')} in floats and checked {checked:,} exactly"


def _coverage(search: Search) -> list[Part]:
    rows = []
    for own in search.covered:
        checked = f"{own.checked:,} (all are ruled out)" if own.exhaustive else f"{own.checked:,}"
        rows.append([str(own.states), str(own.actions), str(own.features), f"{own.screened:,}", checked])
    if search.exhaustive:
        conclusion = "Each was ruled out exactly, so none exists among them. One with other numbers or sizes may."
    else:
        conclusion = "This does not show that none exists." + ("" if search.finished else " The time ran out.")
    header = ["states", "actions", "features", "screened in floats", "checked exactly"]
    return [
        Paragraph(f"Searched, with seed {search.seed}: {one_line(search.family, 400)}."),
        Group([Table(header, rows, labels=0)], indented=True),
        Paragraph(conclusion),
    ]


def _names(written: int | Sequence[object]) -> list[str]:
    """A model file gives its states or actions as a count, or by name."""
    return [one_line(str(name), 30) for name in (range(written) if isinstance(written, int) else written)]


def _searched_keys(document: Mapping[str, Any], varied: Sequence[str]) -> dict[str, Any]:
    """The entries of the model's file that the search chose."""
    chosen = varied or _OF_A_NEW_MODEL
    return {key: x for key, x in document.items() if key.removeprefix("action_").removesuffix("_chain") in chosen}


def _model_parts(document: dict[str, Any], states: list[str]) -> list[Part]:
    """A table of what is given by state, a table of the transitions, and a line for each other entry."""
    transitions = document.pop("transitions", [])
    by_state = {key: entry for key, entry in document.items() if isinstance(entry, list)}
    parts: list[Part] = []
    if by_state:
        rows = [[name, *(_shown(own[at]) for own in by_state.values())] for at, name in enumerate(states)]
        parts.append(Table(["state", *by_state], rows, wrap_at=40))
    if transitions:
        used = [key for key in _TRANSITION_DEFAULTS if any(key in move for move in transitions)]
        rows = [[_shown(move.get(key, _TRANSITION_DEFAULTS[key])) for key in used] for move in transitions]
        parts.append(Table(used, rows))
    parts.append(Group([line(f"{key}: {_shown(entry)}") for key, entry in document.items() if key not in by_state]))
    return [Group([part], indented=True) for part in parts]


def _shown(entry: object) -> str:
    if isinstance(entry, dict):
        return ", ".join(f"{one_line(str(key), 30)}: {_shown(value)}" for key, value in entry.items())
    if isinstance(entry, list):
        return _shown(entry[0]) if len(entry) == 1 else f"({', '.join(map(_shown, entry))})"
    return one_line(str(entry), 40)
