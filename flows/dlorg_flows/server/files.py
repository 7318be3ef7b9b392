"""The server's folder. It lies inside the user's `PREFECT_HOME`, and shares no file with the user's own Prefect."""

import fcntl
import os
import secrets
from pathlib import Path
from typing import TextIO

from dlorg.environment import home, is_writable, spare_home

DATABASE = "prefect.db"


def server_folder() -> Path:
    folder = Path(os.environ.get("PREFECT_HOME") or home() / ".prefect").expanduser().resolve() / "dlorg"
    if not is_writable(folder):
        folder = spare_home() / ".prefect" / "dlorg"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def password_file() -> Path:
    """Return the file that holds `user:password` for the servers that dlorg starts."""
    path = server_folder() / "password"
    with lock(path.parent, "password"):
        if not path.exists():
            path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(f"admin:{secrets.token_urlsafe(18)}")
    return path


def lock(folder: Path, name: str, kind: int = fcntl.LOCK_EX) -> TextIO:
    """Take a lock, which lasts until every process that has the returned file open has closed it or ended."""
    file = (folder / f"{name}.lock").open("a+")
    try:
        fcntl.flock(file, kind)
    except BaseException:
        file.close()
        raise
    return file


def try_lock(folder: Path, name: str) -> TextIO | None:
    try:
        return lock(folder, name, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return None
