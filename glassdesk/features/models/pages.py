"""The model page: choose a provider and a fallback, enter their keys and prices, and test them."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel, TypeAdapter, ValidationError
from sqlmodel import Session

from glassdesk.core.errors import Invalid, ModelError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Price
from glassdesk.inference.choice import DEFAULT_NAMES, ModelChoice, Provider
from glassdesk.store import preferences
from glassdesk.store.db.transactions import reading
from glassdesk.web.page import AdminPage, PageContext, PageRoute
from glassdesk.web.staleness import Sent, unchanged

router = APIRouter(prefix="/admin/model", route_class=PageRoute)


class ModelForm(BaseModel, str_strip_whitespace=True):
    role: Literal["main", "fallback"] = "main"
    provider: Provider | Literal["none"]
    input_price: str = ""
    output_price: str = ""
    name: str = ""
    base_url: str = ""
    key: str = ""
    constrained: bool = False

    def choice(self, current: ModelChoice | None) -> ModelChoice:
        if self.provider == "none" or (self.provider, self.role) == ("local", "fallback"):
            raise Invalid(_("Choose a provider."))
        if not (name := self.name or DEFAULT_NAMES.get(self.provider)):
            raise Invalid(_("Enter the model's name."))
        if self.provider == "local":
            return ModelChoice(provider="local", name=name)
        if self.base_url and not self.base_url.startswith(("http://", "https://")):
            raise Invalid(_("The address must begin with http:// or https://."))
        if not (self.key.isascii() and self.key.isprintable()):
            raise Invalid(_("The key holds a character that no key has: copy it again."))
        # A saved key is never sent to another address.
        place = current and (current.provider, (current.base_url or "").rstrip("/"))
        saved_key = current.key if current and place == (self.provider, self.base_url.rstrip("/")) else None
        input_price, output_price = self._prices()
        return ModelChoice(
            provider=self.provider,
            name=name,
            base_url=self.base_url or None,
            key=self.key or saved_key,
            tool_calling="constrained" if self.constrained else "native",
            input_price=input_price,
            output_price=output_price,
        )

    def _prices(self) -> tuple[float, float] | tuple[None, None]:
        if not (self.input_price or self.output_price):
            return None, None
        try:
            return TypeAdapter(tuple[Price, Price]).validate_python((self.input_price, self.output_price))
        except ValidationError:
            raise Invalid(_("Enter both prices as numbers, or neither.")) from None


@reading
def _saved(session: Session, role: str) -> str:
    """Gives the choice as it is stored, which is sealed."""
    return preferences.get(session, "fallback_model" if role == "fallback" else "model") or ""


def _stored(session: Session, sent: Sent) -> str:
    return _saved(session, sent["role"])


@router.get("")
async def model(visit: AdminPage) -> Response:
    return await _show(visit)


@router.post("", dependencies=[unchanged(_stored)])
async def save(visit: AdminPage, form: Annotated[ModelForm, Form()]) -> Response:
    models = visit.runtime.models
    if (form.role, form.provider) == ("fallback", "none"):
        await models.choose_fallback(None)
        return await _show(visit, _("Saved. There is no fallback."))
    before = _current(visit, form)
    choice = form.choice(before)
    if form.role == "main":
        await models.choose(choice)
        await visit.runtime.warm_up.start()
    else:
        await models.choose_fallback(choice)
    if before and before.key and not choice.key:
        return await _show(visit, _("Saved without a key: the earlier one was for another provider or address."))
    return await _show(visit, _("Saved. The next message uses this model.") if form.role == "main" else _("Saved."))


@router.post("/test")
async def test(visit: AdminPage, form: Annotated[ModelForm, Form()]) -> Response:
    models, current = visit.runtime.models, _current(visit, form)
    choice = current if current and current.fixed else form.choice(current)
    if choice.provider == "local" and (choice != current or (models.embedded and models.embedded.needs_download)):
        raise Invalid(_("Save the built-in model and send it a message first: that downloads it."))
    await models.check(choice)
    return await _show(visit, _("The test passed: %(model)s answered.", model=choice.name))


def _current(visit: PageContext, form: ModelForm) -> ModelChoice | None:
    return visit.runtime.models.choice if form.role == "main" else visit.runtime.models.fallback


async def _show(visit: PageContext, done: str = "") -> Response:
    saved = {role: await visit.runtime.db.run(_saved, role) for role in ("main", "fallback")}
    await visit.runtime.models.load()  # so that the forms show nothing older than that
    warning = None
    with suppress(ModelError):  # the test button says what is wrong
        warning = await visit.runtime.warm_up.crowding()
    return visit.show(
        "model.html", done=done, models=visit.runtime.models, defaults=DEFAULT_NAMES, warning=warning, saved=saved
    )
