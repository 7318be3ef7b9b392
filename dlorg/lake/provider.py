"""Ask an OpenID Connect provider who somebody is, by the authorization code flow with PKCE."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from joserfc.errors import JoseError

from dlorg.errors import DlorgError, ProviderError
from dlorg.records.people import Attempt, Identity
from dlorg.settings.web import SignOnSettings

TIMEOUT_S = 5
NAME_CLAIMS = ("preferred_username", "email", "name", "sub")  # the first that is there names a new account


class _Client(OAuth2Mixin, OpenIDMixin, BaseApp):
    """Authlib's client for web frameworks, without a framework."""

    client_cls = OAuth2Client


class Provider:
    """Fetches the provider's endpoints and keys for each login, so an outage or a new key leaves nothing stale."""

    def __init__(self, settings: SignOnSettings) -> None:
        self.settings = settings
        self._secret = os.environ.get(settings.client_secret_env, "").strip()
        if not self._secret:
            raise DlorgError(f"single sign-on needs the client's secret in the variable {settings.client_secret_env}")

    def begin(self, callback: str, *, ask_again: bool) -> tuple[str, Attempt]:
        """Return the provider's login page. With `ask_again`, a session that is still open there does not count."""
        with self._connected() as client:
            made = client.create_authorization_url(callback, **({"prompt": "login"} if ask_again else {}))
        return made["url"], Attempt(made["state"], made["nonce"], made["code_verifier"])

    def identify(self, callback: str, code: str, attempt: Attempt) -> Identity:
        """Redeem the code that the browser brought back, and check the ID token's signature and claims."""
        groups_claim = self.settings.groups_claim
        with self._connected() as client:
            token = client.fetch_access_token(callback, code=code, code_verifier=attempt.code_verifier)
            claims: Mapping[str, Any] | None = client.parse_id_token(token, attempt.nonce)
            if claims is None:
                raise ValueError("it has no ID token")
            # Some providers put nothing but the subject into the ID token.
            is_complete = groups_in(claims, groups_claim) is not None and _name(claims) != claims["sub"]
            if not is_complete and "userinfo_endpoint" in client.server_metadata:
                claims = {**client.userinfo(token={**token, "userinfo": claims}), **claims}
            return Identity(claims["iss"], str(claims["sub"]), _name(claims), groups_in(claims, groups_claim))

    @contextmanager
    def _connected(self) -> Iterator[_Client]:
        """Yield a client that knows the provider's endpoints, and turn whatever goes wrong into one line."""
        settings = self.settings
        client = _Client(
            FrameworkIntegration("dlorg"),
            client_id=settings.client_id,
            client_secret=self._secret,
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": " ".join(dict.fromkeys(("openid", *settings.scopes))),
                "code_challenge_method": "S256",
                "timeout": TIMEOUT_S,
            },
            compliance_fix=lambda session: session.register_compliance_hook("access_token_response", _unless_refused),
        )
        try:
            methods = client.load_server_metadata().get("token_endpoint_auth_methods_supported", ())
            if "client_secret_post" in methods and "client_secret_basic" not in methods:
                client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
            yield client
        except (httpx2.HTTPError, AuthlibBaseError, JoseError, KeyError, RuntimeError, ValueError) as error:
            # The cause is dropped, and the text cleaned, because a provider's answer may quote the request.
            raise ProviderError(self._explain(error, client).replace(self._secret, "***")) from None

    def _explain(self, error: Exception, client: _Client) -> str:
        settings, code = self.settings, getattr(error, "error", "")
        provider = f"the sign-on provider at {settings.issuer}"
        if isinstance(error, httpx2.TransportError):
            return f"{provider} cannot be reached ({error}); try again later, or tell an administrator"
        status = error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else 0
        cause = f"HTTP {status}" if status else error
        if status >= 500:
            return f"{provider} is out of order ({cause}); try again later, or tell an administrator"
        if "token_endpoint" not in client.server_metadata:
            return f"there is no sign-on provider at {settings.issuer} ({cause}); an administrator must check `issuer`"
        if code in ("invalid_client", "unauthorized_client"):
            remedy = f"an administrator must check `client_id` and {settings.client_secret_env}"
            return f"{provider} does not accept this catalog's credentials; {remedy}"
        return f"the answer of {provider} was not accepted ({cause}); try again, or tell an administrator"


def groups_in(claims: Mapping[str, Any], name: str) -> frozenset[str] | None:
    """Read the claim of that name or, as in `realm_access.roles`, the one at that path."""
    found: Any = claims
    for key in [name] if name in claims else name.split("."):
        found = found.get(key) if isinstance(found, Mapping) else None
    if found is None:
        return None
    return frozenset(map(str, found if isinstance(found, list | dict) else [found]))


def _unless_refused(response: httpx2.Response) -> httpx2.Response:
    """Give the standard's error to a bare 401 or 403 of the token endpoint, which some providers send."""
    if response.status_code in (401, 403) and not response.content:
        raise AuthlibBaseError("invalid_client")
    return response


def _name(claims: Mapping[str, Any]) -> str:
    names = ("".join(filter(str.isprintable, str(claims.get(key) or ""))).strip() for key in NAME_CLAIMS)
    return next(filter(None, names), "user")
