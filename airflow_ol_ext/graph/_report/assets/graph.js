// The graph, from the data that page.py wrote. Each table has a nameless column, `whole`, that stands for it.

const KINDS = ["direct", "untyped", "indirect", "table-level"];

function readGraph(data) {
  const flows = data.flows.map((flow, id) => ({ ...flow, id, kind: kindOf(flow), filter: filterOf(flow) }));
  const runs = data.runs.map((run) => ({ ...run, sql: data.texts[run.sql] }));
  const steps = data.steps.map((step) => step.map((run) => runs[run]));
  const columns = [];

  function addColumn(table, name, type) {
    columns.push({ id: columns.length, table, name, type, incoming: [], outgoing: [] });
    return columns.at(-1);
  }

  const tables = data.tables.map((each) => {
    const table = { ...each, ...splitName(each), parents: new Set(), children: new Set() };
    table.writers = each.writers.map((run) => runs[run]);
    table.rows = new Map(table.writers.map((run, index) => [run, each.rows[index]]));
    table.whole = addColumn(table, null, "");
    table.columns = each.columns.map((name, index) => addColumn(table, name, data.texts[each.types[index]]));
    return table;
  });

  markNamesakes(tables);

  const edges = [];
  for (let at = 0; at < data.edges.length; at += 7) {
    const [source, target, flow, gap, step, description, isCurrent] = data.edges.slice(at, at + 7);
    const edge = {
      id: edges.length,
      source: columns[source],
      target: columns[target],
      flow: flows[flow],
      runs: steps[step],
      description: data.texts[description],
      gap: data.gaps[gap],
      isCurrent,
    };
    edges.push(edge);
    edge.source?.outgoing.push(edge);
    edge.target?.incoming.push(edge);
    if (edge.source && edge.target && edge.source.table !== edge.target.table) {
      edge.source.table.children.add(edge.target.table);
      edge.target.table.parents.add(edge.source.table);
    }
  }
  return { ...data, tables, columns, edges, flows, runs, start: columns[data.start] };
}

/** `raw.orders` and `clean.orders` must not both be listed as `orders`. */
function markNamesakes(tables) {
  const counts = new Map();
  for (const { short } of tables) counts.set(short, (counts.get(short) ?? 0) + 1);
  for (const table of tables) table.listed = counts.get(table.short) > 1 ? table.label : table.short;
}

function kindOf(flow) {
  if (flow.table_level) return "table-level";
  return { DIRECT: "direct", INDIRECT: "indirect" }[flow.type] ?? "untyped";
}

/** What a filter in the legend switches: a subtype, masked or not. */
function filterOf(flow) {
  return `${kindOf(flow)}:${flow.subtype?.toLowerCase().replaceAll("_", " ") ?? ""}`;
}

function splitName({ namespace, name }) {
  const path = name.replace(/\/+$/, "") || name;
  const isPath = path.includes("/") || /\.(csv|tsv|json|jsonl|parquet|avro|orc|txt|gz)$/i.test(path);
  const at = path.lastIndexOf(isPath ? "/" : ".");
  const system = namespace.split(":")[0];
  return {
    short: path.slice(at + 1) || path,
    place: [system, path.slice(0, Math.max(at, 0))].filter(Boolean).join(" · "),
  };
}

const everyColumn = (table) => (table.columns.length ? table.columns : [table.whole]);
const fullName = (column) => (column.name === null ? column.table.label : `${column.table.label}.${column.name}`);
const shortName = (column) => (column.name === null ? column.table.listed : `${column.table.listed}.${column.name}`);

const graph = readGraph(JSON.parse(byId("data").textContent));
