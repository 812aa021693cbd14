"""`tdverify check`."""

import argparse
from pathlib import Path

from theorems.errors import InputError
from verify.cli import common
from verify.cli.status import FAILED, complain
from verify.commands.check import check, results_in
from verify.models.methods import with_those_named
from verify.models.parse.schedules import read_schedule
from verify.render.views.view import view_of
from verify.render.wording.verdicts import title
from verify.results.expectations import VERDICTS, read_expectations

EXAMPLES = """\
examples:
  tdverify check baird
  tdverify check baird --method all
  tdverify check baird --method tdc:eta=1/8 --method rules.py:mine --details
  tdverify check mine.yaml --discount 0.8 --lambda 1/2 --full
  tdverify check mine.yaml --expect td=stable --expect follow-on=finite-variance
  tdverify check yu-appendix --theorems --step-sizes "1/(10+t)^0.8"
  tdverify check mine.yaml --json --certificate mine.certificate.json"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_model_arguments(parser)
    parser.add_argument("--details", action="store_true", help="also show the reasons, fixed points, traces and cycles")
    parser.add_argument("--full", action="store_true", help="also show every vector and matrix")
    parser.add_argument("--theorems", action="store_true", help="also show the ledger of the papers' claims")
    common.add_check_arguments(parser)
    parser.add_argument(
        "--moments", action="store_true", help="also give the stationary mean and variance of the traces"
    )
    parser.add_argument(
        "--any-features", action="store_true", help="also decide if each method is stable for every choice of features"
    )
    parser.add_argument(
        "--expect",
        action="append",
        default=[],
        metavar="CLAIM",
        help=f"exit 1 unless it holds: METHOD=VERDICT, for {', '.join(VERDICTS)}; eligibility=VERDICT or "
        'follow-on=VERDICT, for the four on traces; or "error(METHOD) < error(METHOD)"',
    )
    common.add_certificate_argument(parser)
    parser.add_argument("--coq", metavar="FILE.v", type=Path, help="write the verdicts as theorems for Coq to check")


def run(options: argparse.Namespace) -> int:
    constant = options.step_sizes is not None and not read_schedule(options.step_sizes).exponent
    expectations = read_expectations(options.expect, constant_steps=constant)
    if options.certificate and options.exact is False:
        raise InputError("a certificate holds exact fractions, and --certified asks for enclosures. Drop --certified.")
    with common.progress_line() as progress:
        progress("Reading the model")
        model, exact = common.chosen_model(options), True if options.certificate else options.exact
        common.prepare_certificate(options, model)
        if options.coq:
            from verify.proofs.problems import require_provable
            from verify.proofs.writer import coq_proof, require_proof_name

            if options.exact is False:
                raise InputError("a Coq proof holds exact fractions, and --certified asks for enclosures. Drop it.")
            require_proof_name(options.coq)
            common.refuse_overwriting_model(options.coq, [options.model])
            require_provable(model.problem(options.target))
            exact = True
        named = [name for expected in expectations for name in expected.methods]
        outcome = check(
            model,
            methods=with_those_named(options.methods, named, model.problem(model.targets[0]).criterion),
            target=options.target,
            exact=exact,
            step_sizes=options.step_sizes,
            moments=options.moments,
            any_features=options.any_features,
            progress=progress,
        )
        common.write_certificate(options, outcome, progress)
        if options.coq:
            progress("Writing the Coq proof")
            coq_proof(results_in(outcome)[0], options.coq)
    results = results_in(outcome)
    shown = {
        "details": options.details or options.full or options.moments,
        "theorems": options.theorems or (bool(options.step_sizes) and not constant),
        "full": options.full,
    }
    common.emit(options, outcome, lambda: view_of(outcome).text(**shown))
    failures = [
        (result, failure) for result in results for expected in expectations if (failure := expected.failure(result))
    ]
    for result, failure in failures:
        complain(f"{title(result)}: {failure}.", FAILED)
    return FAILED if failures else 0
