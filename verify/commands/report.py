"""`verify.report`: check each model, compose its document, and write it or compare it with what is there."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from theorems.errors import ConsistencyError, InputError, LimitError, TdverifyError
from theorems.mean.analysis import Progress, silent
from verify.commands.check import check, results_in
from verify.commands.cross_check import cross_check
from verify.commands.predict import for_report
from verify.commands.proof import proof
from verify.commands.region import region
from verify.models.methods import MethodSources, read_methods, with_those_named
from verify.models.model import example_files
from verify.models.parse.schedules import read_schedule
from verify.render.document import composing
from verify.render.parts import Section
from verify.render.wording.pieces import Span, Text
from verify.render.wording.verdicts import headline, title
from verify.reports import sources
from verify.reports.destination import Destination
from verify.reports.digest import digest
from verify.reports.drift import drift
from verify.reports.plot_data import sketch
from verify.reports.sources import Source
from verify.results.check import Result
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
    Report,
    Reported,
    Sketch,
)
from verify.simulation.engine.settings import MOST_STEPS, whole_number
from verify.support.text import one_line, one_or_many

_KINDS: dict[type, FailureKind] = {ConsistencyError: "consistency", LimitError: "limit", TdverifyError: "input"}


def report(
    *models: Any,
    output: str | os.PathLike[str],
    methods: MethodSources = None,
    format: str | None = None,
    examples: bool = False,
    short: bool = False,
    prove: str | Sequence[str] = (),
    sections: str | Sequence[str] | None = None,
    vary: str | Sequence[str] = (),
    steps: Any = None,
    seed: Any = 0,
    compare: bool = False,
    discount: Any = None,
    lambda_: Any = None,
    parameters: Mapping[str, Any] | None = None,
    time_limit: Any = ...,
    target: str | None = None,
    exact: bool | None = None,
    step_sizes: Any = None,
    progress: Progress = silent,
) -> Report:
    """Write a report in Markdown, HTML or LaTeX. The keywords that are not listed here are those of `check`.

    Args:
        *models: Models, results, model files, folders of them, or names of built-in examples.
        output: One file ending in .md, .html or .tex, or a folder that gets a file for each model and an index.
        format: "markdown", "html" or "latex", if the name does not say.
        examples: Whether to add every built-in example.
        short: Whether to give just the model, a proposition and a proof that can be followed by hand.
        prove: The claims for that proposition. They imply `short`. By default it gives each method's stability.
        sections: The sections to include, in order.
        vary: Parameters whose regions to include.
        steps: The length of the simulated runs; 0 skips them.
        seed: Their seed.
        compare: Whether to write nothing, and list in `drift` how the Markdown at `output` differs from a fresh report.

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
        raise InputError("there is nothing to report on. Name a model or a folder, or ask for all with --examples.")
    overrides = {"discount": discount, "lambda_": lambda_, "parameters": parameters or None}
    overrides |= {} if time_limit is ... else {"time_limit": time_limit}
    choices = None if methods is None else read_methods(methods)
    schedule = None if step_sizes is None else read_schedule(step_sizes)
    settings = {"methods": choices, "target": target, "exact": exact, "step_sizes": schedule}
    if any(isinstance(source, Result) for source in chosen):
        for name, value in (overrides | settings).items():
            if value is not None or name == "time_limit":
                raise InputError(f"{name}: a result is reported as it is. To change it, pass its model.")
    destination = Destination(output, format, (Path(source) for source in chosen if isinstance(source, str | Path)))
    if compare and destination.format != "markdown":
        raise InputError("only Markdown reports can be compared.")
    steps = None if steps is None else whole_number(steps, "steps", 0, MOST_STEPS)
    batch = _Batch(contents, destination, overrides, settings, steps, whole_number(seed, "seed", 0), compare)
    errors = []
    for source in chosen:
        try:
            batch.add(source, _naming(source, progress))
        except TdverifyError as error:
            errors.append(error)
            batch.fail(source, error)
    if not batch.reports:
        raise errors[0] if len(errors) == 1 else type(errors[0])("\n".join(f.message for f in batch.failures))
    progress("Writing")
    return batch.finish()


def _naming(source: Source, progress: Progress) -> Progress:
    return lambda stage: progress(f"{one_line(sources.label(source), 40)}: {stage}")


@dataclass(frozen=True)
class _Contents:
    sections: tuple[str, ...]
    claims: list[Expectation | Comparison]
    varied: list[str]

    @classmethod
    def of(cls, short: bool, prove: Any, sections: Any, vary: Any) -> "_Contents":
        claims, varied = read_expectations(one_or_many(prove), "--prove"), one_or_many(vary)
        default = SHORT if short or claims else FULL
        chosen = (
            default
            if sections is None
            else tuple(dict.fromkeys(x.strip() for x in ",".join(one_or_many(sections)).split(",")))
        )
        for name in (name for name in chosen if name not in SECTIONS):
            raise InputError(f"sections: '{name}' is not one of {', '.join(SECTIONS)}.")
        for name, needed in (("proof", short or claims), ("regions", varied)):
            chosen += (name,) * bool(needed and name not in chosen)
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

    def add(self, source: Source, progress: Progress) -> None:
        progress("Reading the model")
        model = sources.loaded(source, self.overrides)
        contents, criterion = self.contents, model.problem(model.targets[0]).criterion
        named = [name for claim in contents.claims for name in claim.methods]
        methods = with_those_named(self.settings["methods"] or named or None, named, criterion)
        settings: dict[str, Any] = {**self.settings, "methods": methods}
        origin = sources.origin(
            source, self.overrides, settings["exact"], methods if named else self.settings["methods"]
        )
        outcome = source if isinstance(source, Result) else check(model, progress=progress, **settings)
        for result in results_in(outcome):
            target = f"-{sources.slug(result.target)}" * (len(model.targets) > 1)
            name = self.destination.unused(sources.stem(source) + target)
            simulated = cross_check(
                result, 0 if self.compare or "simulation" not in contents.sections else self.steps, self.seed, progress
            )
            progress("Composing the report")
            checked = [method.choice for method in result.methods.values()]
            found = Findings(
                result,
                origin,
                simulated,
                sketch(result) if "pictures" in contents.sections else Sketch({}),
                digest(result),
                contents.sections,
                proof(result, contents.claims) if "proof" in contents.sections else None,
                [
                    cast(Regions, region(model, name, methods=checked, target=result.target, progress=progress))
                    for name in contents.varied
                ],
                for_report(result, progress) if "runs" in contents.sections else "",
            )
            document, file = composing.document(found, name), self.destination.file(name)
            if self.destination.is_folder:
                self._deliver(document, file)
            else:
                self._documents.append(replace(document, anchor=name))
            namesake = any(earlier.title == title(result) for earlier in self.reports)
            link = Span(title(result) + f" ({name})" * namesake, link=self.destination.link(name))
            self._index_rows.append(composing.index_row(result, simulated, link))
            facts = title(result), str(file), headline(result), found.digest, simulated.verdict
            self.reports.append(Reported(one_line(sources.label(source)), *facts))

    def fail(self, source: Source, error: TdverifyError) -> None:
        label, given = one_line(sources.label(source)), sources.as_given(source)
        reason = str(error).removeprefix(f"{given}: ")
        kind = next(name for family, name in _KINDS.items() if isinstance(error, family))
        self.failures.append(Failure(label, kind, f"{given}: {reason}"))
        self._failure_rows.append((label, one_line(reason.replace(given, label), 1000)))

    def finish(self) -> Report:
        front = composing.index(self._index_rows, self._failure_rows)
        if len(self._documents) == 1 and not self.failures:
            front = replace(self._documents[0], anchor="")
        else:
            front = replace(front, parts=[*front.parts, *self._documents])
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
