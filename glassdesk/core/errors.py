"""Failures that a person can act on. Each message says what went wrong and what to do, and is shown as is."""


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
    """Unknown, or someone else's: the two are never told apart."""


class Conflict(GlassdeskError):
    pass


class TooLarge(GlassdeskError):
    pass


class TooFast(GlassdeskError):
    pass


class LimitReached(GlassdeskError):
    """A run used up its tool calls or its time, or its user the day's budget."""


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
