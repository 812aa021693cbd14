"""The baseline: what a careful user writes directly on python-flint. Usage: baseline_flint.py MODEL.json"""

import json
import sys

from direct import dense_model
from flint import fmpq, fmpq_mat


def main(path):
    behavior, target, rewards, features, discount, lambda_ = dense_model(
        path, lambda value: fmpq(value.numerator, value.denominator)
    )
    size, width = len(features), len(features[0])
    identity = fmpq_mat(size, size, [int(row == column) for row in range(size) for column in range(size)])
    chain, phi, reward = fmpq_mat(target) * discount, fmpq_mat(features), fmpq_mat(size, 1, rewards)

    balance = (identity - fmpq_mat(behavior)).transpose()
    for column in range(size):
        balance[0, column] = 1
    stationary = balance.solve(fmpq_mat(size, 1, [1] + [0] * (size - 1)))
    (identity - chain).solve(reward)
    follow_on = (identity - chain).transpose().solve(stationary)
    emphasis = stationary * lambda_ + follow_on * (1 - lambda_)
    differences = (chain * phi - phi).tolist()
    returns = (identity - chain * lambda_).solve(
        fmpq_mat([[*row, value] for row, value in zip(differences, rewards, strict=True)])
    )

    answers = {}
    for name, weights in (("td", stationary), ("etd", emphasis)):
        weighted = fmpq_mat(
            [[entry * weight for entry in row] for row, weight in zip(features, weights.entries(), strict=True)]
        )
        rows = (weighted.transpose() * returns).tolist()
        matrix, offset = fmpq_mat([row[:-1] for row in rows]), fmpq_mat([row[-1:] for row in rows])
        point = matrix.solve(-offset)
        negated = (-(matrix + matrix.transpose())).tolist()
        minors = [fmpq_mat([row[:order] for row in negated[:order]]).det() for order in range(1, width + 1)]
        answers[name] = {
            "definite": all(minor > 0 for minor in minors),
            "fixed_point": [float(entry) for entry in point.entries()],
        }
    print(json.dumps(answers))


if __name__ == "__main__":
    main(sys.argv[1])
