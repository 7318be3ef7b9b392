"""Errors that a user can act on."""


class DlorgError(Exception):
    """A mistake in the input or the setup. The message is one line that names the input and the remedy."""


class TransientError(DlorgError):
    """A fault that may pass by itself, such as a dropped connection. Nothing else is retried."""


class NotFoundError(DlorgError):
    """What was asked for does not exist, or is hidden from this reader. The message is the same for both."""


class ForbiddenError(DlorgError):
    """The person's role, or a mask, does not allow what was asked for."""


class DamagedError(DlorgError):
    """A derived file is damaged. The next run rebuilds it."""


class RemovedError(NotFoundError):
    """The dataset has left the lake."""


class ThrottledError(DlorgError):
    """Too many logins have failed of late."""


class ProviderError(DlorgError):
    """The provider of single sign-on is out of reach, is set up wrongly, or gave an answer that cannot be trusted."""


class StaleDataWarning(UserWarning):
    """A table's newest version was set aside, so its rows are those of the last good one."""
