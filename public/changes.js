// <gd-change data-id data-part data-approval> shows a part of a change set, as HTML that the server renders:
//   card      the rows to approve. They start ticked, and the form around it gets the unticked ones as `skip`
//   record    a single write's record
//   outcome   the receipt, and `progress`, which is the same but waits for the set to exist
//   rows      the rows on the set's own page. They start unticked, and the ticked ones are undone or tried again
// glassdesk/features/changes/pages/parts.py has the routes.
import "./shared_card.js";

const ROOT = new URL("..", import.meta.url).pathname.replace(/\/$/, "");
const TYPING_MS = 250;
const POLL_MS = { planning: 1000, applying: 700, waiting: 3000 };

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const withCount = (text, count) => text.replace("{n}", count.toLocaleString(document.documentElement.lang || undefined));

function setText(element, text) {
  if (element && element.textContent !== text) element.textContent = text;
}

class ChangeView {
  constructor(key, options) {
    this.key = key;
    this.options = options;
    this.address = `${ROOT}/changes/${options.id}`;
    this.isCard = options.part === "card";
    const { marked = [], query = { show: "", search: "", page: 1 } } = JSON.parse(sessionStorage.getItem(key)) ?? {};
    this.query = query;
    // These rows are not as they started. Each number maps to whether the button counts that row.
    this.marked = new Map(marked);
    this.facts = {};
    this.served = new Map();
    this.requests = 0;
    this.marking = 0;

    this.body = make("div", { className: "gd-change-body" });
    if (this.isCard || options.part === "rows") this.body.append(make("p", { className: "gd-loading", textContent: options.loading }));
    this.problem = make("p", { className: "gd-problem", role: "alert" });
    this.retry = make("button", { type: "button", className: "gd-retry", textContent: options.retry, hidden: true, onclick: () => this.load() });
    this.element = make("div", { className: `gd-change gd-change-${options.part}` });
    this.element.append(this.problem, this.retry, this.body);
    this.listen();
    this.load();
  }

  listen() {
    const on = (name, handle) => this.element.addEventListener(name, handle);
    on("focusin", ({ target }) => { focused = target; });
    on("click", ({ target }) => {
      const { show, page, tick, only } = target.closest("button")?.dataset ?? {};
      if (show !== undefined) this.ask({ show, page: 1 });
      if (page) this.ask({ page });
      if (tick) this.tickAll(tick === "on", only ? { show: only } : this.query);
    });
    on("input", ({ target }) => {
      if (target.type !== "search") return;
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.ask({ search: target.value.trim(), page: 1 }), TYPING_MS);
    });
    on("change", ({ target }) => {
      const { row, counted, name } = target.dataset;
      if (row) this.tick([[Number(row), counted !== undefined]], target.checked);
      if (name === "page") this.ask({ page: parseInt(target.value.replace(/\D/g, "").slice(0, 6)) || 1 });
    });
    on("keydown", (event) => {
      if (event.key !== "Enter" || !event.target.matches("input:not([type=checkbox])")) return;
      event.preventDefault();
      event.target.dispatchEvent(new Event("change", { bubbles: true }));
    });
    on("submit", (event) => {
      event.preventDefault();
      event.stopPropagation();
      this.send(event.target, event.submitter);
    });
  }

  ask(changes) {
    Object.assign(this.query, changes);
    this.save();
    this.load();
  }

  save() {
    sessionStorage.setItem(this.key, JSON.stringify({ query: this.query, marked: [...this.marked] }));
  }

  // Returns the reply, or shows why there is none and returns null.
  async request(url, options) {
    const reply = await fetch(url, { cache: "no-store", ...options }).catch(() => null);
    const isSignedOut = reply?.redirected && new URL(reply.url).pathname === `${ROOT}/login`;
    if (reply?.ok && !isSignedOut) return reply;
    const cause = reply && parse(await reply.text().catch(() => "")).querySelector("#messages .error");
    this.problem.textContent = cause?.textContent ?? this.options.failed;
    return null;
  }

  urlFor(path, query) {
    const given = Object.entries({ ...query, approval: this.options.approval }).filter(([, value]) => value);
    return `${this.address}/${path}?${new URLSearchParams(given)}`;
  }

  async load() {
    const { part } = this.options;
    const turn = ++this.requests;
    clearTimeout(this.polling);
    this.polling = null;
    const reply = await this.request(this.urlFor(part === "progress" ? "outcome" : part, this.query));
    const html = await reply?.text().catch(() => undefined);
    if (turn !== this.requests) return;
    const hasFailed = html === undefined;
    if (!hasFailed && !this.retry.hidden) this.problem.textContent = "";
    this.retry.hidden = !hasFailed;
    if (html) this.draw(parse(html).body.firstElementChild);
    const wait = POLL_MS[this.facts.state ?? (part === "progress" && "planning")];
    if (wait) this.polling = setTimeout(() => this.poll(), wait);
  }

  // A view that is not on the page rests until it is shown again.
  poll() {
    this.isResting = !this.element.isConnected;
    if (!this.isResting) this.load();
  }

  // A region that is served as before stays, with what is typed or unfolded in it.
  draw(fresh) {
    const focusedName = this.element.contains(document.activeElement) && document.activeElement.dataset.name;
    this.facts = { ...fresh.dataset };
    this.element.toggleAttribute("data-whole", "whole" in this.facts);
    if (!this.served.size) this.body.replaceChildren();
    for (const region of [...fresh.children]) {
      const name = region.dataset.region;
      const shown = this.served.get(name);
      const html = region.outerHTML;
      if (shown?.html === html) continue;
      this.served.set(name, { html, region });
      if (shown) shown.region.replaceWith(region);
      else this.body.append(region);
      const search = region.querySelector("[type=search]");
      if (search) search.value = this.query.search;
    }
    for (const button of this.body.querySelectorAll("[data-show]")) button.ariaPressed = button.dataset.show === this.query.show;
    if (focusedName) this.body.querySelector(`[data-name="${focusedName}"]`)?.focus({ preventScroll: true });
    this.drawTicks();
  }

  tick(rows, isTicked) {
    for (const [number, isCounted] of rows) {
      if (isTicked === this.isCard) this.marked.delete(number);
      else this.marked.set(number, isCounted);
    }
    this.save();
    this.drawTicks();
  }

  // The card cannot be approved meanwhile, as its count is about to change.
  async tickAll(isTicked, { show, search }) {
    this.marking++;
    this.problem.textContent = "";
    this.drawTicks();
    const reply = await this.request(this.urlFor("numbers", { show, search }));
    const rows = await reply?.json().catch(() => { this.problem.textContent = this.options.failed; });
    this.marking--;
    this.tick(rows ?? [], isTicked);
  }

  drawTicks() {
    for (const box of this.body.querySelectorAll("[data-row]")) box.checked = this.marked.has(Number(box.dataset.row)) !== this.isCard;
    if (this.isCard) this.drawDecision();
    else this.drawChoice();
  }

  drawDecision() {
    const form = this.element.closest("form");
    if (this.facts.title) setText(form?.querySelector(".gd-title"), this.facts.title);
    const button = form?.querySelector("[data-apply]");
    if (!button) return;
    if (!this.facts.decision) return void (button.disabled = true);
    const decision = JSON.parse(this.facts.decision);
    const unticked = [...this.marked.values()].filter(Boolean).length;
    const sending = decision.sending - unticked;
    const others = decision.others - (this.marked.size - unticked);
    form.elements.skip.value = [...this.marked.keys()].join(",");
    setText(button, withCount(decision.button, sending));
    button.disabled = this.marking > 0 || sending + others === 0;
    const notes = [this.marked.size && withCount(decision.unticked, this.marked.size), others && withCount(decision.further, others)];
    setText(this.body.querySelector(".gd-tally"), notes.filter(Boolean).join(" "));
  }

  drawChoice() {
    const form = this.body.querySelector(".gd-choice");
    if (!form) return;
    const { size } = this.marked;
    form.elements.rows.value = [...this.marked.keys()].join(",");
    for (const button of form.querySelectorAll("button")) {
      setText(button, size ? button.dataset.some : button.dataset.all);
      button.disabled = this.marking > 0;
    }
    setText(form.querySelector(".gd-tally"), size ? withCount(this.facts.chosen, size) : "");
  }

  // Stop stays on the page. An undo or another try leads to the chat in which its card waits.
  async send(form, button) {
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    this.problem.textContent = "";
    const body = new URLSearchParams(new FormData(form));
    const reply = await this.request(button.getAttribute("formaction") ?? form.action, { method: "POST", body });
    form.ariaBusy = null;
    if (reply?.redirected) {
      sessionStorage.removeItem(this.key);
      location.assign(reply.url);
    } else if (reply) this.load();
  }
}

// Chainlit makes its elements anew at any change of the chat. So each view is kept apart, and moves to the new element.
const views = new Map();
let focused = null;
for (const name of ["pointerdown", "focusin"]) addEventListener(name, () => { focused = null; }, true);

customElements.define("gd-change", class extends HTMLElement {
  connectedCallback() {
    const { id, part, approval = "" } = this.dataset;
    const key = `gd-change-${id}-${part}-${approval}`;
    if (!views.has(key)) views.set(key, new ChangeView(key, { ...this.dataset }));
    const view = views.get(key);
    if (view.element.parentElement !== this) this.replaceChildren(view.element);
    if (view.isResting || (part === "progress" && view.facts.state === "waiting")) view.poll();
    view.drawTicks();
    if (document.activeElement === document.body && this.contains(focused)) focused.focus({ preventScroll: true });
  }
});
