"""Serve the web catalog until interrupted."""

import gc
import importlib
import socket
import sys
from collections.abc import Callable

import uvicorn

from dlorg.errors import DlorgError
from dlorg.web.app import LOOPBACK, create_app
from dlorg.web.rendering import templates
from dlorg.web.site import Site

EVERY_ADDRESS = ("0.0.0.0", "::")
SWITCH_S = 0.001  # a quick request waits this long for a slow one after each of its many calls to SQLite or NumPy


def serve(site: Site, announce: Callable[[str], None]) -> None:
    host, port = site.settings.host, site.settings.port
    if host in EVERY_ADDRESS and not site.settings.names:
        raise DlorgError(f"with host {host}, list the host names that people will use as `names` under [web]")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise DlorgError(f"cannot listen on {host}:{port} ({error.strerror}); choose another --port") from None
    with listener:
        # Connections inherit this; asyncio sets it only on sockets of its own. Without it, each reply waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = create_app(site)
        _warm_up(site)
        name = site.settings.names[0] if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        address = f"http://{name}:{listener.getsockname()[1]}{site.settings.base_path}"
        announce(f"The catalog is at {address}")
        if not site.gateway.has_administrator():
            announce(f"Create the administrator at {address}/setup?token={site.gateway.setup_token}")
            if (sign_on := site.settings.sign_on) and (groups := sign_on.roles.get("administrator")):
                announce(f"Or log in with {sign_on.label}, as a member of {' or '.join(groups)}.")
        if name not in LOOPBACK or host in EVERY_ADDRESS:
            announce("Passwords cross the network in the clear unless a proxy adds HTTPS.")
        # Addresses hold what people search for, which may be personal, so there is no access log.
        config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=5)
        uvicorn.Server(config).run([listener])


def _warm_up(site: Site) -> None:
    """Load now what the library loads on first use, so that no visitor waits for it."""
    site.gateway.prepare_sql()
    site.warm_up()
    for module in ("dlorg.dedup.table", "dlorg.discovery.catalog", "dlorg.lake.people", "dlorg.lake.rows"):
        importlib.import_module(module)
    environment = templates(site.settings.base_path)
    for name in environment.list_templates():
        environment.get_template(name)
    gc.freeze()  # a full collection would otherwise walk all of this, and stop every request meanwhile
    sys.setswitchinterval(SWITCH_S)
