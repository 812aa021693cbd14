"""The data that a proof may hold, as the Coq library declares it, and its text in both directions.

A term is a tuple of a constructor and its arguments. Lists, numbers and labels stand for themselves.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, NoReturn

from flint import fmpq, fmpz

Term = tuple[Any, ...]
"""`GRAMMAR` gives the types of its arguments."""


def _alike(names: str, arguments: str = "") -> dict[str, str]:
    """Constructors that take the same arguments."""
    return dict.fromkeys(names.split(), arguments)


# For each type, its constructors and the types of their arguments. [x] is a list of x.
GRAMMAR: dict[str, dict[str, str]] = {
    "problem": {"Problem": "[state] [step] weighting values"},
    "state": {"State": "[fraction] fraction fraction"},
    "step": {"Step": "index index fraction fraction fraction fraction fraction"},
    "weighting": {"Stationary": "", "Given": "[fraction]"},
    "values": {"StateValues": "", "LinearSystem": "", "ActionValues": "[[fraction]]"},
    "vector": _alike("Ones Features NextFeatures ExpectedNextFeatures"),
    "coefficient": {
        **_alike("Lambda Interest NextLambda NextInterest Ratio Reward NextDiscount"),
        **_alike("TargetProbability BehaviorProbability"),
        **_alike("Plus Minus Times Over Min Max Less Equal", "coefficient coefficient"),
        "Const": "fraction",
        "Dot": "vector vector",
        "Abs": "coefficient",
        "Where": "coefficient coefficient coefficient",
    },
    "memory": {"Now": "", "Previous": "coefficient", "Old": "coefficient index", "New": "index"},
    "term": {"Term": "coefficient memory vector"},
    "trace": {"Trace": "coefficient coefficient [term]"},
    "increment": {
        "Add": "index term",
        "AddTerm": "index term vector index",
        "AddVector": "index vector term index",
        "AddWeight": "index term index",
    },
    "shape": _alike("Scalar Vector"),
    "rule": {"Rule": "label [shape] [trace] [increment]"},
    "linear": {"Linear": "rule"},
    "range": {"Exactly": "fraction", "Between": "fraction fraction"},
    "verdict": {
        **_alike("NegativeDefinite OnlySemidefinite NotSemidefinite Stable Unstable NoFixedPoint"),
        **_alike("OneFixedPoint ManyFixedPoints", "[range]"),
        "FixedPointError": "range",
    },
    "outcome": {"Converges": "[fraction] [range]", "EstimatesConverge": "", "LeastSquaresConverges": "[range]"},
    "model_trace": _alike("Eligibility FollowOn"),
    "fate": {**_alike("Bounded BoundedOnceSettled", "fraction"), **_alike("Unbounded AlmostSurelyUnbounded")},
    "claim": {
        **_alike("UniqueStationary Valid"),
        **_alike("OfMethod WhereRunsEnter", "method verdict"),
        "OfRuns": "method outcome",
        "OfTrace": "model_trace fate",
    },
    "integers": {"Integers": "integer [[integer]]"},
    "solutions": {"Solutions": "integers [index] [index] integers integers integers integers integers"},
    "trace_solution": {"TraceSolution": "integers integers"},
    "method_solutions": {"NoneNeeded": "", "FollowOnSolution": "integers", "TraceSolutions": "[trace_solution]"},
    "span": {"Span": "[index] integers"},
    "basis": {"Basis": "span integers integers"},
    "approximation": {"Approximation": "span span integers integers integers"},
    "memory_spans": {"MemorySpans": "[memory] [span]"},
    "move": {"Move": "[index] [fraction] fraction"},
    "witness": {
        **_alike("Congruence Direction", "integers"),
        "NoWitness": "",
        "SingularCongruence": "span integers integers",
        "Lyapunov": "basis integers integers integers",
        "IndefiniteLyapunov": "basis integers fraction integers integers",
        "EnteredLyapunov": "span memory_spans integers integers integers",
        "EnteredIndefinite": "span integers fraction integers [[move]]",
        "Near": "approximation",
        "Approaches": "witness approximation",
        "Intervals": "[[fraction]] [fraction]",
        "Growth": "index index [index] [index] fraction",
    },
}
LABEL_CHARACTERS = "A-Za-z0-9_:=,./+-"
LONGEST_LABEL = 100
# Coq counts in unary.
_LARGEST_INDEX = 100_000
_DEEPEST = 100
_NUMBER = r"-?[0-9]+(?:/[0-9]+)?"
_SCOPES = {"label": "%label", "[index]": "%position", "[[integer]]": "%bigZ"}
_IN_A_LINE = {"[fraction]", "[integer]", "[index]", "[shape]", "[range]"}
# Coq nests comments, and reads strings inside them. Neither is a comment here, so the two agree on what is one.
_TOKEN = re.compile(
    rf"""(?P<skipped>[ \t\r\n]+|\(\*(?:[^"*(]|\((?!\*)|\*(?!\)))*+\*\))
    |"[{LABEL_CHARACTERS}]{{1,{LONGEST_LABEL}}}"|{_NUMBER}|%?[A-Za-z_][A-Za-z0-9_]*|\[::|:=|.""",
    re.VERBOSE | re.DOTALL,
)


class ForeignTextError(Exception):
    """The text is not a proof as tdverify writes one. The message is a clause that says where."""


class Token(NamedTuple):
    text: str
    line: int


def tokens_of(text: str) -> list[Token]:
    """Without spaces and comments. An empty token marks the end."""
    tokens, line = [], 1
    for match in _TOKEN.finditer(text):
        if match["skipped"]:
            line += match[0].count("\n")
        else:
            tokens.append(Token(match[0], line))
    return [*tokens, Token("", line)]


def written(value: Term | list[Any] | str | int | fmpq, kind: str, indent: str = "", enclosed: bool = False) -> str:
    """The text of a value of this type. `enclosed` asks for the brackets that an argument needs."""
    if isinstance(value, list):
        inner = indent + "  "
        items = [written(item, kind[1:-1], inner) for item in value]
        scope = _SCOPES.get(kind, "")
        if not items:
            return f"[::]{scope}"
        if kind in _IN_A_LINE:
            return f"[:: {'; '.join(items)}]{scope}"
        return f"[::\n{inner}" + f";\n{inner}".join(items) + f" ]{scope}"
    if kind == "label":
        return f'"{value}"{_SCOPES[kind]}'
    if not isinstance(value, tuple):
        text = str(fmpq(value))
        return f"({text})" if enclosed and not text.isdigit() else text
    name, *arguments = value
    if not arguments:
        return name
    kinds = GRAMMAR[kind][name].split()
    text = " ".join([name, *(written(x, own, indent, True) for x, own in zip(arguments, kinds, strict=True))])
    return f"({text})" if enclosed else text


class TermReader:
    """Reads terms from a list of tokens. `methods` are the names that a claim may speak of."""

    def __init__(self, tokens: list[Token], position: int, methods: Iterable[str] = ()) -> None:
        self.tokens, self.position = tokens, position
        self.grammar: Mapping[str, Mapping[str, str]] = {**GRAMMAR, "method": dict.fromkeys(methods, "")}

    def _accepts(self, text: str) -> bool:
        found = self.tokens[self.position].text == text
        self.position += found
        return found

    def expect(self, *texts: str) -> None:
        for text in texts:
            if not self._accepts(text):
                self.refuse(f"`{text}`")

    def refuse(self, wanted: str) -> NoReturn:
        text, line = self.tokens[self.position]
        found = f"has `{text[:40]}`" if text else "ends the file"
        raise ForeignTextError(f"line {line} {found}, where a proof that tdverify writes has {wanted}")

    def read(self, kind: str, depth: int = 0) -> Any:
        """The next value, which must have this type of the grammar."""
        if depth > _DEEPEST:
            self.refuse("a term that is nested less deeply")
        if self._accepts("("):
            value = self.read(kind, depth + 1)
            self.expect(")")
        elif kind.startswith("["):
            self.expect("[::")
            value = []
            while not self._accepts("]"):
                if value:
                    self.expect(";")
                value.append(self.read(kind[1:-1], depth + 1))
        elif kind in self.grammar:
            if (name := self.tokens[self.position].text) not in self.grammar[kind]:
                self.refuse(f"one of {', '.join(self.grammar[kind])}")
            self.position += 1
            value = (name, *(self.read(own, depth + 1) for own in self.grammar[kind][name].split()))
        else:
            value = self._literal(kind, self.tokens[self.position].text)
            self.position += 1
        if kind in _SCOPES:
            self.expect(_SCOPES[kind])
        return value

    def _literal(self, kind: str, text: str) -> str | int | fmpq:
        if kind == "label":
            return text[1:-1] if len(text) > 2 and text.startswith('"') else self.refuse("a label")
        top, _, bottom = text.partition("/")
        if not re.fullmatch(_NUMBER, text) or (bottom and (kind != "fraction" or not fmpz(bottom))):
            self.refuse("a fraction" if kind == "fraction" else "a whole number")
        if kind != "index":
            return fmpq(fmpz(top), fmpz(bottom or 1))
        return int(fmpz(top)) if 0 <= fmpz(top) <= _LARGEST_INDEX else self.refuse(f"a number up to {_LARGEST_INDEX:,}")
