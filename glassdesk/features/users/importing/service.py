"""Previews a file of users, and applies what the preview showed."""

import asyncio
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from dataclasses import dataclass

from pydantic import BaseModel

from glassdesk.core.errors import GlassdeskError, Invalid, SetupError, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.core.uploads import check_kind_and_size, clean_uploaded_name
from glassdesk.core.users import User
from glassdesk.features.users.importing import queries
from glassdesk.features.users.importing.planning import Planner
from glassdesk.features.users.importing.shapes import MAX_FILE_BYTES, ImportPreview, PlannedRow, UserList
from glassdesk.features.users.service import USERS_AT_ONCE, UserAdmin
from glassdesk.runtime.accounts import Accounts
from glassdesk.store.db.database import Database
from glassdesk.toolbox.jobs.runner import JobRunner

READING_JOB = "glassdesk.features.users.jobs.read_list"
READING_SECONDS = 60
# The sealed plan comes back in one field of a form, which can hold a megabyte.
MAX_PLAN_LENGTH = 900_000


class _Plan(BaseModel):
    admin_id: str
    file_name: str
    rows: list[PlannedRow]


@dataclass(frozen=True)
class UserImport:
    db: Database
    settings: Settings
    accounts: Accounts
    user_admin: UserAdmin
    jobs: JobRunner

    async def preview(self, admin: User, file_name: str, content: bytes) -> ImportPreview:
        file_name = clean_uploaded_name(file_name)
        try:
            listed = await self._read(admin, file_name, content)
            return await asyncio.to_thread(self._make_preview, admin, file_name, listed, await self.accounts.listing())
        except GlassdeskError as error:
            raise type(error)(f"{file_name}: {error}") from None

    async def apply(self, admin: User, sealed_plan: str, may_change: bool, may_make_admins: bool) -> list[PlannedRow]:
        """Applies a preview's plan, and returns what became of each row. If it is cut short, it can be repeated."""
        plan = await asyncio.to_thread(self._open, admin, sealed_plan)
        outcomes = []
        due = []
        for row in plan.rows:
            if (row.action == "change" and not may_change) or (row.makes_admin and not may_make_admins):
                outcomes.append(row.model_copy(update={"action": "skipped"}))
            elif row.action in ("create", "change"):
                due.append(row)
            else:
                outcomes.append(row)
        for start in range(0, len(due), USERS_AT_ONCE):
            outcomes += await self.db.run(queries.apply_rows, due[start : start + USERS_AT_ONCE])
            self.accounts.changes.notify()
        counts = Counter[str](row.action for row in outcomes)
        await self.db.run(queries.record_import, plan.file_name, dict(counts))
        return sorted(outcomes, key=lambda row: row.line)

    async def _read(self, admin: User, file_name: str, content: bytes) -> UserList:
        if len(content) > MAX_FILE_BYTES:
            raise _too_large_error()
        check_kind_and_size(file_name, len(content))
        output = await self.jobs.run(admin.id, READING_JOB, READING_SECONDS, {"upload": content}, name=file_name)
        return UserList.model_validate(output.value)

    def _make_preview(self, admin: User, file_name: str, listed: UserList, users: list[User]) -> ImportPreview:
        planner = Planner(users, admin, self.user_admin.check_email)
        rows = [planner.plan(entry) for entry in listed.entries]
        notes = list(listed.notes)
        if planner.new_groups:
            notes.append(_("Nobody is in these groups yet: %(names)s.", names=", ".join(planner.new_groups)[:500]))
        if self.settings.oidc_issuer and any(row.action == "create" for row in rows):
            notes.append(
                _("These new users sign in with a password. Whoever uses single sign-on gets a separate account.")
            )
        plan = _Plan(admin_id=admin.id, file_name=file_name, rows=rows)
        sealed = self.db.vault.seal(b64encode(zlib.compress(plan.model_dump_json().encode())).decode())
        if len(sealed) > MAX_PLAN_LENGTH:
            raise _too_large_error()
        return ImportPreview(rows=rows, notes=notes, plan=sealed)

    def _open(self, admin: User, sealed: str) -> _Plan:
        unknown = Invalid(_("This is not a preview that you have made: preview the file again."))
        try:
            plan = _Plan.model_validate_json(zlib.decompress(b64decode(self.db.vault.open(sealed))))
        except (SetupError, TypeError, ValueError, zlib.error):
            raise unknown from None
        if plan.admin_id != admin.id:
            raise unknown
        return plan


def _too_large_error() -> TooLarge:
    return TooLarge(_("It is too large for one import: split it, or remove the columns that are not needed."))
