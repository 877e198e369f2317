// Search over tables, columns, jobs and DAGs. It takes the names that the commands take, and words in any order.

const MOST_RESULTS = 30;

class Search {
  constructor() {
    this.input = byId("search");
    this.results = [];
    this.input.addEventListener("input", () => this.update());
    this.input.addEventListener("focus", () => this.update());
    this.input.addEventListener("blur", () => this.showList(false));
    this.input.addEventListener("keydown", (event) => this.onKey(event));
    // Pressing on the list must not blur the input, which would close the list before the click.
    byId("results").addEventListener("mousedown", (event) => event.preventDefault());
  }

  update() {
    return (this.updated = this.find());
  }

  async find() {
    const typed = this.input.value;
    let [matches, note] = [[], ""];
    if (typed.trim() && !this.results.length) this.show([], "Searching…");
    try {
      const patience = new Promise((resolve) => source.named && setTimeout(resolve, 300));
      let index = await Promise.race([(this.loading ??= this.load()), patience]);
      if (typed !== this.input.value) return;
      this.isWaiting = !index;
      if (!index) [index, note] = [await source.named(typed), "Only whole names are found until all have been read…"];
      if (note && !this.isWaiting) return this.find();
      matches = ranked((index.items ??= searchItems(index)), typed);
    } catch (error) {
      note = error.message;
    }
    if (typed !== this.input.value) return;
    const hidden = matches.length - MOST_RESULTS;
    note ||= matches.length ? hidden > 0 && `${digits(hidden)} more; type more of the name` : "Nothing matches.";
    this.show(matches.slice(0, MOST_RESULTS), note);
  }

  load() {
    return source.index().finally(() => {
      const isWanted = this.isWaiting && document.activeElement === this.input;
      [this.loading, this.isWaiting] = [null, false];
      if (isWanted) this.update();
    });
  }

  show(results, note) {
    this.results = results;
    const option = ({ name, sort }, at) =>
      element(
        "li",
        { id: `result-${at}`, role: "option", onclick: () => this.choose(at) },
        element("span", {}, name),
        element("small", {}, sort),
      );
    redraw("results", results.map(option), note && element("li", { class: "muted" }, note));
    this.showList(Boolean(this.input.value.trim()) && document.activeElement === this.input);
    this.highlight(0);
  }

  showList(isShown) {
    byId("results").hidden = !isShown;
    this.input.setAttribute("aria-expanded", isShown);
  }

  highlight(at) {
    this.active = at;
    this.results.forEach((_, each) => byId(`result-${each}`).setAttribute("aria-selected", each === at));
    this.input.setAttribute("aria-activedescendant", this.results.length ? `result-${at}` : "");
    byId(`result-${at}`)?.scrollIntoView({ block: "nearest" });
  }

  async choose(at) {
    await this.updated;
    const chosen = this.results[at];
    if (!chosen) return;
    this.input.value = "";
    this.input.blur();
    app.select(chosen.selection);
  }

  onKey(event) {
    event.stopPropagation();
    const count = this.results.length;
    if (event.key === "Escape") this.input.blur();
    else if (event.key === "Enter") this.choose(this.active);
    else if (event.key === "ArrowDown" && count) this.highlight((this.active + 1) % count);
    else if (event.key === "ArrowUp" && count) this.highlight((this.active + count - 1) % count);
    else return;
    event.preventDefault();
  }
}

/** An item's `names` are its whole names, in lower case. Any end of one, from a dot or a slash on, names it too. */
function searchItems({ tables, columns, jobs }) {
  const item = (sort, name, selection, names) => ({
    sort,
    name,
    selection,
    names: names.map((each) => each.toLowerCase()),
  });
  const ofColumn = ({ label, names }, column) =>
    item(
      "column",
      nameOf(label, column),
      { table: label, column },
      names.map((name) => nameOf(name, column)),
    );
  return [
    ...tables.map(({ label, names, view }) => item(view ? "view" : "table", label, { table: label }, names)),
    ...jobs.map((job) => item(job.definition ?? (job.is_task ? "task" : "job"), job.job, { job: job.key }, [job.key])),
    ...distinct(jobs.filter((job) => job.dag && job.exists).map((job) => job.dag)).map((dag) =>
      item("DAG", dag, { dag }, [dag]),
    ),
    ...tables.flatMap((table) => columns[table.columns].map((column) => ofColumn(table, column))),
  ];
}

/** First what has that very name, then what starts so, then the rest. Letter case only breaks a tie. */
function ranked(items, typed) {
  const text = typed.trim().replace(/^job:|\.\*$/g, "");
  const bare = text.toLowerCase().replace(/["`[\]]/g, "");
  const pattern = (words) =>
    words
      .replace(/[.+^${}()|\\]/g, "\\$&")
      .replace(/\*+/g, ".*")
      .replaceAll("?", ".");
  const words = bare.split(/\s+/).flatMap((word) => word.split(/[*?]/));
  const [whole, last] = [pattern(bare.replace(/^\//, "")).replace(/\s+/g, "[./ ]"), pattern(bare.split(/\s+/).at(-1))];
  const ranks = [`(^|[./])${whole}$`, `[./]${last}$`, `(^|[./])${last}`, ""].map((each) => new RegExp(each));
  const found = [[], ...ranks.map(() => [])];
  const onlyJobs = typed.trim().startsWith("job:");
  for (const item of text ? items : []) {
    const names = item.names.filter((name) => item.name === text || words.every((word) => name.includes(word)));
    if (!names.length || (onlyJobs && !item.selection.job)) continue;
    found[item.name === text ? 0 : 1 + ranks.findIndex((rank) => names.some((name) => rank.test(name)))].push(item);
  }
  return found.flat();
}
