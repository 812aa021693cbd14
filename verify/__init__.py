"""tdverify: an exact checker for off-policy temporal-difference learning.

Names are imported on first use, so that each command loads only the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from verify.support.version import VERSION as __version__

if TYPE_CHECKING:
    from theorems.errors import ConsistencyError, InputError, LimitError, TdverifyError
    from verify.certificates.writer import certify
    from verify.commands.check import check
    from verify.commands.cycles import cycles
    from verify.commands.formulas import formulas
    from verify.commands.methods import methods
    from verify.commands.predict import predict
    from verify.commands.recheck import recheck
    from verify.commands.region import region
    from verify.commands.report import report
    from verify.commands.search import search
    from verify.commands.simulate import simulate
    from verify.commands.sweep import sweep
    from verify.models.catalogue import examples
    from verify.models.importers.continuous.grids import Grid
    from verify.models.importers.continuous.tiles import tile_coding
    from verify.models.importers.shorthands import Greedy, aggregation, one_hot
    from verify.models.importing import from_arrays, from_gymnasium
    from verify.models.methods import rule
    from verify.models.model import Model, from_dict, load
    from verify.models.tasks import from_log, from_simulator
    from verify.proofs.writer import coq_proof
    from verify.results.check import Result
    from verify.results.prediction import Prediction
    from verify.results.recheck import Recheck
    from verify.results.report import Report
    from verify.results.simulation import Simulation
    from verify.results.values import Array, Enclosure, Exact
    from verify.returns.asserting import assert_returns
    from verify.returns.batch import Batch
    from verify.simulation.oracle.outcomes import Agreement, Coverage, Match, Mismatch
    from verify.simulation.oracle.replay import ReplayedStep, replay
    from verify.simulation.oracle.transitions import Transition
    from verify.simulation.oracle.updates import assert_update

_HOMES = {
    "theorems.errors": ("ConsistencyError", "InputError", "LimitError", "TdverifyError"),
    "verify.models.catalogue": ("examples",),
    "verify.certificates.writer": ("certify",),
    "verify.proofs.writer": ("coq_proof",),
    "verify.commands.check": ("check",),
    "verify.models.importing": ("from_arrays", "from_gymnasium"),
    "verify.models.importers.shorthands": ("Greedy", "aggregation", "one_hot"),
    "verify.models.importers.continuous.grids": ("Grid",),
    "verify.models.importers.continuous.tiles": ("tile_coding",),
    "verify.models.tasks": ("from_log", "from_simulator"),
    "verify.commands.cycles": ("cycles",),
    "verify.commands.formulas": ("formulas",),
    "verify.commands.region": ("region",),
    "verify.commands.methods": ("methods",),
    "verify.models.methods": ("rule",),
    "verify.models.model": ("Model", "from_dict", "load"),
    "verify.commands.report": ("report",),
    "verify.results.report": ("Report",),
    "verify.commands.predict": ("predict",),
    "verify.results.prediction": ("Prediction",),
    "verify.commands.recheck": ("recheck",),
    "verify.results.recheck": ("Recheck",),
    "verify.results.check": ("Result",),
    "verify.simulation.oracle.updates": ("assert_update",),
    "verify.simulation.oracle.outcomes": ("Agreement", "Coverage", "Match", "Mismatch"),
    "verify.simulation.oracle.transitions": ("Transition",),
    "verify.simulation.oracle.replay": ("ReplayedStep", "replay"),
    "verify.returns.asserting": ("assert_returns",),
    "verify.returns.batch": ("Batch",),
    "verify.results.simulation": ("Simulation",),
    "verify.commands.simulate": ("simulate",),
    "verify.commands.search": ("search",),
    "verify.commands.sweep": ("sweep",),
    "verify.results.values": ("Array", "Enclosure", "Exact"),
}
__all__ = [
    "Agreement",
    "Array",
    "Batch",
    "ConsistencyError",
    "Coverage",
    "Enclosure",
    "Exact",
    "Greedy",
    "Grid",
    "InputError",
    "LimitError",
    "Match",
    "Mismatch",
    "Model",
    "Prediction",
    "Recheck",
    "ReplayedStep",
    "Report",
    "Result",
    "Simulation",
    "TdverifyError",
    "Transition",
    "__version__",
    "aggregation",
    "assert_returns",
    "assert_update",
    "certify",
    "check",
    "coq_proof",
    "cycles",
    "examples",
    "formulas",
    "from_arrays",
    "from_dict",
    "from_gymnasium",
    "from_log",
    "from_simulator",
    "load",
    "methods",
    "one_hot",
    "predict",
    "recheck",
    "region",
    "replay",
    "report",
    "rule",
    "search",
    "simulate",
    "sweep",
    "tile_coding",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'verify' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
