// The picker of a chat's model. The server says what it shows (glassdesk/faces/chat/model_picker.py).
const { askTab, news } = glassdeskChat;
// Before its first message only the connection knows a chat's model, and that may be made anew.
const KEPT = "gd-model";

const select = Object.assign(document.createElement("select"), { id: "gd-model", hidden: true });
let status = {};
let drawn;

function draw() {
  const picker = status.model_picker;
  select.hidden = !picker;
  if (!picker) return;
  const options = JSON.stringify(picker.options);
  if (options !== drawn) select.replaceChildren(...picker.options.map((each) => Object.assign(new Option(), each)));
  drawn = options;
  select.ariaLabel = select.title = picker.label;
  select.value = picker.value;
}

// No message can be sent meanwhile, since it might overtake the pick and go to the earlier model.
async function pick(name) {
  const senders = document.querySelectorAll("#chat-input, #chat-submit, #starters");
  for (const each of senders) each.inert = true;
  if (status.is_new) sessionStorage[KEPT] = name;
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ name: name || null }) };
  const reply = await askTab("/model", request).catch(() => null);
  for (const each of senders) each.inert = false;
  if (reply?.ok) return;
  sessionStorage.removeItem(KEPT);
  draw();
}

function takeIn(fresh) {
  const was = status;
  status = fresh;
  draw();
  const isSameConnection = was.tab === status.tab;
  if (isSameConnection && was.is_new && !status.is_new) sessionStorage.removeItem(KEPT);
  if (!isSameConnection && status.is_new && sessionStorage[KEPT]) pick(sessionStorage[KEPT]);
}

// React builds the message box anew after the first message.
function keepAttached() {
  if (!select.isConnected) document.getElementById("gd-tools")?.after(select);
}

new MutationObserver(keepAttached).observe(document.body, { childList: true, subtree: true });
keepAttached();
select.addEventListener("change", () => pick(select.value));
addEventListener("message", ({ source, data }) => source === window && data?.glassdesk?.status && takeIn(data.glassdesk.status));
if (news.status) takeIn(news.status);
