"""What `methods` shows: the list of built-in methods."""

from verify.render.parts import Paragraph, Part, Table
from verify.render.views.view import View
from verify.results.methods import MethodList


class MethodListView(View[MethodList], of=MethodList):
    def parts(self) -> list[Part]:
        rows = []
        for name, method in self.result.items():
            defaults = ",".join(f"{key}={value}" for key, value in method.parameters.items())
            only = f", with `criterion: {method.criteria[0]}`" if len(method.criteria) == 1 else ""
            rows.append([f"{name}:{defaults}" if defaults else name, method.summary + only, method.source])
        emphatic = ", ".join(name for name, method in self.result.items() if not method.takes_interest)
        advice = (
            "Parameters are shown with their defaults. Any method also takes lambda= and discount=, and all but "
            f"{emphatic} take interest=yes. For a rule of your own, write FILE.py:NAME."
        )
        return [Table(["Method", "What it is", "Source"], rows, widths=(3, 4, 3), wrap_at=36), Paragraph(advice)]
