"""The server-rendered pages inside the test's own process, and their forms as a browser would send them."""

from dataclasses import dataclass

import httpx
import lxml.html
from fastapi import FastAPI

from glassdesk.faces import http
from glassdesk.web.dependencies import COOKIE
from tests.support.desk import PASSWORD


@dataclass
class Form:
    client: httpx.AsyncClient
    element: lxml.html.FormElement

    @property
    def targets(self):
        return [self.element.action, *self.element.xpath(".//@formaction")]

    @property
    def fields(self):
        return dict(self.element.form_values())

    async def send(self, to=None, **changes):
        """A change to None unticks a box."""
        fields = {name: value for name, value in (self.fields | changes).items() if value is not None}
        return await self.client.post(to or self.element.action, data=fields)


class Pages(httpx.AsyncClient):
    def __init__(self, runtime):
        app = FastAPI()
        app.state.runtime = self.runtime = runtime
        http.install_pages(app)
        super().__init__(transport=httpx.ASGITransport(app), base_url="http://desk")

    async def sign_in_as_new_admin(self, name):
        self.user = await self.runtime.accounts.create(name, "admin", PASSWORD)
        self.cookies[COOKIE] = await self.runtime.accounts.sign_in(name, PASSWORD, "127.0.0.1")

    async def forms(self, page):
        html = lxml.html.fromstring((await self.get(page)).raise_for_status().text)
        return [Form(self, form) for form in html.forms if form.method == "POST"]

    async def form(self, page, target):
        """The first that can be sent to an address with this in it."""
        return next(form for form in await self.forms(page) if any(target in each for each in form.targets))
