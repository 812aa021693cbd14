"""Builds the whole Coq library in the given folder: what `recheck` builds, and then all the rest."""

import shutil
import sys
from pathlib import Path

from verify.proofs.coq import built_library, compile_files, sources

folder = Path(sys.argv[1])
shutil.copytree(built_library(), folder)
compile_files({name: text for name, text in sources().items() if not (folder / name).exists()}, folder)
