"""`recheck`: verify a certificate, or a proof with Coq.

The stand-alone checker judges the proofs. Added here is what needs the library: whether the model is that of a model
file, and whether a rule is the built-in method that its name claims.
"""

import os
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Unpack

from theorems.errors import InputError
from theorems.mean.analysis import silent
from verify.certificates import checker
from verify.commands.declaring import Option, command
from verify.commands.delivering import (
    printing,
)
from verify.commands.options import (
    DecimalOption,
    FilePath,
    ModelSettings,
    ProgressOption,
    TargetOption,
    given_settings,
)
from verify.commands.status import Complaint, Status
from verify.models.model import Model, ModelSource, load
from verify.results.recheck import Recheck
from verify.support.spelling import option

EXAMPLES = """\
tdverify recheck mine.certificate.json
tdverify recheck mine.certificate.json --model mine.yaml --discount 0.8
tdverify recheck mine.v --model mine.yaml"""


def _complaints(result: Recheck) -> list[Complaint]:
    return [] if result.valid else [Complaint(Status.FAILED)]


@command(examples=EXAMPLES, complaints=_complaints)
def recheck(
    path_or_data: Annotated[
        FilePath | Mapping[str, Any],
        Option(
            "A certificate, or a Coq proof in a file whose name ends in .v.",
            "FILE",
            given_by="position",
            in_python="A certificate may also be given as its JSON data.",
        ),
    ],
    model: Annotated[
        ModelSource | None,
        Option("Fail unless it is about this model, as the options for a model's settings change it.", "MODEL"),
    ] = None,
    target: TargetOption = None,
    *,
    decimal: DecimalOption = False,
    progress: ProgressOption = silent,
    **settings: Unpack[ModelSettings],
) -> Recheck:
    """Verify a certificate, or have Coq check a proof.

    A method under the name of a built-in must have its equations. A malformed certificate raises InputError.

    Returns:
        A `Recheck`, which is true if everything passed.

    Example:
        >>> import verify
        >>> verify.recheck(verify.certify(verify.check("baird")), model="baird").valid
        True
    """
    if model is None and (target is not None or given_settings(settings)):
        raise InputError(
            f"options such as {option('discount')} and {option('target')} describe the model to compare with. "
            f"Add {option('model')}."
        )
    progress("Rechecking")
    loaded = None if model is None else load(model, **given_settings(settings))
    return printing(_recheck(path_or_data, loaded, target, progress), decimal=decimal)


def _recheck(
    path_or_data: FilePath | Mapping[str, Any], model: Model | None, target: str | None, progress: Callable[[str], None]
) -> Recheck:
    source = os.fspath(path_or_data) if isinstance(path_or_data, str | os.PathLike) else None
    if source is not None and source.endswith(".v"):
        from verify.commands.recheck_proof import recheck_proof

        return recheck_proof(Path(source), model and model.require_target(), target, progress)
    try:
        data = path_or_data if source is None else checker.read(source)
        return _judged(data, model, target)
    except checker.Malformed as error:
        raise InputError(f"{source or 'the data'} is not a well-formed certificate: {error}.") from None


def _certificate(data: Any) -> checker.Certificate:
    from verify.certificates import control_checker, range_checker, steps_checker

    named = data.get("format") if isinstance(data, dict) else None
    kinds = (steps_checker.Certificate, range_checker.Certificate, control_checker.Certificate)
    return next((kind for kind in kinds if named in (kind.FORMAT, *kind.OLDER_FORMATS)), checker.Certificate)(data)


def _judged(data: Any, model: Model | None, target: str | None) -> Recheck:
    from verify.certificates import control_checker

    certificate, impostors = _certificate(data), []
    of_control = isinstance(certificate, control_checker.Certificate)
    if of_control and target is not None:
        raise InputError(f"{option('target')}: this is a certificate of control, which has no target.")
    if model is not None and not of_control and model.problem(target).form == "interval":
        raise InputError("only finite models have certificates, and this one is on an interval.")

    def identify(name: str, method: dict[str, Any], read: checker.Model) -> str | None:
        from verify.certificates.rules import claimed_by, is_method, true_name

        if (claimed := claimed_by(name)) and is_method(claimed, method, read, data.get("parameter")):
            return true_name(name, claimed, data.get("parameter"))
        if claimed:
            impostors.append(name)
        return None

    expected, other = None, False
    if model is not None:
        from verify.certificates import matching

        # A range has a model for each value, and those are compared once they are known to be well formed.
        expected = None if "models" in data else matching.fingerprint(certificate, model, target)
        other = expected not in (None, certificate.fingerprint)
    outcome = certificate.judged(expected, identify)
    faults = [f"methods: the method called {name!r} is not the built-in method of that name" for name in impostors]
    if outcome["valid"] and model is not None and not of_control:
        faults = [*islice(matching.mismatches(data, model, target), 1), *faults]
        other = matching.OTHER_MODEL in faults
    if outcome["valid"] and data["methods"]:
        from verify.certificates.rules import SMALL_STEPS, UNCHECKED_REDUCTION

        if any(SMALL_STEPS in name for name in data["methods"]):
            outcome["uncertified"] = [UNCHECKED_REDUCTION, *outcome["uncertified"]]
    if outcome["valid"] and faults:
        outcome |= {"valid": False, "reason": faults[0], "verified": [], "uncertified": []}
    outcome |= {key: tuple(outcome[key]) for key in ("rules", "verified", "uncertified")}
    return Recheck(**outcome, of_another_model=other)
