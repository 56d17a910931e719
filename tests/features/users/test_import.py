"""An admin sees what a file of users would do, and then gets just that."""

import csv
import io
from base64 import b64decode

import lxml.html
import pytest
import xlsxwriter

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.features.users.importing.service import UserImport
from glassdesk.features.users.importing.shapes import MAX_USERS, Profile
from glassdesk.features.users.jobs import read_list
from glassdesk.features.users.service import UserAdmin

CLEAN = 'name,email,role,groups\nana,ana@example.com,admin,"財務, 営業"\n007,bond@example.com,,\n'


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Runs the job in the test's own process."""
    monkeypatch.chdir(tmp_path)

    def read(content, name="users.csv"):
        (tmp_path / "upload").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_list.run(name)

    return read


def values_of(listed):
    return [[entry[field] for field in ("name", "email", "role", "groups")] for entry in listed["entries"]]


def as_workbook():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        book.add_worksheet("Notes").write("A1", "For IT")
        sheet = book.add_worksheet("Staff")
        for number, row in enumerate(csv.reader(io.StringIO(CLEAN))):
            sheet.write_row(number + 2, 1, row)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("name,email,role,groups", "ユーザー名,メールアドレス,役割,グループ").encode("cp932"),
        "Staff list\n\n Groups ;User name;E-Mail;ROLE;;\n"
        "財務, 営業;ana;ana@example.com;admin;;\n;;;\n;007;bond@example.com",
        as_workbook(),
    ],
    ids=["utf-16", "excel", "japanese", "by hand", "workbook"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    assert values_of(read(content)) == [
        ["ana", "ana@example.com", "admin", "財務, 営業"],
        ["007", "bond@example.com", "", ""],
    ]


def test_people_with_full_names_sign_in_by_their_address(read):
    listed = read("Name,Email,Password\nAna Silva,ana@example.com,hunter22\n")
    assert values_of(listed) == [["ana@example.com", "ana@example.com", "", ""]]
    assert listed["notes"][-1] == "These columns were not used: Name, Password."


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        ("ana,ana@example.com,user\n", Invalid, "no column headed name or email"),
        ("name,email\n", Invalid, "no users below"),
        ('name\nana\n"ben\n', Invalid, "Line 3 has a stray quotation mark"),
        ("name\n" + "a\n" * (MAX_USERS + 1), TooLarge, "more than 5,000 users"),
    ],
    ids=["no header", "no rows", "quote", "too many"],
)
def test_a_file_that_cannot_be_read_says_why(read, content, error, cause):
    with pytest.raises(error, match=cause):
        read(content)


async def profiles(runtime):
    return {user.name: Profile.of(user) for user in await runtime.accounts.listing()}


async def test_each_refused_line_has_its_cause_and_a_preview_stores_nothing(runtime, admin):
    await runtime.accounts.create("ben", "member", groups=["Sales"])
    await runtime.service(UserAdmin).set_email("ben", "ben@example.com")
    await runtime.accounts.sign_in_from_provider("idp 1", "sso", None, ["IT"])
    before = await profiles(runtime)
    lines = {
        "ana,,,sales、Lab": None,
        "BEN,,Ｍｅｍｂｅｒ,SALES": None,
        "Ana,,,": "Line 2 has the same name",
        "=1+1,,,": "A name has up to 100 letters",
        "cai,cai@,,": "not one plain mail address",
        "dan,BEN@example.com,,": "is the address of ben",
        "eve,,owner,": "owner is not a role",
        "fay,,,Sales,Lab": "more cells than the header",
        "admin,,member,": "your own role",
        "sso,,admin,": "single sign-on",
    }
    content = "\n".join(["name,email,role,groups", *lines]).encode()
    preview = await runtime.service(UserImport).preview(admin, "users.csv", content)

    ana, ben, *refused = preview.rows
    assert (ana.action, ana.after.groups, ben.action) == ("create", ("Lab", "Sales"), "unchanged")
    for line, (row, cause) in enumerate(zip(refused, list(lines.values())[2:], strict=True), 4):
        assert (row.line, row.action) == (line, "refused")
        assert cause in row.cause
    assert preview.notes == ["Nobody is in these groups yet: Lab."]
    assert await profiles(runtime) == before


async def test_nobody_is_changed_or_made_an_admin_unasked_or_unseen(runtime, admin):
    for name in ("ben", "cai", "dan"):
        await runtime.accounts.create(name, "member", groups=["Sales"])
    importer = runtime.service(UserImport)
    content = b"name,role,groups\nana,admin,\nben,,Lab\ncai,admin,\ndan,,Lab\n"
    plan = (await importer.preview(admin, "users.csv", content)).plan
    before = await profiles(runtime)

    async def apply(may_change, may_make_admins):
        return [row.action for row in await importer.apply(admin, plan, may_change, may_make_admins)]

    assert await apply(False, False) == ["skipped"] * 4
    assert await profiles(runtime) == before
    await runtime.accounts.change("dan", groups=["Board"])
    assert await apply(True, False) == ["skipped", "change", "skipped", "refused"]
    assert await apply(True, True) == ["create", "refused", "change", "refused"]
    assert await profiles(runtime) == before | {
        "ana": Profile(role="admin"),
        "ben": Profile(groups=["Lab"]),
        "cai": Profile(role="admin", groups=["Sales"]),
        "dan": Profile(groups=["Board"]),
    }
    for who, sealed in ((await runtime.accounts.named("ana"), plan), (admin, plan[:-9]), (admin, "計画")):
        with pytest.raises(Invalid, match="preview the file again"):
            await importer.apply(who, sealed, True, True)


async def test_the_download_of_links_keeps_text_as_text(pages):
    csrf = (await pages.form("/admin/users/import", "preview")).fields["csrf"]
    file = {"file": ("users.csv", b"name,email\n007,=cmd@example.com\n")}
    preview = await pages.post("/admin/users/import/preview", data={"csrf": csrf}, files=file)
    [plan] = lxml.html.fromstring(preview.text).xpath("//input[@name='plan']/@value")
    done = await pages.post("/admin/users/import/apply", data={"csrf": csrf, "plan": plan})

    [download] = lxml.html.fromstring(done.text).xpath("//a[@download]/@href")
    [row] = csv.DictReader(io.StringIO(b64decode(download.partition(",")[2]).decode("utf-8-sig")))
    assert (row["name"], row["email"]) == ("'007", "'=cmd@example.com")
    assert "007" in (await pages.get(row["link"])).text


async def test_the_list_of_users_can_be_searched_and_a_save_stays_in_the_search(runtime, pages):
    await runtime.accounts.create("ana", "member", groups=["Sales"])
    saved = await (await pages.form("/admin/users?find=SALES", "users/ana?")).send(groups="Sales、営業")
    assert lxml.html.fromstring(saved.text).xpath("//main//summary/strong/text()") == ["ana"]
    assert (await runtime.accounts.named("ana")).groups == ("Sales", "営業")
