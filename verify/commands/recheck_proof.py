"""Rechecking a Coq proof. Coq judges the theorems. Added here is whether the model and rules are as claimed."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from theorems.errors import InputError, LimitError
from verify.models.model import ModelSource, load
from verify.proofs import sentences
from verify.proofs.coq import first_failure
from verify.proofs.problems import problem_term, require_provable, require_within_limits
from verify.proofs.proof import Proof, read_proof
from verify.proofs.rules import OWN, is_built_in
from verify.proofs.terms import ForeignTextError, written
from verify.results.recheck import ProofRecheck

_MOST_BYTES = 200 << 20


def recheck_proof(
    path: Path, model: ModelSource | None, target: str | None, progress: Callable[[str], None]
) -> ProofRecheck:
    """The verdict on a file. If a `model` is given, the file must be about it."""
    expected = None if model is None else problem_term(require_provable(load(model).problem(target)))
    try:
        proof = read_proof(_text_of(path))
    except ForeignTextError as error:
        return ProofRecheck(False, str(error), "", "", (), (), ())
    _, states, steps, *_ = proof.model
    require_within_limits(len(states), max((len(state[1]) for state in states), default=0), len(steps))
    other = expected not in (None, proof.model)
    reason = "it is about a different model" if other else _fault(proof, progress)
    theorems = (f"{theorem.name}: {sentences.theorem_sentence(proof, theorem)}" for theorem in proof.theorems)
    return ProofRecheck(
        valid=reason is None,
        reason=reason,
        fingerprint=hashlib.sha256(written(proof.model, "problem").encode()).hexdigest(),
        problem=sentences.problem_sentence(proof.model),
        rules=tuple(written(rule, "rule") for rule in proof.rules if rule[1].startswith(OWN)),
        verified=() if reason else tuple(theorems),
        uncertified=() if reason else tuple(sentences.left_unproved(proof)),
        of_another_model=other,
    )


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise LimitError(f"{path}: a Coq proof is limited to {_MOST_BYTES >> 20} MB.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not text in UTF-8.") from None


def _fault(proof: Proof, progress: Callable[[str], None]) -> str | None:
    """A clause that says why the proof is false, or None if it is true."""
    for rule in proof.rules:
        if not rule[1].startswith(OWN) and not is_built_in(rule, proof.model):
            return f"the rule labelled {rule[1]} is not the built-in method of that name"
    failed = first_failure(proof, progress)
    return None if failed is None else f"Coq does not accept {failed}"
