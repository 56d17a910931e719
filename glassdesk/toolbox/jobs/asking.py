"""Lets a running job ask the server for something, over the job's standard output and input."""

import json
import sys
from typing import Any

# A question begins with this, and then its length on a line. The job's last output, its reply, begins otherwise.
QUESTION_MARK = b"?"


def ask_server(question: Any) -> Any:
    """Sends JSON to the function that the job was started with, and waits for that function's answer."""
    content = json.dumps(question).encode()
    sys.stdout.buffer.write(b"%b%d\n%b" % (QUESTION_MARK, len(content), content))
    sys.stdout.buffer.flush()
    return json.loads(sys.stdin.buffer.readline())
