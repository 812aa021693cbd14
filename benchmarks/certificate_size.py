"""The size of Taxi's certificate, and the time to check the model, write the certificate and recheck it.

python benchmarks/certificate_size.py [--lambda NUMBER]
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from models import taxi

import verify
from verify.certificates import checker


def timed(label, job):
    began = time.perf_counter()
    value = job()
    print(f"{label:<34}{time.perf_counter() - began:8.2f} s", flush=True)
    return value


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lambda", dest="lambda_", metavar="NUMBER", help="use this λ in every state")
    model = taxi().replace(lambda_=parser.parse_args().lambda_)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "taxi.certificate.json"
        result = timed("exact check", lambda: verify.check(model, exact=True))
        timed("writing the certificate", lambda: verify.certify(result, path))
        command = [sys.executable, "-I", "-S", checker.__file__, str(path)]
        run = timed("recheck, with python -I -S", lambda: subprocess.run(command, capture_output=True, check=True))
        print(f"{'size':<34}{path.stat().st_size / 1e6:8.2f} MB")
        print(f"{'longest integer':<34}{max(map(len, re.findall(rb'[0-9]+', path.read_bytes()))):8d} digits")
    print(*run.stdout.decode().splitlines()[:2], sep="\n")


if __name__ == "__main__":
    main()
