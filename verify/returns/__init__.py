"""`assert_returns`: the exact returns of batches, for testing the code that computes them.

`probes` makes the batches, `definitions` computes their returns, and `comparing` holds a function against those. If it
fails, `explaining` looks for the cause among the `mistakes`, each of which is a change to the loop in `recursion`.
"""
