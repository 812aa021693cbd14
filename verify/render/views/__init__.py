"""Each result as a list of parts, which any format can lay out. `views/X.py` shows the results of `results/X.py`."""
