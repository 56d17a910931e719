// Tells the server what the person has chosen for the chat: its modes, its model and its project.
// Before the first message only the connection knows them, and a reload or another assistant makes a new one. So the page keeps them too.
const { askTab, onStatus, warn } = window.glassdeskChat;

const KEPT = "gd-choices";
const readKept = () => JSON.parse(sessionStorage[KEPT] ?? "{}"); // the body of each request, by its path
const keep = (path, body) => (sessionStorage[KEPT] = JSON.stringify({ ...readKept(), [path]: body }));

// A new chat's project stands in its address, so it is left behind with the page.
export let project = new URLSearchParams(location.search).get("project");
let status = {};
let underWay = null; // the latest choice, until the server has answered
let isHolding = false;

// Returns whether the server has taken it. A choice that it refuses is dropped, with its reason.
async function tell(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const reply = await askTab(path, request).catch(() => null);
  if (!reply || reply.ok) return Boolean(reply);
  const { detail } = await reply.json().catch(() => ({}));
  if (detail) warn(detail);
  if (reply.status >= 500) return false;
  if (path === "/project") project = null;
  else keep(path, undefined);
  return false;
}

export async function choose(path, body) {
  if (status.is_new) keep(path, body);
  const told = (underWay = tell(path, body));
  const isTaken = await told;
  if (underWay === told) underWay = null;
  return isTaken;
}

function listKept() {
  if (status.is_new === false) return [];
  return Object.entries({ ...readKept(), ...(project && { "/project": { project_id: project } }) });
}

const tellKept = () => listKept().map(([path, body]) => tell(path, body));

onStatus((fresh, was) => {
  status = fresh;
  const isSameConnection = was.tab === status.tab;
  if (!status.is_new) {
    project = null;
    if (isSameConnection && was.is_new) sessionStorage.removeItem(KEPT);
  } else if (!isSameConnection) {
    if (project && !location.pathname.includes("/thread/")) history.replaceState(history.state, "", `?${new URLSearchParams({ project })}`);
    tellKept();
  }
});

// A message must not overtake a choice, or it would run for real in what looks like a rehearsal, or go to another model.
// The page cannot tell that its connection is new until it hears from it, so a first message has them all sent again.
async function sendAfterChoices(event, button) {
  if (!event.isTrusted || event.defaultPrevented || !(underWay || listKept().length)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (isHolding) return;
  isHolding = true;
  const taken = await Promise.all([underWay ?? true, ...tellKept()]);
  isHolding = false;
  if (taken.every(Boolean)) button?.click();
}

addEventListener("click", (event) => {
  if (event.target.closest("#new-chat-button")) project = null;
  const button = event.target.closest("#chat-submit, #starters button");
  if (button) sendAfterChoices(event, button);
}, true);

addEventListener("keydown", (event) => {
  const { target, key, shiftKey, isComposing, keyCode } = event;
  if (target.id !== "chat-input" || key !== "Enter" || shiftKey || isComposing || keyCode === 229) return;
  const isPickingCommand = target.parentElement.querySelector("[cmdk-item]");
  if (!isPickingCommand) sendAfterChoices(event, document.getElementById("chat-submit"));
}, true);
