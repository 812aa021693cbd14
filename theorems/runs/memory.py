"""Finding out in time that a computation will not fit in memory.

Python and NumPy raise MemoryError when an allocation fails, but FLINT ends the process. So before a large job is
handed to FLINT, the memory that it will need is asked for once through NumPy.
"""

import numpy as np

_BYTES_PER_NUMBER = 120
"""What Python, FLINT and the allocator spend on one number, apart from its digits."""


def require_memory(numbers: int, bits: int) -> None:
    """Raises MemoryError unless there is room for that many numbers of that length. No page is touched."""
    np.empty(numbers * (_BYTES_PER_NUMBER + bits // 8), dtype=np.uint8)
