"""Who is told, and how it looks to them."""

import logging
import re

import pytest
from apprise.plugins.slack import NotifySlack

from dlorg.alerts.digest import Digest
from dlorg.alerts.notices import Notice
from dlorg.alerts.receivers import Receiver, Routes
from dlorg.alerts.sending import SendError
from dlorg.errors import DlorgError
from dlorg.settings import load_settings
from dlorg.settings.notify import NotifySettings
from dlorg_tasks.blocks import send
from tests.alerts.loopback import TOKEN, free_port

ODD = "<!channel> <@U1> <https://a.example|pay> <img src=x> *b* _i_ @here [x](y) {{ $HOME }} `\r\nBcc: eve@example.com"
ODD_DIGEST = Digest("lake", [Notice(event="dlorg.dataset.quarantined", problem="quarantined", path=ODD, why=ODD)])
SLACK = f"https://hooks.slack.com/services/T0000000A/B0000000B/{TOKEN}"


def to(url):
    return Receiver("test", "test", url)


@pytest.fixture(autouse=True)
def slack_on_loopback(hook, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", hook.address)


def test_slack_gets_no_mention_link_or_emphasis(hook):
    send(to(SLACK), ODD_DIGEST)
    (attachment,) = hook.take()[0]["attachments"]
    heading, entry = attachment["text"].splitlines()
    assert (attachment["title"], heading) == ("dlorg, lake: 1 set aside", "Set aside:")
    assert not re.search("[<>]|&[lg]t;", entry)
    assert not re.search(r"\*|_i_|@here|\[|`", re.sub("`[^`]+`", "", entry))
    assert hook.paths[0].endswith(TOKEN)


def test_a_webhook_gets_the_text_as_data_and_no_variable_is_filled_in(hook):
    send(to(hook.url), ODD_DIGEST)
    (message,) = hook.take()
    assert message["events"][0]["path"] == ODD
    assert ("{{ $HOME }}" in message["text"], "<" in message["text"]) == (True, False)


def test_mail_is_escaped_if_it_is_html_and_not_if_it_is_text(mailbox):
    send(to(mailbox.url), ODD_DIGEST)
    mail = mailbox.take()["data@example.org"]
    assert (mail["Subject"], mail["Bcc"]) == ("dlorg, lake: 1 set aside", None)
    page = mail.get_body(["html"]).get_content()
    assert set(re.findall(r"<(\w+|\W)", page)) == {"h3", "ul", "li", "p", "b", "/"}
    assert "&lt;img src=x&gt;" in page
    send(to(f"{mailbox.url}&format=text"), ODD_DIGEST)
    mail = mailbox.take()["data@example.org"]
    assert (mail.get_content_type(), "<img src=x> *b*" in mail.get_content()) == ("text/plain", True)


def test_a_long_digest_lists_the_first_of_each_kind():
    late = [Notice(event="dlorg.feed.late", problem="late", path=f"{n:04}.csv", why="x" * 9000) for n in range(5000)]
    digest = Digest("lake", [*late, *ODD_DIGEST.notices])
    assert digest.subject == "dlorg, lake: 1 set aside, 5,000 late"
    assert "and 4,988 more" in digest.body("text") and len(digest.body("text")) < 6000
    assert (len(digest.events()), digest.events()[0]["problem"]) == (200, "quarantined")


def test_no_secret_is_in_an_error_or_in_a_log(hook, mailbox, caplog):
    hook.status = 403
    caplog.set_level(logging.DEBUG)
    for url, words in [
        (hook.url, "status 403"),
        (SLACK, "status 403"),
        (mailbox.url.replace(TOKEN, f"not{TOKEN}"), "refused the login"),
        (f"mailto://dlorg:{TOKEN}@127.0.0.1:{free_port()}?from=a@example.org", "no connection"),
        (f"pigeon://{TOKEN}", "not understood"),
        ("", "variable is not set"),
    ]:
        with pytest.raises(SendError, match=words) as raised:
            send(to(url), ODD_DIGEST)
        assert TOKEN not in str(raised.value)
    assert [r.name for r in caplog.records if TOKEN in r.getMessage() and r.name != "mail.log"] == []


def test_no_secret_is_in_the_workspace(site, hook, mailbox, monkeypatch):
    monkeypatch.setenv("TEAM_MAIL", mailbox.url)
    site.configure(f"to = ['{hook.url}', '$TEAM_MAIL']")
    site.write("empty.csv", "")
    hook.status = 500
    assert site.run_and_send() == ["it answered with status 500"]
    assert list(mailbox.take()) == ["data@example.org"]
    assert [f for f in site.workspace.rglob("*") if f.is_file() and TOKEN.encode() in f.read_bytes()] == []


def test_a_mistaken_destination_is_refused_without_being_quoted(tmp_path):
    (tmp_path / "dlorg.toml").write_text(f"notify.to = 'hooks.example/{TOKEN}'")
    with pytest.raises(DlorgError, match=r"notify\.to.*give a URL") as raised:
        load_settings(tmp_path / "dlorg.toml")
    assert TOKEN not in str(raised.value)


def test_a_new_password_makes_no_new_receiver():
    def key(url):
        return Routes(NotifySettings(to=url)).for_everything[0].key

    assert key("mailtos://me:old@example.org?to=a@example.org") == key("mailtos://me:new@example.org?to=a@example.org")
    assert key("mailtos://me:old@example.org?to=a@example.org") != key("mailtos://me:old@example.org?to=b@example.org")


def test_owners_hear_of_their_own_and_the_lake_cannot_name_a_stranger(site, hook, mailbox):
    owners = {"a": "Ann <ann+lake@example.org>", "b": "eve@example.com", "c": "Finance", "d": "data@example.org"}
    for name, owner in owners.items():
        site.deliver(f"{name}/{name}.csv")
        site.write(f"{name}/datapackage.json", f'{{"owner": "{owner}", "resources": [{{"path": "{name}.csv"}}]}}')
    site.configure(
        f"to = '{mailbox.url}&cc=boss@example.org'\nowner_domains = ['example.org']\n"
        f"owners.finance = '{hook.url}/money'"
        "\ncatalog_url = 'https://catalog.example.org/'"
    )
    site.open().edit.describe("shop/orders.csv", owner="supplier@example.net")
    site.run_and_send()
    for path in ("shop/orders.csv", *(f"{name}/{name}.csv" for name in owners)):
        site.deliver(path, rows=2)
    mailbox.refused = {"supplier@example.net"}
    assert len(site.run_and_send()) == 1
    mails = mailbox.take()
    assert {recipients: mail["Subject"].split(": ")[1] for recipients, mail in mails.items()} == {
        "data@example.org,boss@example.org": "5 set aside",
        "ann+lake@example.org": "1 set aside",
    }
    link = f"https://catalog.example.org/datasets/{site.open().table('a/a.csv').id}"
    assert link in mails["ann+lake@example.org"].get_body(["html"]).get_content()
    assert hook.events() == [[("dlorg.dataset.quarantined", "c/c.csv")]]

    mailbox.refused = set()
    for told in (["supplier@example.net"], []):
        site.send()
        assert (list(mailbox.take()), hook.take()) == (told, [])


@pytest.mark.parametrize(
    "owner",
    ["eve@example.org.evil.example", "eve%evil.example@example.org", "eve@evil.example?x=@example.org", "example.org"],
)
def test_an_address_that_only_looks_like_one_of_ours_gets_no_mail(owner):
    routes = Routes(NotifySettings(to="mailto://127.0.0.1?from=a@example.org", owner_domains=["example.org"]))
    assert routes.of_owner(ODD_DIGEST.notices[0].replace(addressee=owner)) == []
    assert len(routes.of_owner(ODD_DIGEST.notices[0].replace(addressee="eve@example.org"))) == 1
