"""Sends a file to a browser in such a way that it can never run as part of our pages."""

from urllib.parse import quote

from fastapi import Response

from glassdesk.core.tools import File
from glassdesk.web.views.outputs import PICTURES, SOUNDS


def file_response(file: File) -> Response:
    disposition = "inline" if file.media_type in PICTURES + SOUNDS else "attachment"
    headers = {
        "Content-Disposition": f"{disposition}; filename*=UTF-8''{quote(file.name)}",
        "Content-Security-Policy": "sandbox",
        "Cache-Control": "private, no-cache",
    }
    # With its own media type, a script or a style sheet could be loaded by one of our pages.
    is_code = "script" in file.media_type or file.media_type == "text/css"
    return Response(file.content, headers=headers, media_type="text/plain" if is_code else file.media_type)
