"""Load a database's password from a Prefect block. Prefect is imported only then."""

from dlorg.errors import DlorgError


def load_secret(name: str) -> str:
    """Return the value of a `Secret` block on the configured server, or else on dlorg's own."""
    from prefect.blocks.system import Secret

    from dlorg_flows.server.connect import prefect_api

    with prefect_api():
        try:
            return str(Secret.load(name, _sync=True).get())  # type: ignore[call-arg, union-attr]
        except ValueError:
            raise DlorgError(f"Prefect has no Secret block {name!r}; create it, or correct password_block") from None
