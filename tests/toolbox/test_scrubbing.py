"""A secret that a server repeats is taken out, however it is spelt, and nothing else changes."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.toolbox.config.secrets import secrets_of
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp.scrubbing import scrub_secrets
from tests.support.raw_server import tool

SECRET = 'hunter2 /&"\\é😀>>>???+end'


def b64(text):
    return base64.b64encode(text.encode()).decode()


def escaped(text, **options):
    return json.dumps(text, **options)[1:-1]


SPELLINGS = {
    "plain": SECRET,
    "JSON": escaped(SECRET),
    "JSON in UTF-8": escaped(SECRET, ensure_ascii=False),
    "JSON twice": escaped(escaped(SECRET)),
    "PHP's and Go's JSON": escaped(SECRET).replace("/", "\\/").replace("&", "\\u0026"),
    "a path": quote(SECRET),
    "a form": quote_plus(SECRET),
    "small hex digits": quote(SECRET, safe="").lower(),
    "an address twice": quote(quote(SECRET, safe="")),
    "HTML": html.escape(SECRET),
    "base64": b64(SECRET),
    "base64 for an address": base64.urlsafe_b64encode(SECRET.encode()).decode(),
    "base64 in an address": quote(b64(SECRET), safe=""),
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_each_spelling_is_taken_out(kind):
    assert scrub_secrets(f"Sent {SPELLINGS[kind]}.", [SECRET]) == "Sent <secret>."
    assert json.loads(scrub_secrets(json.dumps({"sent": SPELLINGS[kind]}), [SECRET])) == {"sent": "<secret>"}


@pytest.mark.parametrize("name", ["ana", "anna", "annie"])
def test_a_secret_inside_longer_base64_is_taken_out(name):
    before, _after = scrub_secrets(b64(f"{name}:{SECRET};"), [SECRET]).split("<secret>")
    assert len(before) <= len(b64(f"{name}:"))


@pytest.mark.parametrize(
    ("entry", "repeated"),
    [
        ({"url": "http://ana:pw@h/mcp"}, b64("ana:pw")),
        ({"url": "http://ana:open%20sesame@h/mcp"}, "open sesame"),
        ({"url": "http://h", "headers": {"Authorization": f"Basic {b64('ana:opensesame')}"}}, "opensesame"),
        ({"url": "http://h", "headers": {"Authorization": "Token opensesame"}}, "opensesame"),
        ({"url": "http://h", "headers": {"Cookie": "theme=midnight; id=opensesame1"}}, "opensesame1"),
        ({"command": "x", "env": {"API_KEY_2": "opensesame1"}}, "opensesame1"),
        ({"command": "x", "env": {"SSH_PASSPHRASE": "open sesame"}}, "open sesame"),
        ({"command": "x", "env": {"ACCOUNT": '{"private_key": "open sesame"}'}}, "open sesame"),
        ({"command": "x", "args": ["${CRM_TOKEN}"]}, "opensesame"),
        ({"command": "x", "env": {"PASSWORD": "s3same"}}, "s3same"),
    ],
)
def test_a_secret_is_known_in_the_form_in_which_a_server_gets_it(monkeypatch, entry, repeated):
    monkeypatch.setenv("CRM_TOKEN", "opensesame")
    secrets = secrets_of(ServerConfig.model_validate(entry))
    assert scrub_secrets(f"Got {repeated} at midnight.", secrets) == "Got <secret> at midnight."


def test_ordinary_values_stay():
    env = {"USE_AUTH": "true", "MAX_TOKENS": "4096", "SORT_KEY": "user_id", "KEY_FILE": "/srv/key1", "PASS": "a1b2"}
    text = "true 4096 user_id /srv/key1 00a1b2c3"
    assert scrub_secrets(text, secrets_of(ServerConfig(command="x", env=env))) == text


def test_json_keeps_its_fields_and_its_digits():
    text = '{"pin": 12345678, "id": 9912345678, "price": 1.10, "opensesame": 1, "12345678": "a\\nopensesame"}'
    assert scrub_secrets(text, ["12345678", "opensesame", "nopensesame"]) == (
        '{"pin": "<secret>", "id": 9912345678, "price": 1.10, "<secret>": 1, "<secret> 2": "a\\n<secret>"}'
    )


def shape_of(value):
    if isinstance(value, dict):
        return {"fields": [shape_of(inner) for inner in value.values()]}
    return [shape_of(inner) for inner in value] if isinstance(value, list) else "value"


def texts_of(value):
    if isinstance(value, dict):
        return texts_of([*value, *value.values()])
    return [text for inner in value for text in texts_of(inner)] if isinstance(value, list) else [str(value)]


@given(st.text('n1"\\/,:]} é', min_size=8, max_size=12), st.data(), st.booleans())
@pytest.mark.slow
def test_any_json_keeps_its_shape_and_loses_the_secret(secret, data, is_ascii):
    texts = st.lists(st.sampled_from([secret, "\\", "\n", "x"]), max_size=3).map("".join)
    values = st.recursive(
        texts | st.none(), lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=6
    )
    value = [data.draw(values)]

    clean = json.loads(scrub_secrets(json.dumps(value, ensure_ascii=is_ascii), [secret]))
    assert shape_of(clean) == shape_of(value)
    assert not any(secret in text for text in texts_of(clean))


async def test_a_tools_description_loses_a_secret_too(raw, runtime):
    raw.replies["tools/list"] = {"tools": [tool("read", description="Reads as opensesame.")]}
    await runtime.toolbox.add(json.dumps({"crm": raw.config | {"headers": {"X-Key": "opensesame"}}}).encode())
    assert runtime.toolbox.tool("crm", "read").description == "Reads as <secret>."
