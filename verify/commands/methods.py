"""`methods`: the built-in methods."""

from theorems.methods.library import RULES
from verify.commands.declaring import command
from verify.commands.delivering import printing
from verify.commands.options import DecimalOption
from verify.results.methods import MethodList, MethodSummary
from verify.results.values import Exact

EXAMPLES = """\
tdverify methods
tdverify check baird --method tdrc:eta=1/2,beta=2"""


@command(examples=EXAMPLES)
def methods(*, decimal: DecimalOption = False) -> MethodList:
    """List the built-in methods, each with its parameters and its source.

    Returns:
        A summary of each method, by name.

    Example:
        >>> import verify
        >>> verify.methods()["tdrc"].parameters
        {'eta': Exact('1'), 'beta': Exact('1')}
    """
    listed = MethodList(
        (
            name,
            MethodSummary(
                title=rule.label,
                summary=rule.summary,
                parameters={key: Exact.of(value) for key, value in rule.parameters.items()},
                takes_interest=rule.program(False).reads_weight,
                criteria=rule.criteria,
                source=rule.source,
            ),
        )
        for name, rule in RULES.items()
    )
    return printing(listed, decimal=decimal)
