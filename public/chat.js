// Adds to Chainlit's page what it has no place for: notices on health, the Tools panel with what it attaches,
// the marks on figures, and a refused message's return. It loads the chat's other scripts, and lends them `glassdeskChat`.
// The server sends all words, in window messages (glassdesk/faces/chat/status.py).
(() => {
  localStorage["vite-ui-theme"] ??= "system"; // Chainlit's settings offer only light or dark
  document.cookie = `glassdesk_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; samesite=lax`;
  for (const name of ["navigation.js", "keys.js", "rows.js", "changes.js", "apps.js", "projects.js", "answers.js", "earlier.js", "model_picker.js", "composer.js"]) import(new URL(name, document.currentScript.src));
  const views = ["chat_frame.js", "welcome.js"].map((name) => import(new URL(name, document.currentScript.src))); // each draws the status

  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  };
  const parse = (html) => make("template", { innerHTML: html }).content;
  const sprite = new URL("icons.svg", document.currentScript.src);
  const icon = (name) => parse(`<svg class="gd-icon" aria-hidden="true"><use href="${sprite}#${name}"/></svg>`).firstChild;
  const link = (to) => to && make("a", { href: to.href }, to.text);
  const notice = ({ text, tone, percent, link: to }) =>
    make("p", { className: tone }, make("span", {}, text), link(to),
      percent != null && make("progress", { max: 100, value: percent, ariaLabel: text }));

  // Other scripts fill the slots, which stay on the page whenever React builds it anew.
  const slots = Object.fromEntries(["sidebar", "header", "menu"].map((name) => [name, make("div", { id: `gd-${name}-slot` })]));
  const notices = make("div", { id: "gd-notices", role: "status" });
  const tools = make("div", { id: "gd-tools" });
  const panel = make("dialog", { id: "gd-panel", closedBy: "any" });
  let status = { notices: [] };

  // A listener is given each status with the one before it, beginning with the present one.
  const listeners = [];
  function onStatus(listener) {
    listeners.push(listener);
    if (status.tab) listener(status, {});
  }
  const hasStatus = new Promise(onStatus);

  // A replica that does not have our socket has it connect anew, which gives it another address.
  async function askTab(path, request) {
    await hasStatus;
    const { tab } = status;
    const reply = await fetch(status.root + tab + path, request);
    if (reply.status !== 404) return reply;
    for (let waits = 0; waits < 100 && status.tab === tab; waits++) await new Promise((on) => setTimeout(on, 100));
    return fetch(status.root + status.tab + path, request);
  }

  // Only this page's own scripts talk to it by window messages. Chainlit would pass an app's on to the server.
  const fromFrames = new EventTarget();
  addEventListener("message", (event) => {
    if (event.origin === location.origin) return;
    event.stopImmediatePropagation();
    fromFrames.dispatchEvent(new CustomEvent("message", { detail: event }));
  }, true);
  window.glassdeskChat = { icon, make, parse, slots, onStatus, askTab, fromFrames, restoreDraft, warn: (text) => draw({ text, tone: "warning" }) };

  async function showPanel(path) {
    if (path === null) return panel.close();
    await askTab("/here");
    const close = make("button", { ariaLabel: status.words.close, onclick: () => panel.close() }, "×");
    const frame = make("iframe", { src: status.root + status.tab + path, title: status.words.tools });
    // Keys that are pressed in the frame do not reach the dialog.
    frame.onload = () => frame.contentWindow.addEventListener("keydown", ({ key }) => key === "Escape" && panel.close());
    panel.replaceChildren(close, frame);
    document.body.append(panel);
    panel.showModal();
  }

  function drawTools() {
    const chip = (resource) =>
      make("button", { className: "gd-chip", ariaLabel: `${status.words.remove} ${resource[1]}`, onclick: () => postMessage({ detach: resource }) },
        make("span", {}, resource[1]), "×");
    const focused = tools.contains(document.activeElement) && document.activeElement.id;
    tools.replaceChildren(
      make("button", { id: "gd-open-tools", onclick: () => showPanel("") }, icon("wrench"), make("span", {}, status.words.tools)),
      ...status.attached.map(chip));
    if (focused) document.getElementById(focused).focus();
  }

  // A mark's address holds its step, number and words: see glassdesk/faces/chat/markdown.py.
  const MARK = /^#gd-(?:missing|step-(\w+)(?:-(\d+))?)(?:\/(.*))?$/;
  function labelMarks() {
    for (const mark of document.querySelectorAll('a[href^="#gd-"]:empty:not([data-mark])')) {
      const [, , number, words] = MARK.exec(mark.getAttribute("href")) ?? [];
      mark.dataset.mark = number ?? "?";
      mark.title = mark.ariaLabel = decodeURIComponent(words ?? "");
    }
  }

  addEventListener("click", async (event) => {
    const found = MARK.exec(event.target.closest("a")?.getAttribute("href"));
    if (!found) return;
    event.preventDefault();
    const ids = found[1]?.split("_") ?? []; // a step, after those that it is inside
    if (ids.length) await glassdeskEarlier.showUntil(`step-${ids[0]}`);
    for (const id of ids) {
      const step = document.getElementById(`step-${id}`);
      if (step?.querySelector("h3 > button").ariaExpanded === "false") step.querySelector("h3 > button").click();
      step?.scrollIntoView({ block: "center", behavior: "smooth" });
      await new Promise((drawn) => setTimeout(drawn, 50));
    }
  }, true);

  function draw(...extra) {
    notices.replaceChildren(...[...extra, ...status.notices].map(notice));
  }

  // React builds the header anew on each change of page.
  new MutationObserver(() => {
    if (!notices.isConnected) document.getElementById("header")?.after(notices);
    if (!tools.isConnected) document.querySelector("#message-composer > :last-child > :first-child")?.append(tools);
    labelMarks();
  }).observe(document.documentElement, { childList: true, subtree: true });

  // Opening a thread, Chainlit connects twice, without the thread and with it, and keeps whichever request
  // is answered last. Sending them in turn makes that the right one.
  const send = fetch;
  let connecting = Promise.resolve();
  window.fetch = (url, options) => {
    const element = /\/public\/(elements\/\w+\.jsx)$/.exec(url)?.[1];
    if (element) return loadElement(element);
    if (String(url).endsWith("/login")) return send(url, options).then(takeWayBack);
    if (!String(url).endsWith("/set-session-cookie")) return send(url, options);
    return (connecting = connecting.catch(() => {}).then(() => send(url, options)));
  };

  // Chainlit asks the server for an element's code once for each message that has one.
  const elements = {};
  async function loadElement(path) {
    elements[path] ??= send(new URL(path, sprite)).then((reply) => reply.ok ? reply.text() : Promise.reject(new Error(reply.statusText)));
    try {
      return new Response(await elements[path]);
    } catch (error) {
      delete elements[path]; // so that the next message tries again
      throw error;
    }
  }

  // After a sign-in Chainlit would show a new chat. Our front page knows the link that was opened: see web/way_back.py.
  function takeWayBack(reply) {
    if (!reply.ok || !document.cookie.includes("glassdesk_way_back=")) return reply;
    location.replace(`./${location.hash}`);
    return new Promise(() => {});
  }

  function restoreDraft(text) {
    const input = document.getElementById("chat-input");
    // Through the prototype's setter, or React would not notice.
    Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set.call(input, text + input.value);
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Chainlit gives a new chat its address only from the sidebar, which a phone does not show, and not under a sub-path.
  function takeAddress(path) {
    if (location.pathname.replace(/\/$/, "") !== status.root) return;
    history.replaceState(history.state, "", path);
    dispatchEvent(new PopStateEvent("popstate", { state: history.state })); // which its router listens for
  }

  addEventListener("message", ({ source, data }) => {
    const message = source === window && data?.glassdesk;
    if (message?.status) {
      const was = status;
      status = message.status;
      if (was.tab === status.tab && was.is_new && status.thread) takeAddress(status.thread);
      document.documentElement.lang = status.language;
      draw();
      drawTools();
      for (const listener of listeners) listener(status, was);
      for (const view of views) view.then((module) => module.draw(status));
    }
    if (message?.is_idle) draw(); // a switch is refused only while the chat is working
    if (message?.panel !== undefined) showPanel(message.panel);
    // The first message swaps the input for another, which must be there first.
    if (message?.draft) setTimeout(restoreDraft, 200, message.draft);
  });

  // The server refuses a long message too, but past 1 MB the socket would drop it without a word.
  function refuseIfTooLong(event) {
    const tooLong = document.getElementById("chat-input").value.length >= status.limit?.length;
    if (tooLong) {
      event.preventDefault();
      event.stopPropagation();
    }
    draw(...(tooLong ? [{ text: status.limit.text, tone: "warning" }] : []));
  }

  addEventListener("click", (event) => event.target.closest("#chat-submit") && refuseIfTooLong(event), true);
  addEventListener("keydown", (event) => {
    if (event.target.id !== "chat-input" || event.key !== "Enter" || event.shiftKey) return;
    // Safari ends an input method's composition before it sends the Enter that confirmed it.
    if (event.keyCode === 229) event.stopPropagation();
    else refuseIfTooLong(event);
  }, true);
})();
