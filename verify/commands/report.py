"""`report`: check each model, compose its document, and write it or compare it with what is there."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias, Unpack, cast

from theorems.errors import ConsistencyError, InputError, LimitError, TdverifyError
from theorems.linalg.solve.threads import one_blas_thread
from theorems.mean.analysis import Progress, silent
from verify.commands.check import check, results_in
from verify.commands.check_extras import with_projection
from verify.commands.cross_check import DEFAULT_STEPS, cross_check
from verify.commands.declaring import Option, Switch, command
from verify.commands.delivering import (
    printing,
)
from verify.commands.hand_proof import hand_proof
from verify.commands.options import (
    Count,
    DecimalOption,
    ExactOption,
    FilePath,
    MethodsOption,
    ModelSettings,
    ProgressOption,
    ScheduleOption,
    SeedOption,
    Texts,
    given_settings,
    split_at_commas,
)
from verify.commands.predict import for_report
from verify.commands.region import region
from verify.commands.report_control import control_for_report
from verify.commands.status import Complaint, Status
from verify.models.control import names_control_method, read_control_method
from verify.models.methods import read_methods, with_those_named
from verify.models.model import Model, ModelSource, example_files
from verify.models.parse.given_numbers import whole_number
from verify.models.parse.schedules import read_schedule
from verify.models.varying import ParametricModel
from verify.render.document import composing
from verify.render.document.control import control_document, control_index_row
from verify.render.parts import Section
from verify.render.wording import control as control_words
from verify.render.wording.numbers import decimals_only
from verify.render.wording.pieces import Span, Text
from verify.render.wording.verdicts import headline, title
from verify.reports import sources
from verify.reports.destination import SUFFIXES, Destination
from verify.reports.digest import control_digest, digest
from verify.reports.drift import drift
from verify.reports.plot_data import sketch
from verify.reports.sources import Source
from verify.results.check import Result, TargetResults
from verify.results.control import Control
from verify.results.expectations import Comparison, Expectation, read_expectations
from verify.results.region import Regions
from verify.results.report import (
    FORMAT,
    FULL,
    SECTIONS,
    SHORT,
    Failure,
    FailureKind,
    Findings,
    Origin,
    Report,
    Reported,
    Sketch,
)
from verify.results.sampled_region import SampledRegions
from verify.simulation.engine.settings import MOST_STEPS
from verify.support.spelling import naming_flags, option
from verify.support.text import one_line, one_or_many

_KINDS: dict[type, FailureKind] = {ConsistencyError: "consistency", LimitError: "limit", TdverifyError: "input"}
_STATUSES = {"input": Status.BAD_INPUT, "limit": Status.LIMIT_REACHED, "consistency": Status.INTERNAL_ERROR}
EXAMPLES = """\
tdverify report baird --output baird.html
tdverify report mine.yaml --lambda 1/2 --output appendix.tex --steps 1e6
tdverify report theta-2theta --prove td=unstable --output proof.tex
tdverify report models/ --output reports/
tdverify report models/ --output reports/ --compare
tdverify report --examples --output examples.html --no-simulation"""
NOTES = """\
A model that fails does not stop the others, and the exit status is then 2, 3 or 4.
It is 1 if a simulation disagrees, or if the comparison finds a difference."""

Reportable: TypeAlias = ModelSource | Result | TargetResults


def _complaints(found: Report) -> Iterator[Complaint]:
    for failure in found.failures:
        yield Complaint(_STATUSES[failure.kind], failure.message)
    for difference in found.drift or ():
        yield Complaint(Status.FAILED, difference)
    for reported in found.reports:
        if reported.simulation == "disagrees":
            yield Complaint(Status.FAILED, f"{reported.title}: the simulation disagrees with the exact results.")


@command(examples=EXAMPLES, notes=NOTES, complaints=_complaints)
@one_blas_thread()
def report(
    *models: Annotated[
        Reportable | Iterable[Reportable],
        Option(
            "Model files, folders of them, or names of built-in examples.",
            "MODEL",
            given_by="position",
            in_python="They may also be models, or results of `check`.",
        ),
    ],
    output: Annotated[
        FilePath,
        Option(
            "One .md, .html or .tex file, or a folder that gets a file for each model and an index.",
            "PATH",
            aliases=("-o",),
        ),
    ],
    methods: MethodsOption = None,
    format: Annotated[
        str | None,
        Option(f"One of {', '.join(SUFFIXES)}. By default the file's name says, and a folder gets markdown.", "FORMAT"),
    ] = None,
    examples: Annotated[bool, Option("Also report on every built-in example.")] = False,
    short: Annotated[bool, Option("Give just the model, a proposition, and a proof to follow by hand.")] = False,
    prove: Annotated[
        Texts,
        Option(
            "A claim for that proposition, written as `check` expects one. It makes the report short. By default the "
            "proposition gives each method's stability.",
            "CLAIM",
            several="repeated",
        ),
    ] = (),
    sections: Annotated[
        Texts | None, Option(f"The sections to include, in order, from {', '.join(SECTIONS)}.", "NAME,NAME")
    ] = None,
    vary: Annotated[Texts, Option("Add the regions of this parameter.", "NAME", several="repeated")] = (),
    steps: Annotated[
        Count | None,
        Option(
            f"The length of the simulated runs. By default it is up to {DEFAULT_STEPS:,}.",
            "N",
            switches=(Switch("--no-simulation", 0, "Skip the simulation."),),
            in_python="0 skips them.",
        ),
    ] = None,
    seed: SeedOption = 0,
    compare: Annotated[
        bool,
        Option(
            "Write nothing, and fail if the Markdown that is there differs from a fresh report.",
            in_python="The differences are in the result's `drift`, and nothing is raised.",
        ),
    ] = False,
    step_sizes: ScheduleOption = None,
    exact: ExactOption = None,
    target: Annotated[
        str | None, Option("Which of the model's `targets` to use. By default each gets a report.", "NAME")
    ] = None,
    decimal: DecimalOption = False,
    progress: ProgressOption = silent,
    **settings: Unpack[ModelSettings],
) -> Report:
    """Write a report in Markdown, HTML or LaTeX.

    Returns:
        What was written. A model that fails is listed in `failures`; its error is raised only if no model is left.

    Example:
        >>> import verify
        >>> verify.report("theta-2theta", output="proof.tex", prove="td=unstable").files
        ('proof.tex',)
    """
    contents = _Contents.of(short, prove, sections, vary)
    chosen = [*sources.gathered(models), *(map(sources.Example, example_files()) if examples else ())]
    if not chosen:
        everything = option("examples", True)
        raise InputError(f"there is nothing to report on. Name a model or a folder, or ask for all with {everything}.")
    overrides = given_settings(settings)
    given: list[Any] = list(methods) if isinstance(methods, list | tuple) else [methods]
    if of_control := [own for own in given if names_control_method(own)]:
        methods = [own for own in given if own is not None and own not in of_control] or None
        contents = contents.with_control([read_control_method(own).key for own in of_control])
    choices = None if methods is None else read_methods(methods)
    schedule = None if step_sizes is None else read_schedule(step_sizes)
    of_check = {"methods": choices, "target": target, "exact": exact, "step_sizes": schedule}
    changed = [*overrides, *(name for name, value in of_check.items() if value is not None)]
    if changed and any(isinstance(source, Result) for source in chosen):
        raise InputError(f"{changed[0]}: a result is reported as it is. To change it, pass its model.")
    destination = Destination(output, format, (Path(source) for source in chosen if isinstance(source, str | Path)))
    if compare and destination.format != "markdown":
        raise InputError("only Markdown reports can be compared.")
    steps = None if steps is None else whole_number(steps, "steps", 0, MOST_STEPS)
    batch = _Batch(contents, destination, overrides, of_check, steps, whole_number(seed, "seed", 0), compare)
    with decimals_only(decimal):
        return printing(batch.run(chosen, progress), decimal=decimal)


def _naming(source: Source, progress: Progress) -> Progress:
    return lambda stage: progress(f"{one_line(sources.label(source), 40)}: {stage}")


@dataclass(frozen=True)
class _Contents:
    sections: tuple[str, ...]
    claims: list[Expectation | Comparison]
    varied: list[str]
    control_methods: Sequence[str] = ()

    def with_control(self, methods: Sequence[str]) -> "_Contents":
        return replace(self, sections=tuple(dict.fromkeys([*self.sections, "control"])), control_methods=methods)

    @classmethod
    def of(cls, short: bool, prove: Texts, sections: Texts | None, vary: Texts) -> "_Contents":
        claims, varied = read_expectations(one_or_many(prove), option("prove")), one_or_many(vary)
        if sections is None:
            chosen = list(SHORT if short or claims else FULL)
        else:
            chosen = list(dict.fromkeys(name.strip() for name in split_at_commas(sections)))
        if unknown := [name for name in chosen if name not in SECTIONS]:
            raise InputError(f"sections: '{unknown[0]}' is not one of {', '.join(SECTIONS)}.")
        for name, needed in (("proof", short or claims), ("regions", varied)):
            if needed and name not in chosen:
                chosen.append(name)
        # The pictures include the graph.
        return cls(tuple(name for name in chosen if name != "graph" or "pictures" not in chosen), claims, varied)


@dataclass
class _Batch:
    """Only documents are kept, not results, so that many large models fit in memory."""

    contents: _Contents
    destination: Destination
    overrides: dict[str, Any]
    settings: dict[str, Any]
    steps: int | None
    seed: int
    compare: bool
    reports: list[Reported] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    _documents: list[Section] = field(default_factory=list)
    _index_rows: list[dict[str, Text]] = field(default_factory=list)
    _failure_rows: list[tuple[str, str]] = field(default_factory=list)
    _files: list[Path] = field(default_factory=list)
    _drift: list[str] = field(default_factory=list)

    def run(self, chosen: Sequence[Source], progress: Progress) -> Report:
        errors = []
        for source in chosen:
            try:
                self.add(source, _naming(source, progress))
            except TdverifyError as error:
                errors.append(error)
                self.fail(source, error)
        if not self.reports:
            messages = "\n".join(failure.message for failure in self.failures)
            raise errors[0] if len(errors) == 1 else type(errors[0])(messages)
        progress("Writing")
        return self.finish()

    def add(self, source: Source, progress: Progress) -> None:
        progress("Reading the model")
        model = sources.loaded(source, self.overrides)
        contents = self.contents
        needs_target = contents.claims or contents.varied or self.settings["methods"] or self.settings["target"]
        if needs_target or "control" not in contents.sections:
            model.require_target()
        of_control = self._control(model, progress)
        if not model.targets and isinstance(of_control, Control):
            self._add_control_document(source, of_control)
            return
        criterion = model.problem(model.require_target().targets[0]).criterion
        named = [name for claim in contents.claims for name in claim.methods]
        methods = with_those_named(self.settings["methods"] or named or None, named, criterion)
        settings: dict[str, Any] = {**self.settings, "methods": methods}
        origin = sources.origin(
            source, self.overrides, settings["exact"], methods if named else self.settings["methods"]
        )
        outcome = source if isinstance(source, Result) else check(model, progress=progress, **settings)
        for result in results_in(outcome):
            target = f"-{sources.slug(result.target)}" if len(model.targets) > 1 else ""
            name = self.destination.unused(sources.stem(source) + target)
            self._add_document(source, name, replace(self._findings(result, origin, progress), control=of_control))

    def _control(self, model: Model, progress: Progress) -> Control | str:
        """A report that evaluates the behaviour itself is not about control, which has no such setting."""
        named = self.contents.control_methods
        if named and "on_policy" in self.overrides:
            raise InputError(f"{option('on_policy', True)} does not apply to a method of control. Drop it.")
        applies = named or (model.spec.features_key == "action_features" and "on_policy" not in self.overrides)
        if not applies or "control" not in self.contents.sections:
            return ""
        with naming_flags():
            return control_for_report(model, named, progress)

    def _findings(self, result: Result, origin: Origin, progress: Progress) -> Findings:
        sections = self.contents.sections
        steps = 0 if self.compare or "simulation" not in sections else self.steps
        if "verdicts" in sections:
            result = with_projection(result, progress)
        # A document is the same whoever asked for it, and speaks of the command line.
        with naming_flags():
            simulated = cross_check(result, steps, self.seed, progress)
            runs = for_report(result, progress) if "runs" in sections else ""
        progress("Composing the report")
        return Findings(
            result,
            origin,
            simulated,
            sketch(result) if "pictures" in sections else Sketch({}),
            digest(result),
            sections,
            hand_proof(result, self.contents.claims) if "proof" in sections else None,
            [self._regions(result, name, progress) for name in self.contents.varied],
            runs,
        )

    def _regions(self, result: Result, name: str, progress: Progress) -> Regions | SampledRegions:
        """Asking for fractions also asks for exact regions, unless the model is past their limits."""
        checked = [method.choice for method in result.methods.values()]
        exact = (
            bool(self.settings["exact"])
            and not ParametricModel(result.model, result.target, checked).past_symbolic_limit()
        )
        found = region(result.model, name, methods=checked, exact=exact, target=result.target, progress=progress)
        return cast(Regions | SampledRegions, found)

    def _add_document(self, source: Source, name: str, found: Findings) -> None:
        result = found.result
        with naming_flags():
            link = self._place(composing.document(found, name), name, title(result))
        self._index_rows.append(composing.index_row(result, found.simulated, link))
        self._record(source, name, title(result), headline(result), found.digest, found.simulated.verdict)

    def _add_control_document(self, source: Source, found: Control) -> None:
        name, origin = self.destination.unused(sources.stem(source)), sources.origin(source, self.overrides, None)
        with naming_flags():
            document = control_document(found, origin, name, "pictures" in self.contents.sections)
        self._index_rows.append(control_index_row(found, self._place(document, name, document.title)))
        finding = control_words.headline(found).removeprefix(f"{document.title}: in").strip()
        self._record(source, name, document.title, f"In {finding}", control_digest(found), None)

    def _place(self, document: Section, name: str, heading: str) -> Span:
        """Deliver or keep a document, and return the link to it."""
        if self.destination.is_folder:
            self._deliver(document, self.destination.file(name))
        else:
            self._documents.append(document._replace(anchor=name))
        has_namesake = any(earlier.title == heading for earlier in self.reports)
        return Span(f"{heading} ({name})" if has_namesake else heading, link=self.destination.link(name))

    def _record(self, source: Source, name: str, heading: str, finding: str, code: str, simulated: str | None) -> None:
        label, file = one_line(sources.label(source)), str(self.destination.file(name))
        self.reports.append(Reported(label, heading, file, finding, code, simulated))

    def fail(self, source: Source, error: TdverifyError) -> None:
        label, given = one_line(sources.label(source)), sources.as_given(source)
        reason = str(error).removeprefix(f"{given}: ")
        kind = next(name for family, name in _KINDS.items() if isinstance(error, family))
        self.failures.append(Failure(label, kind, f"{given}: {reason}"))
        self._failure_rows.append((label, one_line(reason.replace(given, label), 1000)))

    def finish(self) -> Report:
        front = composing.index(self._index_rows, self._failure_rows)
        if len(self._documents) == 1 and not self.failures:
            front = self._documents[0]._replace(anchor="")
        else:
            front = front._replace(parts=[*front.parts, *self._documents])
        self._deliver(front, self.destination.index)
        return Report(
            format=FORMAT,
            output=str(self.destination.index),
            reports=tuple(self.reports),
            failures=tuple(self.failures),
            files=tuple(map(str, self._files)),
            drift=tuple(self._drift) if self.compare else None,
        )

    def _deliver(self, document: Section, file: Path) -> None:
        if not self.compare:
            self._files += self.destination.write(document, file)
        elif difference := drift(document, file, self.destination.addresses(document)):
            self._drift.append(difference)
