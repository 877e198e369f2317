// A trail in the panel, under the headings that `trace` and `impact` print. No filter hides what is not known.

const GROUP_NAMES = {
  direct: ["Direct", "Value sources"],
  indirect: ["Indirect", "Shaped by"],
  untyped: ["Untyped", "Untyped"],
  "table-level": ["Table level only", "Table level only"],
};
const sideOf = (trail) => (trail.upstream ? "upstream" : "downstream");

function trailSections(trail, answer) {
  const side = sideOf(trail);
  const names = new Map(trail.jobs.map((job) => [job.key, job.job]));
  const shown = grouped(trail.hops, (hop) => !app.state.hide.includes(hop.filter) && hop.kind);
  const groups = Object.entries(GROUP_NAMES).map(([kind, titles]) => {
    const hops = (shown.get(kind) ?? []).filter((hop) => hop.table !== null);
    const places = [...grouped(hops, (hop) => `${hop.table}\n${hop.column}`).values()];
    const item = (own) => {
      const jobs = distinct(own.map((hop) => (hop.job === null ? HIDDEN_JOB : names.get(hop.job)))).join(", ");
      return columnEntry(own[0].table, own[0].column, labelsOf(own), jobs);
    };
    return group(`${side} ${kind}`, kind, titles[Number(trail.upstream)], places, item);
  });
  const readers = new Set(trail.hops.filter((hop) => hop.kind === "use").map((hop) => hop.job));
  const job = (each) => [
    jobEntry(each, readers.has(each.key) ? "only reads" : undefined),
    each.faults.map((text) => element("p", { class: "aside problem" }, text)),
  ];
  const aside = (text) => element("p", { class: "aside" }, text);
  return section(
    null,
    trail.summary.map((text) => element("p", { class: "summary" }, text)),
    group(`${side} spots`, "doubt", "Blind spots", trail.blind_spots, aside),
    failureGroup(trail, true, answer),
    failureGroup(trail, false, answer),
    groups,
    group(`${side} gaps`, "table-level", "Columns not known at", trail.gaps.map(gapText), aside),
    shown.has(false) && remark(`The filters hide ${counted(shown.get(false).length, "hop")}.`),
    group(`${side} jobs`, "job", "Jobs", trail.jobs, job),
  );
}

function failureGroup(trail, isSure, answer) {
  const own = (job) => job.failures.filter(([sure]) => sure === isSure);
  const reason = ([, why, column]) => (column === nameOf(answer.table, answer.column) ? why : `${column}: ${why}`);
  const item = (job) => [jobEntry(job), element("p", { class: "aside" }, own(job).map(reason).join("; "))];
  const title = `${isSure ? "Will" : "May"} fail if it is dropped or renamed`;
  const jobs = trail.jobs.filter((job) => own(job).length);
  return group(isSure ? "will-fail" : "may-fail", isSure ? "removed" : "doubt", title, jobs, item);
}

function group(key, kind, title, items, itemElement) {
  const head = element("h4", { class: kind }, title, element("span", {}, digits(items.length)));
  return items.length && element("div", { class: kind }, head, list(key, items, itemElement));
}

function gapText([table, job, reason]) {
  const name = app.answer.trails.flatMap((trail) => trail.jobs).find((each) => each.key === job)?.job;
  return `${table}${job === "" ? "" : `, ${name ?? HIDDEN_JOB}`}: ${reason}`;
}

function doubtsOf(trail) {
  if (trail.doubt) return trail.doubt;
  const doubts = [
    trail.blind_spots.length && counted(trail.blind_spots.length, "blind spot"),
    trail.gaps.length && `${counted(trail.gaps.length, "step")} at table level`,
  ];
  return doubts.filter(Boolean).join(", ") || "some of it is not known";
}

function verdictButton(trail) {
  return button(
    { class: "verdict", onclick: () => app.showPanel(sideOf(trail)) },
    element("strong", {}, trail.upstream ? "Upstream" : "Downstream"),
    element(
      "span",
      {},
      trail.summary.join(" "),
      !trail.complete && element("em", {}, ` Incomplete: ${doubtsOf(trail)}.`),
    ),
  );
}
