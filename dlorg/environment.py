"""The environment variables that dlorg's libraries read. They are set before any of those libraries loads."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from dlorg.errors import DlorgError

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}
LOOPBACK = ("127.0.0.1", "localhost", "::1")


def prepare() -> None:
    for name, value in NO_TELEMETRY.items():
        os.environ.setdefault(name, value)
    bypass_proxy(*LOOPBACK)
    if not is_writable(home()):
        _move_caches_out_of_home()


def bypass_proxy(*hosts: str) -> None:
    """Add hosts to NO_PROXY. A proxy cannot reach this machine's loopback, and would be sent the passwords."""
    if sys.platform == "darwin":
        from urllib.request import getproxies

        for scheme, url in getproxies().items():  # once no_proxy is set, Python ignores the system's proxies
            os.environ.setdefault(f"{scheme}_proxy", url)
    proxies = [name for name in os.environ if name.lower().endswith("_proxy") and name.lower() != "no_proxy"]
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if not proxies or listed.strip() == "*":
        return
    for name in proxies:
        if os.environ[name].startswith("socks://"):  # as GNOME writes it; httpx then refuses to make any client
            os.environ[name] = os.environ[name].replace("socks", "socks5", 1)
    entries = dict.fromkeys(entry.strip() for entry in (*listed.split(","), *hosts) if entry.strip())
    os.environ.update(dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(entries)))


def home() -> Path:
    """Return the user's home folder, or one that cannot exist for a user who has none, as in many containers."""
    try:
        return Path.home()
    except RuntimeError:
        return Path(os.devnull)


def is_writable(folder: Path) -> bool:
    """Create the folder if it is missing, and say whether files can be made in it."""
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return os.access(folder, os.W_OK | os.X_OK)
    return False


def spare_home() -> Path:
    """Return a private folder among the temporary files, the same one each time, to stand in for the home folder."""
    import tempfile

    folder = Path(tempfile.gettempdir(), f"dlorg-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise DlorgError(f"the home folder is not writable, and {folder} is not private; set HOME or TMPDIR")
    return folder


def _move_caches_out_of_home() -> None:
    spare = spare_home()
    if home() == Path(os.devnull):
        os.environ["HOME"] = str(spare)
        return
    os.environ.setdefault("NUMBA_CACHE_DIR", str(spare / "numba"))
    os.environ.setdefault("MPLCONFIGDIR", str(spare / "matplotlib"))
    # A model or a profile that was put in a read-only home, as when an image is built, is still read from there.
    models = Path(os.environ.get("XDG_CACHE_HOME") or home() / ".cache", "huggingface")
    for name, usual in (("HF_HOME", models), ("PREFECT_HOME", home() / ".prefect")):
        if not os.access(usual, os.R_OK) and not is_writable(usual):
            os.environ.setdefault(name, str(spare / usual.name))
