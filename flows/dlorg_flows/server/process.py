"""The server's process: Prefect's own application, on a socket that the parent opened. See `ServerProcess`."""

import asyncio
import gc
import os
import signal
import socket
import sqlite3
import sys
import threading
import time
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from dlorg_flows.server.files import DATABASE, lock, try_lock

FOLDER = Path()  # the process is started in the server's folder
PARENT_PIPE = 1  # standard output; a byte on it tells the parent not to wait
NOTIFICATION_BLOCKS = (
    "SlackWebhook",
    "MicrosoftTeamsWebhook",
    "MattermostWebhook",
    "DiscordWebhook",
    "PagerDutyWebHook",
    "OpsgenieWebhook",
    "TwilioSMS",
    "SendgridEmail",
    "CustomWebhookNotificationBlock",
)
STALLED_AFTER_S = 10  # a message that failed, or whose reader left, is never counted as consumed


class SameSiteOnly:
    """Refuses other sites' pages. CORS only hides answers, and covers neither WebSockets nor a rebound host name."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.event_senders = 0  # connections whose events have not all been read

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            host = headers.get("host", "")
            own_origin = f"http://{host}"
            if (
                host.partition(":")[0] not in ("127.0.0.1", "localhost")
                or headers.get("origin", own_origin) != own_origin
            ):
                return await PlainTextResponse("Other sites may not call this server.", 403)(scope, receive, send)
        sends_events = scope.get("path") == "/api/events/in"
        self.event_senders += sends_events
        try:
            return await self._app(scope, receive, send)
        finally:
            self.event_senders -= sends_events


def make_app(is_shared: bool) -> Starlette:
    from prefect.server import api
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=not is_shared)
    if not is_shared:
        # FastAPI prepares each router when a request first passes it, so those that a run calls are put in front.
        api_app = app.api_app  # type: ignore[attr-defined]
        others = api_app.routes[:]
        for module in (api.flows, api.flow_runs, api.admin, api.artifacts, api.logs, api.events):
            api_app.include_router(module.router)
        health = [route for route in others if getattr(route, "path", "") == "/health"]
        api_app.routes[:] = [*health, *api_app.routes[len(others) :], *others]
    return app


async def migrate() -> None:
    """Bring the database up to date, unless this version of Prefect has. Even finding nothing to do is slow."""
    import prefect
    from prefect.server.database import provide_database_interface

    version = zlib.crc32(prefect.__version__.encode()) >> 1
    with lock(FOLDER, "migrate"), closing(sqlite3.connect(DATABASE, timeout=60)) as db:
        if db.execute("PRAGMA user_version").fetchall() != [(version,)]:
            await provide_database_interface().create_db()
            db.execute(f"PRAGMA user_version = {version}")


async def offer_block_types() -> None:
    """Let people save notification blocks and secrets in the UI. Prefect's own way imports every integration."""
    from prefect.blocks import notifications
    from prefect.blocks.system import Secret
    from prefect.blocks.webhook import Webhook
    from prefect.server.database import provide_database_interface
    from prefect.server.models.block_registration import register_block_schema, register_block_type

    named: list[Any] = [getattr(notifications, name) for name in NOTIFICATION_BLOCKS]
    async with provide_database_interface().session_context(begin_transaction=True) as session:
        for block in (*named, Secret, Webhook):
            type_id = await register_block_type(session, block._to_block_type())
            await register_block_schema(session, block._to_block_schema(block_type_id=type_id))


async def finish_recording(app: SameSiteOnly) -> None:
    """Wait for the server's queues to empty. Task runs arrive through them, and Prefect drops what is left on exit."""
    from prefect.server.utilities.messaging.memory import METRICS

    def count(kind: str) -> int:
        return sum(topic[kind] for topic in METRICS.values())

    consumed, since = count("consumed"), time.monotonic()
    while (app.event_senders or consumed < count("published")) and time.monotonic() - since < STALLED_AFTER_S:
        await asyncio.sleep(0.01)
        if consumed != count("consumed"):
            consumed, since = count("consumed"), time.monotonic()


async def serve(app: Starlette, listener: socket.socket, is_shared: bool, parent_left: threading.Event) -> None:
    await migrate()
    if is_shared:
        await offer_block_types()
    guarded = SameSiteOnly(app)
    # Uvicorn only answers requests, and Prefect's services are started and stopped here, which spares its pauses.
    server = uvicorn.Server(uvicorn.Config(guarded, log_level="warning", lifespan="off", timeout_graceful_shutdown=3))
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # uvicorn stops on it, and then raises it again
    async with app.router.lifespan_context(app):
        serving = asyncio.create_task(server.serve([listener]))
        while not parent_left.is_set() and not serving.done():
            await asyncio.sleep(0.01)
        # The lock is held to the end, so that nobody joins a server that is stopping.
        while is_shared and not serving.done() and not (_held := try_lock(FOLDER, "users")):
            with suppress(OSError):
                os.write(PARENT_PIPE, b".")
            await asyncio.sleep(0.5)
        await finish_recording(guarded)
    os._exit(0)  # all is stored, and the parent is waiting


def main() -> None:
    listener, is_shared = socket.socket(fileno=int(sys.argv[1])), sys.argv[2] == "shared"
    sys.stdout = sys.stderr
    begun, parent_left = threading.Event(), threading.Event()
    app = None

    def follow_parent() -> None:
        if sys.stdin.readline():
            begun.set()
            sys.stdin.read()
        if (app is None and not is_shared) or not begun.is_set():
            os._exit(0)  # nothing has been served, so there is nothing to store
        parent_left.set()

    threading.Thread(target=follow_parent, daemon=True).start()
    gc.disable()  # the imports make a million objects that live to the end
    app = make_app(is_shared)
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    begun.wait()
    asyncio.run(serve(app, listener, is_shared, parent_left))


if __name__ == "__main__":
    main()
