"""`certify`: the certificate for a result of any command that has one."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from theorems.errors import InputError, LimitError
from verify.certificates import checker
from verify.certificates.check_writer import check_certificate
from verify.results.check import Result
from verify.support.memory import collector_paused
from verify.support.writing import write_whole

if TYPE_CHECKING:
    from verify.results.control import Control
    from verify.results.prediction import Prediction
    from verify.results.region import Regions


@collector_paused()
def certify(
    result: "Result | Prediction | Regions | Control", path: str | os.PathLike[str] | None = None
) -> dict[str, Any]:
    """Collect the proofs of a result into a certificate, which `recheck` or a stand-alone script can verify.

    Args:
        result: What `check` or `predict` returned for one target, `region` for one parameter, or `control`.
        path: A file to write the certificate to.

    Returns:
        The certificate, as JSON data.

    Example:
        >>> import verify
        >>> verify.recheck(verify.certify(verify.region("theta-2theta", "discount"))).valid
        True
    """
    try:
        certificate = check_certificate(result) if isinstance(result, Result) else _other_certificate(result)
    except checker.Malformed as error:
        raise LimitError(f"the certificate would pass a limit of the checker: {error}.") from None
    if path is not None:
        write_whole(Path(path), json.dumps(certificate) + "\n")
    return certificate


def _other_certificate(result: object) -> dict[str, Any]:
    from verify.certificates.control_writer import control_certificate
    from verify.certificates.range_writer import range_certificate
    from verify.certificates.steps_writer import steps_certificate
    from verify.results.control import Control
    from verify.results.prediction import Prediction
    from verify.results.region import Regions
    from verify.results.sampled_region import SampledRegions

    if isinstance(result, Prediction):
        return steps_certificate(result)
    if isinstance(result, Regions):
        return range_certificate(result)
    if isinstance(result, Control):
        return control_certificate(result)
    if isinstance(result, SampledRegions):
        raise InputError(
            "a certificate of a range needs exact regions, and these are chosen values. Call `region` with exact=True, "
            "or certify a `check` at each end of a bracket."
        )
    raise InputError(
        "a certificate is for one result of `check`, `predict` or `control`, or of `region` with one parameter. With "
        "several targets, pass results[name]."
    )
