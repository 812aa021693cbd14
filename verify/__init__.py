"""tdverify: an exact checker for off-policy temporal-difference learning.

Names are imported on first use, so that each command loads only the libraries that it needs. To make a name public,
add it to `_HOMES`, and to the imports that type checkers read.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from verify.commands import COMMANDS as _COMMANDS
from verify.results import display
from verify.support.version import VERSION

if TYPE_CHECKING:
    from theorems.errors import ConsistencyError as ConsistencyError
    from theorems.errors import ExpectationError as ExpectationError
    from theorems.errors import InputError as InputError
    from theorems.errors import LimitError as LimitError
    from theorems.errors import TdverifyError as TdverifyError
    from theorems.methods.rule import Rule as Rule
    from verify.certificates.writer import certify as certify
    from verify.commands.check import check as check
    from verify.commands.control import control as control
    from verify.commands.cycles import cycles as cycles
    from verify.commands.examples import examples as examples
    from verify.commands.formulas import formulas as formulas
    from verify.commands.methods import methods as methods
    from verify.commands.predict import predict as predict
    from verify.commands.recheck import recheck as recheck
    from verify.commands.region import region as region
    from verify.commands.report import report as report
    from verify.commands.search import search as search
    from verify.commands.simulate import simulate as simulate
    from verify.commands.sweep import sweep as sweep
    from verify.models.importers.continuous.grids import Grid as Grid
    from verify.models.importers.continuous.tiles import TileCoding as TileCoding
    from verify.models.importers.continuous.tiles import tile_coding as tile_coding
    from verify.models.importers.shorthands import Greedy as Greedy
    from verify.models.importers.shorthands import Indicators as Indicators
    from verify.models.importers.shorthands import aggregation as aggregation
    from verify.models.importers.shorthands import one_hot as one_hot
    from verify.models.importing import from_arrays as from_arrays
    from verify.models.importing import from_gymnasium as from_gymnasium
    from verify.models.importing import from_log as from_log
    from verify.models.importing import from_simulator as from_simulator
    from verify.models.methods import rule as rule
    from verify.models.model import Model as Model
    from verify.models.model import from_dict as from_dict
    from verify.models.model import load as load
    from verify.proofs.writer import coq_proof as coq_proof
    from verify.results.check import Result as Result
    from verify.results.check import TargetResults as TargetResults
    from verify.results.control import Control as Control
    from verify.results.control_simulation import ControlSimulation as ControlSimulation
    from verify.results.cycles import Cycles as Cycles
    from verify.results.examples import ExampleFile as ExampleFile
    from verify.results.examples import ExampleList as ExampleList
    from verify.results.formulas import Formulas as Formulas
    from verify.results.methods import MethodList as MethodList
    from verify.results.prediction import Prediction as Prediction
    from verify.results.recheck import Recheck as Recheck
    from verify.results.region import Regions as Regions
    from verify.results.region import SampledMap as SampledMap
    from verify.results.report import Report as Report
    from verify.results.sampled_region import SampledRegions as SampledRegions
    from verify.results.search import Search as Search
    from verify.results.simulation import Simulation as Simulation
    from verify.results.sweep import Sweep as Sweep
    from verify.results.values import Array as Array
    from verify.results.values import Enclosure as Enclosure
    from verify.results.values import Exact as Exact
    from verify.returns.asserting import assert_returns as assert_returns
    from verify.returns.batch import Batch as Batch
    from verify.simulation.oracle.outcomes import Agreement as Agreement
    from verify.simulation.oracle.outcomes import CoveredRanges as CoveredRanges
    from verify.simulation.oracle.outcomes import Match as Match
    from verify.simulation.oracle.outcomes import Mismatch as Mismatch
    from verify.simulation.oracle.replay import ReplayedStep as ReplayedStep
    from verify.simulation.oracle.replay import replay as replay
    from verify.simulation.oracle.transitions import Transition as Transition
    from verify.simulation.oracle.updates import assert_update as assert_update

__version__ = VERSION
_HOMES = {
    **{f"verify.commands.{name}": (name,) for name in _COMMANDS},
    "theorems.errors": ("ConsistencyError", "ExpectationError", "InputError", "LimitError", "TdverifyError"),
    "theorems.methods.rule": ("Rule",),
    "verify.certificates.writer": ("certify",),
    "verify.models.importers.continuous.grids": ("Grid",),
    "verify.models.importers.continuous.tiles": ("TileCoding", "tile_coding"),
    "verify.models.importers.shorthands": ("Indicators", "Greedy", "aggregation", "one_hot"),
    "verify.models.importing": ("from_arrays", "from_gymnasium", "from_log", "from_simulator"),
    "verify.models.methods": ("rule",),
    "verify.models.model": ("Model", "from_dict", "load"),
    "verify.proofs.writer": ("coq_proof",),
    "verify.results.check": ("Result", "TargetResults"),
    "verify.results.control": ("Control",),
    "verify.results.control_simulation": ("ControlSimulation",),
    "verify.results.cycles": ("Cycles",),
    "verify.results.examples": ("ExampleFile", "ExampleList"),
    "verify.results.formulas": ("Formulas",),
    "verify.results.methods": ("MethodList",),
    "verify.results.prediction": ("Prediction",),
    "verify.results.recheck": ("Recheck",),
    "verify.results.region": ("Regions", "SampledMap"),
    "verify.results.sampled_region": ("SampledRegions",),
    "verify.results.report": ("Report",),
    "verify.results.search": ("Search",),
    "verify.results.simulation": ("Simulation",),
    "verify.results.sweep": ("Sweep",),
    "verify.results.values": ("Array", "Enclosure", "Exact"),
    "verify.returns.asserting": ("assert_returns",),
    "verify.returns.batch": ("Batch",),
    "verify.simulation.oracle.outcomes": ("Agreement", "CoveredRanges", "Match", "Mismatch"),
    "verify.simulation.oracle.replay": ("ReplayedStep", "replay"),
    "verify.simulation.oracle.transitions": ("Transition",),
    "verify.simulation.oracle.updates": ("assert_update",),
}
__all__ = sorted(["__version__", *(name for names in _HOMES.values() for name in names)])


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'verify' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__


def _view_of(result: display.Displayed) -> display.ResultView:
    from verify.render.views.view import view_of

    return view_of(result)


# Results know no renderer, so the two are joined here, above both.
display.show_results_with(_view_of)
