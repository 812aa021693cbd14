"""Collecting a result's verdicts and witnesses into a file for Coq."""

import os
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

from theorems.errors import InputError
from theorems.mean.analysis import analyze
from theorems.mean.method import MethodMean
from theorems.methods.rule import Paper, ratio_looks_ahead
from theorems.model.finite import FiniteModel
from verify.proofs import problems
from verify.proofs.proof import Proof, rule_name
from verify.proofs.rules import labelled_rule, trace_solutions
from verify.proofs.sentences import left_unproved, theorem_sentence
from verify.proofs.terms import Term
from verify.proofs.verdicts import method_theorems, needs_entered_space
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

    A stable method also gets the theorem that its sampled runs converge almost surely. Writing the file does not need
    Coq. The file ends with a list of what it leaves unproved.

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
    covered = _methods_covered(result)
    left_out = [f"anything about {key}, which Coq does not cover" for key in result.methods if key not in covered]
    text += _comment("Left unproved:", *(f"- {line}" for line in (*left_out, *left_unproved(proof))))
    if path is not None:
        write_whole(Path(path), text)
    return text


def proof_of(result: Result) -> Proof:
    """Every theorem that Coq can prove of the result, with its witness."""
    analysis = result.analysis
    model = problems.require_provable(analysis.problem)
    if not analysis.exact:
        analysis = analyze(model, True, rules=analysis.rules)
    problem, quantities = problems.problem_term(model), analysis.finite_quantities
    with_error = analysis.fit is not None and problems.shrinking_weights(model, model.discounted_ratio) is not None
    theorems = list(problems.model_theorems(model))
    rules: list[Term] = []
    means: dict[str, Term] = {}
    for key in _methods_covered(result):
        if result.analyses[key] is not result.analysis:
            raise InputError(
                f"a Coq proof is about one model, and method {key} changes its λ or discount. Give that to the whole "
                f"model, with {option('lambda_')} or {option('discount')}."
            )
        mean = analysis.finite_mean(key)
        try:
            if (name := _name_in_the_papers(mean, model)) is None:
                rules.append(labelled_rule(key, mean.rule.bound(model.form, model.criterion), problem))
                means[name := rule_name(len(rules), rules[-1])] = trace_solutions(mean.linear, quantities)
            elif name in means:
                continue
            elif name == "TD":
                means[name] = ("NoneNeeded",)
            else:
                means[name] = ("FollowOnSolution", problems.integers(mean.follow_on))
            theorems += method_theorems(name, mean, quantities, with_error)
        except InputError as error:
            raise InputError(f"method {key} cannot be proved in Coq: {error}.") from None
    if analysis.traces is not None:
        theorems += problems.trace_theorems(analysis.traces)
    solutions = problems.solutions_term(quantities, with_returns=len(means) > len(rules))
    return Proof(problem, rules, solutions, means, theorems)


def _methods_covered(result: Result) -> list[str]:
    """Those that are linear rules as they stand. Another is refused if it was named, and left out of `all`."""
    covered, looks_ahead = [], ratio_looks_ahead(result.analysis.problem.form)
    for key, method in result.methods.items():
        if method.choice.rule.linear(looks_ahead) is not None:
            covered.append(key)
        elif method.choice.named:
            raise InputError(
                f"method {key} cannot be proved in Coq, which covers rules whose change is proportional to the step "
                "size, whose traces read no weight, and whose weights other than θ start at 0. A certificate covers "
                "the rule that it follows for small steps."
            )
    return covered


def _name_in_the_papers(mean: MethodMean, model: FiniteModel) -> str | None:
    """TD or ETD, if the papers' formulas serve. They take the target to be defined everywhere, and know no W."""
    return None if model.partial_target or needs_entered_space(mean) else _OF_THE_PAPERS.get(mean.rule.theory)


def _comment(*paragraphs: str) -> str:
    """Nothing in the text can end the comment, or open another or a string."""
    plain = (re.sub(r"(?<=\()\*|\*(?=\))", "∗", one_line(text, 4000)).replace('"', "'") for text in paragraphs)
    lines = [line for text in plain for line in textwrap.wrap(text, _COMMENT_WIDTH - 6, break_on_hyphens=False)]
    return "(* " + "\n   ".join(lines) + " *)\n"


def _numbered(names: Iterable[str]) -> str:
    return "; ".join(f"{number} is {one_line(name, 40)}" for number, name in enumerate(names))


def _comments(result: Result, proof: Proof) -> dict[str, str]:
    """What to put before each statement, for someone who reads the file."""
    dropped = len(result.dropped_states)
    comments = {
        "imports": _comment(
            f"{result.name}: the verdicts of tdverify, as theorems. Check them with: tdverify recheck FILE.v",
            "Read the model, any rules, and the theorems at the end. The library's Verdicts.v defines their "
            "words, and names the files that it rests on.",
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
