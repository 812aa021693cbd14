"""`cycles`: list the short amplifying cycles of the eligibility trace, or test one that the user names."""

from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Unpack

import numpy as np

from theorems.errors import InputError
from theorems.linalg.numbers.arrays import Mask
from theorems.model.finite import FiniteModel
from theorems.traces.cycles import examine, one_signed_features, short_cycles
from theorems.traces.fate import Fate, Traces
from theorems.traces.recursion import Recursion, product
from verify.commands.declaring import Option, command
from verify.commands.delivering import (
    printing,
)
from verify.commands.options import (
    DecimalOption,
    ModelArgument,
    ModelSettings,
    TargetOption,
    load_with,
)
from verify.models.parse.shapes import Names, as_name
from verify.results.cycles import FORMAT, Cycles, TestedCycle
from verify.results.traces import CycleResult, Walk
from verify.results.values import Exact
from verify.support.spelling import option
from verify.support.text import counted

SEARCH_STEPS = 2_000_000
MAX_LISTED = 10_000
EXAMPLES = """\
tdverify cycles yu-appendix
tdverify cycles yu-appendix --states 1 2 2
tdverify cycles baird --lambda 1/2 --states lower --actions solid"""


@command(examples=EXAMPLES)
def cycles(
    model: ModelArgument,
    *,
    states: Annotated[
        Sequence[str | int] | None,
        Option("Test the cycle through these states, in place of a search.", "STATE", several="listed"),
    ] = None,
    actions: Annotated[
        Sequence[str | int] | None,
        Option("The action taken in each of those states, where they leave a choice.", "ACTION", several="listed"),
    ] = None,
    longest: Annotated[int, Option("The most steps that a listed cycle may have.", "N", read=int)] = 6,
    cap: Annotated[int, Option("The most cycles to list.", "N", read=int)] = 20,
    target: TargetOption = None,
    decimal: DecimalOption = False,
    **settings: Unpack[ModelSettings],
) -> Cycles:
    """List the cycles that amplify the eligibility trace, or test one against Proposition 3.1 of Yu (2010).

    Returns:
        The `Cycles`, each with its gain.

    Example:
        >>> import verify
        >>> found = verify.cycles("theta-2theta", lambda_=1)
        >>> len(found.cycles)
        1
    """
    if actions is not None and states is None:
        raise InputError(f"{option('actions')} needs {option('states')}.")
    model = load_with(model, settings)
    if (problem := model.problem(target).finite) is None or problem.weighting is not None:
        raise InputError(
            "cycles need a finite behaviour chain, and a model on an interval or with a `weighting` has none."
        )
    if problem.form == "linear system" and (problem.flow < 0).any():
        raise InputError(
            "Proposition 3.1 does not hold with negative ratios. `check` decides whether this trace is bounded."
        )
    if not (1 <= cap <= MAX_LISTED and longest >= 1):
        raise InputError(f"the cap must lie between 1 and {MAX_LISTED:,}, and the longest cycle must have a step.")
    # Only a cycle that the user names can pass through the end of an episode.
    problem = problem.compact if states is None else problem
    fate = Traces(problem).eligibility
    if states is not None:
        walks, complete, summary = [_named_walk(problem, fate.recursion, states, actions)], True, "the given cycle."
    else:
        walks, complete, summary = _amplifying_walks(problem, fate, longest, cap)
    tested = tuple(_tested(problem, fate.recursion, walk) for walk in walks)
    return printing(Cycles(FORMAT, model.name, tested, complete, summary), decimal=decimal)


def _amplifying_walks(problem: FiniteModel, fate: Fate, longest: int, cap: int) -> tuple[list[list[int]], bool, str]:
    """The edges of each cycle, whether the list is complete, and a sentence that says so."""
    if not fate.gains.amplifying:
        return [], True, "no cycle amplifies the eligibility trace. For the follow-on trace's cycles, set λ to 1."
    amplifying = np.isin(fate.gains.graph.components, list(fate.gains.amplifying))
    usable = amplifying[problem.edges.source] & _one_of_each_kind(problem)
    search = short_cycles(fate.gains.graph.only(usable), fate.recursion.gains, longest)
    walks = [walk for walk, _ in islice(filter(None, islice(search, SEARCH_STEPS)), cap + 1)]
    complete = len(walks) <= cap and next(search, False) is False
    if not walks:
        shortest = min(fate.gains.amplifying.values(), key=len)
        return [shortest], complete, f"no amplifying cycle of up to {longest} steps was found, but here is one."
    listed = counted(len(walks[:cap]), "simple amplifying cycle")
    extent = "complete" if complete else "cut short"
    return walks[:cap], complete, f"{listed} of up to {longest} steps; the list is {extent}."


def _one_of_each_kind(problem: FiniteModel) -> Mask:
    """Outcomes that differ only in reward or probability would list one cycle several times."""
    edges = problem.edges
    kinds = zip(
        edges.source.tolist(), edges.action.tolist(), edges.destination.tolist(), map(str, edges.discount), strict=True
    )
    last = {kind: edge for edge, kind in enumerate(kinds)}
    return np.isin(np.arange(len(edges)), list(last.values()))


def _tested(problem: FiniteModel, recursion: Recursion, walk: list[int]) -> TestedCycle:
    gain, found = product(recursion.gains[walk]), examine(recursion, walk)
    features = tuple(one_signed_features(recursion, walk))
    return TestedCycle(
        Walk.of(problem, walk),
        Exact.of(gain),
        bool(gain > 1),
        features,
        CycleResult.of(problem, found) if found else None,
    )


def _named_walk(
    problem: FiniteModel, recursion: Recursion, states: Sequence[str | int], actions: Sequence[str | int] | None
) -> list[int]:
    """The cycle may be written with its first state repeated at the end, or without."""
    positions = {name: position for position, name in enumerate(problem.states)}
    for name in map(as_name, states):
        if name not in positions:
            raise InputError(f"there is no state '{name}' among those that `start` reaches.")
    visited = [positions[as_name(state)] for state in states]
    if len(visited) > 1 and visited[0] == visited[-1] and (actions is None or len(actions) < len(visited)):
        visited.pop()
    if not visited or (actions is not None and len(actions) != len(visited)):
        raise InputError("give at least one state and, if you give actions, one for each step of the cycle.")
    edges, walk = problem.edges, []
    for step, (tail, head) in enumerate(zip(visited, [*visited[1:], visited[0]], strict=True)):
        chosen = (edges.source == tail) & (edges.destination == head)
        if actions is not None:
            chosen &= edges.action == Names("action", problem.actions).index(actions[step])
        candidates = np.flatnonzero(chosen)
        move = f"from {problem.states[tail]} to {problem.states[head]}"
        if not len(candidates):
            how = "" if actions is None else " by that action"
            raise InputError(f"the behaviour never moves {move}{how}, so the cycle lacks property (a).")
        if len(set(edges.action[candidates].tolist())) > 1 and len(set(recursion.gains[candidates])) > 1:
            raise InputError(f"several actions lead {move}, with different gains. Give the actions too.")
        walk.append(int(max(candidates, key=recursion.gains.__getitem__)))
    return walk
