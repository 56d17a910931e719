"""Takes two delays out of Chainlit's main script as it is served.

The page must also work without these changes, since a browser keeps the script for as long as its name stays the same.
"""

import json
import re

from glassdesk.agent.assistants import DEFAULT_ASSISTANT

# Chainlit begins with no assistant. Once it has chosen the default one, it fetches and draws the whole page again.
_NO_PROFILE = re.compile(rb'(key:"ChatProfile",default:)void 0')
_DEFAULT_PROFILE = rb"\1" + json.dumps(DEFAULT_ASSISTANT).encode()

# It waits 200 ms before it connects. Each wait has its own timer, so a chat is opened with one connection too many.
_DELAYED_CONNECT = re.compile(rb"useCallback\(\w{1,3}\.debounce\((\w+),200\)")
_LATEST_CONNECT = rb"useCallback(how=>{clearTimeout(window.gdConnect);window.gdConnect=setTimeout(\1,0,how)}"


def quicken(content: bytes) -> bytes:
    """Returns any other file as it is."""
    content = _NO_PROFILE.sub(_DEFAULT_PROFILE, content)
    return _DELAYED_CONNECT.sub(_LATEST_CONNECT, content)
