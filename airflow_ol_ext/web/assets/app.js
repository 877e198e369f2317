// The page's state, and what changes it. Each change goes to the address, and the page is drawn from there.

const NO_TABLES = { overview: "These events name no tables.", diff: "No table changes." };

class App {
  constructor() {
    this.viewport = new Viewport();
    this.state = readLink(host.location.hash || location.hash);
    this.cards = new Map();
    this.unfolded = new Map();
    this.turn = 0;
  }

  get sheet() {
    return Object.hasOwn(SHEETS, this.state.view) ? this.state.view : null;
  }

  /** A click on a card. What was clicked stays under the pointer, among the same rows. */
  pick(column) {
    if (column === this.scene.selected) return this.clear();
    this.select({ table: column.table.label, column: column.name }, column);
  }

  select(selection, anchor) {
    const isDag = !selection.table && !selection.job;
    const cleared = { table: null, column: null, job: null, map: null, limit: null, view: null, q: null, sort: null };
    return this.change({ ...cleared, ...(isDag && { run: null }), ...selection }, { isStep: true, anchor });
  }

  clear() {
    const { table, job, dag, run } = this.state;
    if (table || job) this.select({ dag, run });
  }

  toggle(key, value, anchor = this.scene.selected ?? this.scene.tables[0]?.whole) {
    const others = this.state[key].filter((each) => each !== value);
    if (key === "open") this.kept = null;
    this.change({ [key]: others.length < this.state[key].length ? others : [...others, value] }, { anchor });
  }

  async showPanel(name) {
    await this.change({ panel: name });
    byId(`tab ${name}`).focus();
  }

  remember(changes, isStep = false) {
    this.state = { ...this.state, ...changes };
    writeLink(this.state, { isStep });
  }

  change(changes, { isStep, anchor } = {}) {
    this.remember(changes, isStep);
    return this.show({ anchor, isStep });
  }

  async show({ anchor, isStep } = {}) {
    const [turn, question] = [++this.turn, linkOf(this.state, QUESTION)];
    const isNew = !this.sheet && question !== this.question;
    this.drawBar();
    document.body.setAttribute("aria-busy", true);
    const loading = this.sheet ? source.index() : isNew ? source.reply(this.state) : Promise.resolve();
    const [loaded, error] = await loading.then(
      (value) => [value],
      (fault) => [null, fault],
    );
    if (turn !== this.turn) return;
    const focused = document.activeElement;
    byId("sheet").hidden = !(error || this.sheet);
    if (error) this.drawFault(error);
    else if (this.sheet) drawSheet(this.sheet, loaded);
    else if (isNew) this.open(question, readReply(loaded), anchor);
    else this.draw(anchor);
    document.body.removeAttribute("aria-busy");
    if (focused.isConnected && focused !== document.body && focused.offsetParent) return;
    const next = byId(focused.id) ?? (isStep && (byId("narrow")?.offsetParent ? byId("narrow") : byId("heading")));
    if (next) next.focus({ preventScroll: true });
  }

  open(question, answer, anchor) {
    this.kept = anchor && {
      label: anchor.table.label,
      names: this.cards.get(anchor.table).rows.map((row) => row.name),
    };
    Object.assign(this, { question, answer, unfolded: new Map() });
    this.draw(anchor);
    byId("panel").scrollTop = 0;
    const busiest = this.scene.tables.reduce((a, b) => (b.parents.size > a.parents.size ? b : a), this.scene.tables[0]);
    const centre = this.scene.selected ?? (this.scene.isLit ? this.scene.tables[0] : busiest)?.whole;
    if (!anchor && centre) this.viewport.fit(this.positionOf(centre));
  }

  /** `anchor` is a column that must not move on the screen. */
  draw(anchor) {
    const [before, scrolled] = [anchor && this.positionOf(anchor), byId("panel").scrollTop];
    const scene = (this.scene = new Scene(this.answer, this.state.hide));
    const rowsOf = (table) =>
      table.label === this.kept?.label
        ? table.columns.filter((column) => this.kept.names.includes(column.name))
        : scene.rowsOf(table, this.state.open.includes(table.label));
    const { cards, bounds } = layOut(new Map(scene.tables.map((table) => [table, rowsOf(table)])));
    [this.cards, this.viewport.bounds] = [cards, bounds];
    byId("world").classList.toggle("has-selection", scene.isLit);
    drawCards(cards, scene);
    drawWires(cards, scene);
    drawPanel(this.answer, scene);
    drawLegend(scene);
    this.drawNotice();
    byId("panel").scrollTop = scrolled;
    const same = anchor && this.answer.records.get(anchor.table.label)?.named.get(anchor.name);
    const after = same && this.positionOf(same);
    if (after)
      this.viewport.moveBy((before.x - after.x) * this.viewport.scale, (before.y - after.y) * this.viewport.scale);
  }

  positionOf(column) {
    const card = this.cards.get(column.table);
    return { x: card.x + SIZE.width / 2, y: portOf(card, column) };
  }

  drawBar() {
    const view = (name) => () =>
      this.change({ view: name === "graph" ? null : name, q: null, sort: null }, { isStep: true });
    const focused = document.activeElement.id;
    redraw(
      "views",
      ["graph", "tables", "jobs"].map((name) => tabButton(name, name === (this.sheet ?? "graph"), view(name))),
    );
    const onclick = () => this.change({ run: null, map: null }, { isStep: true });
    const run =
      this.state.run &&
      button(
        { class: "filter direct", title: "Leave this run", onclick },
        clipped("span", `Run ${this.state.run}`),
        "×",
      );
    redraw(
      "scope",
      !boot.parts && run,
      boot.now && element("span", { class: "muted" }, `as of ${formatTime(boot.now)}`),
    );
    byId(focused)?.focus();
  }

  drawNotice() {
    const { tables, records, trails, notes = [], kind } = this.answer;
    const showMore = () => this.change({ limit: 2 * limitOf(this.state) }, { isStep: true });
    const more = button({ id: "more-tables", class: "link", onclick: showMore }, "Show more");
    const total = kind === "overview" ? "" : ` of ${digits(tables.length)}`;
    const doubt = (trail) =>
      button(
        { class: "warning", onclick: () => this.showPanel(sideOf(trail)) },
        `Incomplete ${sideOf(trail)}: ${doubtsOf(trail)}`,
      );
    redraw(
      "notice",
      trails?.filter((trail) => !trail.complete).map(doubt),
      notes.map((note) => warning(note)),
      !tables.length && element("p", {}, NO_TABLES[kind] ?? "It reports no tables."),
      records.size < tables.length && element("p", {}, `The nearest ${records.size}${total} tables`, more),
    );
  }

  drawFault({ message, status }) {
    const control = (text, onclick) => button({ class: "control", onclick }, text);
    const actions = {
      401: remark("Reload the page to log in again."),
      404: control("Show the whole graph", () => this.select({ dag: null })),
    };
    const action = actions[status] ?? control("Try again", () => this.show());
    redraw("sheet", element("div", { class: "fault", role: "alert" }, element("p", {}, message), action));
  }
}

const app = new App();
setUpTheme();
new Search();
addEventListener("keydown", onKey);
addEventListener("popstate", () => {
  app.state = readLink();
  showLinkInHost();
  app.show();
});
if (host.location.hash) writeLink(app.state, { isStep: false });
app.show();
