"""The entry point: choosing the command, and turning errors into messages and exit statuses."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from theorems.errors import ConsistencyError, ExpectationError, InputError, LimitError
from verify.cli.output import complain, flushed
from verify.commands import COMMANDS
from verify.commands.status import MEANINGS, Status
from verify.support.memory import collector_paused
from verify.support.spelling import naming_flags
from verify.support.text import one_line
from verify.support.version import VERSION

EPILOG = """\
examples:
  tdverify check baird
  tdverify examples theta-2theta > mine.yaml
  tdverify check mine.yaml --lambda 1/2 --expect td=stable

exit status:
""" + "\n".join(f"  {status:d}  {meaning}" for status, meaning in MEANINGS.items())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    try:
        with naming_flags():
            return _dispatch(sys.argv[1:] if arguments is None else list(arguments))
    except ExpectationError as error:
        for failure in str(error).splitlines():
            complain(Status.FAILED, failure)
        return Status.FAILED
    except InputError as error:
        return complain(Status.BAD_INPUT, str(error))
    except LimitError as error:
        return complain(Status.LIMIT_REACHED, str(error))
    except MemoryError:
        return complain(Status.LIMIT_REACHED, "there is not enough memory for this job.")
    except ConsistencyError as error:
        message = f"an internal cross-check failed, so no verdict is given: {error}. Please report this."
        return complain(Status.INTERNAL_ERROR, message)
    except Exception as error:
        return complain(Status.INTERNAL_ERROR, _internal_error(error))


def _dispatch(arguments: list[str]) -> Status:
    style = argparse.RawDescriptionHelpFormatter
    description = "An exact checker for off-policy temporal-difference learning."
    parser = argparse.ArgumentParser(prog="tdverify", description=description, epilog=EPILOG, formatter_class=style)
    parser.add_argument("--version", action="version", version=f"tdverify {VERSION}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=bool(arguments))
    is_named = bool(arguments) and arguments[0] in COMMANDS
    parsers = {
        name: subparsers.add_parser(name, help=summary, description=sentence(summary), formatter_class=style)
        for name, summary in COMMANDS.items()
        if not is_named or name == arguments[0]
    }
    if not is_named:
        # This exits, with the help, the version or a complaint, unless there are no arguments at all.
        parser.parse_args(arguments)
        parser.print_help(sys.stderr)
        return Status.BAD_INPUT
    # Only the chosen command is imported, which keeps start-up short.
    from verify.cli.running import add_options, run_command
    from verify.commands.declaring import command_named

    command = command_named(arguments[0])
    add_options(parsers[arguments[0]], command)
    return run_command(command, vars(parser.parse_args(arguments)))


def sentence(summary: str) -> str:
    return f"{summary[0].upper()}{summary[1:]}."


def _internal_error(error: Exception) -> str:
    import traceback

    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"internal error ({type(error).__name__}: {one_line(str(error))}, at {os.path.basename(place.filename)}:"
        f"{place.lineno}). It says nothing about the model. Please report it; the same call in Python gives the "
        "traceback."
    )


def run() -> NoReturn:
    """Set the process up, run `main`, and exit."""
    # FLINT holds the interpreter until a call returns, so only the default action stops it at once.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # The float work is small or sparse. More BLAS threads gain little, and on a busy machine they cost dearly.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.argv[1:2] and sys.argv[1] in COMMANDS:
        # What the imports make lives as long as the process, so the collector need never look at it.
        # If one fails, it fails again in `main`, which reports it.
        with collector_paused(), suppress(Exception):
            import_module(f"verify.commands.{sys.argv[1]}")
            gc.freeze()
    try:
        status = main()
    except SystemExit as stop:
        status = int(stop.code or 0)
    # A last search for cycles would only delay the exit.
    gc.freeze()
    sys.exit(flushed(status))
