"""What a proof says, in plain words. All of it comes from the data, and none from the comments of a file."""

from collections.abc import Iterator, Sequence, Set

from flint import fmpq

from theorems.claims.claim import at_most
from verify.proofs.proof import LEAST_SQUARES, Proof, Theorem
from verify.proofs.rules import OWN
from verify.proofs.terms import Term
from verify.support.decimals import decimal
from verify.support.text import counted

_ENTRIES_SHOWN = 8
_TRACES = {"Eligibility": "eligibility trace", "FollowOn": "follow-on trace"}
_VALUES = {"StateValues": "state values", "ActionValues": "action values", "LinearSystem": "a linear system"}
_WITH_STEPS = "with steps c₁/(c₂ + t), for any c₁, c₂ > 0,"
_SENTENCES = {
    "Valid": "both policies are distributions, discounts and λ lie in [0, 1], no interest is negative, and I−K is "
    "invertible",
    "UniqueStationary": "the behaviour is irreducible, and has exactly one stationary distribution",
    "NegativeDefinite": "C is negative definite",
    "OnlySemidefinite": "C is negative semidefinite, and not definite",
    "NotSemidefinite": "C is not negative semidefinite",
    "Stable": "the mean update is stable: on the span of the vectors that its updates are built from, every eigenvalue "
    "of C has a negative real part, and with small steps the mean iteration converges from every start",
    "Unstable": "the mean update is unstable: an eigenvalue of C has a positive real part, and with small steps some "
    "two runs of the mean iteration separate geometrically",
    "NoFixedPoint": "there is no fixed point",
    "OneFixedPoint": "there is exactly one fixed point, {}",
    "ManyFixedPoints": "there are many fixed points, and the one of least norm is {}",
    "FixedPointError": "the weighted squared error of the values at the fixed point of least norm is {}",
    "Bounded": "no entry passes {} in size, on any path",
    "BoundedOnceSettled": "from a certain value in each state, which need not be its start, no entry passes {} in "
    "size, on any path",
    "Unbounded": "it is unbounded: from any value, a path of positive probability takes it past any bound",
    "AlmostSurelyUnbounded": "with probability 1 a run takes it past every bound, from any state and any value",
    "Converges": f"{_WITH_STEPS} sampled runs converge almost surely to a fixed point, from any state and any θ₀. "
    "From θ₀ = {} the limit is {}",
    "EstimatesConverge": f"{_WITH_STEPS} its estimates converge to C and b, almost surely and in mean",
    "LeastSquaresConverges": f"{_WITH_STEPS} its estimates converge to C and b, almost surely and in mean, "
    "and its θ converges almost surely to {}",
}
_WHERE_RUNS_ENTER = {
    "Stable": "the mean update is stable: on the directions that its runs can enter, every eigenvalue of C has a "
    "negative real part",
    "Unstable": "the mean update is unstable: on the directions that its runs can enter, an eigenvalue of C has a "
    "positive real part",
}
_PERHAPS_NOT_ENTERED = (
    "an eigenvalue of C has a positive real part. Runs start with the weights other than θ at 0, and need not enter "
    "its direction, so this does not show that the method is unstable"
)
_OTHER_WEIGHTS = ". The weights other than θ start at 0, and follow θ in that list"
_TOPICS = {
    "definiteness": ("NegativeDefinite", "OnlySemidefinite", "NotSemidefinite"),
    "stability": ("Stable", "Unstable"),
    "fixed point": ("NoFixedPoint", "OneFixedPoint", "ManyFixedPoints"),
    "error": ("NoFixedPoint", "FixedPointError"),
}
_NEVER_PROVED = (
    "how fast sampled runs converge, and what they do with steps other than c₁/(c₂ + t)",
    "the traces' variances and tail indices, and the fate of each method's own traces",
    "a marginal verdict, and where the mean iteration ends from θ₀",
)


def problem_sentence(problem: Term) -> str:
    """The kind of model, its size and its weighting."""
    _, states, steps, weighting, values = problem
    sizes = {"state": len(states), "edge": len(steps), "feature": len(states[0][1]) if states else 0}
    weights = "a given weighting" if weighting[0] == "Given" else "the stationary distribution"
    return f"{_VALUES[values[0]]}; {', '.join(counted(size, noun) for noun, size in sizes.items())}; under {weights}"


def method_title(proof: Proof, name: str) -> str:
    """What a reader calls the method that has this name in the file."""
    if name not in proof.named_rules:
        return name
    label = proof.named_rules[name][1]
    return f"the file's own rule {label.removeprefix(OWN)}" if label.startswith(OWN) else label


def theorem_sentence(proof: Proof, theorem: Theorem) -> str:
    """For a theorem that holds."""
    subject, (verdict, *figures) = theorem.subject, theorem.statement
    if subject is None:
        return _SENTENCES[verdict]
    if subject in _TRACES:
        return f"the {_TRACES[subject]}: " + _SENTENCES[verdict].format(*(at_most(fmpq(x)) for x in figures))
    if theorem.claim[0] == "WhereRunsEnter":
        sentence = _WHERE_RUNS_ENTER[verdict]
    elif _may_not_be_entered(proof, theorem):
        sentence = _PERHAPS_NOT_ENTERED
    elif verdict == "Converges":
        start, limit = figures
        sentence = _SENTENCES[verdict].format(_start(start, proof.model), _located(limit, "({})"))
        if _has_other_weights(proof, subject):
            sentence += _OTHER_WEIGHTS
    else:
        shown = (_located(x, "({})") if isinstance(x, list) else _located([x], "{}") for x in figures)
        sentence = _SENTENCES[verdict].format(*shown)
    return f"{method_title(proof, subject)}: {sentence}"


def _has_other_weights(proof: Proof, name: str | None) -> bool:
    return name in proof.named_rules and len(proof.named_rules[name][2]) > 1


def _may_not_be_entered(proof: Proof, theorem: Theorem) -> bool:
    """Format 1 states instability on the product space, which with several weights can be more than runs enter."""
    on_product_space = theorem.claim[0] == "OfMethod" and theorem.statement == ("Unstable",)
    return on_product_space and _has_other_weights(proof, theorem.subject)


def _start(entries: Sequence[fmpq], problem: Term) -> str:
    """θ₀ as Coq reads it, with one entry for each feature."""
    width = len(problem[1][0][1])
    theta = [*entries, *[fmpq(0)] * width][:width]
    return _located([("Exactly", entry) for entry in theta], "({})") if any(theta) else "0"


def _located(ranges: Sequence[Term], pattern: str) -> str:
    """The first entries of a point, put into the pattern, with how precisely the theorem gives them."""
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
    proved = {(x.subject, x.statement[0]) for x in proof.theorems if not _may_not_be_entered(proof, x)}
    if (None, "Valid") not in proved:
        yield "that both policies are distributions, and the model's other assumptions"
    for name in dict.fromkeys([*proof.means, *proof.named_rules]):
        yield from _unproved_of_method(proof, name, proved)
    for trace, title in _TRACES.items():
        if not any(subject == trace for subject, _ in proved):
            yield f"whether the {title} is bounded"
        elif (trace, "Unbounded") in proved and (trace, "AlmostSurelyUnbounded") not in proved:
            yield f"that the {title} is unbounded with probability 1"
    yield from _NEVER_PROVED


def _unproved_of_method(proof: Proof, name: str, proved: Set[tuple[str | None, str]]) -> Iterator[str]:
    title = method_title(proof, name)
    missing = [topic for topic, verdicts in _TOPICS.items() if not any((name, x) in proved for x in verdicts)]
    if missing:
        yield f"{title}: its {', '.join(missing)}"
    if (name, "Converges") not in proved:
        yield f"{title}: what its sampled runs do"
    elif name in proof.named_rules and _reads_previous_edge(proof.named_rules[name]):
        yield f"{title}: a first step on which the previous ratio is 1. The theorem reads 0 from the step before that"
    if name in LEAST_SQUARES and not any(subject == LEAST_SQUARES[name] for subject, _ in proved):
        yield f"{LEAST_SQUARES[name]}: what its sampled runs do"


def _reads_previous_edge(part: object) -> bool:
    """Whether a rule, or a part of one, has a term that reads the previous edge and no trace."""
    if isinstance(part, tuple) and part[0] == "Previous":
        return True
    return isinstance(part, tuple | list) and any(map(_reads_previous_edge, part))
