"""On this page an admin chooses, offers and tests models, and says who gets them."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response

from glassdesk.core.i18n import _
from glassdesk.features.models import form_state
from glassdesk.features.models.access import AccessAdmin
from glassdesk.features.models.form import DefaultForm, ModelForm, OfferForm
from glassdesk.features.models.service import ModelAdmin
from glassdesk.inference.choice import DEFAULT_NAMES, ModelChoice
from glassdesk.text.name_lists import split_names
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageRoute
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/model", route_class=PageRoute)

# The name of a field that holds the groups kept from a provider begins with this.
KEPT = "kept:"


@dataclass(frozen=True)
class ModelPage:
    context: AdminPage
    models: Service[ModelAdmin]
    access: Service[AccessAdmin]

    async def show(self, done: str = "") -> Response:
        overview = await self.models.load_overview()
        access = await self.access.load_overview()
        return self.context.show("model.html", done=done, overview=overview, access=access, defaults=DEFAULT_NAMES)


Page = Annotated[ModelPage, Depends()]


@router.get("")
async def model(page: Page) -> Response:
    return await page.show()


@router.post("", dependencies=[unchanged(form_state.read_choice)])
async def save(page: Page, form: Annotated[ModelForm, Form()]) -> Response:
    if form.role == "fallback" and form.provider == "none":
        await page.models.remove_fallback()
        return await page.show(_("Saved. There is no fallback."))
    before = page.models.choice_for(form.role)
    choice = form.to_choice(before, may_be_local=form.role == "main")
    await page.models.choose(form.role, choice)
    return await page.show(_describe_saving(choice, before))


@router.post("/test")
async def test(page: Page, form: Annotated[ModelForm, Form()]) -> Response:
    choice = page.models.choice_for(form.role)
    if not (choice and choice.fixed):
        choice = form.to_choice(choice, may_be_local=form.role == "main")
    return await _test(page, choice)


@router.post("/offers")
async def add_offer(page: Page, form: Annotated[OfferForm, Form()]) -> Response:
    choice = form.to_choice(None)
    await page.models.add_offer(form.title or choice.name, choice, form.to_groups())
    return await page.show(_describe_saving(choice, None))


@router.post("/offers/change", dependencies=[unchanged(form_state.read_offer)])
async def change_offer(page: Page, form: Annotated[OfferForm, Form()]) -> Response:
    before = await page.models.find_offered(form.offer)
    choice = form.to_choice(before)
    await page.models.change_offer(form.offer, choice, form.to_groups())
    return await page.show(_describe_saving(choice, before))


@router.post("/offers/test")
async def test_offer(page: Page, form: Annotated[OfferForm, Form()]) -> Response:
    return await _test(page, form.to_choice(await page.models.find_offered(form.offer)))


@router.post("/offers/remove", dependencies=[unchanged(form_state.read_offer)])
async def remove_offer(page: Page, offer: Annotated[str, Form()]) -> Response:
    await page.models.remove_offer(offer)
    return await page.show(_("%(name)s is no longer offered.", name=offer))


@router.post("/default", dependencies=[unchanged(form_state.read_default)])
async def set_default(page: Page, form: Annotated[DefaultForm, Form()]) -> Response:
    await page.access.set_default(form.default or None, form.to_groups())
    return await page.show(_("Saved."))


@router.post("/kept", dependencies=[unchanged(form_state.read_kept_groups)])
async def keep_groups(page: Page) -> Response:
    fields = [(name, str(value)) for name, value in await page.context.form_entries() if name.startswith(KEPT)]
    await page.access.keep_groups_from({name.removeprefix(KEPT): split_names(value) for name, value in fields})
    return await page.show(_("Saved. It holds from the next request to a model, also in chats that are at work."))


async def _test(page: ModelPage, choice: ModelChoice) -> Response:
    await page.models.check(choice)
    if choice.provider == "local":
        return await page.show(_("The test passed: %(model)s answered.", model=choice.name))
    return await page.show(_("The test passed: %(model)s called a tool, and answered.", model=choice.name))


def _describe_saving(choice: ModelChoice, before: ModelChoice | None) -> str:
    if choice.provider == "local":
        return _("Saved.")
    if before and before.key and not choice.key:
        return _("Saved without a key: the earlier one was for another provider or address.")
    return _("Saved. Only Test shows whether the model answers.")
