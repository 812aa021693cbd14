"""An unverified float script on SciPy, with no trace verdicts. Usage: baseline_scipy.py MODEL.json direct|iterative"""

import json
import sys

import numpy as np
from scipy import sparse
from scipy.sparse import linalg


def solver(matrix, how):
    if how == "direct":
        return linalg.splu(matrix.tocsc()).solve
    guess = np.random.default_rng(0).random(matrix.shape[0]) / matrix.shape[0]

    def one(column):
        return linalg.bicgstab(matrix, column, x0=guess, rtol=1e-10)[0]

    return lambda right: one(right) if right.ndim == 1 else np.column_stack([one(column) for column in right.T])


def main(path, how):
    with open(path) as stream:
        model = json.load(stream)
    state, action, following, chance, reward = (
        np.array([row[key] for row in model["transitions"]])
        for key in ("state", "action", "next", "probability", "reward")
    )
    phi, lambda_ = np.array(model["features"], dtype=float), model["lambda"]
    size = len(phi)
    taken, wanted = (np.array(model[key])[state, action] * chance for key in ("behavior", "target"))
    identity = sparse.eye_array(size, format="csr")
    chain = sparse.csr_array((wanted * model["discount"], (state, following)), shape=(size, size))
    rewards = np.bincount(state, wanted * reward, size)

    excursions = sparse.csr_array((taken * (following != 0), (following, state)), shape=(size, size))
    stationary = solver(identity - excursions, how)(np.eye(1, size)[0])
    stationary /= stationary.sum()
    # Discounted systems converge in a few dozen iterations on any graph.
    solver(identity - chain, "iterative")(rewards)
    emphasis = lambda_ * stationary + (1 - lambda_) * solver(identity - chain.T, "iterative")(stationary)
    returns = solver(identity - lambda_ * chain, "iterative")(np.column_stack([chain @ phi - phi, rewards]))
    answers = {}
    for name, weights in (("td", stationary), ("etd", emphasis)):
        equation = (phi.T * weights) @ returns
        matrix = equation[:, :-1]
        answers[name] = {
            "definite": bool(np.linalg.eigvalsh(matrix + matrix.T).max() < 0),
            "stable": bool(np.linalg.eigvals(matrix).real.max() < 0),
            "fixed_point": np.linalg.solve(matrix, -equation[:, -1]).tolist(),
        }
    print(json.dumps(answers))


if __name__ == "__main__":
    main(*sys.argv[1:])
