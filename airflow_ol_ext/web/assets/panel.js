// The side panel: what is selected, and a tab each for its details, its upstream and its downstream.

const LIST = { first: 10, more: 100 };
const KEYS = [
  ["/", "Search"],
  ["↑ ↓ ← →", "Move on the graph"],
  ["Enter", "Select"],
  ["Esc", "Go back to the whole"],
  ["P G", "To the panel, to the graph"],
  ["+ − 0", "Zoom, fit"],
];

function drawPanel(answer, scene) {
  const panels = {
    overview: () => overviewPanel(answer),
    diff: () => diffPanel(answer),
    dag: () => dagPanel(answer),
    job: () =>
      selectionPanel(answer, jobHeading(answer.jobs.get(answer.job)), () => jobDetails(answer.jobs.get(answer.job))),
    column: () => selectionPanel(answer, columnHeading(scene.selected), () => columnDetails(answer, scene.selected)),
  };
  redraw("panel", panels[answer.kind]());
}

const section = (title, ...content) => element("section", {}, title && element("h3", {}, title), ...content);
const remark = (text) => text && element("p", { class: "muted" }, text);
const warning = (...content) => element("p", { class: "warning" }, ...content);
const tag = (text, className) => text && element("span", { class: ["tag", className] }, text);

function heading(name, ...rest) {
  const copy = button({ id: "copy", class: "control", onclick: copyLink }, "Copy link");
  return section(
    null,
    element("div", { class: "title" }, element("h2", { id: "heading", tabindex: -1 }, breakable(name)), copy),
    rest,
  );
}

async function copyLink({ currentTarget }) {
  try {
    await navigator.clipboard.writeText(host.location.href);
    currentTarget.textContent = "Copied";
  } catch {
    currentTarget.textContent = "Use the address bar";
  }
}

function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return element(
    "dl",
    { class: "facts" },
    known.map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
}

function overviewPanel(answer) {
  return [
    heading(
      "Select a column",
      remark("See where its value comes from, what shaped it, and what a change would break."),
    ),
    answer.tables.length &&
      section(
        "Tables shown",
        list("tables", [...answer.records.keys()], (table) => columnEntry(table)),
      ),
    section("Keyboard", facts(KEYS.map(([key, action]) => [element("kbd", {}, key), action]))),
  ];
}

function diffPanel({ summary, sections, remarks }) {
  const aside = (text) => element("p", { class: "aside" }, text);
  const finding = ({ job, key, lines }) => [
    key ? entry(() => app.select({ job: key }), job) : element("p", { class: "entry" }, job),
    lines.map(aside),
  ];
  return [
    heading("The change", element("p", { class: "summary" }, summary)),
    section(
      null,
      sections.map(([title, found]) => group(title, kindOf(found[0].kind), title, found, finding)),
      remarks.map(([title, lines]) => group(title, "doubt", title, lines, aside)),
    ),
  ];
}

function selectionPanel(answer, head, details) {
  const sides = answer.trails.map((trail) => ({
    name: trail.upstream ? "upstream" : "downstream",
    mark:
      !trail.complete && element("b", { class: "incomplete", title: "Incomplete", "aria-label": "incomplete" }, "!"),
    content: () => trailSections(trail, answer),
  }));
  const tabs = [{ name: "details", content: details }, ...sides];
  const shown = tabs.find((tab) => tab.name === app.state.panel) ?? tabs[0];
  const buttons = tabs.map(({ name, mark }) =>
    tabButton(name, name === shown.name, () => app.change({ panel: name }), mark),
  );
  return [
    head,
    element("nav", { class: "tabs", "aria-label": "Panel" }, buttons),
    element("div", { id: shown.name }, shown.content()),
  ];
}

function tabButton(name, isShown, onclick, mark) {
  return button({ id: `tab ${name}`, "aria-pressed": isShown, onclick }, name[0].toUpperCase() + name.slice(1), mark);
}

function columnHeading({ table, name, type, isGone }) {
  const tags = table.tags.filter(([, , column]) => column === null || column === name);
  return heading(
    name ?? table.short,
    element("p", {}, table.name, " ", element("span", { class: "muted" }, table.namespace)),
    remark(new Map(table.comments).get(name)),
    [type, table.view && "view", isGone && "gone", ...tags.map(([key, value]) => `${key}: ${value}`)].map((text) =>
      tag(text),
    ),
  );
}

function columnDetails(answer, { table, name }) {
  const writers = table.writers.filter((job) => fills(job, name));
  const others = table.writers.filter((job) => !fills(job, name));
  const writer = (job, at) => [jobEntry(job), job.key && jobWork(answer.jobs.get(job.key), at === 0)];
  const age = ([label, status, written, reason]) => [
    columnEntry(label, null, [status !== "written" && tag(status, status), " ", timeElement(written)]),
    reason && element("p", { class: "aside" }, reason),
  ];
  const exposure = ([label, column, how]) =>
    label ? columnEntry(label, column, how) : remark(`A job fetches it: ${how}`);
  return [
    section(null, answer.trails.map(verdictButton)),
    section("Written by", writers.length ? list("writers", writers, writer) : remark("No known write.")),
    others.length &&
      section(
        "Table also changed by",
        list("others", others, (job) => jobEntry(job, job.does.join(", "))),
      ),
    answer.ages && section("Freshness", list("ages", answer.ages, age)),
    answer.exposures?.length && section("Where its data is now", list("exposures", answer.exposures, exposure)),
  ];
}

function entry(onclick, name, note, title) {
  return button({ class: "entry", title, onclick }, element("span", {}, name), element("small", {}, note));
}

function columnEntry(table, column = null, note = "", title = undefined) {
  return entry(() => app.select({ table, column }), breakable(nameOf(table, column)), note, title);
}

/** Makes elements for the first few items only: there may be tens of thousands. */
function list(key, items, itemElement, first = LIST.first) {
  const count = app.unfolded.get(key) ?? first;
  const onclick = () => {
    app.unfolded.set(key, count + LIST.more);
    app.draw();
    byId(`list ${key}`).querySelectorAll(".entry")[count]?.focus();
  };
  const more = items.length > count && button({ class: "link", onclick }, `${digits(items.length - count)} more`);
  return element("div", { id: `list ${key}`, class: "list" }, items.slice(0, count).map(itemElement), more);
}
