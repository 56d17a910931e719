// Sends our pages' forms without leaving the page, so that what was typed survives an error, and keeps health fresh.
const theme = localStorage.getItem("vite-ui-theme") ?? "system"; // the chat's choice
document.documentElement.classList.toggle(
  "dark", theme === "dark" || (theme === "system" && matchMedia("(prefers-color-scheme: dark)").matches));

let sending = 0;
let sent = 0;

async function load(url, options) {
  const reply = await fetch(url, options);
  const login = `${document.body.dataset.root}/login`;
  if (new URL(reply.url).pathname === login) top.location.reload(); // which comes back here after the sign-in
  return [reply, new DOMParser().parseFromString(await reply.text(), "text/html")];
}

function swap(old, fresh) {
  const focused = document.activeElement?.id;
  const folds = [...old.querySelectorAll("details[id]")].map(({ id, open }) => [id, open]);
  old.replaceWith(fresh);
  for (const [id, open] of folds) document.getElementById(id)?.toggleAttribute("open", open);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function swapAll(selector, page) {
  for (const old of document.querySelectorAll(selector)) {
    const fresh = page.getElementById(old.id);
    if (!fresh) continue;
    // A card never changes, and keeps what was typed in it while others come and go.
    const kept = [...fresh.querySelectorAll("[data-kept]")].map((card) => [card, document.getElementById(card.id)]);
    const isSame = kept.length
      ? kept.every(([, shown]) => shown) && kept.length === old.querySelectorAll("[data-kept]").length
      : fresh.isEqualNode(old);
    if (isSame) continue;
    const focused = document.activeElement;
    for (const [card, shown] of kept) if (shown) card.replaceWith(shown);
    swap(old, fresh);
    if (focused.isConnected) focused.focus({ preventScroll: true });
  }
}

// A form is known again by where it goes, and by the hidden fields that say what it is about.
function nameOf(form) {
  const hidden = [...form.querySelectorAll("input[type=hidden]")].filter(({ name }) => name !== "seen");
  return JSON.stringify([form.getAttribute("action"), hidden.map(({ name, value }) => [name, value])]);
}

function twinOf(form, page) {
  const name = nameOf(form);
  return [...page.querySelectorAll("main form")].find((other) => nameOf(other) === name);
}

function fieldsOf(form) {
  return [...form.querySelectorAll("input[name]:not([type=hidden]), select[name], textarea[name]")];
}

function isSameField(one, other) {
  return one.name === other.name && (one.type !== "checkbox" || one.value === other.value);
}

function valueOf(field) {
  return field.type === "checkbox" ? field.checked : field.value;
}

function savedValueOf(field) {
  if (field.type === "checkbox") return field.defaultChecked;
  if (field.options) return (field.querySelector("[selected]") ?? field.options[0])?.value ?? "";
  return field.defaultValue;
}

function isEdited(field) {
  return valueOf(field) !== savedValueOf(field);
}

function unfold(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

// Forms that are half filled in stay as they are, with the version that they were drawn from.
function showMain(page, sentForm) {
  const others = [...document.querySelectorAll("main form[method=post]:not([data-on-change])")];
  const edited = others.filter((form) => form !== sentForm && fieldsOf(form).some(isEdited));
  for (const form of edited) {
    const twin = twinOf(form, page);
    if (!twin || nameOf(form) === nameOf(sentForm)) continue;
    const isShown = !form.closest("details:not([open])");
    twin.replaceWith(form);
    if (isShown) unfold(form);
  }
  swap(document.querySelector("main"), page.querySelector("main"));
}

function noteChange(field, { words, on, off, empty }) {
  let saved = savedValueOf(field);
  if (field.type === "checkbox") saved = saved ? on : off;
  if (field.options) saved = [...field.options].find(({ value }) => value === saved)?.text;
  const note = Object.assign(document.createElement("p"), { className: "hint warning meanwhile" });
  const [pair, label] = [field.closest(".pair"), field.closest("label")];
  const which = pair && label ? `${label.firstChild.textContent.trim()} · ` : "";
  note.textContent = `${which}${words} ${saved || empty}`;
  (pair ?? label ?? field).after(note);
}

// Shows a stale form as it is stored by now, with what was typed put back and what has changed marked.
async function bringUpToDate(form, wording) {
  const [reply, page] = await load(location.href);
  const twin = reply.ok && twinOf(form, page);
  const isSwitch = form.hasAttribute("data-on-change");
  const typed = isSwitch ? [] : fieldsOf(form).filter(isEdited);
  if (!reply.ok || (!twin && typed.length)) return; // it was removed, and the form holds the only copy
  for (const field of twin && !isSwitch ? fieldsOf(twin) : []) {
    const old = fieldsOf(form).find((other) => isSameField(other, field));
    if (old && savedValueOf(old) !== savedValueOf(field)) noteChange(field, wording);
    if (typed.includes(old)) field[field.type === "checkbox" ? "checked" : "value"] = valueOf(old);
  }
  if (twin) unfold(twin);
  showMain(page, form);
}

function showError(text) {
  const message = Object.assign(document.createElement("p"), { className: "message error", role: "alert" });
  message.textContent = text;
  document.getElementById("messages").replaceChildren(message);
}

async function send(form, button) {
  const entries = new FormData(form, button);
  const body = form.enctype === "multipart/form-data" ? entries : new URLSearchParams(entries);
  const [reply, page] = await load(button?.getAttribute("formaction") ?? form.action, { method: "POST", body });
  const messages = page.getElementById("messages");
  if (reply.ok && reply.redirected && !messages) return !location.assign(reply.url); // to a chat
  if (messages) document.getElementById("messages").replaceChildren(...messages.children);
  else showError(JSON.parse(page.body.textContent).detail);
  if (reply.redirected) {
    history.replaceState(null, "", reply.url);
    document.title = page.title;
  }
  if (reply.ok && !button?.hasAttribute("data-keep-form")) showMain(page, form);
  else if (reply.headers.has("Glassdesk-Stale")) await bringUpToDate(form, page.getElementById("meanwhile")?.dataset ?? {});
  else swapAll("[data-result]", page);
  if (reply.ok && button?.isConnected) button.scrollIntoView({ block: "nearest" }); // a preview may have pushed it down
  return reply.ok;
}

addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (form.method === "get") return;
  event.preventDefault();
  if (form.ariaBusy || (button?.dataset.confirm && !confirm(button.dataset.confirm))) return;
  sending++;
  sent++;
  form.ariaBusy = "true";
  const ok = await send(form, button).catch(() => showError(document.body.dataset.offline));
  // A switch must never show what did not happen.
  if (!ok && form.hasAttribute("data-on-change")) form.reset();
  form.ariaBusy = null;
  sending--;
});

addEventListener("change", ({ target }) => {
  if (target.form?.hasAttribute("data-on-change")) target.form.requestSubmit();
  if (target.name === "target" && target.form.hasAttribute("data-check")) target.form.querySelector("button").click();
  if (target.name === "provider") {
    target.form.elements.name.value = target.selectedOptions[0].dataset.default;
    target.form.elements.base_url.value = "";
  }
});

setInterval(async () => {
  if (sending || document.hidden || !document.querySelector("[data-live]")) return;
  const [address, sentBefore] = [location.href, sent];
  const [reply, page] = await load(address).catch(() => []);
  if (reply?.ok && sent === sentBefore && address === location.href) swapAll("[data-live]", page);
}, 3000);
