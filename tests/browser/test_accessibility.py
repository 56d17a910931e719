"""axe-core on every page of ours and on our elements in the chat: light at a desktop's width, dark at a phone's."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import signed_in
from tests.support.browser import ready, steps
from tests.support.desk import LARGE_DEDUCTIONS, ROOT
from tests.support.samples import BY_REGION, SALES
from tests.support.scripted_model import DEDUCT, LOOK_UP, Call

AXE = ROOT / ".venv/outside/node_modules/axe-core/axe.min.js"
LOOKS = [(False, 1280), (True, 375)]
OURS = ".gd-card, .gd-details, .gd-files, gd-rows, .gd-receipt, #gd-notices, #gd-tools"
OURS += ", #gd-links, #gd-person, #gd-this-chat, #gd-projects, #gd-place"
PAGES = "inbox projects changes files routines schedules schedules/new memories knowledge account"
ADMIN = (
    "overview checklist servers servers/inventory server databases assistants "
    "ratings policy controls notices audit audit/setup letterhead model users"
)

_CHECK = """async ([within, isDark]) => {
  document.documentElement.classList.toggle("dark", isDark);
  for (const each of document.querySelectorAll("details")) each.open = true;
  await Promise.all(document.getAnimations().filter((a) => a instanceof CSSTransition).map((a) => a.finished));
  const { violations } = await axe.run(within, { resultTypes: ["violations"] });
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  const isTooWide = document.documentElement.scrollWidth > innerWidth;
  for (const menu of document.querySelectorAll("details.gd-menu")) menu.open = false; // or it covers the next click
  return [...serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), ...(isTooWide ? ["too wide"] : [])];
}"""


def faults_of(page, within="html"):
    page.evaluate(AXE.read_text())
    for is_dark, width in LOOKS:
        page.set_viewport_size({"width": width, "height": 900})
        yield from (f"{page.url} at {width}: {fault}" for fault in page.evaluate(_CHECK, [within, is_dark]))


def test_no_page_or_element_of_ours_has_a_serious_fault(own_desk, new_page, model):
    if not AXE.exists():
        pytest.skip("Run scripts/setup-outside.")
    desk = own_desk()  # whose lists are short
    user = desk.new_user("admin")
    desk.admin.add_rule(**LARGE_DEDUCTIONS)
    user.ok("POST", "/api/memories", {"text": "I work in Osaka"})
    model.play([LOOK_UP, Call("data__query", sql=BY_REGION)], "It cost 299.99, and weighs 12.", DEDUCT)
    run = user.chat("ORD-123456", files=[user.upload("sales.csv", SALES.encode())["id"]])
    user.chat(thread_id=run["thread_id"], mode="step_rehearsal")
    user.ok("PUT", f"/api/runs/{run['id']}/rating", {"verdict": "bad", "comment": "Too short", "send": True})
    routine = user.ok("POST", "/api/routines", {"name": "Check", "run_id": run["id"]})
    user.ok("POST", "/api/schedules", {"work": {"kind": "routine", "target": "Check"}, "cron": "0 8 1 1 *"})
    project = user.ok("POST", "/api/projects", {"name": "Audit"})
    user.ok("PATCH", f"/api/threads/{run['thread_id']}", {"is_pinned": True, "project_id": project["id"]})
    page, tool = signed_in(new_page(), desk, user.name), "server=inventory&tool=deduct_stock"

    page.goto(desk.url)
    expect(page.locator("#starters .gd-icon").first).to_be_visible()
    expect(page.locator("#welcome-screen")).to_have_css("opacity", "1")
    faults = list(faults_of(page, "#gd-greeting, #starters, #gd-samples"))
    page.set_viewport_size({"width": 1280, "height": 900})
    page.goto(f"{desk.url}/thread/{run['thread_id']}")
    expect(ready(page).locator(".gd-card")).to_be_visible()
    steps(page).nth(1).get_by_role("button").click()
    expect(page.locator(".gd-details")).to_be_visible()
    faults += faults_of(page, OURS)
    page.get_by_role("button", name="Bad answer").click()
    expect(page.locator("#gd-rating")).to_be_visible()
    faults += faults_of(page, "#gd-rating")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Tools").click()
    paths = [page.locator("#gd-panel iframe").get_attribute("src")[1:], *PAGES.split(), f"routines/{routine['id']}"]
    paths += [f"runs/{run['id']}", f"runs/{run['id']}/replay", f"threads/{run['thread_id']}/export", "runs/none"]
    paths += [f"admin/{each}" for each in [*ADMIN.split(), f"server/try?{tool}", f"server/tool?{tool}"]]
    paths += [f"projects/{project['id']}", "admin/workflows", "admin/sample-company"]
    paths += ["files/tables/sales", "admin/server/readers?server=inventory", f"admin/server/reader?{tool}"]
    paths.append("changes/new?upload=sales&tool=inventory__update_product")
    other = page.context.new_page()
    for path in paths:
        assert other.goto(f"{desk.url}/{path}").ok == (path != "runs/none"), path
        faults += faults_of(other)

    assert faults == []
