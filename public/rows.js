// <gd-rows data-options="JSON"> is a table that the server sorts, filters and pages.
// glassdesk/web/views/tables.py makes the options:
//   key, name, path, columns, words   where its state is kept, its title, the route of its rows, and what it says
//   total, first_rows                 what is known without asking
//   notes, downloads, links           warnings above the rows, and { name, path } for each link below them
//   counted                           { words, query }: what a query has counted, shown above the rows
//   is_folded                         it shows as one line until it is opened, and not at all without rows
//   version                           the rows are read again when this changes
import { RowSource } from "./row_source.js";

const ROOT = new URL("..", import.meta.url).pathname.replace(/\/$/, "");
const PAGE_ROWS = 10;
// A table this short shows whole, without a search or pages.
const SHORT_ROWS = 15;
const TYPING_MS = 250;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
const grouped = (number) => number.toLocaleString(document.documentElement.lang || undefined);

class RowsView {
  constructor(options) {
    this.options = options;
    this.state = { page: 0, sort: null, descending: false, search: "", filters: {}, showsFilters: false, isOpen: false };
    Object.assign(this.state, JSON.parse(sessionStorage.getItem(`gd-rows-${options.key}`)));
    this.lastPage = 0;
    this.source = new RowSource(ROOT + options.path, options);
    this.build();
    this.show();
  }

  update(options) {
    if (JSON.stringify(options.version) === JSON.stringify(this.options.version)) return;
    this.options = options;
    this.source.forget();
    this.show();
  }

  build() {
    const { name, words, counted, notes = [], downloads = [], links = [], is_folded } = this.options;
    const button = (text, onclick, more) => make("button", { type: "button", onclick, ...more }, text);
    this.count = make("span", { role: "status" });
    this.search = this.makeInput(words.search, this.state.search, (search) => ({ search }));
    this.search.placeholder = words.search;
    this.toggle = button(words.filters, () => this.change({ showsFilters: !this.state.showsFilters }));
    this.clear = button(words.clear, () => this.clearFilters());
    this.tools = make("div", { className: "gd-rows-tools" }, this.search, this.toggle, this.clear);
    this.hint = make("small", {}, words.hint);
    this.body = make("tbody");
    this.scroller = make("div", { className: "gd-rows-scroller", tabIndex: 0 }, make("table", { ariaLabel: name }, this.buildHead(), this.body));
    this.scroller.onscroll = () => { if (this.scroller.isConnected) this.scrolled = this.scroller.scrollLeft; };
    this.problem = make("p", { role: "alert" });
    this.retry = button(words.retry, () => this.show());

    this.previous = button("‹", () => this.turnTo(this.state.page - 1), { ariaLabel: words.previous });
    this.next = button("›", () => this.turnTo(this.state.page + 1), { ariaLabel: words.next });
    this.pageNumber = make("input", { inputMode: "numeric", ariaLabel: words.page });
    this.pageNumber.onchange = () => this.turnTo((parseInt(this.pageNumber.value.replace(/\D/g, "")) || 1) - 1);
    this.pageCount = make("span");
    this.pager = make("div", { className: "gd-rows-pager", hidden: true }, this.previous, this.pageNumber, this.pageCount, this.next);
    const download = (file) =>
      make("a", { href: ROOT + file.path, download: "", ariaLabel: fill(words.download, { format: file.name }) }, `↓ ${file.name}`);
    const link = (to) => make("a", { href: ROOT + to.path }, to.name);
    const footer = make("div", { className: "gd-rows-foot" }, this.pager, ...links.map(link), ...downloads.map(download));

    const heading = make(is_folded ? "summary" : "div", { className: "gd-rows-head" }, make("strong", {}, name), " ", this.count);
    const warnings = notes.map((text) => make("p", { className: "gd-note" }, text));
    const method = [];
    if (counted) method.push(make("p", { className: "gd-rows-counted" }, counted.words));
    if (counted?.query) method.push(make("pre", { className: "gd-rows-query", tabIndex: 0 }, counted.query));
    const parts = [heading, ...method, ...warnings, this.tools, this.hint, this.scroller, this.problem, this.retry, footer];
    this.element = make(is_folded ? "details" : "div", { className: "gd-rows", hidden: Boolean(is_folded) }, ...parts);
    if (is_folded) {
      this.element.open = this.state.isOpen;
      this.element.ontoggle = () => this.change({ isOpen: this.element.open });
    }
    this.element.addEventListener("focusin", ({ target }) => { focused = target; });
    // A form around the table must not be sent by Enter in one of these fields.
    this.element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !event.target.matches("input")) return;
      event.preventDefault();
      event.target.onchange?.();
    });
  }

  buildHead() {
    const { columns, words } = this.options;
    this.headers = columns.map(({ name }, place) =>
      make("th", { scope: "col", className: this.sideOf(place) }, make("button", { type: "button", onclick: () => this.sortBy(place) }, name)));
    const filterFor = ({ name }, place) => {
      const changesFor = (text) => ({ filters: { ...this.state.filters, [place]: text } });
      return make("td", {}, this.makeInput(fill(words.filter, { column: name }), this.state.filters[place] ?? "", changesFor));
    };
    this.filterRow = make("tr", {}, ...columns.map(filterFor));
    return make("thead", {}, make("tr", {}, ...this.headers), this.filterRow);
  }

  makeInput(label, value, changesFor) {
    const input = make("input", { type: "search", ariaLabel: label, value, maxLength: 200, size: 1 });
    let timer;
    input.oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.change({ ...changesFor(input.value.trim()), page: 0 }), TYPING_MS);
    };
    return input;
  }

  sideOf(place) {
    return this.options.columns[place].is_number ? "gd-number" : "";
  }

  // A header goes from ascending to descending, and then back to the table's own order.
  sortBy(place) {
    if (this.state.sort !== place) this.change({ sort: place, descending: false, page: 0 });
    else if (!this.state.descending) this.change({ descending: true, page: 0 });
    else this.change({ sort: null, descending: false, page: 0 });
  }

  turnTo(page) {
    this.change({ page: Math.max(0, Math.min(page, this.lastPage)) });
    this.pageNumber.value = this.state.page + 1;
  }

  clearFilters() {
    for (const input of this.element.querySelectorAll("[type=search]")) input.value = "";
    this.search.focus();
    this.change({ search: "", filters: {}, page: 0 });
  }

  change(changes) {
    Object.assign(this.state, changes);
    sessionStorage.setItem(`gd-rows-${this.options.key}`, JSON.stringify(this.state));
    this.show();
  }

  get query() {
    const { sort, descending, search, filters } = this.state;
    const query = new URLSearchParams(sort === null ? {} : { sort, descending });
    if (search) query.set("search", search);
    for (const [place, text] of Object.entries(filters)) if (text) query.append("filter", `${place}:${text}`);
    return query;
  }

  get isFiltered() {
    return this.query.has("search") || this.query.has("filter");
  }

  // One request is under way at a time. When it ends, whatever is wanted by then is shown or asked for.
  async show() {
    const query = String(this.query);
    const isShort = this.source.total <= SHORT_ROWS;
    const size = isShort ? SHORT_ROWS : PAGE_ROWS;
    const start = this.state.page * size;
    const page = this.source.find(query, start, size);
    this.drawControls(isShort);
    this.element.ariaBusy = String(!page);
    if (page) this.drawPage(page, size);
    else if (!this.options.is_folded) this.count.textContent = this.options.words.loading;

    const wanted = page ? this.source.findGapNear(query, start, size) : start;
    if (wanted === null || this.isAsking) return;
    this.isAsking = true;
    const failure = await this.source.load(query, wanted);
    this.isAsking = false;
    if (!failure || query !== String(this.query)) this.show();
    else if (!this.source.find(query, this.state.page * size, size)) this.drawFailure(failure);
  }

  drawControls(isShort) {
    const { sort, descending, showsFilters } = this.state;
    for (const header of this.headers) header.removeAttribute("aria-sort");
    this.headers[sort]?.setAttribute("aria-sort", descending ? "descending" : "ascending");
    this.tools.hidden = isShort && !this.isFiltered;
    this.toggle.ariaExpanded = String(showsFilters);
    this.filterRow.hidden = this.hint.hidden = !showsFilters;
    this.clear.hidden = !this.isFiltered;
    this.retry.hidden = true;
  }

  drawPage({ rows, matching }, size) {
    const { words, is_folded } = this.options;
    const { total } = this.source;
    this.lastPage = Math.max(0, Math.ceil(matching / size) - 1);
    if (this.state.page > this.lastPage) return this.turnTo(this.lastPage);
    const cell = (text, place) => make("td", { className: this.sideOf(place) }, make("div", {}, text));
    this.body.replaceChildren(...rows.map((row) => make("tr", {}, ...row.map(cell))));
    const count = fill(this.isFiltered ? words.matching : words.count, { n: grouped(matching), total: grouped(total) });
    if (this.count.textContent !== count) this.count.textContent = count;
    this.problem.textContent = total && !matching ? words.none : "";
    this.element.hidden = Boolean(is_folded) && !total;
    this.pager.hidden = !this.lastPage;
    if (document.activeElement !== this.pageNumber) this.pageNumber.value = this.state.page + 1;
    this.pageCount.textContent = `/ ${grouped(this.lastPage + 1)}`;
    // A button that was really disabled would lose the focus.
    this.previous.ariaDisabled = String(this.state.page === 0);
    this.next.ariaDisabled = String(this.state.page === this.lastPage);
  }

  // The old rows go, since they are not what the controls say.
  drawFailure({ detail }) {
    this.body.replaceChildren();
    this.count.textContent = "";
    this.problem.textContent = detail ?? this.options.words.failed;
    this.element.ariaBusy = "false";
    this.element.hidden = this.retry.hidden = false;
    this.pager.hidden = true;
  }
}

// Chainlit makes its elements anew at any change of the chat. So each view is kept apart, and moves to the new element.
const views = new Map();
let focused = null;
for (const name of ["pointerdown", "focusin"]) addEventListener(name, () => { focused = null; }, true);

customElements.define("gd-rows", class extends HTMLElement {
  static observedAttributes = ["data-options"];

  attributeChangedCallback() {
    if (this.isConnected) this.connectedCallback();
  }

  connectedCallback() {
    const options = JSON.parse(this.dataset.options);
    if (!views.has(options.key)) views.set(options.key, new RowsView(options));
    const view = views.get(options.key);
    view.update(options);
    if (view.element.parentElement !== this) this.replaceChildren(view.element);
    if (view.scrolled) view.scroller.scrollLeft = view.scrolled;
    if (document.activeElement === document.body && this.contains(focused)) focused.focus({ preventScroll: true });
  }
});
