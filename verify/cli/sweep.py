"""`tdverify sweep`."""

import argparse
from pathlib import Path

from verify.cli import common
from verify.cli.status import BAD_INPUT, complain
from verify.commands.sweep import sweep
from verify.models.model import load
from verify.models.parse.entries import located
from verify.models.parse.files import read_document
from verify.render.views.sweep import sweep_summary
from verify.support.writing import require_place_for

EXAMPLES = """\
examples:
  tdverify sweep baird --method all --discount 0.5,0.9,0.99
  tdverify sweep kolter --set p=0.1,0.5,0.9 --output kolter.csv
  tdverify sweep collision --method all --lambda 0,0.5,0.9 --random-features 50 --output collision.csv
  tdverify sweep mine.yaml --features sets.yaml"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or the name of a built-in example")
    common.add_method_argument(parser)
    parser.add_argument("--discount", metavar="X,Y", action="append", help="the discounts")
    parser.add_argument("--lambda", dest="lambda_", metavar="X,Y", action="append", help="the values of λ")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=X,Y", help="the values of a parameter of the model"
    )
    parser.add_argument("--target", action="append", metavar="NAME", help="one of the model's `targets` (default: all)")
    parser.add_argument(
        "--features", type=Path, metavar="FILE", help="YAML or JSON: a list of tables, or tables by name"
    )
    parser.add_argument(
        "--random-features", type=int, metavar="N", help="N sets, each made by shuffling every row of the model's own"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="for those shuffles (default: 0)")
    parser.add_argument("--output", type=Path, metavar="FILE", help="write the CSV there, and not to standard output")
    parser.add_argument("--json", action="store_true", help="print the table as JSON, with exact numbers")
    parser.set_defaults(decimal=False)


def _values(texts: list[str] | None) -> list[str] | None:
    return None if texts is None else [value for text in texts for value in text.split(",")]


def run(options: argparse.Namespace) -> int:
    sets = None
    if options.output:
        common.refuse_overwriting_model(options.output, filter(None, [options.model, options.features]))
        require_place_for(options.output)
    if options.features:
        with located(str(options.features)):
            sets = read_document(options.features) or []
    with common.progress_line() as progress:
        table = sweep(
            load(options.model),
            methods=options.methods,
            discount=_values(options.discount),
            lambda_=_values(options.lambda_),
            parameters={
                x: text.split(",") for x, text in common.assignments(options.set, "--set", "parameter").items()
            },
            target=options.target,
            features=sets,
            random_features=options.random_features,
            seed=options.seed,
            progress=progress,
        )
    if len(failures := table.failures) == len(table):
        return complain(f"every cell failed. The first: {failures[0]['note']}", BAD_INPUT)
    text = table.to_csv(options.output)
    common.emit(options, table, lambda: sweep_summary(table) if options.output else text.rstrip("\n"))
    if failures:
        complain(f"{len(failures):,} of {len(table):,} cells failed; the column `note` says why.", 0)
    return 0
