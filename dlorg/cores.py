"""How much can run side by side."""

from functools import cache


@cache
def cores() -> int:
    """Return the number of cores that this process may use, within its affinity and its container's CPU quota."""
    from loky import cpu_count  # every command imports this module, and few of them ask

    return cpu_count()
