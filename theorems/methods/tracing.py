"""An update function to a program: the expressions for its new traces and weights, on every branch.

The function is run on symbols once for each way that its conditions can come out, and the runs are joined into one
expression. Nothing is inferred from sample values, so what holds of the program holds of the function on every step,
provided that it keeps nothing outside `memory`. reach.py sees to that.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from theorems.errors import InputError, LimitError
from theorems.methods.action_rows import ByAction, NeedsActionsError
from theorems.methods.expression import STEP_SIZE, TIME, Node, attribute, constant, field, in_order, substituted
from theorems.methods.step_fields import ACTION_ROWS, DERIVED_FIELDS, FIELDS, Step
from theorems.methods.symbols import Branch, Symbol, node_of

Shape = Literal["scalar", "vector"]
Memory: TypeAlias = dict[str, Any]
"""The weights and traces by name. Whether each is a `Scalar` or a `Vector` is declared with the rule."""
Update: TypeAlias = Callable[..., Mapping[str, object] | None]
"""update(memory, step, **parameters). It returns the new weights and traces, or changes them in `memory`."""
Sharing: TypeAlias = frozenset[tuple[str, str]]
"""Pairs of keys of `memory` that hold one and the same array: a later key, and the first that holds it."""
MAX_BRANCHES = 1024
_NEEDS_ACTIONS = (
    "it reads step.next_action_features, which needs one model with action values, as `simulate`, `check`, `predict`, "
    "`replay` and `assert_update` can be given"
)


@dataclass(frozen=True)
class Program:
    """Each new value as an expression. A scalar that is assigned to a vector fills it."""

    weights: Mapping[str, Node]
    traces: Mapping[str, Node]
    shapes: Mapping[str, Shape]
    shown: Mapping[str, Node]
    """Whatever else the function returns, such as the emphasis. No later step reads it."""
    reads_weight: bool
    """Whether it uses `step.weight`, and so can be weighted by interest."""

    def before(self, name: str) -> Node:
        """The leaf for a weight or trace as the step finds it."""
        return _leaf(name, name in self.weights, self.shapes[name])

    @property
    def live_traces(self) -> dict[str, Node]:
        """The traces whose old values reach the weights, directly or through other traces."""
        live: dict[str, Node] = {}
        pending = list(self.weights.values())
        for node in pending:
            for name in sorted(leaf.value for leaf in node.leaves or [node] if leaf.operation == "trace"):
                if name not in live:
                    live[name] = self.traces[name]
                    pending.append(live[name])
        return live

    def pruned(self) -> "Program":
        """With only the traces that reach the weights."""
        live = self.live_traces
        return replace(self, traces={name: node for name, node in self.traces.items() if name in live}, shown={})

    @property
    def needs_the_run(self) -> bool:
        """Whether it reads the time, or has a trace that reads a weight or the step size."""
        return any("time" in node.reads for node in self.weights.values()) or any(
            node.reads & {"time", "weight", "step_size"} for node in self.traces.values()
        )

    @cached_property
    def remainders(self) -> list[Node]:
        """Each remainder of the time that it takes."""
        roots = [node for part in (self.weights, self.traces, self.shown) for node in part.values()]
        return [node for node in in_order(x for x in roots if "time" in x.reads) if node.operation == "modulo"]

    def changed(self, change: Callable[[Node], Node]) -> "Program":
        """With `change` applied to each leaf of its weights and traces."""
        weights, traces = ({x: substituted(y, change) for x, y in part.items()} for part in (self.weights, self.traces))
        return replace(self, weights=weights, traces=traces)

    @property
    def reads_lambda(self) -> bool:
        """Whether λ has a way to reach the weights."""
        leaves = {
            leaf for node in (*self.weights.values(), *self.live_traces.values()) for leaf in node.leaves or [node]
        }
        return not leaves.isdisjoint([attribute("lambda_"), attribute("next_lambda")])


class Call(NamedTuple):
    """An update function with all that is fixed before it is run."""

    update: Update
    weights: Mapping[str, Shape]
    traces: Mapping[str, Shape]
    arguments: Mapping[str, Node | int]
    """Its own parameters: a leaf for each that can be varied, and the value of each that counts something."""
    action_values: bool
    by_interest: bool
    actions: int = 0
    """The rows of `step.next_action_features`, or 0 if they are not known."""

    @property
    def action_rows(self) -> list[Node]:
        """The leaf for each of those rows."""
        return [field(name, "next") for name in list(ACTION_ROWS)[: self.actions]]

    def field(self, name: str) -> Node:
        """The leaf for a stored field. With state values the expected next features are just the next features."""
        return attribute("next_features" if name == "expected_next_features" and not self.action_values else name)


def trace(call: Call) -> Program:
    """Raises InputError for a function that cannot be followed, or that remembers something it has not declared."""
    shapes = {**call.weights, **call.traces}
    leaves = {name: _leaf(name, name in call.weights, shape) for name, shape in shapes.items()}
    tracer = _Tracer(call, leaves)
    first = tracer.run({})
    outputs = tracer.explore({})
    if tracer.run({}) != first:
        raise InputError("it gives different results for the same step. Keep all its state in `memory`")
    _require_declared_memory(tracer, outputs)
    _require_harmless_sharing(tracer)
    for name, shape in shapes.items():
        if outputs[name] is leaves[name]:
            raise InputError(f"it never changes {name}. Return the new value under that key")
        if outputs[name].vector and shape == "scalar":
            raise InputError(f"it makes {name} a vector, and that is declared a scalar")
    weights, traces = ({name: outputs.pop(name) for name in names} for names in (call.weights, call.traces))
    return Program(weights, traces, shapes, outputs, tracer.reads_weight)


def _leaf(name: str, weight: bool, shape: Shape) -> Node:
    return Node("weight" if weight else "trace", value=name, vector=shape == "vector")


def _require_declared_memory(tracer: "_Tracer", outputs: Mapping[str, Node]) -> None:
    """In a real run the next step finds in `memory` whatever this one returned. That must make no difference."""
    declared, extra = tracer.leaves, {name: x for name, x in tracer.returned.items() if name not in tracer.leaves}
    if not extra:
        return
    again = _Tracer(tracer.call, {**declared, **extra})
    try:
        later = again.explore({})
        alike = again.returned.keys() == tracer.returned.keys() and all(later[x] is outputs[x] for x in declared)
    except Exception:
        alike = False
    if not alike:
        name = next((name for name, leaf in extra.items() if again.has_read(leaf)), next(iter(extra)))
        shape = "vector" if extra[name].vector else "scalar"
        raise InputError(
            f"it keeps memory[{name!r}] from one step to the next, and that is declared in neither `weights` nor "
            f"`traces`. Declare it, as in traces={{{name!r}: {shape!r}}}. It then starts at 0"
        )


def _require_harmless_sharing(tracer: "_Tracer") -> None:
    """A step may leave one array under two keys. If a later step changes it in place, a real run changes both.

    So the function is run from each such memory, and again from one with equal copies. That must make no difference.
    """
    if not tracer.changes_in_place:
        return
    met = list(tracer.sharings)
    for sharing in met:
        leaves = tracer.leaves | {later: tracer.leaves[first] for later, first in sharing}
        shared, copied = _Tracer(tracer.call, leaves, sharing), _Tracer(tracer.call, leaves)
        if shared.explore({}) != copied.explore({}):
            later, first = min(sharing)
            raise InputError(
                f"it leaves one array as both {first} and {later}, and changes it in place on a later step, which "
                f"changes both. Store a copy, as in {later} = {first}.copy()"
            )
        met += [found for found in shared.sharings if found not in met]


def _sharing(memory: Mapping[str, object]) -> Sharing:
    first: dict[int, str] = {}
    arrays = {name: id(x) for name, x in memory.items() if isinstance(x, Symbol) and x.node.vector}
    return frozenset((name, first[array]) for name, array in arrays.items() if first.setdefault(array, name) != name)


class _SymbolicStep:
    """Stands for a `Step`. Each field becomes a symbol when it is first read."""

    def __init__(self, call: Call, branch: Branch) -> None:
        self._call, self._branch = call, branch
        self.action_values = call.action_values
        self.step_size, self.time = Symbol(STEP_SIZE, branch), Symbol(TIME, branch)

    def __getattr__(self, name: str) -> object:
        value: object
        if name in FIELDS:
            value = Symbol(self._call.field(name), self._branch)
        elif name in DERIVED_FIELDS:
            value = DERIVED_FIELDS[name](cast(Step, self))
        elif name == "next_action_features":
            if not self._call.actions:
                self._branch.refuse(_NEEDS_ACTIONS, NeedsActionsError)
            value = ByAction([Symbol(row, self._branch) for row in self._call.action_rows])
        elif name == "weight":
            value = Symbol(attribute("interest") if self._call.by_interest else constant(1), self._branch)
        else:
            known = ", ".join(own.name for own in fields(Step))
            self._branch.refuse(f"it reads step.{name}, and a rule can depend only on {known}")
        vars(self)[name] = value
        return value


class _SymbolicMemory(dict[str, object]):
    def __init__(self, leaves: Mapping[str, Node], branch: Branch) -> None:
        super().__init__({name: Symbol(leaf, branch) for name, leaf in leaves.items()})
        self._branch = branch

    def __missing__(self, name: str) -> object:
        self._branch.refuse(f"it reads memory[{name!r}], which is declared in neither `weights` nor `traces`")

    def get(self, name: str, _default: object = None) -> object:
        # A default would stand for the first step alone, and be mistaken for the value at every step.
        return self[name]


class _Tracer:
    """Runs a function on symbols, with `leaves` in its memory."""

    def __init__(self, call: Call, leaves: Mapping[str, Node], sharing: Sharing = frozenset()) -> None:
        self.call, self.leaves, self._sharing = call, dict(leaves), sharing
        self.reads_weight = self.changes_in_place = False
        self.sharings: list[Sharing] = []
        """Those that any branch leaves in memory."""
        self.returned: dict[str, Node] = {}
        """For each key that any branch leaves in memory, a leaf of its shape."""
        self._results: set[Node] = set()
        self._runs = 0

    def has_read(self, leaf: Node) -> bool:
        return any(leaf in node.leaves for node in self._results)

    def run(self, answers: Mapping[Node, bool]) -> tuple[dict[str, Node], list[Node]]:
        """The outputs of one branch, and the further conditions that it met, each of which was taken to hold."""
        with Branch(answers) as branch:
            memory, step = _SymbolicMemory(self.leaves, branch), _SymbolicStep(self.call, branch)
            memory.update({later: memory[first] for later, first in self._sharing})
            handed = dict(memory)
            given = {name: Symbol(x, branch) if isinstance(x, Node) else x for name, x in self.call.arguments.items()}
            returned = self.call.update(memory, step, **given)
        if returned is not None and not isinstance(returned, Mapping):
            raise InputError(
                f"it returns {type(returned).__name__}, and not a dictionary of its new weights and traces"
            )
        self.reads_weight |= "weight" in vars(step)
        kept = {**memory, **(returned or {})}
        declared = {*self.call.weights, *self.call.traces}
        outputs = {name: node_of(x) for name, x in kept.items() if name in declared or isinstance(x, Symbol)}
        self.changes_in_place |= any(node_of(x) is not self.leaves[name] for name, x in handed.items())
        sharing = _sharing({name: x for name, x in kept.items() if name in declared})
        if sharing and sharing not in self.sharings:
            self.sharings.append(sharing)
        for name in kept:
            self.returned[name] = Node("trace", value=name, vector=name in outputs and outputs[name].vector)
        self._results.update(outputs.values())
        return outputs, branch.assumed

    def explore(self, answers: dict[Node, bool]) -> dict[str, Node]:
        """The outputs, joined over all the branches that agree with `answers`."""
        self._runs += 1
        if self._runs > MAX_BRANCHES:
            raise LimitError(f"it has more than {MAX_BRANCHES:,} branches. np.minimum and np.where add none")
        outputs, assumed = self.run(answers)
        for depth in reversed(range(len(assumed))):
            otherwise = self.explore(answers | dict.fromkeys(assumed[:depth], True) | {assumed[depth]: False})
            join = _joiner(assumed[depth])
            outputs = {name: join(node, otherwise[name]) for name, node in outputs.items() if name in otherwise}
        return outputs


def _joiner(condition: Node) -> Callable[[Node, Node], Node]:
    """Joins two branches where they first differ, so that what they share stays shared."""

    @cache
    def join(chosen: Node, other: Node) -> Node:
        if chosen is other:
            return chosen
        if condition.operation == "less" and {chosen, other} == set(condition.arguments):
            return Node("minimum" if chosen is condition.arguments[0] else "maximum", condition.arguments)
        alike = [part.vector for part in chosen.arguments] == [part.vector for part in other.arguments]
        if chosen.arguments and chosen.operation == other.operation and alike:
            return Node(chosen.operation, tuple(map(join, chosen.arguments, other.arguments)))
        return Node("where", (condition, chosen, other))

    return join
