"""Defines the failures that a person can act on.

Each message says what went wrong and what to do, and is shown as it is. Stored jobs name these classes by their module,
so they cannot be renamed or moved.
"""


class GlassdeskError(Exception):
    pass


# The caller can mend these.


class Invalid(GlassdeskError):
    pass


class NotSignedIn(GlassdeskError):
    pass


class Forbidden(GlassdeskError):
    pass


class NotFound(GlassdeskError):
    """The thing does not exist, or belongs to someone else. The two cases are never told apart."""


class Conflict(GlassdeskError):
    pass


class TooLarge(GlassdeskError):
    pass


class TooFast(GlassdeskError):
    pass


class LimitReached(GlassdeskError):
    """A run has used up its tool calls or its time, or its user has used up the day's budget."""


# An admin, or the provider, can mend these.


class SetupError(GlassdeskError):
    pass


class StorageError(GlassdeskError):
    pass


class Unavailable(StorageError):
    """The database cannot be reached for now, and nothing was stored."""


class ModelError(GlassdeskError):
    pass


class ModelRefused(ModelError):
    """The model, or its provider's filter, would not answer. It is not asked again, and neither is the fallback."""
