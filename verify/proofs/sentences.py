"""What a proof says, in plain words. All of it comes from the data, and none from the comments of a file."""

from collections.abc import Iterator, Sequence

from flint import fmpq

from theorems.claims.claim import at_most
from verify.certificates.rules import SMALL_STEPS, UNCHECKED_REDUCTION
from verify.proofs.proof import Proof, Theorem
from verify.proofs.rules import OWN
from verify.proofs.terms import Term
from verify.support.decimals import decimal
from verify.support.text import counted

_ENTRIES_SHOWN = 8
_TRACES = {"Eligibility": "eligibility trace", "FollowOn": "follow-on trace"}
_VALUES = {"StateValues": "state values", "ActionValues": "action values", "LinearSystem": "a linear system"}
_SENTENCES = {
    "Valid": "both policies are distributions, discounts and λ lie in [0, 1], no interest is negative, and I−K is "
    "invertible",
    "UniqueStationary": "the behaviour is irreducible, and has exactly one stationary distribution",
    "NegativeDefinite": "C is negative definite",
    "OnlySemidefinite": "C is negative semidefinite, and not definite",
    "NotSemidefinite": "C is not negative semidefinite",
    "Stable": "the mean update is stable: every eigenvalue of C on W has a negative real part, and with small steps "
    "the mean iteration converges from every start",
    "Unstable": "the mean update is unstable: an eigenvalue of C on W has a positive real part, and with small steps "
    "some two runs of the mean iteration separate geometrically",
    "NoFixedPoint": "there is no fixed point",
    "OneFixedPoint": "there is exactly one fixed point, {}",
    "ManyFixedPoints": "there are many fixed points, and the one of least norm is {}",
    "FixedPointError": "the weighted squared error of the values at the fixed point of least norm is {}",
    "Bounded": "no entry passes {} in size, on any path",
    "BoundedOnceSettled": "from a certain value in each state, which need not be its start, no entry passes {} in "
    "size, on any path",
    "Unbounded": "it is unbounded: from any value, a path of positive probability takes it past any bound",
}
_TOPICS = {
    "definiteness": ("NegativeDefinite", "OnlySemidefinite", "NotSemidefinite"),
    "stability": ("Stable", "Unstable"),
    "fixed point": ("NoFixedPoint", "OneFixedPoint", "ManyFixedPoints"),
    "error": ("NoFixedPoint", "FixedPointError"),
}
_NEVER_PROVED = (
    "almost sure convergence, and anything else about sampled runs",
    "the traces' variances and tail indices, and the fate of each method's own traces",
    "a marginal verdict, and the limit from θ₀",
)


def problem_sentence(problem: Term) -> str:
    _, states, steps, weighting, values = problem
    sizes = {"state": len(states), "edge": len(steps), "feature": len(states[0][1]) if states else 0}
    weights = "a given weighting" if weighting[0] == "Given" else "the stationary distribution"
    return f"{_VALUES[values[0]]}; {', '.join(counted(size, noun) for noun, size in sizes.items())}; under {weights}"


def method_title(proof: Proof, name: str) -> str:
    if name not in proof.named_rules:
        return name
    label = proof.named_rules[name][1]
    return f"the file's own rule {label.removeprefix(OWN)}" if label.startswith(OWN) else label


def theorem_sentence(proof: Proof, theorem: Theorem) -> str:
    kind, *parts = theorem.claim
    if not parts:
        return _SENTENCES[kind]
    (subject,), (verdict, *figures) = parts
    if kind == "OfTrace":
        return f"the {_TRACES[subject]}: " + _SENTENCES[verdict].format(*(at_most(fmpq(x)) for x in figures))
    shown = (_located(x, "({})") if isinstance(x, list) else _located([x], "{}") for x in figures)
    return f"{method_title(proof, subject)}: " + _SENTENCES[verdict].format(*shown)


def _located(ranges: Sequence[Term], pattern: str) -> str:
    ends = [(fmpq(entry[1]), fmpq(entry[-1])) for entry in ranges]
    width = max((high - low for low, high in ends), default=fmpq(0))
    middles = [fmpq(0) if low <= 0 <= high else (low + high) / 2 for low, high in ends]
    short = not width and all(value.height_bits() < 24 for value in middles)
    entries = [str(value) if short else decimal(value) for value in middles[:_ENTRIES_SHOWN]]
    if len(ends) > _ENTRIES_SHOWN:
        entries.append("…")
    text = pattern.format(", ".join(entries))
    if short:
        return text
    return f"about {text}, which the theorem gives to within {at_most(width)}" if width else f"about {text}"


def left_unproved(proof: Proof) -> Iterator[str]:
    """A file may lack any theorem, so this is read off what it has."""
    proved = {(claim[1][0], claim[2][0]) for claim, _ in proof.theorems if len(claim) > 1}
    if ("Valid",) not in [theorem.claim for theorem in proof.theorems]:
        yield "that both policies are distributions, and the model's other assumptions"
    for name in dict.fromkeys([*proof.means, *proof.named_rules]):
        missing = [topic for topic, verdicts in _TOPICS.items() if not any((name, x) in proved for x in verdicts)]
        if missing:
            yield f"{method_title(proof, name)}: its {', '.join(missing)}"
    if any(SMALL_STEPS in rule[1] for rule in proof.named_rules.values()):
        yield UNCHECKED_REDUCTION
    for trace, title in _TRACES.items():
        if not any(subject == trace for subject, _ in proved):
            yield f"whether the {title} is bounded"
    yield from _NEVER_PROVED
