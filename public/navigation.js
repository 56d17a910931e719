// Works the menus of the chat and of our pages, and the choices in the person's menu: the theme, and signing out.
// On our pages it also keeps the Inbox's count, which the chat gets over its socket.
const root = new URL("..", import.meta.url);
const THEME = "vite-ui-theme"; // where Chainlit keeps it

document.documentElement.dataset.chosenTheme = localStorage[THEME] ?? "system";

addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".gd-menu[open]")) {
    if (!menu.contains(target) || target.closest("a, button")) menu.open = false;
  }
  const theme = target.closest("button[data-theme]")?.dataset.theme;
  if (theme) {
    localStorage[THEME] = theme;
    location.reload(); // Chainlit reads the choice only as it starts
  }
  if (target.closest("[data-sign-out]")) {
    await fetch(new URL("logout", root), { method: "POST" });
    location.assign(new URL("login", root));
  }
});

addEventListener("keydown", (event) => {
  const menu = document.querySelector(".gd-menu[open]");
  if (event.key !== "Escape" || !menu) return;
  event.preventDefault(); // or a phone's drawer would close too
  menu.open = false;
  menu.querySelector("summary").focus();
}, true);

async function showCount() {
  if (document.hidden) return;
  const reply = await fetch(new URL("inbox/count", root), { redirect: "manual" }).catch(() => null);
  if (!reply?.ok) return;
  const { waiting } = await reply.json();
  document.getElementById("gd-waiting").textContent = waiting || "";
  document.documentElement.classList.toggle("gd-has-waiting", waiting > 0);
}

if (document.querySelector("body > #sidebar")) {
  showCount();
  setInterval(showCount, 15_000);
  document.addEventListener("visibilitychange", showCount);
  new MutationObserver(showCount).observe(document.body, { childList: true }); // a form's answer replaces <main>
  document.querySelector("#sidebar [aria-current]")?.scrollIntoView({ block: "nearest" });
}
