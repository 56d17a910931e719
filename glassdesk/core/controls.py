"""Defines what an admin sets for one tool, and for the whole install. docs/gate.md describes each setting."""

from typing import Annotated, Any, TypeVar

import regex
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.plain_problems import explain_faults
from glassdesk.core.tools import Effect, Policy

M = TypeVar("M", bound=BaseModel)

MAX_ABOUT_COMPANY_LENGTH = 4000

Count = Annotated[int, Field(ge=0, le=10**12)]
Amount = Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False)]
FieldName = Annotated[str, Field(min_length=1, max_length=64)]


class DailyLimit(BaseModel, frozen=True, extra="forbid"):
    argument: str = Field(min_length=1, max_length=200)
    max: Amount


class ToolSettings(BaseModel, frozen=True, extra="forbid"):
    """An admin sets these for a tool. A setting that is None keeps its default."""

    policy: Policy | None = None
    effect: Effect | None = None
    untrusted: bool | None = None
    outside: bool | None = None
    calls_per_minute: Count | None = None
    daily_limit: DailyLimit | None = None
    cache_seconds: Annotated[float, Field(ge=0, le=86_400)] | None = None
    fixture: Annotated[str, Field(max_length=100_000)] | None = None
    published: bool | None = None  # at /mcp
    # An app may reach those of its declared domains that are listed here.
    app_domains: Annotated[list[Annotated[str, Field(max_length=300)]], Field(max_length=200)] | None = None


def _check_pattern(pattern: str) -> str:
    try:
        matches_empty_text = regex.compile(pattern).search("")
    except (regex.error, RecursionError) as error:
        raise ValueError(
            _("%(pattern)s is not a regular expression (%(cause)s)", pattern=pattern, cause=error)
        ) from None
    if matches_empty_text:
        raise ValueError(_("%(pattern)s also matches empty text", pattern=pattern))
    return pattern


MaskPattern = Annotated[str, Field(max_length=500), AfterValidator(_check_pattern)]


class Controls(BaseModel, frozen=True, extra="forbid"):
    frozen: bool = False
    rehearsal: bool = False
    approval_hours: float = Field(24, gt=0, le=24 * 365)
    # These three limits apply to each user.
    calls_per_minute: Count | None = None
    daily_tokens: Count | None = None
    daily_cost: Amount | None = None
    masked_fields: tuple[FieldName, ...] = Field((), max_length=200)
    unmasked_fields: tuple[FieldName, ...] = Field((), max_length=200)
    masked_patterns: tuple[MaskPattern, ...] = Field((), max_length=50)
    # The model reads this in every chat.
    about_company: str = Field("", max_length=MAX_ABOUT_COMPANY_LENGTH)


def validate_as(model: type[M], values: dict[str, Any]) -> M:
    """Builds the model from these values, or raises `Invalid` with its problems in plain words."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = explain_faults(error.errors())
        raise Invalid(_("Nothing was saved: %(problem)s.", problem=problem)) from None
