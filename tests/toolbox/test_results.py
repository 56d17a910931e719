import pytest

from glassdesk.toolbox.mcp.messages import split
from glassdesk.toolbox.results import of_tool


def read(reply):
    return of_tool(reply, None, str)


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ({"content": [], "structuredContent": {"total": 42}}, '{"total": 42}'),
        ({"content": "1 row", "structuredContent": {"total": 42}}, '1 row\n{"total": 42}'),
        ({"content": "Total: 42", "structuredContent": {"total": 42.0}}, "Total: 42"),
        ({"content": []}, "The tool returned nothing."),
        ({}, "The tool returned nothing."),
        ({"content": "plain"}, "plain"),
        ({"content": [{"type": "text", "text": "a\0\ud800"}]}, "a?"),
        ({"content": [{"type": "video", "url": "u"}]}, '{"type": "video", "url": "u"}'),
        ({"content": [{"type": "image", "data": "A", "mimeType": "image/png"}]}, "[The file image.png came damaged.]"),
        ({"content": [{"type": "resource_link", "name": "Sales", "uri": "file:///s.csv"}]}, "Sales: file:///s.csv"),
    ],
    ids=["structured", "summary", "told", "empty", "bare", "string", "unstorable", "unknown kind", "damaged", "link"],
)
def test_any_result_becomes_one_string(reply, text):
    assert read(reply).text == text


def test_pictures_sounds_and_blobs_become_files_with_safe_names_and_types():
    blocks = [
        {"type": "image", "data": "AQ", "mimeType": "image/png"},
        {"type": "audio", "data": "Ag==", "mimeType": "audio/mpeg\r\nX: y"},
        {
            "type": "resource",
            "resource": {"uri": "x:///a/..%2F%22q%22?z", "blob": "Aw==", "mimeType": "application/pdf"},
        },
    ]
    assert [tuple(vars(file).values()) for file in read({"content": blocks}).files] == [
        ("image.png", "image/png", b"\1"),
        ("audio.mp3", "audio/mpeg", b"\2"),
        ("_q_.pdf", "application/pdf", b"\3"),
    ]


def test_a_reply_is_found_after_noise_that_has_no_end_of_line():
    noise, message = split(b'Loading {x}... {"jsonrpc": "2.0", "id": 1, "result": {"text": "Hi \\ud83d"}}\n')
    assert (noise, message.root.result) == ("Loading {x}...", {"text": "Hi \ufffd"})
