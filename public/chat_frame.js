// Draws what frames the chat: our links in Chainlit's sidebar, the header with the chat's menu, and the modes that are on.
// The words come from glassdesk/faces/chat/status.py.
import { choose } from "./choices.js";

const { icon, make, parse, slots } = window.glassdeskChat;
const turn = (mode, is_on) => choose(`/switch/${mode}`, { is_on });

const [menuLinks, switches] = [make("div"), make("div")];
const menu = make("details", { className: "gd-menu" },
  make("summary", {}, icon("ellipsis")), make("div", {}, slots.menu, menuLinks, make("hr"), switches));
const thisChat = make("div", { id: "gd-this-chat" }, menu);
const modes = make("div", { id: "gd-modes" });
let status, links, person;

export function draw(fresh) {
  if (fresh.navigation !== status?.navigation) {
    links?.remove();
    person?.remove();
    [links, person] = parse(fresh.navigation).children;
  }
  status = fresh;
  links.querySelector("#gd-waiting").textContent = status.waiting || "";
  document.documentElement.classList.toggle("gd-has-waiting", status.waiting > 0);
  drawHeader();
  drawModes();
  keepAttached();
}

function drawHeader() {
  const [first, ...others] = status.thread_links.map((to) => make("a", { href: to.href }, icon(to.icon), make("span", {}, to.text)));
  menu.previousSibling?.remove();
  if (first) menu.before(first);
  menuLinks.replaceChildren(...others);
  menu.firstChild.ariaLabel = menu.firstChild.title = status.words.this_chat;
}

function drawModes() {
  const toggle = ([name, mode]) =>
    make("button", { id: `gd-${name}`, ariaPressed: mode.is_on, disabled: mode.is_fixed, onclick: () => turn(name, !mode.is_on) },
      icon(mode.icon), make("span", {}, mode.text, make("small", {}, mode.hint)));
  const chip = ([name, mode]) =>
    make("button", { className: `gd-mode ${name}-mode`, ariaLabel: mode.is_fixed ? null : mode.turn_off, disabled: mode.is_fixed, onclick: () => turn(name, false) },
      icon(mode.icon), mode.text, !mode.is_fixed && icon("x"));
  const all = Object.entries(status.switches);
  switches.replaceChildren(...all.map(toggle));
  modes.replaceChildren(...all.filter(([, mode]) => mode.is_on).map(chip));
  document.documentElement.classList.toggle("gd-rehearsing", status.switches.rehearsal.is_on);
}

// React builds the header anew on each change of page, and a phone's sidebar each time that it is opened.
function keepAttached() {
  if (!status) return;
  const header = document.getElementById("header");
  if (header && !thisChat.isConnected) {
    header.lastElementChild.prepend(thisChat);
    header.firstElementChild.after(slots.header);
  }
  const top = !links.isConnected && document.querySelector('[data-sidebar="header"]');
  if (top) {
    top.after(links, slots.sidebar);
    top.parentElement.append(person);
  }
  if (!modes.isConnected) document.querySelector("#message-composer > :last-child")?.before(modes);
  // Chainlit gives these buttons no names.
  for (const button of document.querySelectorAll(":is(#new-chat-button, #search-chats-button, #sidebar-trigger-button):not([aria-label])")) {
    button.ariaLabel = status.words[button.id];
  }
}

new MutationObserver(keepAttached).observe(document.documentElement, { childList: true, subtree: true });
