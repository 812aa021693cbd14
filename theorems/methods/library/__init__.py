"""The built-in methods, one family to a file. A method's name stands in its own file and nowhere else."""

from theorems.methods.library import clipped, differential, emphatic, gradient, residual, td, training
from theorems.methods.rule import Rule

_FAMILIES = (td, emphatic, gradient, clipped, residual, differential, training)
RULES: dict[str, Rule] = {rule.name: rule for family in _FAMILIES for rule in family.RULES}

DEFAULTS: dict[str, tuple[Rule, ...]] = {
    "discounted": (td.RULES[0], emphatic.RULES[0]),
    "average": (td.RULES[0], differential.RULES[0]),
}
"""What is examined under each criterion when no method is named."""
