"""`tdverify predict`."""

import argparse
from pathlib import Path

from theorems.errors import InputError
from verify.cli import common
from verify.cli.status import FAILED, complain
from verify.commands.predict import USUAL_STEPS, predict
from verify.models.methods import read_methods, with_each_lambda, with_those_named
from verify.models.parse.schedules import read_schedules
from verify.render.pictures.figures import picture_format
from verify.render.views.view import view_of
from verify.render.wording.runs import title
from verify.results.expectations import OF_RUNS, Expectation, read_expectations

EXAMPLES = """\
examples:
  tdverify predict collision
  tdverify predict collision --method etd --step-sizes 1/64 --steps 2000 --plot curve.png
  tdverify predict collision --method td --method tdc --steps 20000
  tdverify predict collision --method all --lambda 0,0.9 --step-sizes 2^-18:1 --plot sweep.png
  tdverify predict five-state-chain --step-sizes "20/(200+t)" --full"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_model_arguments(parser)
    common.add_method_argument(parser)
    add = parser.add_argument
    add(
        "--step-sizes",
        "--step-size",
        action="append",
        metavar="STEPS",
        help="a constant, c1/(c2+t)^x, or LOW:HIGH for a range that doubles. Repeatable, or with commas between",
    )
    add("--steps", metavar="N", help=f"the length of a run (default: {USUAL_STEPS:,}); alone, it finds the best step")
    add("--initial-weights", metavar="THETA", help="θ₀: one number for every entry, or all with commas between")
    add("--points", metavar="K", default="200", help="the most points on a curve (default: 200)")
    add("--accuracy", metavar="E", default="0.01", help="count the steps to this RMS value error (default: 0.01)")
    add("--no-estimate", dest="estimate", action="store_false", help="do not simulate where nothing can be proved")
    add("--exact", action="store_true", default=None, help="give the covariance in fractions at any size")
    add("--full", action="store_true", help="also show every step size tried, the eigenvalues and the covariance")
    add(
        "--expect",
        action="append",
        default=[],
        metavar="CLAIM",
        help=f"exit 1 unless it holds at every step size given: METHOD={' or METHOD='.join(OF_RUNS)}",
    )
    add("--plot", metavar="FILE", type=Path, help="draw the curves, as .png, .svg or .pdf")
    common.add_certificate_argument(parser)


def run(options: argparse.Namespace) -> int:
    expectations = _expectations(options)
    if options.plot:
        picture_format(options.plot)
        options.steps = USUAL_STEPS if options.steps is None else options.steps
    # A comma makes several settings of each method, and leaves the model's own λ alone.
    if lambdas := options.lambda_.split(",") if "," in (options.lambda_ or "") else []:
        options.lambda_ = None
    passed = "step_sizes steps initial_weights points accuracy estimate target exact"
    keywords = {name: getattr(options, name) for name in passed.split()}
    with common.progress_line() as progress:
        progress("Reading the model")
        common.prepare_certificate(options, model := common.chosen_model(options))
        criterion = model.problem(options.target).criterion
        methods = read_methods(options.methods, criterion)
        methods = with_each_lambda(methods, lambdas) if lambdas else methods
        methods = with_those_named(methods, [expected.subject for expected in expectations], criterion)
        result = predict(model, methods=methods, progress=progress, **keywords)
        common.write_certificate(options, result, progress)
    common.plot_and_emit(options, result, lambda: view_of(result).text(full=options.full))
    failures = [failure for expected in expectations for failure in result.failures(expected)]
    for failure in failures:
        complain(f"{title(result)}: {failure}.", FAILED)
    return FAILED if failures else 0


def _expectations(options: argparse.Namespace) -> list[Expectation]:
    constant = bool(options.step_sizes) and not any(x.exponent for x in read_schedules(options.step_sizes))
    found = []
    for claim in read_expectations(options.expect, constant_steps=constant):
        if not isinstance(claim, Expectation) or claim.wanted not in OF_RUNS:
            raise InputError(f"--expect {claim}: predict takes {' and '.join(OF_RUNS)}. The others are for check.")
        found.append(claim)
    return found
