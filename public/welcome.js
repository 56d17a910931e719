// Draws a new chat's first screen around Chainlit's message box and starters. The words come from glassdesk/faces/chat/welcome.py.
const { icon, make } = window.glassdeskChat;

const greeting = make("div", { id: "gd-greeting" });
const samples = make("p", { id: "gd-samples" });
let starters = {};

export function draw({ welcome }) {
  starters = welcome.starters;
  greeting.replaceChildren(make("h1", {}, welcome.heading), make("p", {}, welcome.lead));
  const downloads = welcome.samples.map(({ href, text }) => make("a", { href, download: "" }, text));
  samples.replaceChildren(make("span", {}, welcome.samples_heading), ...downloads);
  keepAttached();
}

// React gives a button another label when the assistant changes.
function decorate(button) {
  const words = button.querySelector("p");
  if (button.dataset.label === words.textContent) return;
  button.dataset.label = words.textContent;
  const { icon: name = "message-square", hint = "", is_wide } = starters[words.textContent] ?? {};
  button.querySelector(".gd-icon")?.remove();
  button.prepend(icon(name));
  button.classList.toggle("gd-wide", Boolean(is_wide));
  words.dataset.hint = hint;
}

function keepAttached() {
  const screen = document.getElementById("welcome-screen");
  if (!screen || !greeting.firstChild) return;
  if (!greeting.isConnected) screen.prepend(greeting);
  if (!samples.isConnected) screen.querySelector("#starters")?.after(samples);
  screen.querySelectorAll("#starters > button").forEach(decorate);
}

new MutationObserver(keepAttached).observe(document.documentElement, { childList: true, characterData: true, subtree: true });
