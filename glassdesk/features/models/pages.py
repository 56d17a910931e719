"""On this page an admin chooses a provider and a fallback, enters their keys and prices, and tests them."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from glassdesk.core.i18n import _
from glassdesk.features.models import form_state
from glassdesk.features.models.form import ModelForm
from glassdesk.features.models.service import ModelAdmin
from glassdesk.inference.choice import DEFAULT_NAMES
from glassdesk.web.dependencies import Service
from glassdesk.web.page import AdminPage, PageContext, PageRoute
from glassdesk.web.staleness import unchanged

router = APIRouter(prefix="/admin/model", route_class=PageRoute)


@router.get("")
async def model(page: AdminPage, model_admin: Service[ModelAdmin]) -> Response:
    return await _show(page, model_admin)


@router.post("", dependencies=[unchanged(form_state.read_choice)])
async def save(page: AdminPage, model_admin: Service[ModelAdmin], form: Annotated[ModelForm, Form()]) -> Response:
    if form.role == "fallback" and form.provider == "none":
        await model_admin.remove_fallback()
        return await _show(page, model_admin, _("Saved. There is no fallback."))
    before = model_admin.choice_for(form.role)
    choice = form.to_choice(before)
    await model_admin.choose(form.role, choice)
    if before and before.key and not choice.key:
        done = _("Saved without a key: the earlier one was for another provider or address.")
    elif form.role == "main":
        done = _("Saved. The next message uses this model.")
    else:
        done = _("Saved.")
    return await _show(page, model_admin, done)


@router.post("/test")
async def test(page: AdminPage, model_admin: Service[ModelAdmin], form: Annotated[ModelForm, Form()]) -> Response:
    current = model_admin.choice_for(form.role)
    choice = current if current and current.fixed else form.to_choice(current)
    await model_admin.check(form.role, choice)
    done = _("The test passed: %(model)s called a tool, and answered.", model=choice.name)
    if choice.provider == "local":
        done = _("The test passed: %(model)s answered.", model=choice.name)
    return await _show(page, model_admin, done)


async def _show(page: PageContext, model_admin: ModelAdmin, done: str = "") -> Response:
    overview = await model_admin.load_overview()
    return page.show(
        "model.html",
        done=done,
        models=overview.models,
        defaults=DEFAULT_NAMES,
        warning=overview.warning,
        saved=overview.sealed_choices,
    )
