import pytest

from verify.cli.main import main


@pytest.fixture
def tdverify(capsys):
    """Runs the command line in this process, and returns its exit status, output and errors."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        captured = capsys.readouterr()
        return status, captured.out, captured.err

    return run
