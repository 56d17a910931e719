"""Remembers the link that a signed-out browser has opened, and leads back to it after the sign-in.

Every way of signing in ends at the front page, which takes the way back. The link is kept in a cookie and not in the
sign-in page's address, so that it also outlasts a visit to the company's sign-in.
"""

from urllib.parse import quote, unquote

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from glassdesk.web.dependencies import root_of

# public/chat.js looks for this cookie.
COOKIE = "glassdesk_way_back"
KEPT_SECONDS = 30 * 60
# A browser drops a cookie of more than 4,096 bytes.
MAX_LENGTH = 3000


def send_to_sign_in(request: Request) -> Response:
    response = RedirectResponse("/login", 303)
    link = quote(request.scope["path"])
    if request.url.query:
        link += f"?{request.url.query}"
    value = quote(link, safe="")
    if _is_opened_by_person(request) and len(value) <= MAX_LENGTH:
        is_secure = request.url.scheme == "https"
        response.set_cookie(COOKIE, value, KEPT_SECONDS, path=root_of(request) or "/", secure=is_secure)
    return response


def take_way_back(request: Request) -> Response:
    """Leads to the remembered link, and forgets it. Anything but a path on this site leads to the front page."""
    link = unquote(request.cookies[COOKIE])
    is_on_this_site = link.startswith("/") and not link.startswith("//") and "\\" not in link and link.isprintable()
    response = RedirectResponse(link if is_on_this_site else "/", 303)
    response.delete_cookie(COOKIE, path=root_of(request) or "/")
    return response


def _is_opened_by_person(request: Request) -> bool:
    """Tells a page that was opened from a form, a frame, or a script's request."""
    is_whole_page = request.headers.get("sec-fetch-dest", "document") == "document"
    return request.method == "GET" and is_whole_page and "text/html" in request.headers.get("accept", "")
