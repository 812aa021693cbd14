"""The cones, and the sparse products, against direct computations."""

from itertools import combinations
from math import comb

import numpy as np
import pytest
from control_reference import Task

from theorems.control.cones import Cone, primitive
from theorems.control.policies import facets, representable_policies
from theorems.control.sparse_matrix import SparseMatrix
from theorems.linalg.numbers.block import Block
from verify.models.control import control_task


@pytest.mark.parametrize("seed", range(20))
def test_the_rays_are_the_feasible_meetings_of_two_walls(seed):
    walls = np.vstack([np.eye(3, dtype=int), np.random.default_rng(seed).integers(-1, 3, size=(5, 3))])
    cone = Cone.whole_space(3)
    for wall in walls.tolist():
        cone, _ = cone.cut(tuple(wall))
    meetings = (sign * np.cross(*pair) for pair in combinations(walls, 2) for sign in (1, -1))
    expected = {primitive(ray.tolist()) for ray in meetings if ray.any() and (walls @ ray >= 0).all()}
    assert (cone.lines, sorted(cone.rays)) == ([], sorted(expected))


def test_planes_in_general_position_make_covers_number_of_cones():
    task = Task.random(0, states=12, weights=3, actions=2)
    # Any three points of the moment curve are independent.
    task.features = np.array([[[0, 0, 0], [1, state, state**2]] for state in range(12)])
    built = control_task(task.model())
    fan = representable_policies(built)
    assert len(fan) == 2 * sum(comb(11, index) for index in range(3))
    # Each of the 12 great circles is cut into 22 arcs, and across an arc one state changes its action.
    found = list(facets(built, fan))
    assert len(found) == 12 * 22
    assert all(facet.policies[1] in fan and (np.diff(facet.policies, axis=0) != 0).sum() == 1 for facet in found)


def test_sparse_products_are_the_dense_ones():
    rng = np.random.default_rng(0)
    left, right = (rng.integers(-3, 4, size=shape) * (rng.random(shape) < 0.3) for shape in ((7, 5), (5, 9)))

    def sparse(table):
        return SparseMatrix.summing(table.shape, *np.nonzero(table), Block(table[np.nonzero(table)].astype(object)))

    assert sparse(left).product(sparse(right)).dense.numerators.tolist() == (left @ right).tolist()
    assert (sparse(right).T @ Block(left[0].astype(object))).numerators.tolist() == (left[0] @ right).tolist()
