"""Single sign-on against a real provider: in Chromium behind nginx, and without a browser for what can go wrong."""

import base64
import json
import time
import tomllib
from types import SimpleNamespace

import pytest
from authlib.integrations.httpx_client import OAuth2Client
from joserfc import jwt
from playwright.sync_api import expect

from dlorg.errors import DlorgError
from dlorg.lake.owner import OwnerAccess
from dlorg.lake.provider import groups_in
from dlorg.lake.throttle import TRIES_PER_ADDRESS
from dlorg.records.people import Identity, User
from dlorg.settings import load_settings
from dlorg.store.accounts import Accounts
from tests.lake.town import DEALS, published
from tests.manual.pages import blocks
from tests.web import servers
from tests.web.servers import CLIENT_SECRET, HOST, free_port
from tests.web.visiting import PASSWORD, ok

NAMES, SIGN_ON = (code for _, code in blocks("docs/sign-on.md", "toml"))


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return servers.Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def provider(tmp_path_factory, authority):
    with servers.glewlwyd(tmp_path_factory.mktemp("provider"), authority) as running:
        running.allow("http://localhost/login/callback")
        yield running


@pytest.fixture(params=["", "/lake"], ids=["root", "sub-path"])
def site(request, tmp_path, tmp_path_factory, authority, provider):
    """`dlorg serve` with the manual's settings, behind the manual's proxy, before anybody has an account."""
    town, inner, outer = published(tmp_path_factory.getbasetemp()).copy(tmp_path), free_port(), free_port()
    settings = f"{NAMES}base_path = '{request.param}'\n{SIGN_ON}"
    settings = settings.replace("catalog.example.org", HOST).replace("https://id.example.org", provider.issuer)
    (town.folder / "dlorg.toml").write_text(settings)
    address = f"https://{HOST}:{outer}{request.param}"
    provider.allow(f"{address}/login/callback")
    with servers.serving(town, inner, authority), servers.nginx(tmp_path, authority, outer, inner, request.param):
        yield SimpleNamespace(address=address, town=town, base_path=request.param)


def log_in_at_provider(page, login):
    page.get_by_role("link", name="Log in with your staff account").click()
    page.get_by_role("textbox", name="Login").fill(login)
    page.get_by_role("textbox", name="Password").fill(PASSWORD)
    page.get_by_role("button", name="OK").click()
    page.get_by_role("button", name="Continue").click()


def test_log_in_work_and_log_out_behind_the_proxy(browser, site, provider):
    provider.person("lead", "data-platform")
    provider.person("clerk", "data-stewards", "finance")
    deals = f"{site.address}/datasets/{site.town.open().table(DEALS).id}/columns?offset=0"
    with browser.new_context(ignore_https_errors=True) as own, browser.new_context(ignore_https_errors=True) as other:
        clerk, lead = own.new_page(), other.new_page()
        clerk.goto(deals)
        log_in_at_provider(clerk, "clerk")
        clerk.wait_for_url(deals)
        expect(clerk.get_by_role("heading", name="walrus_trade")).to_be_visible()
        (cookie,) = (cookie for cookie in own.cookies() if cookie["domain"] == HOST)
        assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, site.base_path or "/")

        clerk.get_by_role("link", name="Upload").click()  # more than the megabyte at which nginx stops by default
        content = b"%PDF-1.4\n" + b"x" * 2_000_000
        clerk.get_by_label("File").set_input_files({"name": "a.pdf", "mimeType": "application/pdf", "buffer": content})
        clerk.get_by_role("button", name="Upload").click()
        clerk.wait_for_url("**/datasets/*/edit")

        clerk.goto(f"{site.address}/sql?query=SELECT getenv('DLORG_SIGN_ON_SECRET')")
        clerk.get_by_role("button", name="Run").click()
        expect(clerk.get_by_role("alert")).to_contain_text("getenv")

        lead.goto(f"{site.address}/admin")
        log_in_at_provider(lead, "lead")
        expect(lead.locator(".entry", has_text="clerk")).to_contain_text("treasury")
        lead.goto(f"{site.address}/admin/audit")
        expect(lead.get_by_role("row").filter(has_text="127.0.0.1 by single sign-on")).to_have_count(2)

        clerk.goto(f"{site.address}/account")
        expect(clerk.get_by_label("New password")).to_have_count(0)
        clerk.get_by_role("button", name="Log out").click()
        clerk.wait_for_url("**/login")
        clerk.goto(deals)
        clerk.get_by_role("link", name="Log in with").click()
        expect(clerk.get_by_role("textbox", name="Password")).to_be_visible()  # although the provider still knows them
    assert CLIENT_SECRET not in (site.town.folder / "log").read_text()


@pytest.mark.parametrize("site", ["/lake"], indirect=True)
def test_other_peoples_failed_logins_lock_nobody_out_behind_the_proxy(site, authority):
    OwnerAccess.of(site.town.workspace).administration.add_user(User(name="local"), PASSWORD)
    with authority.client(base_url=site.address.replace(HOST, "127.0.0.1")) as client:
        for number in range(TRIES_PER_ADDRESS + 1):
            assert client.post("api/session", json={"name": f"typo {number}", "password": "x"}).status_code == 403
        ok(client.post("api/session", json={"name": "local", "password": PASSWORD}))


@pytest.fixture
def open_site(open_web, provider, authority, monkeypatch):
    monkeypatch.setenv("DLORG_SIGN_ON_SECRET", CLIENT_SECRET)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    manual = tomllib.loads(SIGN_ON)["web"]["sign_on"]
    return lambda **changes: open_web(sign_on=manual | {"issuer": provider.issuer} | changes)


def leave(web, provider, login, target="/"):
    """Return a client that has been at the provider, and the address at which that sends it back."""
    client = web.client(Origin="http://localhost")
    return client, provider.authorize(login, client.get("/login/start", params={"next": target}).headers["location"])


def log_in(web, provider, login):
    client, callback = leave(web, provider, login)
    return client, client.get(callback)


def events(web):
    return [(event["user"], event["action"], event["subject"]) for event in ok(web.administrator.get("/api/audit"))]


def test_role_and_teams_follow_the_groups_in_every_session_and_token(open_site, provider):
    web = open_site()
    provider.person("mover", "staff", "data-stewards", "audit")
    first, _ = log_in(web, provider, "mover")
    script = web.client(Authorization=f"Bearer {ok(first.post('/api/tokens', json={'label': 'job'}))['token']}")
    assert ok(script.get("/api/me"))["role"] == "editor" and ok(script.get(web.api(DEALS)))

    provider.person("mover", "staff", name="renamed")
    log_in(web, provider, "mover")
    for client in (first, script):
        me = ok(client.get("/api/me"))
        assert (me["name"], me["role"], me["teams"]) == ("mover", "viewer", [])
        assert client.get(web.api(DEALS)).status_code == 404
    assert ("single sign-on", "change user", "mover: viewer") in events(web)

    provider.person("mover", "alumni")
    refused, answer = log_in(web, provider, "mover")
    assert answer.status_code == 403 and "in no group that may use" in answer.text
    assert [client.get("/api/me").status_code for client in (first, script, refused)] == [401] * 3
    assert events(web)[0][:2] == ("mover", "fail to log in")


def test_tokens_stop_when_their_owner_stays_away(open_site, provider, monkeypatch):
    web = open_site()
    provider.person("leaver", "staff")
    token = ok(log_in(web, provider, "leaver")[0].post("/api/tokens", json={"label": "job"}))["token"]
    now = time.time()
    for days, works in ((6.9, True), (7.1, False)):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda days=days: now + days * 86400)
            assert bool(web.site.gateway.admit(token)) == works
            assert web.view()  # a local account's token goes on


def test_somebody_in_no_mapped_group_is_refused_unless_the_settings_say_otherwise(open_site, provider):
    web = open_site()
    provider.person("stranger")
    assert "sent no <code>groups</code> claim" in log_in(web, provider, "stranger")[1].text
    assert "stranger" not in [user["name"] for user in ok(web.administrator.get("/api/users"))]
    me = ok(log_in(open_site(others="viewer"), provider, "stranger")[0].get("/api/me"))
    assert (me["role"], me["teams"]) == ("viewer", [])


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("realm_access.roles", {"realm_access": {"roles": ["staff"]}}),
        ("https://example.org/groups", {"https://example.org/groups": ["staff"]}),
        ("group", {"group": "staff"}),
    ],
)
def test_groups_are_found_as_other_providers_send_them(name, claims):
    assert groups_in(claims, name) == {"staff"} and groups_in(claims, "groups") is None


def test_a_name_takes_over_no_account(open_site, provider):
    web = open_site()
    for login in ("first", "second"):
        provider.person(login, "staff", name="Administrator")
    found = [ok(log_in(web, provider, login)[0].get("/api/me")) for login in ("first", "second", "first")]
    assert [me["name"] for me in found] == ["Administrator (2)", "Administrator (3)", "Administrator (2)"]
    assert {me["role"] for me in found} == {"viewer"}
    ok(web.client().post("/api/session", json={"name": "administrator", "password": PASSWORD}))
    accounts = Accounts(web.workspace.registry)
    twins = [accounts.sign_on(Identity(issuer, "1", "twin", None), "viewer", (), 60) for issuer in ("a", "b")]
    assert [user.name for user in twins] == ["twin", "twin (2)"]


def test_the_providers_account_gets_no_password_and_no_role_by_hand(open_site, provider):
    web = open_site()
    provider.person("managed", "staff")
    client, _ = log_in(web, provider, "managed")
    change = {"name": "managed", "role": "editor", "teams": [], "password": PASSWORD}
    assert "single sign-on" in web.administrator.put("/api/users", json=change).text
    assert client.put("/api/me/password", json={"old": "", "new": PASSWORD}).status_code == 403
    assert web.client().post("/api/session", json={"name": "managed", "password": ""}).status_code == 403


def test_a_disabled_account_stays_out(open_site, provider):
    web = open_site()
    provider.person("barred", "data-platform")
    client, _ = log_in(web, provider, "barred")
    for name in ("barred", "viewer"):
        ok(web.administrator.put("/api/users/disabled", params={"name": name}))
    assert client.get("/api/me").status_code == web.viewer.get("/api/me").status_code == 401
    assert web.client().post("/api/session", json={"name": "viewer", "password": PASSWORD}).status_code == 403
    assert "leave them disabled" in web.administrator.delete("/api/users", params={"name": "barred"}).text
    assert "is disabled" in log_in(web, provider, "barred")[1].text
    assert "only administrator" in web.administrator.put("/api/users/disabled", params={"name": "administrator"}).text
    ok(web.administrator.delete("/api/users/disabled", params={"name": "barred"}))
    assert ok(log_in(web, provider, "barred")[0].get("/api/me"))["role"] == "administrator"


def test_an_administrators_login_ends_the_setup_link(open_site, provider):
    web = open_site()
    printed = web.site.gateway.setup_token
    provider.person("founder", "data-platform")
    ok(log_in(web, provider, "founder")[0].delete("/api/users", params={"name": "administrator"}))
    assert web.nobody.get("/setup").headers["location"] == "/"
    provider.person("founder", "staff")
    log_in(web, provider, "founder")
    form = {"token": printed, "name": "late", "password": PASSWORD}
    assert not web.site.gateway.has_administrator() and web.nobody.post("/api/setup", json=form).status_code == 403


def test_only_the_browser_that_began_a_login_finishes_it_and_only_once(open_site, provider):
    web = open_site()
    provider.person("owner", "staff")
    client, callback = leave(web, provider, "owner")
    other, _ = leave(web, provider, "owner")
    assert other.get(callback).status_code == 400 and other.get("/api/me").status_code == 401
    replay = web.client(Cookie="; ".join(f"{name}={value}" for name, value in client.cookies.items()))
    assert client.get(callback).status_code == 303
    assert "not accepted" in replay.get(callback).text and client.get(callback).status_code == 400


@pytest.mark.parametrize(("place", "complaint"), [(0, "nonce"), (1, "not accepted")], ids=["nonce", "PKCE"])
def test_a_code_of_another_attempt_is_refused(open_site, provider, place, complaint):
    web = open_site()
    provider.person("owner", "staff")
    client, callback = leave(web, provider, "owner")
    ((name, value),) = client.cookies.items()
    kept = json.loads(base64.urlsafe_b64decode(value.strip('"')))
    kept[place] = "x" * len(kept[place])
    answer = web.client(Cookie=f"{name}={base64.urlsafe_b64encode(json.dumps(kept).encode()).decode()}").get(callback)
    assert answer.status_code == 502 and complaint in answer.text and web.site.cookie not in answer.cookies


def test_an_id_token_must_be_the_providers_for_this_client_and_may_leave_the_rest_to_the_user_info(
    open_site, provider, monkeypatch
):
    def log_in_with(key=provider.key, **changes):
        def reissued(*arguments, **options):
            token = fetch_token(*arguments, **options)
            claims = jwt.decode(token["id_token"], provider.key).claims | changes
            kept = {name: value for name, value in claims.items() if value is not None}
            return token | {"id_token": jwt.encode({"alg": "RS256", "kid": key.kid}, kept, key)}

        monkeypatch.setattr(OAuth2Client, "fetch_token", reissued)
        return log_in(web, provider, "owner")[0].get("/api/me")

    web, fetch_token = open_site(), OAuth2Client.fetch_token
    provider.person("owner", "data-stewards")
    me = ok(log_in_with(groups=None, preferred_username=None, email=None))
    assert (me["name"], me["role"]) == ("owner", "editor")
    faults = [{"key": servers.new_key()}, {"iss": "https://other.example"}, {"aud": "other"}, {"exp": 1}]
    faults += [{"nonce": None}, {"sub": "somebody else", "groups": None}]
    assert [log_in_with(**fault).status_code for fault in faults] == [401] * len(faults)


def test_the_return_address_stays_on_the_site(open_site, provider):
    web = open_site()
    provider.person("owner", "staff")
    elsewhere = ["//other.example", "/\\other.example", "https://other.example", "/../wiki", "/%2E%2e/wiki", "/\t/x"]
    for target in [*elsewhere, "/search?q=a..b/../c"]:
        client, callback = leave(web, provider, "owner", target)
        assert client.get(callback).headers["location"] == ("/" if target in elsewhere else target)


def test_a_refusal_at_the_provider_is_shown_as_text(open_site):
    client = open_site().client()
    client.get("/login/start")
    state = next(iter(client.cookies)).rpartition("_")[2]
    answer = client.get("/login/callback", params={"state": state, "error": "denied", "error_description": "<b>no"})
    assert answer.status_code == 403 and "did not log you in (denied: &lt;b&gt;no)" in answer.text


def test_a_provider_that_is_down_or_set_up_wrongly_is_named(
    open_site, provider, authority, tmp_path, monkeypatch, caplog
):
    def first_step(**changes):
        answer = open_site(**changes).nobody.get("/login/start")
        assert answer.status_code == 502 and "Use a local account" in answer.text
        return answer.text

    proxy, nothing = free_port(), free_port()
    assert "cannot be reached" in first_step(issuer=f"https://127.0.0.1:{nothing}")
    with servers.nginx(tmp_path, authority, proxy, nothing):
        assert "is out of order (HTTP 502)" in first_step(issuer=f"https://127.0.0.1:{proxy}")
    assert "must check <code>issuer" in first_step(issuer=f"{provider.address}/api/misspelt")

    provider.person("owner", "staff")
    monkeypatch.setenv("DLORG_SIGN_ON_SECRET", "an-outdated-secret")
    caplog.set_level("DEBUG")
    page = log_in(open_site(), provider, "owner")[1].text
    assert "DLORG_SIGN_ON_SECRET" in page and "credentials" in caplog.text and "outdated" not in page + caplog.text
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate" in first_step()
    monkeypatch.delenv("DLORG_SIGN_ON_SECRET")
    with pytest.raises(DlorgError, match="secret in the variable DLORG_SIGN_ON_SECRET"):
        open_site()


@pytest.mark.parametrize(
    "line", ["client_secret = 'hunter2'", "client_secret_env = 'hunter2'", "issuer = 'http://id.example.org'"]
)
def test_unsafe_settings_are_refused_without_being_repeated(tmp_path, line):
    issuer = "" if line.startswith("issuer") else "issuer = 'https://id.example.org'"
    (tmp_path / "dlorg.toml").write_text(f"[web.sign_on]\nclient_id = 'dlorg'\n{issuer}\n{line}")
    with pytest.raises(DlorgError, match=line.split()[0]) as refusal:
        load_settings(tmp_path / "dlorg.toml")
    assert "hunter2" not in str(refusal.value)
