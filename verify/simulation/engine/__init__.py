"""Sampling paths and running a rule along them. Nothing here sees the mean update.

A rule gets from its definition to a run in four stages:

1. `method` turns its program into a `Recipe`, which gives the new value of everything in memory as an expression.
2. `source` writes the recipe as one Python loop, which `compiled` makes into a function.
3. A `Sampler` from `paths` draws the edges of a path, a stretch at a time.
4. A `learner` calls the loop on each stretch, in some `arithmetic`. `running` spreads the runs over the cores.

The loop evaluates whatever expressions a rule has, so the engine asks nothing of how they depend on the weights or on
the step size. A new kind of leaf, operation or constraint is an edit to `source`. A new way of drawing steps is another
`Sampler`, and a new form of a method, as least squares is one, is another `Recipe`.
"""
