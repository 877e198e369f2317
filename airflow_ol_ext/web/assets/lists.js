// All tables, or all jobs, as a list to narrow and to sort. A column is its heading, its value, and how that is shown.

const SHEET_ROWS = 200;
const jumpTo = (selection, text) => button({ class: "link", onclick: () => app.select(selection) }, text);
const SHEETS = {
  tables: [
    [
      "Table",
      (table) => table.name,
      (table) => [jumpTo({ table: table.label }, table.name), " ", tag(table.view && "view")],
    ],
    ["Place", (table) => table.namespace],
    ["Columns", (table, index) => index.columns[table.columns].length],
    ["Last write", (table) => table.written, (table) => timeElement(table.written)],
    ["By", (table) => table.job],
    ["Use", (table) => table.use],
  ],
  jobs: [
    ["Job", (job) => job.job, (job) => [jumpTo({ job: job.key }, job.job), " ", tag(!job.exists && "removed")]],
    ["DAG", (job) => job.dag, (job) => job.dag && jumpTo({ dag: job.dag }, job.dag)],
    ["Owner", (job) => job.owners.join(", ")],
    ["Last run", (job) => job.time, (job) => timeElement(job.time)],
    ["State", (job) => job.definition ?? job.state, (job) => stateTag(job) || job.state],
    ["Coverage", (job) => LEVELS[job.level], (job) => job.level && [levelDot(job), LEVELS[job.level]]],
  ],
};

function drawSheet(view, index) {
  const oninput = ({ target }) => {
    app.remember({ q: target.value || null });
    drawRows(view, index);
  };
  const narrow = {
    id: "narrow",
    value: app.state.q ?? "",
    placeholder: `Narrow the ${view}`,
    "aria-label": "Narrow",
    oninput,
  };
  const top = element("header", {}, element("input", narrow), element("span", { id: "totals", class: "muted" }));
  redraw("sheet", top, element("table", { id: "rows" }), element("p", { id: "rest" }));
  drawRows(view, index);
}

function drawRows(view, index, most = SHEET_ROWS) {
  const [columns, { q, sort }] = [SHEETS[view], app.state];
  const words = (q ?? "").toLowerCase().split(/\s+/);
  const rows = index[view]
    .map((item) => ({ item, values: columns.map(([, value]) => value(item, index) ?? "") }))
    .filter(({ values }) => words.every((word) => values.join(" ").toLowerCase().includes(word)));
  const by = Math.max(
    0,
    columns.findIndex(([name]) => name === sort?.replace("-", "")),
  );
  const sign = sort?.startsWith("-") ? -1 : 1;
  rows.sort((a, b) => sign * ((a.values[by] > b.values[by]) - (a.values[by] < b.values[by])));

  const head = ([name], at) => {
    const onclick = () => app.change({ sort: at === by && sign > 0 ? `-${name}` : name });
    const order = at === by ? (sign > 0 ? "ascending" : "descending") : undefined;
    return element("th", { "aria-sort": order }, button({ id: `sort ${name}`, onclick }, name));
  };
  const row = ({ item, values }) =>
    element(
      "tr",
      {},
      columns.map(([, , shown], at) => element("td", {}, shown ? shown(item) : String(values[at]))),
    );
  redraw("rows", element("tr", {}, columns.map(head)), rows.slice(0, most).map(row));
  const total = counted(index[view].length, view.slice(0, -1));
  redraw(
    "totals",
    q ? `${digits(rows.length)} of ${total}` : total,
    view === "jobs" && index.coverage && `. ${index.coverage}`,
  );
  const onclick = () => {
    drawRows(view, index, most * 2);
    byId("rows").rows[most + 1].querySelector("button").focus();
  };
  redraw("rest", rows.length > most && button({ class: "link", onclick }, `${digits(rows.length - most)} more`));
}
