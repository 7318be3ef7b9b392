"""Real servers on loopback: `dlorg serve`, nginx with the manual's configuration, and the provider Glewlwyd."""

import json
import os
import shutil
import socket
import sqlite3
import ssl
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest
import trustme
from joserfc.jwk import RSAKey

from tests.manual.pages import blocks
from tests.web.visiting import PASSWORD

HOST = "catalog.localhost"  # browsers find it on loopback, and take it for another site than the provider's
CLIENT_SECRET = "secret-of-the-client"
SCOPES = ["openid", "profile", "email"]
SCHEMA = Path("/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3")
WEBAPP = Path("/usr/share/glewlwyd/webapp")


def program(name):
    """Return a program's path. Without it the test is skipped, except under `.ci/run`, which installs them all."""
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    if not found:
        (pytest.fail if os.environ.get("DLORG_TEST_NO_SKIPS") else pytest.skip)(f"needs Debian's package {name}")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def listening(command, port, log, **options):
    with log.open("a") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as process:
        try:
            deadline = time.monotonic() + 120
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield process
        finally:
            process.terminate()


class Authority:
    """A certificate authority, and a certificate of its for the catalog and the provider."""

    def __init__(self, folder):
        authority = trustme.CA()
        self.file, self.certificate = folder / "authority.pem", folder / "server.pem"
        authority.cert_pem.write_to_path(self.file)
        authority.issue_cert(HOST, "127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.certificate)

    def client(self, **options):
        context = ssl.create_default_context(cafile=self.file)
        return httpx.Client(verify=context, trust_env=False, timeout=60, **options)


@contextmanager
def nginx(folder, authority, port, upstream, base_path=""):
    """Run the manual's configuration, with nothing changed but its ports, names and files."""
    ((_, server),) = blocks("docs/sign-on.md", "nginx")
    for written, actual in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:8000": f"127.0.0.1:{upstream}",
        "catalog.example.org": HOST,
        "/etc/ssl/catalog.pem": authority.certificate,
        "/etc/ssl/private/catalog.key": authority.certificate,
        "location / ": f"location {base_path}/ ",
    }.items():
        assert written in server
        server = server.replace(written, str(actual))
    own = folder / f"nginx-{port}"
    own.mkdir(exist_ok=True)
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    top = "daemon off; master_process off; pid nginx.pid; events {}"
    (own / "nginx.conf").write_text(f"{top} http {{ access_log off; {temporary}\n{server} }}")
    with listening([program("nginx"), "-p", own, "-c", "nginx.conf", "-e", "stderr"], port, own / "log"):
        yield


def serving(town, port, authority):
    command = [Path(sys.executable).with_name("dlorg"), "serve", "--port", str(port), "--workspace", town.workspace]
    environment = os.environ | {"DLORG_SIGN_ON_SECRET": CLIENT_SECRET, "SSL_CERT_FILE": str(authority.file)}
    return listening([*command, "--config", "dlorg.toml"], port, town.folder / "log", cwd=town.folder, env=environment)


def new_key():
    return RSAKey.generate_key(2048, {"alg": "RS256", "kid": "first"})


class Glewlwyd:
    """The provider behind HTTPS, set up through its administration API. It insists on PKCE."""

    def __init__(self, address, authority, admin):
        self.address, self.issuer = address, f"{address}/api/oidc"
        self._authority, self._admin, self._callbacks = authority, admin, []
        self._call("POST", "auth/", username="admin", password="password")  # what its schema comes with
        users = admin.get("mod/user/database").json()
        for name, multiple in (("groups", True), ("nickname", False)):
            users["parameters"]["data-format"][name] = {"multiple": multiple, "read": True, "write": True}
        self._call("PUT", "mod/user/database", **users)
        self._call("PUT", "mod/user/database/reset")
        self.key = new_key()
        parameters = {
            "iss": self.issuer,
            "jwks-private": json.dumps({"keys": [self.key.as_dict(private=True)]}),
            "auth-type-code-enabled": True,
            "access-token-duration": 3600,
            "allowed-scope": SCOPES,
            "pkce-allowed": True,
            "pkce-required": True,
            "jwks-show": True,
            "secret-type": "public",
            "email-claim": "mandatory",
            "claims": [
                {"name": claim, "user-property": source, "type": "string", "mandatory": True}
                for claim, source in (("groups", "groups"), ("preferred_username", "nickname"))
            ],
        }
        self._call("POST", "mod/plugin/", module="oidc", name="oidc", display_name="OIDC", parameters=parameters)
        self._call("PUT", "scope/openid", display_name="openid", password_required=True, scheme={})
        for scope in SCOPES[1:]:
            self._call("POST", "scope/", name=scope, display_name=scope, password_required=True, scheme={})

    def allow(self, callback):
        """Register a redirect address for the client `dlorg`."""
        method, path = ("PUT", "client/dlorg") if self._callbacks else ("POST", "client/")
        self._callbacks.append(callback)
        fields = {"authorization_type": ["code"], "token_endpoint_auth_method": ["client_secret_basic"], "scope": []}
        secret = {"confidential": True, "password": CLIENT_SECRET, "enabled": True}
        self._call(method, path, client_id="dlorg", name="dlorg", redirect_uri=self._callbacks, **fields, **secret)

    def person(self, login, *groups, name=None):
        """Add or change a person, and give the consent that an organization's own applications have beforehand."""
        fields = {"username": login, "nickname": name or login, "email": f"{login}@example.org", "groups": groups}
        if self._admin.get(f"user/{login}").is_success:
            self._call("PUT", f"user/{login}", **fields, scope=SCOPES, enabled=True)
            return
        self._call("POST", "user/", **fields, scope=SCOPES, enabled=True, password=PASSWORD)
        with self._logged_in(login) as own:
            own.put("auth/grant/dlorg", json={"scope": " ".join(SCOPES)}).raise_for_status()

    def authorize(self, login, page):
        """Do what a person does on the login page, and return the address to which the provider sends them."""
        with self._logged_in(login) as own:
            return own.get(f"{page}&g_continue").headers["location"]

    @contextmanager
    def _logged_in(self, login):
        with self._authority.client(base_url=f"{self.address}/api/") as own:
            own.post("auth/", json={"username": login, "password": PASSWORD}).raise_for_status()
            yield own

    def _call(self, method, path, **body):
        response = self._admin.request(method, path, json=body)
        assert response.is_success, (path, response.status_code, response.text)


@contextmanager
def glewlwyd(folder, authority):
    command, inner, outer = program("glewlwyd"), free_port(), free_port()
    address = f"https://127.0.0.1:{outer}"
    with closing(sqlite3.connect(folder / "glewlwyd.sqlite")) as database:
        database.executescript(f"PRAGMA synchronous = OFF; {SCHEMA.read_text()}")
    webapp = shutil.copytree(WEBAPP, folder / "webapp", ignore=shutil.ignore_patterns("config.json"))
    shutil.copyfile(WEBAPP.with_name("templates") / "config.json", webapp / "config.json")
    modules = {"user": "user", "client": "client", "user_auth_scheme": "scheme", "plugin": "plugin"}
    kinds = {"html": "text/html", "css": "text/css", "js": "application/javascript", "json": "application/json"}
    media_types = ", ".join(f'{{extension=".{end}"; mime_type="{kind}"}}' for end, kind in kinds.items())
    (folder / "glewlwyd.conf").write_text(f"""
        port={inner}; bind_address="127.0.0.1"; external_url="{address}"; api_prefix="api"; login_url="login.html"
        log_mode="console"; log_level="WARNING"; admin_scope="g_admin"; profile_scope="g_profile"; cookie_secure=1
        {" ".join(f'{kind}_module_path="/usr/lib/glewlwyd/{path}";' for kind, path in modules.items())}
        static_files_path="{webapp}/"
        static_files_mime_types=({media_types})
        database={{type="sqlite3"; path="{folder}/glewlwyd.sqlite"}}
    """)
    with (
        listening([command, "--config-file", folder / "glewlwyd.conf"], inner, folder / "glewlwyd.log"),
        nginx(folder, authority, outer, inner),
        authority.client(base_url=f"{address}/api/") as admin,
    ):
        yield Glewlwyd(address, authority, admin)
