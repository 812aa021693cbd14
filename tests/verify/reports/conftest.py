import pytest

from verify.cli.main import main
from verify.reports import destination


@pytest.fixture
def blank_pictures(monkeypatch):
    """Drawing is most of a report's time, and most tests do not look at the pictures."""
    monkeypatch.setattr(destination, "painted", lambda picture, kind: b"<svg/>")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `tdverify report` in an empty folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return main(["report", *map(str, arguments)]), *capsys.readouterr()

    return run


@pytest.fixture
def two_states():
    """θ → 2θ with rewards, as the mapping of a model file."""
    return {
        "name": "Two states",
        "behavior_chain": [["1/2", "1/2"], ["1/2", "1/2"]],
        "target_chain": [[0, 1], [0, 1]],
        "rewards": [1, 2],
        "features": [[1], [2]],
        "discount": "0.9",
    }
