"""The same on SymPy's `Matrix`. With --vary-lambda, it finds the λ at which a Hurwitz determinant of C vanishes.

Usage: baseline_sympy.py MODEL.json [--vary-lambda]
"""

import sys

import sympy
from direct import dense_model


def hurwitz_roots(matrix, symbol):
    coefficients = [sympy.cancel(entry) for entry in matrix.charpoly().all_coeffs()]
    order = len(coefficients) - 1
    table = sympy.Matrix(
        order, order, lambda row, column: coefficients[at] if 0 <= (at := 2 * column - row + 1) <= order else 0
    )
    numerator = sympy.numer(sympy.cancel(table.det()))
    return sympy.Poly(numerator, symbol).intervals(inf=0, sup=1)


def main(path, vary_lambda):
    behavior, target, rewards, features, discount, lambda_ = dense_model(path, sympy.Rational)
    lambda_ = sympy.Symbol("lambda") if vary_lambda else lambda_
    identity, chain = sympy.eye(len(features)), sympy.Matrix(target) * discount
    phi, reward = sympy.Matrix(features), sympy.Matrix(rewards)

    balance = (identity - sympy.Matrix(behavior)).T
    balance[0, :] = sympy.ones(1, len(features))
    stationary = balance.solve(identity[:, 0])
    (identity - chain).solve(reward)
    emphasis = stationary * lambda_ + (identity - chain.T).solve(stationary) * (1 - lambda_)
    returns = (identity - chain * lambda_).solve((chain * phi - phi).row_join(reward))
    for weights in (stationary, emphasis):
        equation = (phi.T * sympy.diag(*weights) * returns).applyfunc(sympy.cancel)
        matrix, offset = equation[:, :-1], equation[:, -1]
        if vary_lambda:
            print(hurwitz_roots(matrix, lambda_))
        else:
            print([float(entry) for entry in matrix.solve(-offset)], (-matrix - matrix.T).is_positive_definite)


if __name__ == "__main__":
    main(sys.argv[1], "--vary-lambda" in sys.argv)
