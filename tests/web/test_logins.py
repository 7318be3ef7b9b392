import time

import pytest

from dlorg.errors import ThrottledError
from dlorg.lake import throttle
from dlorg.lake.owner import OwnerAccess
from tests.lake.town import RENTS
from tests.web.visiting import PASSWORD, ok


def log_in(client, name="editor", password=PASSWORD):
    return client.post("/api/session", json={"name": name, "password": password})


def test_a_session_ends_with_logging_out_and_with_time(open_web, monkeypatch):
    web = open_web()
    browser = web.client(Origin="http://localhost")
    cookie = log_in(browser).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert ok(browser.get("/api/me"))["role"] == "editor"
    with monkeypatch.context() as patch:
        later = time.time() + 13 * 3600
        patch.setattr(time, "time", lambda: later)
        assert web.site.gateway.admit(browser.cookies[web.site.cookie]) is None
    kept = web.client(Cookie=cookie.partition(";")[0])
    ok(kept.get("/api/me"))
    ok(browser.delete("/api/session"))
    assert kept.get("/api/me").status_code == 401


def test_guesses_are_limited_for_a_while(web, monkeypatch):
    answers = [log_in(web.client(), password=f"guess {n}").status_code for n in range(5)]
    assert answers == [403] * 5 and log_in(web.client(), "EDITOR").status_code == 429
    assert log_in(web.client(), PASSWORD, "editor").status_code == 403  # typed into the wrong boxes
    assert PASSWORD not in str(ok(web.administrator.get("/api/audit")))
    monkeypatch.setattr(throttle, "WINDOW_S", 0)
    ok(log_in(web.client()))


def test_a_new_password_ends_a_lock(web):
    assert [log_in(web.client(), password="a guess").status_code for _ in range(6)][-1] == 429
    OwnerAccess.of(web.workspace.root).administration.set_password("editor", "a fresh password")
    ok(log_in(web.client(), password="a fresh password"))


def test_an_address_is_locked_unless_it_is_the_proxys():
    limits = throttle.Throttle()
    for number in range(throttle.TRIES_PER_ADDRESS):
        for address in ("127.0.0.1", "192.0.2.7"):
            limits.attempt(f"name {number}", address)
    limits.attempt("editor", "127.0.0.1")
    limits.attempt("editor", "192.0.2.8")
    with pytest.raises(ThrottledError):
        limits.attempt("editor", "192.0.2.7")


def test_a_refused_change_to_a_user_changes_nothing(web):
    change = {"name": "viewer", "role": "administrator", "teams": [], "password": "short"}
    assert "too short" in web.administrator.put("/api/users", json=change).text
    assert ok(web.viewer.get("/api/me"))["role"] == "viewer"


def test_another_sites_page_cannot_write(web):
    browser = web.client()
    ok(log_in(browser))
    for headers in ({"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "null"}, {}):
        assert browser.patch(web.api(RENTS), json={"title": "Forged"}, headers=headers).status_code == 403
    assert ok(browser.get(web.api(RENTS)))["title"] == "Housing: rents"
    ok(browser.patch(web.api(RENTS), json={"title": "Ours"}, headers={"Sec-Fetch-Site": "same-origin"}))
    assert browser.get("/", headers={"Host": "rebound.example"}).status_code == 400
    assert "default-src 'self'" in browser.get("/").headers["content-security-policy"]


@pytest.mark.parametrize("target", ["//other.example", "/\\other.example", "https://other.example", "javascript:x"])
def test_a_login_leads_to_no_other_site(web, target):
    assert 'data-then="/"' in web.nobody.get("/login", params={"next": target}).text


def test_a_token_acts_as_its_owner_until_revoked(web):
    secret = ok(web.viewer.post("/api/tokens", json={"label": "nightly"}))["token"]
    script = web.client(Authorization=f"Bearer {secret}")
    token = ok(script.get("/api/tokens"))[-1]
    assert token["label"] == "nightly" and web.editor.delete(f"/api/tokens/{token['id']}").status_code == 404
    ok(web.viewer.delete(f"/api/tokens/{token['id']}"))
    assert script.get("/api/me").status_code == 401


def test_changes_to_a_user_hold_at_once(web):
    ok(web.administrator.put("/api/users", json={"name": "editor", "role": "viewer", "teams": []}))
    assert web.editor.patch(web.api(RENTS), json={"title": "Late"}).status_code == 403
    ok(web.viewer.put("/api/me/password", json={"old": PASSWORD, "new": "another long password"}))
    ok(web.administrator.delete("/api/users", params={"name": "treasurer"}))
    assert web.viewer.get("/api/me").status_code == web.treasurer.get("/api/me").status_code == 401


def test_setup_works_only_once(web):
    form = {"token": web.site.gateway.setup_token, "name": "second", "password": PASSWORD}
    assert web.nobody.post("/api/setup", json=form).status_code == 403
