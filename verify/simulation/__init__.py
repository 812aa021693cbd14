"""Running a method along paths.

The `engine` runs it, and never sees its mean. The `crosschecks` hold sampled runs against the exact results, for
the `experiment` that `simulate` makes. The `oracle` holds a user's own code against exact runs, for `assert_update`
and `replay`.
"""
