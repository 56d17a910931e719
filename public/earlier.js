// Adds earlier turns to a long chat, which opens on its last ones: see glassdesk/faces/chat/thread_view.py.
const { askTab } = window.glassdeskChat;
const findButton = () => document.querySelector(".gd-show-earlier");
const findTop = () => findButton()?.closest(".step").nextElementSibling;
let loading = null;
let lastScrollTop = 0;

// It ends once they are drawn, with the message that was at the top where it was.
async function load() {
  const top = findTop();
  const reply = await askTab("/earlier", { method: "POST" });
  if (!reply.ok) throw new Error((await reply.json()).detail);
  let was = top.getBoundingClientRect().top;
  for (let frames = 0; frames < 1000 && findTop() === top; frames++) {
    was = top.getBoundingClientRect().top;
    await new Promise(requestAnimationFrame);
  }
  top.closest(".overflow-y-auto")?.scrollBy(0, top.getBoundingClientRect().top - was);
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

window.glassdeskEarlier = { show, showUntil };
