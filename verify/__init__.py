"""tdverify: an exact checker for off-policy temporal-difference learning.

Names are imported on first use, so that each command loads only the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from verify.version import VERSION as __version__

if TYPE_CHECKING:
    from theorems.errors import ConsistencyError, InputError, LimitError, TdverifyError
    from verify.amplifying import cycles
    from verify.catalogue import examples
    from verify.certificates.writer import certify
    from verify.checking import check
    from verify.importing import from_arrays, from_gymnasium
    from verify.model import Model, from_dict, load
    from verify.parametric.closed_forms import formulas
    from verify.parametric.thresholds import region
    from verify.reading.shorthands import Greedy, aggregation, one_hot
    from verify.rechecking import Recheck, recheck
    from verify.reports.reporting import report
    from verify.reports.results import Report
    from verify.results import Result
    from verify.simulation.oracle import Mismatch, Transition, assert_update
    from verify.simulation.replaying import replay
    from verify.simulation.results import Simulation
    from verify.simulation.simulating import simulate
    from verify.values import Array, Enclosure, Exact

_HOMES = {
    "theorems.errors": ("ConsistencyError", "InputError", "LimitError", "TdverifyError"),
    "verify.catalogue": ("examples",),
    "verify.certificates.writer": ("certify",),
    "verify.checking": ("check",),
    "verify.importing": ("from_arrays", "from_gymnasium"),
    "verify.reading.shorthands": ("Greedy", "aggregation", "one_hot"),
    "verify.amplifying": ("cycles",),
    "verify.parametric.closed_forms": ("formulas",),
    "verify.parametric.thresholds": ("region",),
    "verify.model": ("Model", "from_dict", "load"),
    "verify.reports.reporting": ("report",),
    "verify.reports.results": ("Report",),
    "verify.rechecking": ("Recheck", "recheck"),
    "verify.results": ("Result",),
    "verify.simulation.oracle": ("Mismatch", "Transition", "assert_update"),
    "verify.simulation.replaying": ("replay",),
    "verify.simulation.results": ("Simulation",),
    "verify.simulation.simulating": ("simulate",),
    "verify.values": ("Array", "Enclosure", "Exact"),
}
__all__ = [
    "Array",
    "ConsistencyError",
    "Enclosure",
    "Exact",
    "Greedy",
    "InputError",
    "LimitError",
    "Mismatch",
    "Model",
    "Recheck",
    "Report",
    "Result",
    "Simulation",
    "TdverifyError",
    "Transition",
    "__version__",
    "aggregation",
    "assert_update",
    "certify",
    "check",
    "cycles",
    "examples",
    "formulas",
    "from_arrays",
    "from_dict",
    "from_gymnasium",
    "load",
    "one_hot",
    "recheck",
    "region",
    "replay",
    "report",
    "simulate",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'verify' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
