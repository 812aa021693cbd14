"""Writes a file whole or not at all."""

import os
from pathlib import Path

from theorems.errors import InputError


def unwritable(place: Path | str, error: OSError) -> InputError:
    return InputError(f"{place}: cannot be written: {error.strerror}.")


def require_place_for(path: Path) -> None:
    """Refuse a path that plainly cannot be written, before any long work begins."""
    if path.is_dir() or not path.parent.is_dir():
        reason = "it is a folder" if path.is_dir() else "there is no such folder"
        raise InputError(f"{path}: cannot be written: {reason}.")


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a draft and rename it, so that the file appears complete or keeps what it had."""
    path = Path(os.path.realpath(path))
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    draft = path.parent / f".{path.name[:100]}.{os.getpid()}.part"
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe cannot be replaced, and a folder gives the right error.
            path.write_bytes(data)
            return
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise unwritable(path, error) from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()
