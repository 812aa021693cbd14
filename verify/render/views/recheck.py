"""What `recheck` shows: the stand-alone checker's own words on a certificate, or Coq's verdict on a proof."""

from verify.certificates import checker
from verify.render.parts import Group, Paragraph, Part, Section, Verbatim, line
from verify.render.views.view import View
from verify.results.recheck import ProofRecheck, Recheck
from verify.support.text import counted

_SAME_OPTIONS = "Give the options that the check had, such as its discount."


class CertificateView(View[Recheck], of=Recheck):
    def parts(self) -> list[Part]:
        verdict, *details = checker.summary(self.result.to_dict()).split("\n")
        if self.result.of_another_model:
            verdict = f"The certificate is for a different model. {_SAME_OPTIONS}"
        return [Group([line(verdict, lead=True), Verbatim(details)])]


class ProofView(View[ProofRecheck], of=ProofRecheck):
    def parts(self) -> list[Part]:
        found = self.result
        problem = [line(f"Problem: {found.problem}"), line(f"Fingerprint: {found.fingerprint}")]
        opening = Group([Paragraph(self._verdict(), lead=True), *(problem if found.problem else [])])
        if not found.valid:
            return [opening]
        theorems = (entry.partition(": ") for entry in found.verified)
        return [
            opening,
            *(Verbatim(rule.split("\n")) for rule in found.rules),
            Section(
                "Proved:", [Section(name, [Group([Paragraph(text)], indented=True)]) for name, _, text in theorems]
            ),
            Section("Not proved:", [Paragraph(text, hanging=4) for text in found.uncertified]),
        ]

    def _verdict(self) -> str:
        if self.result.valid:
            return f"Coq accepts the proof: {counted(len(self.result.verified), 'theorem')}."
        advice = f" {_SAME_OPTIONS}" if self.result.of_another_model else ""
        return f"The proof is rejected: {self.result.reason}.{advice}"
