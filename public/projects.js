// Adds pinned chats and projects to the chat page. The server draws them: see features/projects/pages.py.
const chat = window.glassdeskChat;
const [inSidebar, inMenu, inMessageBox] = [1, 2, 3].map(() => document.createElement("div"));
chat.slots.sidebar.append(inSidebar);
chat.slots.menu.append(inMenu);
inMessageBox.id = "gd-place-slot";
document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href: new URL("projects.css", import.meta.url) }));

let status;
let latestDrawing = 0;
let joining = null; // the request that puts a new chat in its project, while that is under way
const threadId = () => status.thread?.split("/").at(-1) ?? "";
const projectInAddress = () => (status.is_new && new URLSearchParams(location.search).get("project")) || "";
const sending = (method, body) => ({ method, body, headers: { "Content-Type": "application/json" } });

async function draw() {
  if (!status) return;
  const drawing = ++latestDrawing;
  const query = new URLSearchParams({ thread: threadId(), project: projectInAddress() });
  const reply = await fetch(`${status.root}/projects/in-chat?${query}`, { redirect: "manual" }).catch(() => null);
  const html = reply?.ok && (await reply.text());
  if (!html || drawing !== latestDrawing) return;
  const parts = [...Object.assign(document.createElement("template"), { innerHTML: html }).content.children];
  [inSidebar, inMenu, inMessageBox].forEach((place, number) => {
    if (!place.firstChild?.isEqualNode(parts[number])) place.replaceChildren(parts[number]);
  });
}

async function warnIfRefused(reply) {
  if (!reply.ok) chat.warn((await reply.json()).detail);
}

// Before its first message, only the connection knows a chat's project, and that may be made anew.
async function joinProject() {
  const request = (joining = chat.askTab("/project", sending("POST", JSON.stringify({ project_id: projectInAddress() }))));
  try {
    await warnIfRefused(await request);
  } finally {
    if (joining === request) joining = null;
  }
}

function takeStatus(next) {
  const was = status;
  status = next;
  if (was?.tab !== status.tab && projectInAddress()) joinProject();
  if (was?.tab !== status.tab || was.thread !== status.thread) draw();
}

addEventListener("message", ({ source, data }) => source === window && data?.glassdesk?.status && takeStatus(data.glassdesk.status));
if (chat.news.status) takeStatus(chat.news.status);

// A first message that is sent at once must not overtake that request.
function sendOnceJoined(event) {
  if (!joining) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  const button = event.target.closest("button") ?? document.getElementById("chat-submit");
  joining.then(() => setTimeout(() => button.click(), 50));
}
addEventListener("click", (event) => event.target.closest("#chat-submit, #starters button") && sendOnceJoined(event), true);
addEventListener("keydown", (event) => {
  if (event.target.id === "chat-input" && event.key === "Enter" && !event.shiftKey && !event.isComposing) sendOnceJoined(event);
}, true);

inMenu.addEventListener("click", async ({ target }) => {
  const change = target.closest("[data-change]")?.dataset.change;
  if (!change) return;
  await warnIfRefused(await fetch(`${status.root}/api/threads/${threadId()}`, sending("PATCH", change)));
  draw();
});

// Chainlit's router opens a chat without loading the page again.
inSidebar.addEventListener("click", (event) => {
  const link = event.target.closest("[data-chat]");
  const isInDrawer = link?.closest('[role="dialog"]');
  if (!link || isInDrawer || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(history.state, "", link.href);
  dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
});

// Chainlit renames and deletes chats by this address.
new PerformanceObserver((list) => list.getEntries().some(({ name }) => name.endsWith("/project/thread")) && draw())
  .observe({ type: "resource" });
document.addEventListener("visibilitychange", () => document.hidden || draw());

function keepAttached() {
  if (!inMessageBox.isConnected) document.getElementById("message-composer")?.before(inMessageBox);
}
new MutationObserver(keepAttached).observe(document.documentElement, { childList: true, subtree: true });
keepAttached();
