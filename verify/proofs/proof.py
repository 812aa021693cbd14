"""A proof about one model, as data and as a file.

Coq is a programming language: a file can write other files and load code. So a file is never given to Coq. Its data is
read, and it must then be, but for comments and spacing, the very text that this module writes for that data.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from theorems.errors import InputError
from verify.proofs.terms import ForeignTextError, Term, TermReader, Token, tokens_of, written

FORMAT = "tdverify-coq-proof/2"
"""Version 0.2.0 wrote format 1, which names no format. Format 2 adds claims, and changes the meaning of none."""
PAPERS_METHODS = ("TD", "ETD")
IMPORTS = "From TDVerify Require Import Checker.\nImport Vocabulary."
_ENDINGS = {
    "UniqueStationary": "stationary_distribution_is_unique",
    "Valid": "model_is_valid",
    "NegativeDefinite": "is_negative_definite",
    "OnlySemidefinite": "is_only_semidefinite",
    "NotSemidefinite": "is_not_semidefinite",
    "Stable": "is_stable",
    "Unstable": "is_unstable",
    "NoFixedPoint": "has_no_fixed_point",
    "OneFixedPoint": "has_one_fixed_point",
    "ManyFixedPoints": "has_many_fixed_points",
    "FixedPointError": "fixed_point_error",
    "Bounded": "is_bounded",
    "BoundedOnceSettled": "is_bounded_once_settled",
    "Unbounded": "is_unbounded",
    "AlmostSurelyUnbounded": "is_unbounded_almost_surely",
    "Converges": "converges_almost_surely",
    "EstimatesConverge": "estimates_converge_almost_surely",
    "LeastSquaresConverges": "converges_almost_surely",
}
_LEAST_SQUARES_OUTCOMES = ("EstimatesConverge", "LeastSquaresConverges")
LEAST_SQUARES = {"TD": "LSTD", "ETD": "ELSTD"}
_TRACES = {"Eligibility": "eligibility_trace", "FollowOn": "follow_on_trace"}
_SHORTCUTS = {
    **dict.fromkeys(("Admitted", "Admit", "admit", "give_up", "Abort"), "leaves a proof unfinished"),
    **dict.fromkeys(("Axiom", "Axioms", "Parameter", "Conjecture", "Hypothesis", "Variable"), "adds an axiom"),
}


class Theorem(NamedTuple):
    """A `claim` of Verdicts.v, and the `witness` from which Checker.v proves it."""

    claim: Term
    witness: Term

    @property
    def statement(self) -> Term:
        """What is said of the subject, such as ("Stable",)."""
        return self.claim[-1] if len(self.claim) > 1 else self.claim

    @property
    def subject(self) -> str | None:
        """The method or trace that the claim is about. None is the model."""
        if len(self.claim) == 1:
            return None
        (name,) = self.claim[1]
        if self.statement[0] in _LEAST_SQUARES_OUTCOMES:
            return LEAST_SQUARES.get(name, f"least_squares_{name}")
        return name

    @property
    def method(self) -> str | None:
        """The method whose mean update the proof needs."""
        return self.claim[1][0] if self.claim[0] in ("OfMethod", "WhereRunsEnter", "OfRuns") else None

    @property
    def name(self) -> str:
        """It follows from the claim, so that no name can say more than its theorem."""
        ending = _ENDINGS[self.statement[0]]
        return ending if self.subject is None else f"{_TRACES.get(self.subject, self.subject)}_{ending}"


def rule_name(number: int, rule: Term) -> str:
    """What the file calls its rule of that number."""
    return f"rule{number}_{re.sub('[^A-Za-z0-9]+', '_', rule[1]).strip('_')}"


@dataclass(frozen=True)
class Proof:
    """The model, the rules and the claims say what is proved. All the rest is witnesses, which are not trusted."""

    model: Term
    rules: Sequence[Term]
    solutions: Term
    means: Mapping[str, Term]
    """For each method by name, the solutions that its mean update needs."""
    theorems: Sequence[Theorem]
    format: str | None = FORMAT

    @cached_property
    def named_rules(self) -> dict[str, Term]:
        return {rule_name(number, rule): rule for number, rule in enumerate(self.rules, 1)}

    def statements(self) -> Iterator[tuple[str, str]]:
        """The statements of the file in order, each with the name that it defines."""

        def definition(name: str, body: str) -> tuple[str, str]:
            return name, f"Definition {name} := {body}."

        yield "imports", IMPORTS
        if self.format is not None:
            yield definition("file_format", written(self.format, "label"))
        yield definition("model", written(self.model, "problem"))
        for name, rule in self.named_rules.items():
            yield definition(name, written(("Linear", rule), "linear"))
        yield definition("solutions", written(self.solutions, "solutions"))
        yield definition("shared", "surveyed model solutions")
        for name, means in self.means.items():
            yield definition(f"means_{name}", written(means, "method_solutions"))
            yield definition(f"study_{name}", f"studied shared {name} means_{name}")
        for theorem in self.theorems:
            yield definition(f"witness_{theorem.name}", written(theorem.witness, "witness"))
        for theorem in self.theorems:
            name, method = theorem.name, theorem.method
            tactic = "by_model solutions shared"
            if method is not None:
                tactic = f"by_method solutions shared means_{method} study_{method}"
            claim = written(theorem.claim, "claim", enclosed=True)
            yield name, f"Theorem {name} : holds model {claim}.\nProof. {tactic} witness_{name}. Qed."

    def text(self, comments: Mapping[str, str] | None = None) -> str:
        """`comments` go before the statements of those names."""
        return "\n".join(f"{(comments or {}).get(name, '')}{statement}\n" for name, statement in self.statements())


def read_proof(text: str) -> Proof:
    """The data of a file. Raises ForeignTextError unless the file is the text that this data has."""
    tokens = tokens_of(text)
    file_format = _format_of(tokens)
    for word, line in tokens:
        if word in _SHORTCUTS:
            raise ForeignTextError(f"line {line} {_SHORTCUTS[word]}")
    proof, reader = _data_in(tokens, file_format), TermReader(tokens, 0)
    *expected, _ = tokens_of(proof.text())
    reader.expect(*(token.text for token in expected))
    if reader.position != len(tokens) - 1:
        reader.refuse("nothing more")
    return proof


def _format_of(tokens: list[Token]) -> str | None:
    """The first definition names the format, except in format 1."""
    first = next((place for place, token in enumerate(tokens) if token.text == "Definition"), None)
    if first is None or tokens[first + 1].text != "file_format":
        return None
    reader = TermReader(tokens, first + 2)
    reader.expect(":=")
    if (found := reader.read("label")) != FORMAT:
        raise InputError(f"the proof has the format {found}, and this tdverify reads up to {FORMAT}. Upgrade it.")
    return FORMAT


def _data_in(tokens: list[Token], file_format: str | None) -> Proof:
    """Whatever this passes over is caught when the text is compared."""
    defined: dict[str, Term] = {}
    rules: list[Term] = []
    means: dict[str, Term] = {}
    theorems: list[Theorem] = []
    methods = list(PAPERS_METHODS)
    for position, (keyword, line) in enumerate(tokens[:-2]):
        if keyword not in ("Definition", "Theorem"):
            continue
        name = tokens[position + 1].text
        reader = TermReader(tokens, position + 2, means)
        if keyword == "Theorem":
            theorems.append(_theorem(name, line, reader, defined))
        elif name in ("model", "solutions") or name.startswith("witness_"):
            reader.expect(":=")
            defined[name] = reader.read({"model": "problem", "solutions": "solutions"}.get(name, "witness"))
        elif name.startswith(f"rule{len(rules) + 1}_"):
            reader.expect(":=")
            rules.append(reader.read("linear")[1])
            methods.append(rule_name(len(rules), rules[-1]))
        elif name.startswith("means_") and (method := name.removeprefix("means_")) in methods:
            reader.expect(":=")
            means[method] = reader.read("method_solutions")
    for name in ("model", "solutions"):
        if name not in defined:
            raise ForeignTextError(f"it does not define `{name}`")
    if not theorems:
        raise ForeignTextError("it has no theorem")
    return Proof(defined["model"], rules, defined["solutions"], means, theorems, file_format)


def _theorem(name: str, line: int, reader: TermReader, defined: Mapping[str, Term]) -> Theorem:
    """The theorem whose statement the reader is at, with the witness that was defined for it."""
    reader.expect(":", "holds", "model")
    claim = reader.read("claim")
    if (own := Theorem(claim, ()).name) != name:
        raise ForeignTextError(f"line {line} calls a theorem {name[:60]}, but what it states is {own}")
    if f"witness_{name}" not in defined:
        raise ForeignTextError(f"the theorem on line {line} has no witness")
    return Theorem(claim, defined[f"witness_{name}"])
