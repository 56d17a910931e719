"""Defines what a schedule has beside its work and its times: a condition, and the patterns of its files."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from glassdesk.core.i18n import _
from glassdesk.store.db.vault import Vault
from glassdesk.store.tables.automations import ScheduleRow


class ReportCondition(BaseModel, frozen=True, extra="forbid", str_strip_whitespace=True):
    """A run reports only if it finds rows, or only if the model finds that these words hold."""

    kind: Literal["rows", "words"]
    text: str = Field("", max_length=1000)

    @model_validator(mode="after")
    def _has_its_words(self) -> Self:
        if bool(self.text) != (self.kind == "words"):
            raise ValueError(_("a condition in words needs its text, and one on rows takes none"))
        return self


class FilePattern(BaseModel, frozen=True):
    input: str  # A message has no inputs, so its files are numbered.
    pattern: str
    may_repeat: bool = False  # The same file may be read at several firings.


class Options(BaseModel, frozen=True):
    """These are stored, so their fields must stay as they are."""

    condition: ReportCondition | None = None
    files: list[FilePattern] = []
    keep_periods: bool = False

    @classmethod
    def of(cls, row: ScheduleRow, vault: Vault) -> "Options":
        return cls(**vault.open(row.sealed_options)) if row.sealed_options else cls()
