"""The candidates for claims about control, and their exact test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from theorems.control.analysis import ControlAnalysis
from theorems.control.methods import ControlMethod
from theorems.errors import InputError, LimitError
from verify.models.control import control_task
from verify.models.model import from_dict
from verify.results.control import meets
from verify.searching.families import CandidateFamily, Document, Fill, Variations

_DRAWS = 8


@dataclass(frozen=True, eq=False)
class ControlFamily(CandidateFamily):
    """Decision processes with action features, and with no target or λ."""

    unscreened_draws: ClassVar[int] = _DRAWS

    def written(self, fill: Fill) -> Document:
        states, actions = self.shape.states, self.shape.actions
        document: Document = {"states": states, "actions": actions, "transitions": self._transitions(fill)}
        if "behavior" not in self.limits.fixed:
            document["behavior"] = [self._policy(fill, "behavior", state, actions) for state in range(states)]
        open_ = {"features", "discount"} - self.limits.fixed.keys()
        return document | self._settings(fill, open_, action_values=True) | dict(self.limits.fixed)


@dataclass(frozen=True, eq=False)
class ControlVariations(Variations):
    unscreened_draws: ClassVar[int] = _DRAWS


@dataclass(frozen=True)
class ControlJudge:
    """A call gives whether a model file has every claimed verdict, or None if too little is proved to tell."""

    claims: Sequence[tuple[ControlMethod, str]]

    def __call__(self, document: Document) -> bool | None:
        try:
            analysis = ControlAnalysis(control_task(from_dict(document)))
            for method, wanted in self.claims:
                if not meets(verdict := analysis.decide(method).verdict, wanted):
                    return None if verdict in ("bounded", "undecided") else False
        except InputError:
            # Not a valid model, such as one whose states do not all reach each other.
            return False
        except LimitError:
            return None
        return True
