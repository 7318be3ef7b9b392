"""Users, their passwords and their tokens. Neither a password nor a token is stored, only its hash."""

import hashlib
import itertools
import json
import secrets
import sqlite3
import threading
import time

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from dlorg.errors import DlorgError, ForbiddenError, NotFoundError
from dlorg.records.people import Identity, Role, Token, User
from dlorg.store.audit import audited, record
from dlorg.store.registry import Registry

MIN_PASSWORD_CHARS = 10
PROVIDER = "single sign-on"  # who acts, in the audit log, when an account follows the provider's groups

_hasher = PasswordHasher()
_hashing = threading.Semaphore(2)  # each hash takes 64 MB


class Accounts:
    """`by` is who acts, for the audit log."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def users(self) -> list[User]:
        with self._registry.read() as db:
            return [_user(row) for row in db.execute("SELECT * FROM users ORDER BY name")]

    def user(self, name: str) -> User:
        with self._registry.read() as db:
            return _user(_row(db, name))

    def has_administrator(self) -> bool:
        with self._registry.read() as db:
            return _administrators(db) > 0

    def add(self, user: User, password: str, *, by: str) -> None:
        hashed = _hash(password)
        with audited(self._registry, by, "add user", _describe(user)) as db:
            row = (user.name, hashed, user.role, json.dumps(user.teams))
            if not db.execute(
                "INSERT OR IGNORE INTO users (name, password, role, teams) VALUES (?, ?, ?, ?)", row
            ).rowcount:
                raise DlorgError(f"there is a user {user.name!r} already; choose another name")

    def change(self, user: User, password: str = "", *, by: str) -> None:
        """Give an existing user this role, these teams and, if one is given, this password: all or none."""
        hashed = password and _hash(password)
        with audited(self._registry, by, "change user", _describe(user) + "; new password" * bool(hashed)) as db:
            if user.role != "administrator":
                _spare_last_administrator(db, user.name)
            row = (user.role, json.dumps(user.teams), _local_row(db, user.name)["name"])
            db.execute("UPDATE users SET role = ?, teams = ? WHERE name = ?", row)
            if hashed:
                _replace_password(db, user.name, hashed)

    def sign_on(self, identity: Identity, role: Role, teams: tuple[str, ...], confirmed_s: float) -> User:
        """Give the identity's account this role and these teams, and create it at its first login.

        An account is found by issuer and subject alone. A name that is taken gets a number, so none is taken over.
        """
        with self._registry.write() as db:
            row = _row_of(db, identity)
            if row and row["disabled"]:
                raise ForbiddenError("this account is disabled; ask an administrator")
            name = row["name"] if row else _free_name(db, identity.name)
            user = User(name=name, role=role, teams=teams, issuer=identity.issuer)
            if not row:
                values = (name, identity.issuer, identity.subject)
                db.execute(
                    "INSERT INTO users (name, issuer, subject, password, role, teams) VALUES (?, ?, ?, '', '', '')",
                    values,
                )
                record(db, PROVIDER, "add user", f"{_describe(user)}; subject {identity.subject} at {identity.issuer}")
            elif _user(row) != user:
                record(db, PROVIDER, "change user", _describe(user))
            _confirm(db, user, time.time() + confirmed_s)
        return user

    def shut_out(self, identity: Identity) -> None:
        """Take the role, the teams and the sessions from the identity's account, if any, and stop its API tokens."""
        with self._registry.write() as db:
            if (row := _row_of(db, identity)) and row["confirmed_until"]:
                _confirm(db, User(name=row["name"]), 0)
                db.execute("DELETE FROM tokens WHERE user = ? AND expires IS NOT NULL", (row["name"],))
                record(db, PROVIDER, "change user", f"{row['name']}: no access")

    def name_of(self, identity: Identity) -> str:
        """Return the name of the identity's account; empty if it has none."""
        with self._registry.read() as db:
            row = _row_of(db, identity)
        return row["name"] if row else ""

    def set_disabled(self, name: str, disabled: bool, *, by: str) -> None:
        """Disabling also ends the user's sessions and revokes their tokens."""
        with audited(self._registry, by, "disable user" if disabled else "enable user", name) as db:
            name = _row(db, name)["name"]
            if disabled:
                _spare_last_administrator(db, name)
                db.execute("DELETE FROM tokens WHERE user = ?", (name,))
            db.execute("UPDATE users SET disabled = ? WHERE name = ?", (disabled, name))

    def remove(self, name: str, *, by: str) -> None:
        with audited(self._registry, by, "remove user", name) as db:
            if _row(db, name)["issuer"] and _row(db, name)["disabled"]:
                raise DlorgError(f"removing {name} would let them in again by single sign-on; leave them disabled")
            _spare_last_administrator(db, name)
            db.execute("DELETE FROM users WHERE name = ?", (name,))

    def set_password(self, name: str, password: str, *, by: str) -> None:
        hashed = _hash(password)
        with audited(self._registry, by, "set password", name) as db:
            _replace_password(db, name, hashed)

    def password_version(self, name: str) -> str:
        """Return a text that changes whenever the user's password is set; empty if there is no such user."""
        with self._registry.read() as db:
            row = db.execute("SELECT password FROM users WHERE name = ?", (name,)).fetchone()
        return _digest(row[0]) if row else ""

    def verify(self, name: str, password: str) -> User | None:
        with self._registry.read() as db:
            row = db.execute("SELECT * FROM users WHERE name = ? AND issuer = '' AND NOT disabled", (name,)).fetchone()
        with _hashing:
            if row is None:
                _hasher.hash(password)  # take as long as for a name that exists
                return None
            try:
                _hasher.verify(row["password"], password)
            except VerifyMismatchError:
                return None
        return _user(row)

    def issue(self, user: User, label: str, session_s: float | None = None) -> str:
        """Return the secret of a new API token or, given its length, of a browser's session."""
        secret, now = f"dlorg_{secrets.token_urlsafe(32)}", time.time()
        with audited(self._registry, user.name, "log in" if session_s else "create token", label) as db:
            db.execute("DELETE FROM tokens WHERE expires < ?", (now,))
            row = (_digest(secret), user.name, label, now, session_s and now + session_s)
            db.execute("INSERT INTO tokens VALUES (NULL, ?, ?, ?, ?, ?)", row)
        return secret

    def holder(self, secret: str) -> User | None:
        with self._registry.read() as db:
            row = db.execute(
                "SELECT * FROM tokens JOIN users ON name = user"
                " WHERE digest = ?1 AND NOT disabled AND coalesce(expires > ?2, confirmed_until > ?2, true)",
                (_digest(secret), time.time()),
            ).fetchone()
        return _user(row) if row else None

    def tokens(self, user: User) -> list[Token]:
        with self._registry.read() as db:
            rows = db.execute("SELECT * FROM tokens WHERE user = ? AND expires IS NULL ORDER BY id", (user.name,))
            return [Token(**row) for row in rows]

    def revoke(self, user: User, token_id: int) -> None:
        label = next((token.label for token in self.tokens(user) if token.id == token_id), None)
        if label is None:
            raise NotFoundError(f"you have no token {token_id}")
        with audited(self._registry, user.name, "revoke token", label) as db:
            db.execute("DELETE FROM tokens WHERE user = ? AND id = ?", (user.name, token_id))

    def end_session(self, user: User, secret: str) -> None:
        with audited(self._registry, user.name, "log out", "") as db:
            db.execute("DELETE FROM tokens WHERE digest = ?", (_digest(secret),))


def _row(db: sqlite3.Connection, name: str) -> sqlite3.Row:
    if row := db.execute("SELECT * FROM users WHERE name = ?", (name,)).fetchone():
        return row
    raise NotFoundError(f"there is no user {name!r}; `dlorg users list` shows the names")


def _local_row(db: sqlite3.Connection, name: str) -> sqlite3.Row:
    row = _row(db, name)
    if row["issuer"]:
        raise DlorgError(f"{name} logs in by single sign-on; change their groups or their password at the provider")
    return row


def _row_of(db: sqlite3.Connection, identity: Identity) -> sqlite3.Row | None:
    key = (identity.issuer, identity.subject)
    return db.execute("SELECT * FROM users WHERE issuer = ? AND subject = ? AND issuer != ''", key).fetchone()


def _free_name(db: sqlite3.Connection, wanted: str) -> str:
    wanted = wanted[:90].strip()  # which leaves room for a number
    names = itertools.chain([wanted], (f"{wanted} ({number})" for number in itertools.count(2)))
    unreserved = (name for name in names if name.casefold() not in (PROVIDER, "anonymous"))
    return next(name for name in unreserved if not db.execute("SELECT 1 FROM users WHERE name = ?", (name,)).fetchone())


def _confirm(db: sqlite3.Connection, user: User, until: float) -> None:
    row = (user.role, json.dumps(user.teams), until, user.name)
    db.execute("UPDATE users SET role = ?, teams = ?, confirmed_until = ? WHERE name = ?", row)


def _replace_password(db: sqlite3.Connection, name: str, hashed: str) -> None:
    """Also end the user's sessions and revoke their tokens, which whoever knew the old password could hold."""
    name = _local_row(db, name)["name"]
    db.execute("UPDATE users SET password = ? WHERE name = ?", (hashed, name))
    db.execute("DELETE FROM tokens WHERE user = ?", (name,))


def _user(row: sqlite3.Row) -> User:
    teams = json.loads(row["teams"])
    return User(name=row["name"], role=row["role"], teams=teams, issuer=row["issuer"], disabled=row["disabled"])


def _describe(user: User) -> str:
    return f"{user.name}: {', '.join((user.role, *user.teams))}"


def _administrators(db: sqlite3.Connection) -> int:
    return db.execute("SELECT count(*) FROM users WHERE role = 'administrator' AND NOT disabled").fetchone()[0]


def _spare_last_administrator(db: sqlite3.Connection, name: str) -> None:
    row = _row(db, name)
    if row["role"] == "administrator" and not row["disabled"] and _administrators(db) == 1:
        raise DlorgError(f"{name} is the only administrator; make someone else one first")


def _hash(password: str) -> str:
    if len(password) < MIN_PASSWORD_CHARS:
        raise DlorgError(f"the password is too short; use at least {MIN_PASSWORD_CHARS} characters")
    with _hashing:
        return _hasher.hash(password)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
