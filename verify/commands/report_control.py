"""What a report says about control: which methods it decides, and what it does if they cannot be."""

from collections.abc import Sequence

from theorems.errors import InputError, LimitError
from theorems.mean.analysis import Progress
from verify.commands.control import control
from verify.models.control import control_task
from verify.models.model import Model
from verify.results.control import Control

_FEW_PAIRS = 64
_WITH_THE_BEHAVIOR = ("q-learning", "fitted-q", "lspi")
_GREEDY = ("q-learning:epsilon=1/10", "sarsa:epsilon=1/10")


def control_for_report(model: Model, named: Sequence[str], progress: Progress) -> Control | str:
    """The result, or why there is none. If it is all that the report has, or was asked for, a failure is an error."""
    try:
        return control(model, methods=named or _usual_methods(model), progress=progress)
    except (InputError, LimitError) as error:
        if named or not model.targets:
            raise
        return str(error)


def _usual_methods(model: Model) -> Sequence[str]:
    """Every method that suits a small task, and only Q-learning for a larger one."""
    task = control_task(model)
    if task.pair_count > _FEW_PAIRS:
        return _WITH_THE_BEHAVIOR[:1]
    if task.weighting is not None:
        return _WITH_THE_BEHAVIOR
    return (*_WITH_THE_BEHAVIOR, *_GREEDY) if all(task.behavior) else _GREEDY
