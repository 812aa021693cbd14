"""`python -m verify` is the `tdverify` command."""

from verify.cli.main import run

if __name__ == "__main__":
    run()
