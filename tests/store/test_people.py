import pytest

from dlorg.errors import DlorgError
from dlorg.records.catalog import Catalog, Page
from dlorg.records.people import PageName, User
from dlorg.store.accounts import Accounts
from dlorg.store.audit import audited, list_events
from dlorg.store.page_names import place_names
from dlorg.store.registry import Registry
from dlorg.store.restrictions import Restrictions, restrict

PASSWORD = "a long test password"


@pytest.fixture
def registry(tmp_path):
    return Registry(tmp_path / "registry.sqlite")


def test_accounts_keep_no_secret_and_one_administrator(registry, tmp_path):
    accounts, user = Accounts(registry), User(name="Admin", role="administrator")
    accounts.add(user, PASSWORD, by="test")
    token = accounts.issue(user, "script")
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("registry*"))
    assert b"$argon2id$" in stored and PASSWORD.encode() not in stored and token.encode() not in stored
    for mistake, message in (
        (lambda: accounts.add(User(name="admin"), PASSWORD, by="test"), "already"),
        (lambda: accounts.add(User(name="other"), "short", by="test"), "too short"),
        (lambda: accounts.remove("admin", by="test"), "only administrator"),
        (lambda: accounts.change(User(name="admin"), by="test"), "only administrator"),
    ):
        with pytest.raises(DlorgError, match=message):
            mistake()
    assert accounts.users() == [accounts.holder(token)] == [user]


def test_an_edit_that_fails_is_neither_kept_nor_logged(registry):
    with pytest.raises(ZeroDivisionError), audited(registry, "test", "restrict", "hr") as db:
        restrict(db, "hr", ["hr"])
        raise ZeroDivisionError
    with registry.read() as db:
        assert not Restrictions(db).teams and not list_events(registry, 10)


@pytest.mark.parametrize(
    ("pages", "expected"), [(["abc", "def"], ["0"]), (["ad", "bcf", "e"], ["1"]), (["adg", "beh", "cfi"], [])]
)
def test_a_pages_name_follows_its_tables(pages, expected):
    below = {str(number): Page(label="", tables=tuple(tables)) for number, tables in enumerate(pages)}
    catalog = Catalog(root="root", pages={"root": Page(label="", children=tuple(below)), **below})
    name = PageName(1, "an old page", "Ours", frozenset("abc"))
    assert [key for key, _ in place_names([name], catalog, {key: key for key in "abcdefghi"})] == expected
