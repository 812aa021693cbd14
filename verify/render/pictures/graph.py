"""The transition graph of a model, with an amplifying cycle marked: what to draw, and its caption."""

from functools import partial

import numpy as np

from theorems.linalg.numbers.arrays import nonzero
from theorems.model.finite import FiniteModel
from verify.render.parts import Figure, Paragraph, Picture
from verify.render.pictures.graph_drawing import Arrow, GraphDrawing, draw_graph
from verify.render.wording.numbers import shown
from verify.render.wording.traces import walk_text
from verify.results.check import Result
from verify.support.text import one_line

MOST_STATES, _MOST_ARROWS, _NEARBY_STATES = 60, 300, 12
_LABELLED_STATES, _LABELLED_EDGES = 5, 14


def graph_figure(result: Result, model: FiniteModel) -> Figure | Paragraph:
    """Of a large graph, only the states on or next to the marked cycle are drawn."""
    cycle, about_cycle = _marked_cycle(result)
    edges = model.compact.edges
    states, caption = list(range(model.size)), ["The transition graph."]
    if model.size > MOST_STATES or len(set(zip(edges.source, edges.destination, strict=True))) > _MOST_ARROWS:
        on_cycle = list(dict.fromkeys(edges.source[cycle].tolist()))
        if not 0 < len(on_cycle) <= MOST_STATES:
            return Paragraph(f"The transition graph is too large to draw. {about_cycle}")
        nearby = dict.fromkeys([*on_cycle, *edges.destination[np.isin(edges.source, on_cycle)].tolist()])
        states = list(nearby)[: max(len(on_cycle), _NEARBY_STATES)]
        caption = [f"The {len(states)} of the {model.size:,} states that are on or next to the red cycle."]
    graph = _graph(model, states, cycle)
    if graph.labels:
        caption.append("Each transition is labelled with its probability under the behaviour, and its ratio.")
    dark = "the non-zero entries of A" if model.form == "linear system" else "moves that the target can make"
    key = {
        Arrow.FOLLOWED: f"Dark arrows are {dark}.",
        Arrow.UNUSED: "Pale ones are made only by the behaviour.",
        Arrow.RESTART: "Dashed ones have discount 0, as when an episode ends.",
    }
    caption += [text for kind, text in key.items() if kind in graph.arrows.values()]
    picture = Picture("graph", "The transition graph", partial(draw_graph, graph), graph.height, framed=False)
    return Figure([picture], " ".join([*caption, about_cycle]).strip())


def _graph(model: FiniteModel, states: list[int], cycle: list[int]) -> GraphDrawing:
    """The edges among some states. Of parallel edges, the most notable is drawn, and each has a line of the label."""
    edges = model.compact.edges
    inside = np.flatnonzero(np.isin(edges.source, states) & np.isin(edges.destination, states))
    kinds = np.select(
        [np.isin(inside, cycle), ~nonzero(edges.discount[inside]), nonzero(edges.ratio[inside])],
        [Arrow.AMPLIFYING, Arrow.RESTART, Arrow.FOLLOWED],
        Arrow.UNUSED,
    )
    position = {state: at for at, state in enumerate(states)}
    labelled = len(inside) <= _LABELLED_EDGES and len(states) <= _LABELLED_STATES
    arrows: dict[tuple[int, int], Arrow] = {}
    labels: dict[tuple[int, int], str] = {}
    for edge, kind in zip(inside.tolist(), map(Arrow, kinds.tolist()), strict=True):
        ends = position[edges.source[edge]], position[edges.destination[edge]]
        arrows[ends] = max(kind, arrows.get(ends, kind))
        if labelled:
            label = f"{shown(edges.probability[edge], 3)}, ρ = {shown(edges.ratio[edge], 3)}"
            labels[ends] = f"{labels[ends]}\n{label}" if ends in labels else label
    return GraphDrawing([one_line(model.states[state], 14) for state in states], arrows, labels)


def _marked_cycle(result: Result) -> tuple[list[int], str]:
    """The edges to draw in red, and a sentence about them."""
    if (traces := result.traces) is None:
        return [], ""
    if (found := traces.amplifying_cycle) is not None:
        edges = [*found.loop.edges, *(found.detour.edges if found.detour else ())]
        return edges, f"The cycle of Proposition 3.1, {walk_text(found.loop)}, is red."
    for name, trace in (("eligibility", traces.eligibility), ("follow-on", traces.follow_on)):
        if trace is not None and trace.witness is not None:
            cycle = trace.witness.cycle
            return list(cycle.edges), f"The red cycle, {walk_text(cycle)}, makes the {name} trace unbounded."
    return [], "No cycle makes a trace unbounded."
