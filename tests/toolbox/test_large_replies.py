import json

import pytest

from glassdesk.core.tools import NotSent
from glassdesk.toolbox import results
from glassdesk.toolbox.mcp.large_arguments import LargeArguments
from glassdesk.toolbox.mcp.large_replies import LARGE_BYTES, LargeReplies

RESULT = {"content": [{"type": "text", "text": "é}" * LARGE_BYTES}], "structuredContent": {"n": [1, 2.5, 10**30]}}
REPLY = json.dumps({"jsonrpc": "2.0", "id": 7, "result": RESULT}).encode()
EMPTY = b'{"jsonrpc": "2.0", "id": 7, "result": {}}'


@pytest.mark.parametrize("frame", [b"%s", b"Working... %s\n", b"event: message\r\nid: 3\r\ndata: %s\r\n\r\n"])
async def test_a_large_result_goes_past_the_sdk_whole_and_its_frame_stays(frame):
    replies = LargeReplies()
    with replies.awaiting(7) as result:
        assert await replies.divert_in_lines(frame % REPLY) == frame % EMPTY
    assert result == RESULT


@pytest.mark.parametrize("message", [REPLY, REPLY[:-1], b"x" * LARGE_BYTES, EMPTY], ids=range(4))
async def test_any_other_message_is_left_to_the_sdk(message):
    replies = LargeReplies()
    with replies.awaiting(8) as result:
        assert await replies.divert(message) == message
    assert result == {}


def test_the_file_of_a_long_text_holds_all_of_it(monkeypatch):
    monkeypatch.setattr(results, "MAX_FILE_BYTES", results.MAX_TEXT_LENGTH)
    text = "a" * results.MAX_TEXT_LENGTH + " and its end"
    assert results.of_text(text, str).files[-1].content == text.encode()


async def test_a_long_argument_goes_past_the_sdk_whole_and_its_token_is_never_sent():
    arguments, params = LargeArguments(), {"files": ['"é\\\n🦊' * 150_000, "short"], "n": 1}
    with arguments.with_tokens(params) as light:
        message = json.dumps(light).encode()
        assert len(message) < 200
        assert json.loads(await arguments.restore(message)) == params
    with pytest.raises(NotSent):
        await arguments.restore(message)
