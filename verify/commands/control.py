"""`control`: exact verdicts on Q-learning, SARSA and their batch forms."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Unpack, get_args

from theorems.control.analysis import ControlAnalysis, ControlVerdict, require_suited
from theorems.control.methods import CONTROL_METHODS, ControlMethod
from theorems.errors import InputError
from theorems.mean.analysis import silent
from verify.commands.control_results import control_result
from verify.commands.declaring import Option, command
from verify.commands.delivering import (
    keeping,
    prepare_plot,
    printing,
    require_met,
    require_output,
    write_certificate,
    write_plot,
)
from verify.commands.options import (
    CertificateOption,
    DecimalOption,
    FilePath,
    ModelArgument,
    ModelSettings,
    ProgressOption,
    Texts,
    given_settings,
    split_at_commas,
)
from verify.models.control import METHOD_FORMS, control_task, read_control_method
from verify.models.model import load
from verify.results.control import Control, ControlMethodResult, Plane
from verify.support.memory import collector_paused
from verify.support.spelling import option
from verify.support.text import one_line, one_or_many

VERDICTS: tuple[str, ...] = get_args(ControlVerdict)
EXAMPLES = """\
tdverify control baird-q
tdverify control gordon --method sarsa:epsilon=0.2
tdverify control mine.yaml --method q-learning --method fitted-q --method lspi --full
tdverify control mine.yaml --expect q-learning=converges --certificate mine.certificate.json"""


@command(examples=EXAMPLES)
@collector_paused()
def control(
    model: ModelArgument,
    *,
    methods: Annotated[
        Texts | None,
        Option(
            f"One of {', '.join(f'`{form}`' for form in METHOD_FORMS)}. With `epsilon` the behaviour is ε-greedy, and "
            "otherwise it is the model's. By default it is q-learning, or the methods that the claims name.",
            "M",
            several="repeated",
            in_python="Give one or a list.",
        ),
    ] = None,
    expect: Annotated[
        Texts,
        Option(
            f"Fail unless this is the verdict: `METHOD=VERDICT`, for {', '.join(VERDICTS)}. A method that converges "
            "counts as bounded too.",
            "CLAIM",
            several="repeated",
            in_python="A failure raises `ExpectationError`.",
        ),
    ] = (),
    certificate: CertificateOption = None,
    plot: Annotated[
        FilePath | None,
        Option(
            "With two weights, draw their plane in this .png, .svg or .pdf file: the greedy regions, the flow, the "
            "fixed points and a sampled run.",
            "FILE",
        ),
    ] = None,
    full: Annotated[bool, Option("Print every fixed point, weight and greedy action.")] = False,
    decimal: DecimalOption = False,
    progress: ProgressOption = silent,
    **settings: Unpack[ModelSettings],
) -> Control:
    """Decide whether Q-learning, SARSA and their batch forms converge in the mean, and to how good a policy.

    Returns:
        A `Control`, with the verdict and the fixed points of each method.

    Example:
        >>> import verify
        >>> result = verify.control("baird-q")
        >>> result.methods["q-learning"].verdict, result.policies
        ('diverges', 128)
    """
    claims = [read_claim(text) for text in split_at_commas(expect)]
    named = [*map(read_control_method, () if methods is None else one_or_many(methods)), *(own for own, _ in claims)]
    chosen = list(dict.fromkeys(named)) or [CONTROL_METHODS["q-learning"]]
    if (changes := given_settings(settings)).get("on_policy"):
        raise InputError(
            f"{option('on_policy', True)}: control has no target. Its on-policy method is sarsa:epsilon=E."
        )
    progress("Reading the model")
    loaded = load(model, **changes)
    task = control_task(loaded)
    for method in chosen:
        require_suited(task, method)
    if plot is not None:
        from verify.commands.control_plane import require_plane

        prepare_plot(plot)
        require_plane(task)
    if certificate is not None:
        from verify.certificates.control_writer import require_certifiable_task

        require_output(certificate, model)
        require_certifiable_task(task)
    analysis, findings = ControlAnalysis(task), []
    for method in chosen:
        progress(f"Deciding {method.key}")
        findings.append(analysis.decide(method))
    progress("Computing the returns")
    result = printing(control_result(loaded, analysis, findings, _plane_of), decimal=decimal, full=full)
    if certificate is not None:
        with keeping(result):
            write_certificate(result, certificate, progress)
    write_plot(result, plot, progress)
    require_met(result, _failures(result, claims))
    return result


def _plane_of(result: Control, method: ControlMethodResult) -> Plane:
    from verify.commands.control_plane import plane_of

    return plane_of(result, method)


def read_claim(text: str, keyword: str = "expect") -> tuple[ControlMethod, str]:
    """METHOD=VERDICT."""
    method, _, wanted = text.rpartition("=")
    if not method or (wanted := wanted.strip().lower().replace("_", "-")) not in VERDICTS:
        raise InputError(
            f"{option(keyword)} {one_line(text, 60)}: write METHOD=VERDICT, where the verdict is one of "
            f"{', '.join(VERDICTS)}."
        )
    return read_control_method(method), wanted


def _failures(result: Control, claims: Sequence[tuple[ControlMethod, str]]) -> Iterator[str]:
    for method, wanted in claims:
        if not (found := result.methods[method.key]).meets(wanted):
            yield f"{one_line(result.name)}: expected {method.key}={wanted}, but the verdict is {found.verdict}."
