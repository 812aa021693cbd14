"""What sampled runs do, computed from the model. Start with `sampled.py`, which puts the rest together.

The runs are stepped (`stepping`), their situations listed (`unfolding`) and merged into modes (`modes`), in coordinates
that leave out what cannot matter (`frames`). From the modes come the stable steps (`mean_square`) and the learning
curves (`curves`). Where the modes are too many for that, `single_steps` and `episodes` decide one step at a time.
Without modes there are still `amplification`, `safe_step`, `covariance` and `estimated_step`.
The cross-checks of `simulate` use `finite_time`, `sampling_error`, `weight_moments` and `confidence`.
"""
