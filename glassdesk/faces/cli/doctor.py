"""Implements `glassdesk doctor`. A database that cannot be opened ends it at once, with its own remedy."""

import logging
from collections.abc import AsyncIterator
from contextlib import suppress

from glassdesk.agent.model_check import check_model
from glassdesk.core.errors import LimitReached, ModelError, SetupError
from glassdesk.core.i18n import _
from glassdesk.core.settings import Settings
from glassdesk.features.users import admission
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.prices import has_price
from glassdesk.runtime.runtime import Runtime
from glassdesk.store import budgets, model_access
from glassdesk.toolbox.mcp.connection import CONNECT_SECONDS
from glassdesk.toolbox.server import Server
from glassdesk.web.views.wording import describe_server_state
from glassdesk.wiring import build_runtime

# It says whether a check has passed, and what was found.
Finding = tuple[bool, str]


async def doctor(settings: Settings) -> bool:
    logging.getLogger("glassdesk").setLevel(logging.ERROR)  # each finding is said once, below
    is_healthy = True
    async with build_runtime(settings).running() as runtime:
        async for ok, sentence in _run_checks(runtime):
            verdict = _("ok") if ok else _("FAIL")
            print(f"{verdict:5} {sentence}", flush=True)
            is_healthy &= ok
    return is_healthy


async def _run_checks(runtime: Runtime) -> AsyncIterator[Finding]:
    yield True, _("Database: %(url)s", url=runtime.db.engine.url.render_as_string(hide_password=True))
    try:
        admission.check_provider(runtime.settings)
    except SetupError as error:
        yield False, str(error)
    offered = [ModelChoice.model_validate(offer.choice) for offer in await runtime.db.run(model_access.list_offers)]
    for choice in filter(None, (runtime.models.choice, *offered, runtime.models.fallback)):
        yield await _check_model(runtime, choice)
    await runtime.toolbox.settled(seconds=CONNECT_SECONDS + 5)
    for name, server in runtime.toolbox.servers.items():
        yield _check_server(name, server)
    for path, problem in runtime.library.problems.items():
        yield False, _("%(file)s was left out: %(problem)s", file=path, problem=problem)
    yield await _check_search(runtime)
    with suppress(ModelError):
        if warning := await runtime.warm_up.check_crowding():
            yield False, warning


async def _check_model(runtime: Runtime, choice: ModelChoice) -> Finding:
    models = runtime.models
    if choice.provider == "local" and models.embedded and models.embedded.needs_download:
        await models.embedded.look_up_size()
        return True, _("Model %(name)s: %(state)s", name=choice, state=models.embedded.progress.describe())
    try:
        await check_model(models, choice)
        if choice.provider == "local":
            return True, _("Model %(name)s: it answers", name=choice)
        if not has_price(choice):
            await runtime.db.run(budgets.check_unpriced_use, str(choice))
    except (ModelError, LimitReached) as error:
        return False, _("Model %(name)s: %(state)s", name=choice, state=error)
    return True, _("Model %(name)s: it calls a tool, and answers", name=choice)


def _check_server(name: str, server: Server) -> Finding:
    if server.status == "up":
        return True, _("Server %(name)s: %(state)s", name=name, state=describe_server_state(server))
    if server.status == "off":
        return True, _("Server %(name)s: switched off", name=name)
    advice = _("start it, or correct or remove it under Admin, Servers.")
    return False, _("Server %(name)s is down (%(cause)s): %(advice)s", name=name, cause=server.error, advice=advice)


async def _check_search(runtime: Runtime) -> Finding:
    embeddings = runtime.embeddings
    if embeddings.needs_download:
        return True, _("Search: its embedding model is downloaded when it is first needed.")
    await embeddings.of(["ready"], author=None)
    if embeddings.failure:
        return False, embeddings.failure
    return True, embeddings.caveat or _("Search: it goes by meaning")
