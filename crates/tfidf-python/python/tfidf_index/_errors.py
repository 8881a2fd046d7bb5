"""The package's exceptions. Each is also a subclass of the corresponding built-in one."""


class TfidfError(Exception):
    """The base class. An error of the operating system is a plain `OSError`."""


class InputError(TfidfError, ValueError):
    """A document, query or option is not valid, or exceeds a limit."""


class DuplicateIdError(InputError):
    """One commit gives the same id to two documents."""


class UnknownIdError(TfidfError, KeyError):
    """No document has this id."""

    def __str__(self) -> str:
        # A KeyError puts its message in quotes.
        return Exception.__str__(self)


class NoIndexError(TfidfError, FileNotFoundError):
    """The directory contains no index."""


class NotEmptyError(TfidfError, FileExistsError):
    """The directory for a new index is not empty, and `overwrite` was not given."""


class BusyError(TfidfError):
    """Another writer has the index open."""


class DamagedError(TfidfError):
    """A file of the index is corrupt."""


class VersionError(TfidfError):
    """The index needs another release of this package."""


class DeadlineError(TfidfError, TimeoutError):
    """A search exceeded its `timeout`."""


class CancelledError(TfidfError):
    """A search was stopped by its `cancellation` token."""


class InputWarning(UserWarning):
    """Part of the input was skipped, or a field that was named is in no document."""
