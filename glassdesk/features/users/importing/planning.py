"""Works out what each line of a file would do. It stores nothing."""

import unicodedata
from collections.abc import Callable, Sequence

from glassdesk.core.errors import Invalid
from glassdesk.core.i18n import _
from glassdesk.core.users import Role, User
from glassdesk.features.users.importing.shapes import Entry, PlannedRow, Profile
from glassdesk.runtime.accounts import check_name, clean_group_names
from glassdesk.text.name_lists import split_names

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("member", "user", "成员", "メンバー"), "member"),
    **dict.fromkeys(("admin", "administrator", "管理员", "管理者"), "admin"),
}


class Planner:
    """A planner takes the lines of one file, in their order."""

    def __init__(self, users: Sequence[User], admin: User, check_email: Callable[[str], None]) -> None:
        self._admin = admin
        self._check_email = check_email
        self._users = {user.name.lower(): user for user in users}
        self._owners_by_email = {user.email.lower(): user.name for user in users if user.email}
        self._spellings = {group.casefold(): group for user in users for group in user.groups}
        self._lines_by_name: dict[str, int] = {}
        self.new_groups: list[str] = []

    def plan(self, entry: Entry) -> PlannedRow:
        try:
            return self._plan(entry)
        except Invalid as error:
            return PlannedRow(line=entry.line, name=entry.name[:100], action="refused", cause=str(error))

    def _plan(self, entry: Entry) -> PlannedRow:
        self._check_line(entry)
        user = self._users.get(entry.name.lower())
        if user is None:
            after = self._read_profile(entry, Profile())
            self._take_up(entry.name, after)
            return PlannedRow(line=entry.line, name=entry.name, action="create", after=after)
        before = Profile.of(user)
        after = self._read_profile(entry, before)
        if after == before:
            return PlannedRow(line=entry.line, name=user.name, action="unchanged")
        self._check_change(user, after)
        self._take_up(user.name, after)
        return PlannedRow(line=entry.line, name=user.name, action="change", before=before, after=after)

    def _check_line(self, entry: Entry) -> None:
        if entry.has_extra_cells:
            raise Invalid(_("It has more cells than the header: put quotation marks around a list of groups."))
        if not entry.name:
            raise Invalid(_("It has no name."))
        check_name(entry.name)
        first_line = self._lines_by_name.setdefault(entry.name.lower(), entry.line)
        if first_line != entry.line:
            raise Invalid(_("Line %(n)d has the same name.", n=first_line))

    def _read_profile(self, entry: Entry, before: Profile) -> Profile:
        """Returns the profile with the line's values. An empty cell keeps what is there."""
        return Profile(
            email=self._read_email(entry.email, before.email),
            role=_read_role(entry.role, before.role),
            groups=self._read_groups(entry.groups, before.groups),
        )

    def _read_email(self, address: str, before: str | None) -> str | None:
        if not address or address.lower() == (before or "").lower():
            return before
        self._check_email(address)
        owner = self._owners_by_email.get(address.lower())
        if owner:
            raise Invalid(_("%(address)s is the address of %(name)s.", address=address, name=owner))
        return address

    def _read_groups(self, cell: str, before: tuple[str, ...]) -> tuple[str, ...]:
        groups = split_names(cell)
        is_same = {group.casefold() for group in groups} == {group.casefold() for group in before}
        if not groups or is_same:
            return before
        return tuple(clean_group_names(self._spellings.get(group.casefold(), group) for group in groups))

    def _check_change(self, user: User, after: Profile) -> None:
        if user.id == self._admin.id and after.role != user.role:
            raise Invalid(_("You cannot change your own role with a file."))
        if user.is_from_provider and (after.role, after.groups) != (user.role, user.groups):
            raise Invalid(_("They use single sign-on, so a file cannot set their role or their groups."))

    def _take_up(self, name: str, profile: Profile) -> None:
        """Notes what later lines must agree with."""
        if profile.email:
            self._owners_by_email[profile.email.lower()] = name
        for group in profile.groups:
            if group.casefold() not in self._spellings:
                self._spellings[group.casefold()] = group
                self.new_groups.append(group)


def _read_role(cell: str, before: Role) -> Role:
    if not cell:
        return before
    word = unicodedata.normalize("NFKC", cell).casefold()
    if word not in _ROLES:
        raise Invalid(_("%(role)s is not a role: write member or admin.", role=cell[:100]))
    return _ROLES[word]
