"""Holding what the engine does against the exact results, which `exact_side` fetches.

There are four cross-checks: `exact_check`, `rounding_check`, `long_run` (prepared by `planning`) and `weights_check`.
`runs` makes the runs that the user asked for, and `verdict` joins all of them into one answer.
"""
