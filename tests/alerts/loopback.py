"""An HTTP server and an SMTP server on loopback, which keep what they are sent."""

import json
import socket
import threading
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

TOKEN = "s3cretT0ken"


class Hook(ThreadingHTTPServer):
    """Answers with the statuses in `refusals`, and then with `status`. It calls `meanwhile` before each answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.address}/{TOKEN}"
        self.received, self.paths, self.refusals, self.status, self.meanwhile = [], [], [], 200, lambda: None

    def take(self):
        taken, self.received = self.received, []
        return taken

    def events(self):
        """Take the messages, and return the event and the path of each of their entries."""
        return [[(event["event"], event["path"]) for event in message["events"]] for message in self.take()]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        hook, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        hook.paths.append(self.path)
        hook.meanwhile()
        status = hook.refusals.pop(0) if hook.refusals else hook.status
        if status == 200:
            hook.received.append(body)
        self.send_response(status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


@contextmanager
def http_server():
    with Hook() as hook:
        threading.Thread(target=hook.serve_forever, args=[0.02], daemon=True).start()
        yield hook
        hook.shutdown()


class Mailbox:
    def __init__(self, port):
        self.url = f"mailto://dlorg:{TOKEN}@127.0.0.1:{port}?from=dlorg@example.org&to=data@example.org"
        self.received, self.refused = [], set()

    async def handle_DATA(self, _server, _session, envelope):
        if self.refused.intersection(envelope.rcpt_tos):
            return "451 Try again later"
        self.received.append((",".join(envelope.rcpt_tos), message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"

    def take(self):
        """Return the messages by their recipients."""
        taken, self.received = self.received, []
        assert len(dict(taken)) == len(taken)
        return dict(taken)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@contextmanager
def smtp_server():
    def check_login(_server, _session, _envelope, _mechanism, login):
        return AuthResult(success=login.password == TOKEN.encode(), handled=False)

    mailbox = Mailbox(port := free_port())
    options = {"authenticator": check_login, "auth_require_tls": False, "server_hostname": "localhost"}
    controller = Controller(mailbox, hostname="127.0.0.1", port=port, ready_timeout=60, **options)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
