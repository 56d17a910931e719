"""Maps each kind of failure to its HTTP status."""

from glassdesk.core import errors

_STATUSES = {
    errors.NotSignedIn: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.Invalid: 422,
    errors.TooFast: 429,
    errors.LimitReached: 429,
    errors.ModelError: 502,
    errors.ModelRefused: 502,
    errors.Unavailable: 503,
    errors.StorageError: 507,
}


def status_of(error: errors.GlassdeskError) -> int:
    return _STATUSES.get(type(error), 500)
