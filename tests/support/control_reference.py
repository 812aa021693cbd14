"""Q-learning and its relatives in plain floats, written apart from tdverify, on random continuing tasks."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

import verify


@dataclass
class Task:
    counts: np.ndarray  # (state, action, next): the probabilities are in proportion to these
    rewards: np.ndarray
    features: np.ndarray
    discount: Fraction

    @classmethod
    def random(cls, seed, states=None, weights=None, actions=None):
        rng = np.random.default_rng(seed)
        states, weights = states or rng.integers(2, 6), weights or rng.integers(2, 5)
        actions = actions or rng.choice([2, 2, 3])
        counts = np.zeros((states, actions, states), dtype=int)
        for state, action in np.ndindex(states, actions):
            np.add.at(counts[state, action], rng.integers(states, size=rng.integers(1, 3)), 1)
        counts[np.arange(states), 0, (np.arange(states) + 1) % states] += 1  # a ring keeps the chain irreducible
        reach = 2 if states < 10 else 30
        features = rng.integers(-reach // 2, reach + 1, size=(states, actions, weights))
        features[0, 0, 0] = 1
        discount = Fraction(rng.choice(["1/2", "3/4", "9/10", "99/100"]))
        return cls(counts, rng.integers(-2, 3, size=(states, actions)), features, discount)

    def model(self):
        chances = [[[Fraction(int(n), int(row.sum())) for n in row] for row in rows] for rows in self.counts]
        return verify.from_arrays(
            chances,
            self.rewards,
            layout="SAS",
            behavior="uniform",
            action_features=self.features,
            discount=self.discount,
        )

    @property
    def chances(self):
        return self.counts / self.counts.sum(axis=2, keepdims=True)

    def policies(self, thetas, epsilon):
        """The ε-greedy policy of each row of weights. Ties are shared."""
        values = np.einsum("sak,nk->nsa", self.features, thetas)
        best = values == values.max(axis=2, keepdims=True)
        return (1 - epsilon) * best / best.sum(axis=2, keepdims=True) + epsilon / values.shape[2]

    def visits(self, policies):
        chain = np.einsum("nsa,sat->nts", policies, self.chances)
        system = np.eye(chain.shape[1]) - chain + 1
        return np.linalg.solve(system, np.ones((*chain.shape[:2], 1))) * policies

    def field(self, thetas, epsilon=None, sarsa=False):
        """The mean update at each row of weights. Without ε the behaviour is uniform."""
        values = np.einsum("sak,nk->nsa", self.features, thetas)
        behavior = self.policies(thetas, 1 if epsilon is None else epsilon)
        ahead = (behavior * values).sum(axis=2) if sarsa else values.max(axis=2)
        errors = self.rewards + float(self.discount) * np.einsum("sat,nt->nsa", self.chances, ahead) - values
        return np.einsum("nsa,sak->nk", self.visits(behavior) * errors, self.features)

    def flow(self, thetas, steps, step=0.05, **method):
        for _ in range(steps):
            thetas = thetas + step * self.field(thetas, **method)
        return thetas

    def _moment(self, other):
        visits = self.visits(self.policies(np.zeros((1, self.features.shape[2])), 1))[0]
        return np.einsum("sa,sak,sal->kl", visits, self.features, other)

    def fitted(self, thetas, steps):
        inverse = np.linalg.pinv(self._moment(self.features), rcond=1e-10)
        for _ in range(steps):
            thetas = thetas + self.field(thetas) @ inverse
        return thetas

    def lspi(self, theta, steps):
        for _ in range(steps):
            ahead = np.einsum("sat,tb,tbk->sak", self.chances, self.policies(theta[None], 0)[0], self.features)
            matrix = self._moment(self.features - float(self.discount) * ahead)
            theta = np.linalg.pinv(matrix, rcond=1e-10) @ self._moment(self.rewards[:, :, None])[:, 0]
        return theta

    def sampled(self, thetas, steps, step_size, seed=0):
        """One trajectory of Q-learning with a uniform behaviour for each row of weights."""
        rng, runs, thresholds = np.random.default_rng(seed), len(thetas), self.chances.cumsum(axis=2)[:, :, :-1]
        state = np.zeros(runs, dtype=int)
        for time in range(steps):
            action = rng.integers(self.counts.shape[1], size=runs)
            reached = (rng.random((runs, 1)) > thresholds[state, action]).sum(axis=1)
            own, best = (
                self.features[state, action],
                np.einsum("nak,nk->na", self.features[reached], thetas).max(axis=1),
            )
            error = self.rewards[state, action] + float(self.discount) * best - (own * thetas).sum(axis=1)
            thetas, state = thetas + step_size(time) * error[:, None] * own, reached
        return thetas

    def returns(self, policies):
        """From a uniform start."""
        chain = float(self.discount) * np.einsum("nsa,sat->nst", policies, self.chances)
        rewards = (policies * self.rewards).sum(axis=2, keepdims=True)
        return np.linalg.solve(np.eye(chain.shape[1]) - chain, rewards).mean(axis=(1, 2))
