// Opens a chat at its end, and adds the earlier turns of a long one: see glassdesk/faces/chat/thread_view.py.
const { askTab } = window.glassdeskChat;
const findButton = () => document.querySelector(".gd-show-earlier");
const findScroller = () => document.querySelector(".step")?.closest(".overflow-y-auto");
const countMessages = () => document.querySelectorAll(".step").length;
let loading = null;
let lastScrollTop = 0;

// It ends once they are drawn, with the same messages in view as before.
async function load() {
  const count = countMessages();
  const scroller = findScroller();
  const measure = () => scroller.scrollHeight - scroller.scrollTop;
  let fromEnd = measure();
  const note = () => countMessages() === count && (fromEnd = measure()); // the user may go on scrolling meanwhile
  scroller.addEventListener("scroll", note);
  try {
    const reply = await askTab("/earlier", { method: "POST" });
    if (!reply.ok) throw new Error((await reply.json()).detail);
    for (let frames = 0; frames < 1000 && countMessages() === count; frames++) await new Promise(requestAnimationFrame);
    scroller.scrollTop = scroller.scrollHeight - fromEnd;
  } finally {
    scroller.removeEventListener("scroll", note);
  }
}

function show() {
  return (loading ??= load().finally(() => (loading = null)));
}

async function showUntil(id) {
  while (findButton() && !document.getElementById(id)) await show();
}

// Scrolling up to the button is as good as pressing it. If that fails, the button is still there.
addEventListener("scroll", ({ target }) => {
  if (!target.contains?.(findButton())) return;
  const isUpwards = target.scrollTop < lastScrollTop;
  lastScrollTop = target.scrollTop;
  if (isUpwards && target.scrollTop < 200) show().catch(() => {});
}, { capture: true, passive: true });

// Tables and cards are drawn after their messages, and would push the end out of sight. Whatever the user does ends this.
let opened = null;
const growth = new ResizeObserver(() => {
  if (!document.activeElement?.closest(".gd-card")) opened.scrollTo(0, opened.scrollHeight); // a card with the keys stays in view
});
for (const kind of ["wheel", "pointerdown", "keydown"]) addEventListener(kind, () => growth.disconnect(), { capture: true, passive: true });
new MutationObserver(() => {
  const scroller = findScroller();
  if (!scroller || scroller === opened) return;
  opened = scroller;
  growth.disconnect();
  growth.observe(scroller.firstElementChild);
}).observe(document.documentElement, { childList: true, subtree: true });

window.glassdeskEarlier = { show, showUntil };
