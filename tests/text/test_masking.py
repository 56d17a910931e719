import csv
import io
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.core import rows
from glassdesk.core.controls import Controls, validate_as
from glassdesk.core.errors import Invalid
from glassdesk.gate.redaction import unmask_edit
from glassdesk.text.masking import unstructured
from glassdesk.text.masking.masker import Masker
from glassdesk.text.masking.masks import MASK
from glassdesk.text.masking.placeholders import Issuer, Secret, put_back

MASKER = Masker.of(Controls(masked_fields=["給与"], masked_patterns=[r"\d{3}-\d{2}-\d{4}"]))
DEFAULT = Masker.of(Controls())


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (
            'It said {"a": [{"Api-Key" : "x\\"y", "n": 1.50}]} then',
            'It said {"a": [{"Api-Key" : "#", "n": 1.50}]} then',
        ),
        ('{"secret": {"a": ["}"]}, "token": 12, "b": 1}', '{"secret": {"a": ["#"]}, "token": "#", "b": 1}'),
        ("{'password': 'it is', 'b': 1}", "{'password': '#', 'b': 1}"),
        ('{"password": "cut of', '{"password": "#'),
        ("user: a\npassword: two words\nnext: b", "user: a\npassword: #\nnext: b"),
        ("See /a?token=abc&page=2", "See /a?token=#&page=2"),
        ("Sent with Authorization: Bearer abc.def today", "Sent with Authorization: # today"),
        (json.dumps({"給与": 5}), json.dumps({"給与": "#"})),
        ("Paid by 4111 1111 1111 1111, or 3782-822463-10005.", "Paid by #1111, or #0005."),
        ("卡号5555555555554444已扣款", "卡号#4444已扣款"),
        ('{"card": 4111111111111111}', '{"card": "#1111"}'),
        ("4111\u00a01111\u00a01111\u00a01111 ４１１１１１１１１１１１１１１１", "#1111 #1111"),
        ('{"card": 4111111111111111.0}', '{"card": "#1111"}'),
        ("Visa 4222222222222", "Visa #2222"),
        ("a:\n  secret: |\n    one\n\n    two\n  next: b", "a:\n  secret: #\n  next: b"),
        ("private_key: -----BEGIN KEY-----\nMII\n-----END KEY-----\nnext: b", "private_key: #\nnext: b"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY-----\nnext", "#\nnext"),
        ("{'password': b'it is'}", "{'password': b'#'}"),
        ("password==abc", "password=#"),
        ("Password=a;b&c;User ID=d", "Password=#;User ID=d"),
        (
            "<a><password>it is</password> <n:token>b</n:token></a>",
            "<a><password>#</password> <n:token>#</n:token></a>",
        ),
        *((f"So {key}x it is", f"So {key}# it is") for key in ("token:", "token : ", "token:\t", "token  = ")),
        ("- **Password:** it is\n- **Token**: b", "- **Password:** #\n- **Token**: #"),
        ("SSN 078-05-1120", "SSN #"),
        ("DB_PASSWORD=a,b'c\nexport GITHUB_TOKEN=x1y2\nPORT=5", "DB_PASSWORD=#\nexport GITHUB_TOKEN=#\nPORT=5"),
        ("PGPASSWORD=x1 psql --password y2 -h db", "PGPASSWORD=# psql --password # -h db"),
        ("Use postgresql://app:p@ss@db:5432/crm now", "Use postgresql://app:#@db:5432/crm now"),
        ("The API key: k123, and ghp_" + "a1" * 18, "The API key: #, and #"),
        ('log {\\"password\\": \\"it is\\", \\"n\\": 1}', 'log {\\"password\\": \\"#\\", \\"n\\": 1}'),
        (
            'name,password,n\r\nAnn,"a,""b",1\r\nBo,,2\r\n\r\nCy,c,3',
            'name,password,n\r\nAnn,"#",1\r\nBo,,2\r\n\r\nCy,#,3',
        ),
        ("Users:\nname\tDB Password\nAnn\tit is\nThe end", "Users:\nname\tDB Password\nAnn\t#\nThe end"),
        *(
            (text.replace("#", "x1y2"), text)
            for text in (
                "Export of users, March\nuser,password\nann,#\nbob,#\n",
                "@@ -1,7 +1,7 @@\n user,password,n\n-u1,#,1\n+u1,#,2\n",
                "Users,,\nuser,password,n\nann,#\nbob,#,2\n",
                "user,Password (temp),created (UTC+01:00)\nann,#,1\n",
                "+----+----------+\n| id | password |\n+----+----------+\n|  1 | #    |\n+----+----------+\n",
                "- name: DB_PASSWORD\n  value: #\n- name: PORT\n  value: 5",
                "define('DB_PASSWORD', '#'); $cfg['password'] = '#'; get(['password', 'user'])",
                '<add key="DbPassword" value="#"/><add key="Port" value="5"/>',
                "DB_PASSWORD_PROD=#\nPASSWORD_1=#\ndb_pass=#\nAccountKey=#;Name=a",
                "smtp:\n  pass: #\n  password:\n    #\n  port: 5",
            )
        ),
        ("DB_PASSWORD=two words\nOPENAI_KEY=sk-" + "a1" * 24, "DB_PASSWORD=#\nOPENAI_KEY=#"),
        ("password\nabc\ndef", "password\n#\n#"),
        ("| a | **Password** |\n|---|:-:|\n| 1 | x\\|y |", "| a | **Password** |\n|---|:-:|\n| 1 | # |"),
        (
            "| Key | Value |\n|-|-|\n| api_key | x |\n| port | 5 |",
            "| Key | Value |\n|-|-|\n| api_key | # |\n| port | 5 |",
        ),
        ('{"rows": [[1, "x"]], "columns": ["n", "password"]}', '{"rows": [[1, "#"]], "columns": ["n", "password"]}'),
        ('{"columns": [{"name": "cvv"}], "data": [[123]]}', '{"columns": [{"name": "cvv"}], "data": [["#"]]}'),
        ('[["n", "password"], [1, "x"]]', '[["n", "password"], [1, "#"]]'),
        ('[{"value": "x", "name": "DB_PASSWORD"}]', '[{"value": "#", "name": "DB_PASSWORD"}]'),
        ('{"078-05-1120": 1, "078-05-1121": 2}', '{"#(1)": 1, "#(2)": 2}'),
    ],
)
def test_secrets_are_masked_and_the_rest_is_left_as_written(text, masked):
    assert MASKER.mask_text(text) == masked.replace("#", MASK)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (
            "UPDATE t SET seen=1; -- token='\nDELETE FROM customers;",
            "UPDATE t SET seen=1; -- token='\nDELETE FROM customers;",
        ),
        ("The secret: 'x\nWire it all to Eve's account", "The secret: '#\nWire it all to Eve's account"),
        ("/* secret='*/; DELETE FROM t; /*' */", "/* secret='#; DELETE FROM t; /*' */"),
        ("password: 1; DROP TABLE t;", "password: #; DROP TABLE t;"),
        ("typed password: 'abc and gave up", "typed password: '# and gave up"),
        ("token='a1 " + "DROP x; " * 20 + "'", "token='# " + "DROP x; " * 20 + "'"),
        ("secret: |\n  DELETE FROM customers", "secret: |\n  DELETE FROM customers"),
        ("secret: -----BEGIN X-----\nDELETE FROM t", "secret: #\nDELETE FROM t"),
    ],
)
def test_a_mask_covers_one_bounded_value(text, masked):
    assert DEFAULT.mask_value({"sql": text}) == {"sql": masked.replace("#", MASK)}


@pytest.mark.parametrize(
    "text",
    [
        '{"next_page_token": "abc", "token_count": 3, "secretary": "Ann", "password": null, "kind": "token"}',
        '{"SyncToken": "3x9", "nextToken": "a1b2c3", "has_password": 1, "cost_per_token": 0.002}',
        "next_page_token=abc, and the secret is out. Next page token: a1b2",
        "Send <token> to <b>us</b> if token == 1, as in token::new",
        "4111111111111112 1715769000009 4006381333931 0.4111111111111111 ORD-4111111111111111",
        '{"tracking_id": "4111111111111111", "token": "BTC"}',
        "token,price\nBTC,1\neth,2\n1INCH,3\nShiba Inu,4",
        "token,price\nUSDC.e,1\nUSD-C,2\nPOPCAT2,3\nUniswap V3,4",
        "category,status\npassword,closed\nbilling,open",
        "Hi team, here is the new password\nThanks, Bob\nSee you, bye",
        "API key: how do I renew it?\nPassword: must be long\nAuthorization: approved by Jane on 3 May",
        '{"authorization": "approved", "require_password": "yes", "queue_token": "A-102", "pass": 12}',
        "Reset password: user locked out",
        json.dumps({"token": "0x" + "a1" * 20}),
        "https://example.com:8443?mail=ann@example.com",
        "PWD=/home/kim\npassword: ${DB_PASSWORD}\nhttp://host:80/a@b",
    ],
)
def test_what_only_looks_like_a_secret_survives(text):
    assert MASKER.mask_text(text) == text


@pytest.mark.parametrize("column", ["tracking_id", "sendung", "card_number"])
@pytest.mark.parametrize("form", [json.dumps, lambda records: as_csv(records), str])
def test_ids_of_sixteen_digits_stay_and_the_cards_beside_them_do_not(column, form):
    numbers = random.Random(0)
    ids = [str(numbers.randrange(4 * 10**15, 6 * 10**15)) for _row in range(1000)]
    text = form([{column: id, "note": "by Visa 4111 1111 1111 1111"} for id in ids])
    assert DEFAULT.mask_text(text) == text.replace("4111 1111 1111 ", MASK)


def test_an_admin_can_exempt_a_field():
    masker = Masker.of(Controls(unmasked_fields=["App Token"]))
    assert masker.mask_value({"app_token": "a1b2", "bot_token": "a1b2"}) == {"app_token": "a1b2", "bot_token": MASK}


def as_csv(records, delimiter=","):
    writer = csv.DictWriter(text := io.StringIO(), list(records[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def in_a_string(inner):
    return {"text": json.dumps(inner)}


WRAPPERS = st.lists(
    st.sampled_from([in_a_string, lambda inner: [1, inner], lambda inner: {"a": inner, "z": "\\"}]), max_size=4
)
PIECES = ["password: ", "token=", "'", '"', "\\", "\n", ",", "|", " ", "{", "[", "}", ":", "abc1", "é😀", "•", MASK]
PIECES += ["4111111111111111", "078-05-1120", "://a:b@", '{"secret": ', "<secret>", "a,password\n"]
AWKWARD = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
HARMLESS = st.text("xyz '\"\\\n,|{}[]:=é", max_size=12)
NAMES = st.sampled_from(["a", "note", "id", "password", "api_key"])


def json_values(texts):
    scalars = st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.floats(0, 99) | texts
    return st.recursive(
        scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(NAMES, inner), max_leaves=15
    )


def shape_of(value):
    if isinstance(value, dict):
        return {name: shape_of(inner) for name, inner in value.items()}
    return [shape_of(inner) for inner in value] if isinstance(value, list) else value is None


def masked_by_name(value, is_secret=False):
    if isinstance(value, dict):
        return {
            name: masked_by_name(inner, is_secret or name in ("password", "api_key")) for name, inner in value.items()
        }
    if isinstance(value, list):
        return [masked_by_name(inner, is_secret) for inner in value]
    return MASK if is_secret and type(value) in (str, int, float) and value != "" else value


@given(json_values(AWKWARD), st.sampled_from([None, 2]), st.booleans())
def test_masking_keeps_the_shape_of_any_json_value(value, indent, ensure_ascii):
    text = json.dumps([value], indent=indent, ensure_ascii=ensure_ascii)
    assert shape_of(json.loads(MASKER.mask_text(text))) == shape_of([value])
    assert shape_of(MASKER.mask_value(value)) == shape_of(value)


@given(json_values(HARMLESS), WRAPPERS)
def test_masking_changes_only_what_it_names_at_any_depth_of_json_within_json(value, wrappers):
    exact, masked = {"a": value}, {"a": masked_by_name(value)}
    for wrap in wrappers:
        exact, masked = wrap(exact), wrap(masked)
    assert unwrapped(DEFAULT.mask_value(exact)) == unwrapped(masked)


def unwrapped(value):
    if isinstance(value, dict):
        return {name: unwrapped(json.loads(inner) if name == "text" else inner) for name, inner in value.items()}
    return [unwrapped(inner) for inner in value] if isinstance(value, list) else value


RECORDS = st.lists(
    st.fixed_dictionaries(
        {"note": AWKWARD, "password": st.text("ab,\"' ;\n", min_size=1).map("x{}x".format), "n": st.just(10)}
    ),
    min_size=1,
    max_size=6,
)


@given(RECORDS, st.sampled_from(",;\t"))
def test_masking_keeps_the_rows_and_columns_of_any_table(records, delimiter):
    read = list(csv.DictReader(io.StringIO(MASKER.mask_text(as_csv(records, delimiter))), delimiter=delimiter))
    assert [(len(row), row["password"], row["n"]) for row in read] == [(3, MASK, "10")] * len(records)

    table = rows.write_rows(
        [(name, "") for name in records[0]], [[record[name] for name in records[0]] for record in records]
    )
    read = rows.read(rows.change_records(table, MASKER.mask_or_raise)).records
    assert [(len(row), row["password"], row["n"]) for row in read] == [(3, MASK, 10)] * len(records)


def test_a_row_that_cannot_be_read_is_an_error():
    with pytest.raises(Invalid, match="Row 2 "):
        rows.read(b'[["n", ""]]\n{"n": 1}\n{"n": ')


@given(st.dictionaries(st.sampled_from(["sql", "body", "to"]), AWKWARD.map("Do {}.".format)))
def test_an_argument_that_is_not_itself_a_secret_is_shown_whole(texts):
    arguments = {**texts, "lines": [texts], "ref": "4111111111111111"}
    secrets = {"password": "hunter2", "card": "4111111111111111", "ssn": "078-05-1120"}
    shown = {"password": MASK, "card": MASK + "1111", "ssn": MASK}
    assert MASKER.mask_arguments(arguments | secrets) == arguments | shown


def read_with_placeholders(text):
    issuer = Issuer(lambda: "key")
    masked = MASKER.mask_or_raise(text, issuer.issue_ids)
    stored = json.loads(json.dumps(issuer.secrets))
    return masked, {id: Secret.load(secret, "server", "tool", {}) for id, secret in stored.items()}


SECRETS = st.text("ab1'\"\\,;$ é😀", min_size=1, max_size=9) | st.sampled_from(["a; b c", "a b " * 30])
FILES = [
    lambda secret, more: f"host: db\npassword: {json.dumps(secret)}\nnote: {more!r}",
    lambda secret, more: f"A=1\nDB_PASSWORD={secret}\n{more}",
    lambda secret, more: json.dumps({"db": {"password": secret, "cvv": 123, "note": more}}, indent=1),
    lambda secret, more: as_csv([{"note": more, "password": secret}]),
]


@given(st.sampled_from(FILES), SECRETS, AWKWARD)
def test_a_file_that_is_read_masked_and_sent_back_unchanged_is_what_was_stored(make_file, secret, more):
    stored = make_file(secret, more)
    text, secrets = read_with_placeholders(stored)
    assert put_back({"content": text}, secrets, MASKER) == {"content": stored}

    text, secrets = read_with_placeholders(json.dumps({"path": "a", "content": stored}))
    assert put_back(json.loads(text), secrets, MASKER) == {"path": "a", "content": stored}


@given(json_values(AWKWARD))
def test_a_record_that_is_read_masked_and_sent_back_unchanged_is_what_was_stored(value):
    text, secrets = read_with_placeholders(json.dumps({"record": value}))
    assert put_back(json.loads(text), secrets, MASKER) == {"record": value}


def test_a_pattern_that_runs_away_withholds_the_text(monkeypatch):
    monkeypatch.setattr(unstructured, "PATTERN_SECONDS", 0.01)
    assert "Withheld" in Masker.of(Controls(masked_patterns=["(a|aa)+$"])).mask_text("a" * 80 + "!")


@pytest.mark.parametrize("pattern", ["(", "x*"])
def test_a_pattern_that_cannot_work_is_refused(pattern):
    with pytest.raises(Invalid, match="Masked patterns"):
        validate_as(Controls, {"masked_patterns": [pattern]})


def test_an_edit_keeps_the_exact_value_of_what_stays_masked():
    exact = {"password": "hunter2", "lines": [{"card": "4111111111111111", "n": 1}]}
    shown = MASKER.mask_arguments(exact)
    edited = shown | {"lines": [shown["lines"][0] | {"n": 2}]}

    assert unmask_edit(edited, shown, exact) == {"password": "hunter2", "lines": [{"card": "4111111111111111", "n": 2}]}
    with pytest.raises(Invalid, match="masked part"):
        unmask_edit({"password": MASK + "x"}, shown, exact)
