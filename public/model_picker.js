// The picker of a chat's model. The server says what it shows (glassdesk/faces/chat/model_picker.py).
const { askTab, news, slots } = glassdeskChat;
// Before its first message only the connection knows a chat's model, and that may be made anew.
const KEPT = "gd-model";

const select = Object.assign(document.createElement("select"), { id: "gd-model", hidden: true });
slots.header.append(select);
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
  const composer = document.getElementById("message-composer");
  composer?.toggleAttribute("inert", true);
  if (status.is_new) sessionStorage[KEPT] = name;
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ name: name || null }) };
  const reply = await askTab("/model", request).catch(() => null);
  composer?.toggleAttribute("inert", false);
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

select.addEventListener("change", () => pick(select.value));
addEventListener("message", ({ source, data }) => source === window && data?.glassdesk?.status && takeIn(data.glassdesk.status));
if (news.status) takeIn(news.status);
