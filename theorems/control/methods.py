"""The methods of control. They differ in who behaves, in what is backed up, and in how far one update goes."""

from dataclasses import dataclass
from typing import Literal

from flint import fmpq

Update = Literal["incremental", "fitted", "solved"]
"""A small step along the mean field; a least-squares fit to the backed-up values; or the greedy policy's own limit."""


@dataclass(frozen=True)
class ControlMethod:
    name: str
    title: str
    update: Update = "incremental"
    epsilon: fmpq | None = None
    """The rate of random actions of an ε-greedy behaviour. None stands for the model's own, fixed behaviour."""
    on_policy: bool = False
    """Whether the behaviour is backed up, in place of the greedy action."""

    @property
    def key(self) -> str:
        """The method as a user names it."""
        return self.name if self.epsilon is None else f"{self.name}:epsilon={self.epsilon}"


CONTROL_METHODS = {
    method.name: method
    for method in (
        ControlMethod("q-learning", "Q-learning"),
        ControlMethod("sarsa", "SARSA", on_policy=True),
        ControlMethod("fitted-q", "Fitted Q iteration", "fitted"),
        ControlMethod("lspi", "LSPI", "solved"),
    )
}
