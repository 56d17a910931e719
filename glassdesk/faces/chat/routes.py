"""These routes take what a user does on a card or a switch of the chat page."""

from fastapi import APIRouter

from glassdesk.core.questions import Action, Answer
from glassdesk.faces.chat.tab import Switch
from glassdesk.faces.chat.tabs import find_own_tab
from glassdesk.faces.dependencies import CurrentRuntime
from glassdesk.web.dependencies import BrowserUser
from glassdesk.web.forms import values_from
from glassdesk.web.shapes import Body, ToolArguments
from glassdesk.web.views.cards import Choice, decide_on, decide_together

router = APIRouter(include_in_schema=False)

DONE = {"success": True}


class QuestionReply(Body):
    action: Action
    entries: list[tuple[str, str]]


@router.post("/project/answer/{question_id}")
async def answer(question_id: str, body: QuestionReply, runtime: CurrentRuntime, user: BrowserUser) -> dict[str, bool]:
    form = (await runtime.gate.question(user, question_id)).form
    values = values_from(form, body.entries) if body.action == "accept" else {}
    await runtime.gate.answer(user, question_id, Answer(action=body.action, values=values))
    return DONE


class CardDecision(Body):
    action: Choice
    entries: list[tuple[str, str]]


@router.post("/project/decide/{approval_id}")
async def decide(approval_id: str, body: CardDecision, runtime: CurrentRuntime, user: BrowserUser) -> dict[str, bool]:
    await decide_on(runtime.gate, user, approval_id, body.action, body.entries)
    return DONE


@router.post("/project/decide")
async def decide_shared(body: CardDecision, runtime: CurrentRuntime, user: BrowserUser) -> dict[str, bool]:
    await decide_together(runtime.gate, user, body.action, body.entries)
    return DONE


class SwitchSetting(Body):
    is_on: bool


@router.get("/panel/{tab_id}/here")
async def find_tab(tab_id: str, runtime: CurrentRuntime, user: BrowserUser) -> dict[str, bool]:
    """Tells the page whether its requests still reach the replica that holds its socket."""
    find_own_tab(runtime, user, tab_id)
    return DONE


@router.post("/panel/{tab_id}/switch/{switch}")
async def turn(
    tab_id: str, switch: Switch, body: SwitchSetting, runtime: CurrentRuntime, user: BrowserUser
) -> dict[str, bool]:
    await find_own_tab(runtime, user, tab_id).set_switch(switch, body.is_on)
    return DONE


class ModelPick(Body):
    name: str | None


@router.post("/panel/{tab_id}/model")
async def pick_model(tab_id: str, body: ModelPick, runtime: CurrentRuntime, user: BrowserUser) -> dict[str, bool]:
    await find_own_tab(runtime, user, tab_id).pick_model(body.name)
    return DONE


@router.post("/panel/{tab_id}/runs/{run_id}/regenerate")
async def regenerate(tab_id: str, run_id: str, runtime: CurrentRuntime, user: BrowserUser) -> dict[str, bool]:
    await find_own_tab(runtime, user, tab_id).regenerate(run_id)
    return DONE


@router.post("/panel/{tab_id}/earlier")
async def show_earlier(tab_id: str, runtime: CurrentRuntime, user: BrowserUser) -> dict[str, bool]:
    await find_own_tab(runtime, user, tab_id).show_earlier()
    return DONE


class ProjectChoice(Body):
    project_id: str


@router.post("/panel/{tab_id}/project")
async def choose_project(
    tab_id: str, body: ProjectChoice, runtime: CurrentRuntime, user: BrowserUser
) -> dict[str, bool]:
    """Has the page's new chat begin in this project."""
    await find_own_tab(runtime, user, tab_id).choose_project(body.project_id)
    return DONE


class AppCall(Body):
    name: str
    arguments: ToolArguments


@router.post("/panel/{tab_id}/apps/{step_id}/calls")
async def call_for_app(
    tab_id: str, step_id: str, body: AppCall, runtime: CurrentRuntime, user: BrowserUser
) -> dict[str, str]:
    run_id = await find_own_tab(runtime, user, tab_id).start_app_call(step_id, body.name, body.arguments)
    return {"run_id": run_id}
