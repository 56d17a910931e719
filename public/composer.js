// Mends Chainlit's message box: each chat keeps its draft, a double click only sends, and commands have their titles.
import "./toasts.js";

const DRAFT = "gd-draft-";
const findBox = () => document.getElementById("chat-input");
// The box on the page, and the chat whose draft it holds.
let shown = {};

// A new chat is in neither state between its first message and getting its address.
function findChat() {
  const [, thread] = /\/thread\/([^/]+)$/.exec(location.pathname) ?? [];
  return thread ?? (document.getElementById("welcome-screen") ? "new" : null);
}

function saveDraft() {
  const { box, chat } = shown;
  if (!chat || !box?.isConnected || chat !== findChat()) return;
  if (box.value) sessionStorage.setItem(DRAFT + chat, box.value);
  else sessionStorage.removeItem(DRAFT + chat);
}

function showDraft() {
  const was = shown;
  const { box, chat } = (shown = { box: findBox(), chat: findChat() });
  if (!box || (box === was.box && chat === was.chat)) return;
  if (box === was.box && !was.chat && box.value) return saveDraft();
  const draft = (chat && sessionStorage.getItem(DRAFT + chat)) ?? "";
  if (draft === box.value) return;
  box.value = "";
  glassdeskChat.restoreDraft(draft);
}

// React empties the box without an event, and a first message takes the box away. What is not sent is saved again.
function forgetDraftIfSent() {
  sessionStorage.removeItem(DRAFT + shown.chat);
  setTimeout(saveDraft);
}

addEventListener("input", ({ target }) => target === shown.box && saveDraft());
addEventListener("keydown", ({ target, key }) => target === shown.box && key === "Enter" && forgetDraftIfSent(), true);
addEventListener("click", (event) => {
  if (event.target.closest("#chat-submit, .command-item")) forgetDraftIfSent();
  // Stop has taken the place of Send by the second click.
  if (event.detail > 1 && event.target.closest("#stop-button")) event.stopPropagation();
}, true);

// Chainlit shows a command's id, which is its name, a tab and its title: see glassdesk/faces/chat/status.py.
// Only the text is changed, since React holds on to its node.
function showTitles() {
  for (const { firstChild: text } of document.querySelectorAll("[cmdk-item] .font-medium, [id^=command-] span, .command-span")) {
    const [, title] = text?.nodeValue?.split("\t") ?? [];
    if (title) text.nodeValue = title;
  }
}

// A plain space would close the menu in the middle of a title.
addEventListener("beforeinput", (event) => {
  if (event.target !== shown.box || event.data !== " ") return;
  const typed = `${shown.box.value.slice(1)}\u00a0`.toLowerCase();
  const titles = [...shown.box.parentElement.querySelectorAll("[cmdk-item] .font-medium")];
  if (typed.trim() && titles.some((title) => title.textContent.toLowerCase().includes(typed))) {
    event.preventDefault();
    document.execCommand("insertText", false, "\u00a0");
  }
});

function keepUp() {
  // Whoever signs in next in this tab must not get what was typed before.
  if (location.pathname.endsWith("/login")) sessionStorage.clear();
  showDraft();
  showTitles();
}

new MutationObserver(keepUp).observe(document.documentElement, { childList: true, characterData: true, subtree: true });
keepUp();
