"""Find a Prefect server to report to, or start one for as long as it is needed."""

import fcntl
import ipaddress
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import httpx
from prefect.client.orchestration import get_client
from prefect.context import SyncClientContext
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import get_current_settings, temporary_settings

from dlorg.environment import LOOPBACK, bypass_proxy
from dlorg.errors import DlorgError
from dlorg_flows.server.files import lock, password_file, server_folder, try_lock
from dlorg_flows.server.launch import ServerProcess, cancel_early_start, private_server

START_TIMEOUT_S = 300
SEND_TIMEOUT_S = 120

_without_ui: set[str] = set()  # the addresses of servers that last only as long as this process's run


@contextmanager
def prefect_api(
    with_ui: bool = False, port: int | None = None, meanwhile: Callable[[], object] = lambda: None
) -> Iterator[str]:
    """Point Prefect at a server, and yield the address of its UI.

    That is the configured server; else the one that `dlorg watch` or `dlorg ui` shares; else a new one on the same
    database, so that the runs are there whenever a UI is opened. With `with_ui`, a new one is shared in its turn.
    `meanwhile` is called while one of dlorg's servers starts, which takes a core for some seconds.
    """
    bypass_proxy(*LOOPBACK)  # a program may have set a proxy since it imported dlorg
    settings = get_current_settings()
    if settings.api.url:
        cancel_early_start()
        _check_configured(settings.api.url)
        yield settings.ui_url or settings.api.url
        return
    with ExitStack() as stack:
        address = _join_or_start(stack, with_ui, port)
        meanwhile()
        try:
            # The socket already listens, so this request waits for the server.
            httpx.get(f"{address}/api/health", timeout=START_TIMEOUT_S, trust_env=False).raise_for_status()
        except httpx.HTTPError:
            raise DlorgError(f"the Prefect server did not start; {server_folder() / 'server.log'} says why") from None
        stack.enter_context(_client_settings(address))
        yield address


def flow_run_page(flow_run: str | None) -> str:
    """Return the address of a flow run's page, or an empty text if no UI serves it."""
    settings = get_current_settings()
    address = (settings.api.url or "").removesuffix("/api")
    if not flow_run or not address or address in _without_ui:
        return ""
    ui = httpx.URL(settings.ui_url or address).copy_with(username=None, password=None)
    return f"{str(ui).rstrip('/')}/runs/flow-run/{flow_run}"


def _check_configured(url: str) -> None:
    address = httpx.URL(url)
    if _is_this_machine(address.host):
        bypass_proxy(address.host)
    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise DlorgError(
                f"the Prefect server on {address.netloc.decode()} does not answer ({type(error).__name__}); "
                "start it, or unset PREFECT_API_URL and dlorg will start its own"
            )


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _join_or_start(stack: ExitStack, is_shared: bool, port: int | None) -> str:
    """A shared server holds the lock `offer`, so a killed one leaves nothing to clear. It waits for all its `users`."""
    folder = server_folder()
    using = stack.enter_context(lock(folder, "users", fcntl.LOCK_SH))
    with lock(folder, "start"):
        offer = try_lock(folder, "offer")
        if offer is None:
            cancel_early_start()
            return (folder / "address").read_text()
        using.close()
        with offer:
            server = ServerProcess(port, offer) if is_shared else private_server()
        stack.callback(server.stop)
        if is_shared:
            (folder / "address").write_text(server.address)
        else:
            _without_ui.add(server.address)
            stack.callback(_without_ui.discard, server.address)
    server.begin()
    return server.address


@contextmanager
def _client_settings(address: str) -> Iterator[None]:
    settings: dict[Any, object] = {
        "api.url": f"{address}/api",
        "ui_url": address,
        "api.auth_string": password_file().read_text(),
        "client.csrf_support_enabled": False,  # the server refuses other sites' pages by their origin
        "client.server_version_check_enabled": False,
    }
    # The flow and its tasks share this client, since each new one loads the system's certificates.
    with temporary_settings(settings), SyncClientContext.get_or_create():
        try:
            yield
        finally:
            # Prefect would send the rest when the interpreter exits, which is after the server has stopped.
            # In a thread with an event loop, such as a notebook's, these calls would not wait.
            with ThreadPoolExecutor() as pool:
                pool.submit(APILogWorker.drain_all, SEND_TIMEOUT_S)
                pool.submit(EventsWorker.drain_all, SEND_TIMEOUT_S)
