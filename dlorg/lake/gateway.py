"""A server's way into a lake: it turns a password, a session or a token into that person's `Access`."""

import secrets
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakSet

from dlorg.errors import ForbiddenError
from dlorg.lake.access import ANONYMOUS, Access
from dlorg.lake.sandbox import Sandbox
from dlorg.lake.throttle import Throttle
from dlorg.lake.view import View
from dlorg.lake.views import Views
from dlorg.records.base import digest
from dlorg.records.people import Clearance, User
from dlorg.settings.web import WebSettings
from dlorg.store.accounts import Accounts
from dlorg.store.audit import log
from dlorg.store.workspace import Workspace


class Backlog(NamedTuple):
    """Digests of people's work, which tell a server when a run is due."""

    uploads: str
    edits: str
    uploads_published: bool


class Gateway:
    """Shows nothing of the lake by itself."""

    def __init__(self, workspace: Workspace, settings: WebSettings) -> None:
        self.settings = settings
        self.setup_token = secrets.token_urlsafe(24)
        self.key = digest(workspace.root)[:8]  # tells this workspace from others on the host
        self._registry, self._accounts = workspace.registry, Accounts(workspace.registry)
        self._views = Views(workspace).newest()
        self._sandbox, self._throttle = Sandbox(settings), Throttle()
        self._warm: WeakSet[View] = WeakSet()

    def admit(self, secret: str) -> Access | None:
        """Return the access of whoever holds this session or token, if it is valid."""
        user = self._accounts.holder(secret)
        return self._access(self._views, user) if user else None

    def admit_anonymous(self) -> Access | None:
        """Return the access of a viewer in no team, if the settings let people in without a login."""
        return self._access(self._views, ANONYMOUS) if self.settings.guests else None

    def has_administrator(self) -> bool:
        return self._accounts.has_administrator()

    def set_up(self, token: str, name: str, password: str, address: str) -> str:
        """Create the first administrator, and return a session's secret."""
        if self.has_administrator() or not secrets.compare_digest(token.encode(), self.setup_token.encode()):
            raise ForbiddenError("this setup link is not valid; use the one that `dlorg serve` printed, or log in")
        user = User(name=name, role="administrator")
        self._accounts.add(user, password, by=name)
        return self._start_session(user, address)

    def log_in(self, name: str, password: str, address: str) -> str:
        """Return a session's secret."""
        return self._start_session(self._verify(name, password, address), address)

    def change_password(self, name: str, old: str, new: str, address: str) -> str:
        """End the user's sessions, revoke their tokens, and return a new session's secret."""
        user = self._verify(name, old, address)
        self._accounts.set_password(user.name, new, by=user.name)
        return self._start_session(user, address)

    def warm_up(self, prepare: Callable[[View], None]) -> None:
        """Take up a new run, and call `prepare` once on each view that a visitor may need.

        Requests are answered from the old run until the new one is ready.
        """
        views = self._views.newest()
        users = [*self._accounts.users(), *[ANONYMOUS] * self.settings.guests]
        try:
            for view in {self._access(views, user).view for user in users}.difference(self._warm):
                self._warm.add(view)
                prepare(view)
        finally:
            self._views = views

    def prepare_sql(self) -> None:
        """Start the sandbox before the first query comes."""
        self._sandbox.prepare()

    def backlog(self) -> Backlog:
        _, loaded, curation = self._views.scope(Clearance(teams=None, personal=True))
        uploads = curation.uploads
        return Backlog(digest([u.id for u in uploads]), curation.digest, all(map(loaded.has_published, uploads)))

    def close(self) -> None:
        self._sandbox.close()

    def _access(self, views: Views, user: User) -> Access:
        return Access(views, user, mask_personal=self.settings.mask_personal, sandbox=self._sandbox)

    def _verify(self, name: str, password: str, address: str) -> User:
        # Guesses count against one password, so that a reset ends the lock, in whichever process it is made.
        account = f"{name.casefold()} {self._accounts.password_version(name)}"
        self._throttle.attempt(account, address)
        if user := self._accounts.verify(name, password):
            self._throttle.forgive(account)
            return user
        # A name that no one has may be a password, typed into the wrong box.
        known = next((user.name for user in self._accounts.users() if user.name.casefold() == name.casefold()), "")
        log(self._registry, known, "fail to log in", address)
        raise ForbiddenError("the name or the password is wrong")

    def _start_session(self, user: User, address: str) -> str:
        return self._accounts.issue(user, address, self.settings.session_hours * 3600)
