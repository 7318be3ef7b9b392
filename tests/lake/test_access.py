"""`Access` checks roles by itself, and front ends have no way around it."""

import ast
from pathlib import Path

import jinja2
import pytest

import dlorg
from dlorg.errors import ForbiddenError, NotFoundError
from dlorg.lake.access import ANONYMOUS, Access
from dlorg.lake.groups import BUILT_IN_GROUPINGS
from dlorg.lake.views import Views
from dlorg.records.people import User
from dlorg.store import curated
from dlorg.store.snapshot import FOLDERS
from dlorg.store.workspace import Workspace
from tests.lake.town import DEALS, MEMBERS, PERSONAL, RENTS

PACKAGE = Path(dlorg.__file__).parent
FRONT_ENDS = [*PACKAGE.glob("web/**/*.py"), PACKAGE / "cli/find.py", PACKAGE / "cli/quality.py"]
BEHIND_ACCESS = {"loaded", "curation", "snapshot", "workspace", "registry", "index", "parquet"}
PUBLIC_IN_NAME_ONLY = {"_asdict", "__name__"}


def access_of(town, user):
    return Access(Views(Workspace(town.workspace)), user, mask_personal=True, sandbox=None)


def reaches_past(attribute):
    is_private = attribute.startswith("_") and attribute not in PUBLIC_IN_NAME_ONLY
    return is_private or attribute in BEHIND_ACCESS or attribute in FOLDERS


def trespasses(source):
    """Imports of modules are checked by `lint-imports`."""
    for node in ast.walk(ast.parse(source)):
        if (
            isinstance(node, ast.Attribute)
            and ast.unparse(node.value) not in ("self", "super()")
            and reaches_past(node.attr)
        ):
            yield node.attr
        elif isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node).rpartition(".")[2] == "Lake":
            yield "Lake"
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("Access", "View", "Clearance"):
            yield ast.unparse(node.func)


def test_no_front_end_reaches_past_access():
    sample = "visit.view._loaded; dataset.parquet; dlorg.Lake(); Access(views, user); self._own"
    assert set(trespasses(sample)) == {"_loaded", "parquet", "Lake", "Access"}
    assert {file.name: found for file in FRONT_ENDS if (found := list(trespasses(file.read_text())))} == {}
    for file in PACKAGE.glob("web/templates/**/*.html"):
        nodes = jinja2.Environment().parse(file.read_text()).find_all(jinja2.nodes.Getattr)
        assert [node.attr for node in nodes if reaches_past(node.attr) and node.attr != "index"] == [], file


def test_roles_are_checked_without_any_route(town):
    viewer, editor = access_of(town, User(name="v")), access_of(town, User(name="e", role="editor"))
    for attempt in (
        lambda: viewer.edit,
        lambda: editor.administration,
        lambda: editor.edit.restrict("housing", ["treasury"]),
        lambda: editor.edit.lift("secret"),
        lambda: editor.edit.release(RENTS),
        lambda: access_of(town, ANONYMOUS).account,
    ):
        with pytest.raises(ForbiddenError):
            attempt()


def test_what_is_hidden_is_worked_out_once_until_a_restriction_changes(town, monkeypatch):
    views, edit = Views(Workspace(town.workspace)), town.open().edit

    def view_of(user):
        return Access(views, user, mask_personal=True, sandbox=None).view

    first = view_of(User(name="v"))
    edit.describe(RENTS, title="Leases", tags=["homes"])
    with monkeypatch.context() as patch:
        patch.setattr(curated, "Restrictions", None)
        second = view_of(User(name="w", role="editor", teams=["parks"]))
        assert town.open().search("leases")[0].path == RENTS
    assert second.table(RENTS).notes.title == "Leases" and second.groups["Tag"]["homes"] == {RENTS}
    assert second.catalog is first.catalog and second.under is first.under
    edit.restrict("housing", ["treasury"])
    third = view_of(User(name="v"))
    assert RENTS in first.under["root"] - third.under["root"] and "homes" not in third.groups["Tag"]


def test_groups_are_those_of_a_plain_pass_over_what_the_reader_sees(town):
    edit = town.open().edit
    edit.describe(MEMBERS, tags=["clubs"])
    edit.describe(DEALS, tags=["clubs", "ivory"])
    edit.upload(town.files / MEMBERS, "again.csv")
    for user in (User(name="v"), User(name="t", teams=["treasury"])):
        view, plain = access_of(town, user).view, {grouping: {} for grouping in BUILT_IN_GROUPINGS}
        for dataset in map(view.dataset, view.paths):
            for grouping, groups_of in BUILT_IN_GROUPINGS.items():
                for name in groups_of(dataset.summary):
                    plain[grouping].setdefault(name, set()).add(dataset.path)
        assert view.groups == plain and ("has copies" in plain["Status"]) == bool(user.teams)


def test_rows_are_hidden_masked_and_logged_without_any_route(town):
    viewer, ids = access_of(town, User(name="v")), town.open().view.ids
    for attempt in (viewer.versions, viewer.original_refusal, viewer.view.related, lambda key: viewer.preview(key, 1)):
        with pytest.raises(NotFoundError):
            attempt(ids[DEALS])
    content = b"".join(viewer.download(ids[MEMBERS], "csv").content).decode()
    assert "choir" in content and PERSONAL not in content
    (event,) = access_of(town, User(name="a", role="administrator")).administration.audit_log(1)
    assert (event.user, event.action, event.subject) == ("v", "download", f"{MEMBERS} as csv")
