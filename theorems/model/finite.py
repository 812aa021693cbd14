"""The one form that every finite input takes: states with features, joined by edges.

An edge e = (s, s′, p, ρ, r, γ) is one thing that can happen in one step from state s to state s′. It has the
behaviour's probability p, the importance ratio ρ, the reward r and the discount γ. Parallel edges stay apart, because
merging them keeps the mean update and changes the traces. The target's discounted transition matrix and expected reward
are

    K[s, s′] = Σ p ρ γ        r̄(s) = Σ p ρ r
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from theorems.linalg.graphs import Graph
from theorems.linalg.numbers.arrays import Indices, Mask, Numbers, filled, multiplied, nonzero, sum_by

Form = Literal["chains", "state values", "action values", "linear system"]
Criterion = Literal["discounted", "average"]
NO_ACTION = -1
"""The `action` of an edge in a model that has none."""
NOT_CUT = -1
"""The `cut_at` of an edge that is not truncated."""


@dataclass(frozen=True, eq=False)
class Edges:
    """One array for each attribute, one entry for each edge. Every probability is positive.

    `destination` is where the run goes on. An edge that ends an episode stands once for each state of the start.
    """

    source: Indices
    destination: Indices
    probability: Numbers
    ratio: Numbers
    reward: Numbers
    discount: Numbers
    action: Indices
    behavior_probability: Numbers
    """Of the action whose ratio this is; in a chain, of the move."""
    terminal: Mask
    cut_at: Indices
    """The state that a truncated edge bootstraps from before the run restarts, and otherwise NOT_CUT."""

    @classmethod
    def continuing(
        cls,
        source: Indices,
        destination: Indices,
        probability: Numbers,
        ratio: Numbers,
        reward: Numbers,
        discount: Numbers,
        action: Indices,
    ) -> "Edges":
        """Edges that end no episode, each of which is all that its action can lead to."""
        terminal, cut_at = np.zeros(len(source), dtype=bool), np.full(len(source), NOT_CUT)
        return cls(source, destination, probability, ratio, reward, discount, action, probability, terminal, cut_at)

    @classmethod
    def deferred(cls, compact: "Edges", count: int, written: Callable[[], "Edges"]) -> "Edges":
        """Edges that `written` makes when one of their arrays is first read. restarts.py says why there can be too
        many.
        """
        edges = object.__new__(cls)
        vars(edges).update(_compact=compact, _count=count, _written=written)
        return edges

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dataclass_fields__ or "_written" not in vars(self):
            raise AttributeError(name)
        vars(self).update(vars(self._written()))
        return vars(self)[name]

    @cached_property
    def ending(self) -> Mask:
        """The edges that end an episode, in either way."""
        return self.terminal | self.truncated

    @cached_property
    def truncated(self) -> Mask:
        return self.cut_at != NOT_CUT

    @cached_property
    def target_probability(self) -> Numbers:
        """π = ρμ, of the action whose ratio this is."""
        return self.ratio * self.behavior_probability

    @cached_property
    def reached(self) -> Indices:
        """The state that each edge bootstraps from."""
        return np.where(self.truncated, self.cut_at, self.destination)

    def __len__(self) -> int:
        return int(vars(self).get("_count") or len(self.source))

    def select(self, chosen: Mask | Indices) -> "Edges":
        """The edges at some positions, or where a mask is true."""
        if chosen.dtype == bool and chosen.all():
            return self
        return Edges(*(getattr(self, field.name)[chosen] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class FiniteModel:
    """A policy-evaluation problem. With action values, a "state" here is a pair of a state and an action."""

    form: Form
    states: Sequence[str]
    actions: Sequence[str]
    edges: Edges
    features: Numbers
    """A wide table that is mostly zero is a `SparseTable`, which stands in for the array."""
    lambda_: Numbers
    interest: Numbers
    initial_weights: Numbers
    origin: Indices
    """Each state's row in the user's table of features, before any was dropped."""
    start: Numbers | None = None
    """The chance that an episode begins in each state."""
    weighting: Numbers | None = None
    """A given weight for each state, which takes the place of the behaviour's stationary distribution."""
    dropped: Sequence[str] = ()
    """The names of the states that were left out because no run reaches them."""
    criterion: Criterion = "discounted"
    """With average reward every edge has discount 1, a terminal one too."""
    time_limit: int | None = None
    """The steps after which an episode is truncated. With a limit, every episode starts with no past."""
    partial_target: bool = False
    """Whether the target is undefined somewhere. Every ratio is 0 there, and so is the interest."""
    is_compact: bool = False
    """Whether this is the compact form of a model, whose ending edges do not all lead where they should."""

    @property
    def compact(self) -> "FiniteModel":
        """The form that restarts.py describes. For most models it is the model itself."""
        return self._compact if "_compact" in vars(self.edges) else self

    @cached_property
    def _compact(self) -> "FiniteModel":
        return replace(self, edges=self.edges._compact, is_compact=True)

    @property
    def finite(self) -> "FiniteModel":
        """The model itself. A model on an interval has None here, so callers can tell the two apart."""
        return self

    @property
    def doubts(self) -> tuple[str, ...]:
        """Every assumption of a finite model is decided. A model on an interval may leave some open."""
        return ()

    def require_finite(self, need: str = "") -> "FiniteModel":
        """The model itself. A model on an interval raises an error instead, which begins with `need`."""
        return self

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def feature_count(self) -> int:
        return int(self.features.shape[1])

    @property
    def has_rewards(self) -> bool:
        return bool(nonzero(self.compact.edges.reward).any())

    @property
    def markov(self) -> bool:
        """Whether the target is a Markov chain. A linear system's ratios may be negative, and have no emphasis."""
        return self.form != "linear system"

    @cached_property
    def graph(self) -> Graph:
        """The graph of the behaviour's chain."""
        return Graph(self.size, self.edges.source, self.edges.destination)

    @cached_property
    def visited(self) -> Mask:
        """The states with positive weight. Truncation can leave others that are only bootstrapped from."""
        if self.compact is not self:
            return self.compact.visited
        if self.weighting is not None:
            return nonzero(self.weighting)
        if self.start is None or not self.truncates:
            return np.ones(self.size, dtype=bool)
        if self.time_limit is None:
            return self.graph.reachable(nonzero(self.start))
        within_episode = self.graph.only(self.carries)
        return within_episode.distances(nonzero(self.start)) < self.time_limit

    @cached_property
    def carries(self) -> Mask:
        """The edges after which the traces are not cleared."""
        return ~(self.edges.truncated | (self.edges.terminal & (self.time_limit is not None)))

    @cached_property
    def truncates(self) -> bool:
        """Whether any episode is cut short, by an edge or by the time limit."""
        return self.time_limit is not None or bool(self.compact.edges.truncated.any())

    @cached_property
    def expected_features(self) -> Numbers:
        """With action values, Σ π(a|s) φ(s, a) for the state of each pair that an edge reaches. Otherwise φ."""
        if self.form != "action values":
            return self.features
        chance = filled(self.size)
        chance[self.edges.reached] = self.edges.target_probability
        states, state_of = np.unique(self.origin // len(self.actions), return_inverse=True)
        return sum_by(state_of, self.features * chance[:, None], len(states))[state_of]

    @cached_property
    def discounted_ratio(self) -> Numbers:
        """γρ on each edge."""
        return multiplied(self.edges.discount, self.edges.ratio)

    @cached_property
    def flow(self) -> Numbers:
        """pργ on each edge: its share of K."""
        return multiplied(self.edges.probability, self.discounted_ratio)

    @cached_property
    def weighted_reward(self) -> Numbers:
        """ρr on each edge. The right-hand side of a linear system is not reweighted."""
        return self.edges.reward if self.form == "linear system" else self.edges.ratio * self.edges.reward

    @cached_property
    def expected_reward(self) -> Numbers:
        """r̄ in each state."""
        return sum_by(self.edges.source, self.edges.probability * self.weighted_reward, self.size)

    def restricted_to(self, kept: Mask) -> "FiniteModel":
        """The model on a set of states that no edge leaves."""
        if kept.all():
            return self
        renumbered = np.cumsum(kept) - 1
        edges = self.edges.select(kept[self.edges.source])
        return replace(
            self,
            states=[self.states[state] for state in np.flatnonzero(kept).tolist()],
            dropped=[*self.dropped, *(self.states[state] for state in np.flatnonzero(~kept).tolist())],
            edges=replace(
                edges,
                source=renumbered[edges.source],
                destination=renumbered[edges.destination],
                cut_at=np.where(edges.truncated, renumbered[edges.cut_at], NOT_CUT),
            ),
            origin=self.origin[kept],
            features=self.features[kept],
            lambda_=self.lambda_[kept],
            interest=self.interest[kept],
            start=None if self.start is None else self.start[kept],
            weighting=None if self.weighting is None else self.weighting[kept],
        )
