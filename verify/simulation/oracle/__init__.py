"""`assert_update` and `replay`: a method's exact values along paths, for testing a user's own code.

`probing` has the default models, and `trial` walks their paths. At each step the user's function is shown one of the
`transitions`, and `comparing` holds its answer against a `reference`. There is a reference for each of the method's
`conventions`; those of Q-learning are in `control`. `outcomes` has what a test returns or raises.
"""
