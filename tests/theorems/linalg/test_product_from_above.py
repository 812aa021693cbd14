import random

import numpy as np
import pytest

from theorems.linalg.numbers.integers import product_from_above


@pytest.mark.parametrize("bits", [3, 60, 400, 700])
def test_it_is_never_below_the_product_and_hardly_above(bits):
    rng = random.Random(bits)
    left, right = (
        np.array([[rng.getrandbits(rng.randint(1, bits)) for _ in range(50)] for _ in range(50)], dtype=object)
        for _ in range(2)
    )
    left[0] = 0
    exact, bound = left @ right, product_from_above(left, right)
    assert (exact <= bound).all() and (bound <= exact + (exact.max() >> 40) + 1).all() and not bound[0].any()
