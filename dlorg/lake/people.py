"""A person's own account, and what administrators do besides restricting."""

from collections.abc import Callable
from typing import NamedTuple

from dlorg.lake.views import Scope
from dlorg.records.people import Event, Hold, Token, User
from dlorg.store.accounts import Accounts
from dlorg.store.audit import list_events
from dlorg.store.holds import list_holds
from dlorg.store.registry import Registry


class Account:
    def __init__(self, registry: Registry, user: User) -> None:
        self._accounts, self._user = Accounts(registry), user

    def tokens(self) -> list[Token]:
        return self._accounts.tokens(self._user)

    def create_token(self, label: str) -> str:
        """Return its secret, which is stored nowhere."""
        return self._accounts.issue(self._user, label)

    def revoke_token(self, token_id: int) -> None:
        self._accounts.revoke(self._user, token_id)

    def end_session(self, secret: str) -> None:
        self._accounts.end_session(self._user, secret)


class RestrictionReport(NamedTuple):
    path: str
    teams: list[str]
    empty_teams: list[str]  # those that nobody is in
    datasets: int  # how many it covers
    held: list[Hold]  # what it covers away from its own path
    open_copies: list[str]  # ids of copies of its tables that no restriction covers


class Administration:
    """Exists only for an administrator, and logs every change under that name."""

    def __init__(self, registry: Registry, user: User, scope: Callable[[], Scope]) -> None:
        user.require("administrator")
        self._registry, self._accounts, self._name, self._scope = registry, Accounts(registry), user.name, scope

    def users(self) -> list[User]:
        return self._accounts.users()

    def user(self, name: str) -> User:
        return self._accounts.user(name)

    def teams(self) -> list[str]:
        """List the teams that anyone is in."""
        return sorted({team for user in self.users() for team in user.teams})

    def add_user(self, user: User, password: str) -> None:
        self._accounts.add(user, password, by=self._name)

    def change_user(self, user: User, password: str = "") -> None:
        """Set the role, the teams and, if one is given, the password: all of them or none."""
        self._accounts.change(user, password, by=self._name)

    def set_password(self, name: str, password: str) -> None:
        self._accounts.set_password(name, password, by=self._name)

    def set_disabled(self, name: str, disabled: bool) -> None:
        """Keep a user out, whatever the provider of single sign-on says of them, or let them in again."""
        self._accounts.set_disabled(name, disabled, by=self._name)

    def remove_user(self, name: str) -> None:
        self._accounts.remove(name, by=self._name)

    def audit_log(self, limit: int, before: int | None = None) -> list[Event]:
        """List events, newest first."""
        return list_events(self._registry, limit, before)

    def restrictions(self) -> list[RestrictionReport]:
        view, loaded, curation = self._scope()
        with self._registry.read() as db:
            holds = list_holds(db, loaded.snapshot, view.pending)
        rules, staffed = curation.restrictions, set(self.teams())
        covering = {path: places for key, path in view.paths.items() if (places := rules.covering(key))}
        reports = []
        for place, teams in rules.teams.items():
            covered = [view.ids[path] for path, places in covering.items() if place in places]
            families = [s.family for _, s in loaded.snapshot.summaries.stream(covered) if s.family]
            copies = {member.path for family in families for member in family.members if member.path not in covering}
            reports.append(
                RestrictionReport(
                    path=place,
                    teams=sorted(teams),
                    empty_teams=sorted(teams - staffed),
                    datasets=len(covered),
                    held=[hold for hold in holds if hold.rule == place],
                    open_copies=[view.ids[path] for path in sorted(copies)],
                )
            )
        return reports
