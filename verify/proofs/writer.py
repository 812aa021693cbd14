"""Collecting a result's verdicts and witnesses into a file for Coq."""

import os
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

from theorems.errors import InputError
from theorems.mean.analysis import analyze
from theorems.methods.rule import Paper, ratio_looks_ahead
from verify.certificates.rules import reduced_name
from verify.proofs import problems
from verify.proofs.proof import Proof, Theorem, rule_name
from verify.proofs.rules import labelled_rule, trace_solutions
from verify.proofs.sentences import left_unproved, theorem_sentence
from verify.proofs.terms import Term
from verify.proofs.verdicts import method_verdicts
from verify.results.check import Result
from verify.support.spelling import option
from verify.support.text import one_line
from verify.support.writing import write_whole

_OF_THE_PAPERS: dict[Paper | None, str] = {Paper.YU_2010: "TD", Paper.YU_2015: "ETD"}
_COMMENT_WIDTH = 116


def require_proof_name(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix != ".v":
        raise InputError(f"{path}: the name of a Coq file must end in .v.")


def coq_proof(result: Result, path: str | os.PathLike[str] | None = None) -> str:
    """Write the model and a theorem for each of its verdicts, as a file that `recheck` has Coq check.

    Writing it does not need Coq. The file ends with a list of what it leaves unproved.

    Args:
        result: What `check` returned, for one target.
        path: A name ending in .v, if the text is to be saved too.

    Returns:
        The text of the file.

    Example:
        >>> import verify
        >>> text = verify.coq_proof(verify.check("baird"), "baird.v")
        >>> "Theorem TD_is_unstable : holds model (OfMethod TD Unstable)." in text
        True
    """
    if not isinstance(result, Result):
        raise InputError("a Coq proof is for one result of `check`. With several targets, pass results[name].")
    if path is not None:
        require_proof_name(path)
    proof = proof_of(result)
    text = proof.text(_comments(result, proof)) + "\n"
    text += _comment("Left unproved:", *(f"- {line}" for line in left_unproved(proof)))
    if path is not None:
        write_whole(Path(path), text)
    return text


def proof_of(result: Result) -> Proof:
    analysis = result.analysis
    model = problems.require_provable(analysis.problem)
    if not analysis.exact:
        analysis = analyze(model, True, rules=analysis.rules)
    problem, quantities = problems.problem_term(model), analysis.finite_quantities
    with_error = analysis.fit is not None and problems.shrinking_weights(model, model.discounted_ratio) is not None
    theorems = list(problems.model_theorems(model))
    rules: list[Term] = []
    means: dict[str, Term] = {}
    for key in result.methods:
        if result.analyses[key] is not result.analysis:
            raise InputError(
                f"a Coq proof is about one model, and method {key} changes its λ or discount. Give that to the whole "
                f"model, with {option('lambda_')} or {option('discount')}."
            )
        mean = analysis.finite_mean(key)
        # The papers' formulas take the target to be defined everywhere.
        name = None if model.partial_target else _OF_THE_PAPERS.get(mean.rule.theory)
        if name is None:
            try:
                label = reduced_name(key, mean.rule, ratio_looks_ahead(model.form))
                rules.append(labelled_rule(label, mean.rule.bound(model.form, model.criterion), problem))
                means[name := rule_name(len(rules), rules[-1])] = trace_solutions(mean.linear, quantities)
            except InputError as error:
                raise InputError(f"method {key} cannot be proved in Coq: {error}.") from None
        elif name in means:
            continue
        else:
            means[name] = ("NoneNeeded",) if name == "TD" else ("FollowOnSolution", problems.integers(mean.follow_on))
        try:
            for verdict, witness in method_verdicts(mean, quantities, with_error):
                theorems.append(Theorem(("OfMethod", (name,), verdict), witness))
        except InputError as error:
            raise InputError(f"method {key} cannot be proved in Coq: {error}.") from None
    theorems += [] if analysis.traces is None else problems.trace_theorems(analysis.traces)
    solutions = problems.solutions_term(quantities, with_returns=len(means) > len(rules))
    return Proof(problem, rules, solutions, means, theorems)


def _comment(*paragraphs: str) -> str:
    """Nothing in the text can end the comment, or open another or a string."""
    plain = (re.sub(r"(?<=\()\*|\*(?=\))", "∗", one_line(text, 4000)).replace('"', "'") for text in paragraphs)
    lines = [line for text in plain for line in textwrap.wrap(text, _COMMENT_WIDTH - 6, break_on_hyphens=False)]
    return "(* " + "\n   ".join(lines) + " *)\n"


def _numbered(names: Iterable[str]) -> str:
    return "; ".join(f"{number} is {one_line(name, 40)}" for number, name in enumerate(names))


def _comments(result: Result, proof: Proof) -> dict[str, str]:
    dropped = len(result.dropped_states)
    comments = {
        "imports": _comment(
            f"{result.name}: the verdicts of tdverify, as theorems. Check them with: tdverify recheck FILE.v",
            "Read the model, any rules, and the theorems at the end. The library's Problems.v, Rules.v and Verdicts.v "
            "define their words.",
        ),
        "model": _comment(
            "State [:: features] lambda interest",
            "Step from to probability ratio reward discount action_probability",
            f"States are numbered from 0: {_numbered(result.states)}.",
            *([f"As in `check`, the states that no run visits are dropped: {dropped:,} of them."] if dropped else []),
        ),
        "solutions": _comment("From here to the theorems come witnesses. Coq checks them, so they need no reading."),
    }
    for name in proof.named_rules:
        comments[name] = _comment("Rule label [:: weights] [:: traces] [:: increments]")
    return comments | {theorem.name: _comment(theorem_sentence(proof, theorem)) for theorem in proof.theorems}
