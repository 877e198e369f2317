// Jobs and DAGs in the panel: what they read and write, their SQL, runs and problems, and their pages in Airflow.

const LEVELS = { column: "by column", table: "by table", unknown: "not known", no_data: "no data" };
const HIDDEN_JOB = "a job that you may not see";
const SQL_KEYWORDS =
  "select from where join left right full inner outer cross on using group order by having as and or not in is null " +
  "case when then else end create replace table view insert into values update set delete merge matched with union " +
  "all distinct over partition limit drop if exists desc asc between like qualify truncate copy";
const SQL_TOKEN = new RegExp(`('[^'\\n]*'|\\b(?:${SQL_KEYWORDS.replaceAll(" ", "|")})\\b)`, "i");
const LONGEST_HIGHLIGHTED = 20_000;

const taskId = (job) => (job.dag && job.job.startsWith(`${job.dag}.`) ? job.job.slice(job.dag.length + 1) : job.job);
const isHere = (job) => job.dag && job.namespace === boot.airflow?.namespace;
const fills = (job, column) => job.fills === true || (column == null ? job.fills.length : job.fills.includes(column));
const levelDot = (job) => element("i", { class: ["dot", job.level], title: LEVELS[job.level] });
/** Of a job or a run. A view, a routine or a trigger has no runs, and says what it is. */
function stateTag({ state, definition }) {
  return definition ? tag(definition) : state !== "succeeded" && tag(state === "declared" ? "not run" : state, state);
}

function jobEntry(job, note = [stateTag(job), " ", timeElement(job.time)], name = job.job) {
  if (!job.key) return element("p", { class: "aside" }, HIDDEN_JOB);
  const whose = job.owners.length ? `Owner: ${job.owners.join(", ")}` : undefined;
  return entry(() => app.select({ job: job.key }), [levelDot(job), breakable(name)], note, whose);
}

function dagPanel({ dag, tasks, coverage }) {
  const item = (job) => jobEntry(job, [stateTag(job), " ", LEVELS[job.level]], taskId(job));
  return [heading(dag, remark(coverage)), section("Tasks", list("tasks", tasks, item, 30))];
}

function jobHeading(job) {
  const toDag = job.dag && button({ class: "link", onclick: () => app.select({ dag: job.dag }) }, job.dag);
  const [last] = job.runs;
  const links = isHere(job) &&
    job.is_task && [airflowLink(["dags", job.dag, "tasks", taskId(job)], "Task"), last && logLink(job, last)];
  return heading(
    taskId(job),
    element("p", { class: "links" }, toDag || element("span", { class: "muted" }, job.namespace), links),
    [job.definition ?? job.operator, !job.exists && "removed since"].map((text) => tag(text)),
  );
}

function logLink(job, run) {
  const instance = run.map_index === null ? [] : ["mapped", run.map_index];
  const parts = ["dags", job.dag, "runs", run.dag_run_id, "tasks", taskId(job), ...instance];
  return (
    isHere(job) && job.is_task && run.dag_run_id && airflowLink(parts, "Logs", run.try ? `?try_number=${run.try}` : "")
  );
}

function jobDetails(job) {
  const tables = (title, items) =>
    items.length &&
    section(
      title,
      list(title, items, ([each, does]) => columnEntry(each, null, does)),
    );
  const lastRun = job.time ? [formatTime(job.time), " ", stateTag(job)] : "none in the events";
  const older = job.run_count - job.runs.length;
  return [
    section(
      null,
      facts([
        ["Owner", job.owners.join(", ")],
        ["Last run", !job.definition && lastRun],
        ["Coverage", job.level && [levelDot(job), LEVELS[job.level], job.cause && `: ${job.cause}`]],
        ["Fix", job.fix],
      ]),
      jobWork(job, true),
    ),
    tables("Writes", job.writes),
    tables(
      "Reads",
      job.reads.map((table) => [table]),
    ),
    job.runs.length &&
      section(
        "Runs",
        list("runs", job.runs, (run) => runElement(job, run), 5),
        older && remark(`and ${digits(older)} older`),
      ),
  ];
}

function runElement(job, run) {
  const name = [run.dag_run_id ?? run.run_id, run.map_index !== null && `[${run.map_index}]`].filter(Boolean).join(" ");
  const follow = () =>
    app.select({ job: job.key, dag: job.dag, run: run.dag_run_id ?? run.run_id, map: run.map_index });
  const note = [stateTag(run), " ", timeElement(run.time)];
  const about = [run.try > 1 && `try ${run.try}`, run.rows !== null && counted(run.rows, "row")]
    .filter(Boolean)
    .join(", ");
  return [
    boot.parts
      ? element("p", { class: "entry" }, element("span", {}, name), element("small", {}, note))
      : entry(follow, name, note, "Follow this run"),
    element("p", { class: "aside links" }, about && element("span", {}, about), logLink(job, run)),
  ];
}

/** Its problems and its SQL. The instances of a mapped task may each have their own. */
function jobWork(job, isOpen) {
  const query = ([sql, instances], at) => {
    const key = `sql ${job.key} ${at}`;
    const which =
      instances.length === job.instances
        ? `all ${job.instances} instances`
        : `[${instances.join(", ")}], of ${job.instances} instances`;
    return element(
      "details",
      {
        open: (app.unfolded.get(key) ?? (isOpen && !at)) ? "" : undefined,
        ontoggle: ({ target }) => app.unfolded.set(key, target.open),
      },
      element("summary", { class: "clipped" }, job.instances > 1 ? `SQL of ${which}` : "SQL"),
      element("pre", { class: "sql", tabindex: 0 }, highlighted(sql.trim())),
    );
  };
  const unsent = job.query_count - job.queries.length;
  return [
    job.problems.map((text) => element("p", { class: "problem" }, `Not analysed: ${text}`)),
    list(`sql ${job.key}`, job.queries, query, 3),
    unsent && remark(`and the SQL of ${counted(unsent, "more instance")}`),
  ];
}

function highlighted(sql) {
  if (sql.length > LONGEST_HIGHLIGHTED) return sql;
  return sql.split(SQL_TOKEN).map((text, at) => (at % 2 ? element(text.startsWith("'") ? "i" : "b", {}, text) : text));
}
