"""A server's way into a lake: it turns a login, a session or a token into that person's `Access`."""

import secrets
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakSet

from dlorg.errors import DlorgError, ForbiddenError, NotFoundError
from dlorg.lake.access import ANONYMOUS, Access
from dlorg.lake.sandbox import Sandbox
from dlorg.lake.throttle import Throttle
from dlorg.lake.view import View
from dlorg.lake.views import Views
from dlorg.records.base import digest
from dlorg.records.people import Attempt, Clearance, User
from dlorg.settings.web import SignOnSettings, WebSettings
from dlorg.store.accounts import Accounts
from dlorg.store.audit import log
from dlorg.store.workspace import Workspace

if TYPE_CHECKING:
    from dlorg.lake.provider import Provider

DAY_S = 24 * 3600


class Backlog(NamedTuple):
    """Digests of people's work, which tell a server when a run is due."""

    uploads: str
    edits: str
    uploads_published: bool


class Gateway:
    """Shows nothing of the lake by itself."""

    def __init__(self, workspace: Workspace, settings: WebSettings) -> None:
        self.settings = settings
        self._provider = _provider(settings.sign_on) if settings.sign_on else None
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
        self.setup_token = secrets.token_urlsafe(24)
        return self._start_session(user, address)

    def log_in(self, name: str, password: str, address: str) -> str:
        """Return a session's secret."""
        return self._start_session(self._verify(name, password, address), address)

    def begin_sign_on(self, callback: str, *, ask_again: bool) -> tuple[str, Attempt]:
        """Return the provider's login page, which leads back to `callback`, and what `sign_on` will need then."""
        return self._configured_provider().begin(callback, ask_again=ask_again)

    def sign_on(self, callback: str, code: str, attempt: Attempt, address: str) -> str:
        """Ask the provider who this is, make their account follow their groups, and return a session's secret."""
        provider = self._configured_provider()
        identity, settings = provider.identify(callback, code, attempt), provider.settings
        groups = identity.groups or frozenset()
        try:
            if (role := settings.role_of(groups)) is None:
                self._accounts.shut_out(identity)
                unsent = f" (the provider sent no `{settings.groups_claim}` claim)" * (identity.groups is None)
                raise ForbiddenError(
                    f"{identity.name} is in no group that may use this catalog{unsent}; ask an administrator"
                )
            user = self._accounts.sign_on(identity, role, settings.teams_of(groups), settings.token_days * DAY_S)
        except ForbiddenError as refusal:
            reason = str(refusal).removesuffix("; ask an administrator")
            log(self._registry, self._accounts.name_of(identity), "fail to log in", f"{address}: {reason}")
            raise
        if user.may("administrator"):  # the printed link must not work again when the provider demotes them
            self.setup_token = secrets.token_urlsafe(24)
        return self._start_session(user, f"{address} by single sign-on")

    def change_password(self, name: str, old: str, new: str, address: str) -> str:
        """End the user's sessions, revoke their tokens, and return a new session's secret."""
        user = self._verify(name, old, address)
        self._accounts.set_password(user.name, new, by=user.name)
        return self._start_session(user, address)

    def warm_up(self, prepare: Callable[[Access], None]) -> None:
        """Take up a new run, and call `prepare` once for each view that a visitor may need.

        Requests are answered from the old run until the new one is ready.
        """
        views = self._views.newest()
        users = [*(user for user in self._accounts.users() if not user.disabled), *[ANONYMOUS] * self.settings.guests]
        try:
            for access in (self._access(views, user) for user in users):
                if access.view not in self._warm:
                    self._warm.add(access.view)
                    prepare(access)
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

    def _configured_provider(self) -> "Provider":
        if not self._provider:
            raise NotFoundError("this catalog has no single sign-on; log in with a password")
        return self._provider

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


def _provider(settings: SignOnSettings) -> "Provider":
    if not find_spec("authlib"):
        raise DlorgError("single sign-on needs Authlib; install dlorg with its `sso` extra: uv sync --extra sso")
    from dlorg.lake.provider import Provider

    return Provider(settings)
