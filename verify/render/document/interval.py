"""What a report has in place of tables by state, for a model on an interval: its polynomials."""

from verify.render.parts import Paragraph, Part, Section, Table
from verify.render.wording.forms import values_text
from verify.results.check import Result
from verify.support.text import one_line

_HEADER, _WIDTHS = ["Function", "Polynomial"], (3, 7)
_LONGEST = 500


def functions_section(result: Result) -> Section:
    rows = [
        ["invariant density ξ" if name == "stationary" else name, values_text(result, column)]
        for name, column in result.by_state().items()
    ]
    return Section("Functions on the interval", [Table(_HEADER, rows, _WIDTHS)])


def model_parts(result: Result) -> list[Part]:
    stated = result.model.to_dict()
    texts = {key.replace("_", " "): str(stated[key]) for key in ("behavior_density", "target_density", "cost")}
    texts["features"] = ", ".join(map(str, stated["features"]))
    rows = [[name, one_line(text, _LONGEST)] for name, text in texts.items()]
    return [Paragraph("From x the chain moves to y."), Table(_HEADER, rows, _WIDTHS)]
