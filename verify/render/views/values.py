"""An array at a prompt: its first entries."""

from verify.render.parts import Part, line
from verify.render.views.view import View
from verify.render.wording.numbers import shown_array
from verify.results.values import Array


class ArrayView(View[Array], of=Array):
    def parts(self) -> list[Part]:
        return [line(f"Array({shown_array(self.result)})")]

    def html(self) -> None:
        """A notebook shows it as plain text, as it does NumPy's arrays."""
