"""tdverify: an exact checker for off-policy temporal-difference learning.

Names are imported on first use, so that each command loads only the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from verify.version import VERSION as __version__

if TYPE_CHECKING:
    from theorems.errors import ConsistencyError, InputError, LimitError, TdverifyError
    from verify.catalogue import examples
    from verify.certificates.writer import certify
    from verify.checking import check
    from verify.model import Model, from_dict, load
    from verify.results import Result
    from verify.values import Array, Enclosure, Exact

_HOMES = {
    "theorems.errors": ("ConsistencyError", "InputError", "LimitError", "TdverifyError"),
    "verify.catalogue": ("examples",),
    "verify.certificates.writer": ("certify",),
    "verify.checking": ("check",),
    "verify.model": ("Model", "from_dict", "load"),
    "verify.results": ("Result",),
    "verify.values": ("Array", "Enclosure", "Exact"),
}
__all__ = [
    "Array",
    "ConsistencyError",
    "Enclosure",
    "Exact",
    "InputError",
    "LimitError",
    "Model",
    "Result",
    "TdverifyError",
    "__version__",
    "certify",
    "check",
    "examples",
    "from_dict",
    "load",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'verify' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
