"""Lyapunov's equation for the mean update, in floats. It is the second moments' own equation for very small steps."""

from theorems.linalg.numbers.arrays import Floats
from theorems.linalg.spectra.float_stability import lyapunov_of_triangle


class MeanEquation:
    """Of a matrix C, by its real Schur form."""

    def __init__(self, matrix: Floats) -> None:
        from scipy.linalg import schur

        self._triangle, self._basis = schur(matrix)
        self.rates = -self._triangle.diagonal()
        """−Re λ for each eigenvalue."""

    def solve(self, cost: Floats) -> Floats:
        """The P with CᵀP + PC = −cost."""
        triangle, basis = self._triangle, self._basis
        solution = basis @ lyapunov_of_triangle(triangle, -basis.T @ cost @ basis) @ basis.T
        return (solution + solution.T) / 2
