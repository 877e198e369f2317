// What to draw of a reply: its tables, which of their columns, and the edges. A table's `whole` stands for all of it.

const KINDS = ["removed", "changed", "added", "direct", "untyped", "indirect", "table-level", "use"];
const ROWS = { always: 8, lit: 7, unlit: 4 };
const kindOf = (filter) => filter.split(":")[0];

function readReply({ answer, tables, jobs }) {
  const hopOf = ([table, column, filter, label, job, from, field, to, target, own]) => ({
    ...{ table, column, filter, label, job, from, field, to, target },
    kind: kindOf(filter),
    own: kindOf(own),
  });
  return {
    ...answer,
    trails: answer.trails?.map((trail) => ({ ...trail, hops: unpacked(trail.hops).map(hopOf) })),
    marks: answer.marks && unpacked(answer.marks).map(hopOf),
    records: new Map(tables.map((record) => [record.label, readTable(record)])),
    jobs: new Map(jobs.map((job) => [job.key, job])),
  };
}

function readTable(record) {
  const table = { ...record, ...splitName(record), edges: unpacked(record.edges) };
  table.whole = { table, name: null, type: "" };
  table.columns = record.columns.map(([name, type, isGone]) => ({ table, name, type, isGone }));
  table.named = new Map([table.whole, ...table.columns].map((column) => [column.name, column]));
  return table;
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

const nameOf = (table, column) => (column == null ? table : `${table}.${column}`);
const fullName = (column) => nameOf(column.table.label, column.name);

class Scene {
  /** An edge's weight is 0 if it is not lit, 1 if it is, and 2 where the selection's value flows. */
  constructor(answer, hidden) {
    const columnAt = (label, name) => answer.records.get(label)?.named.get(name);
    this.tables = [...answer.records.values()];
    this.selected = answer.kind === "column" ? columnAt(answer.table, answer.column) : null;
    this.isLit = Boolean(this.selected || answer.job || answer.marks);
    this.isDiff = Boolean(answer.marks);
    this.ages = new Map(answer.ages?.map(([table, status, written, reason]) => [table, { status, written, reason }]));
    this.gaps = grouped(answer.trails?.flatMap((trail) => trail.gaps) ?? [], ([table]) => table);
    this.filters = new Set(hidden);
    this.edges = [];
    this.lit = new Map();
    this.needed = new Set();
    for (const table of this.tables) table.parents = new Set();

    const addEdge = (filter, source, target, kind, weight) => {
      if (weight || !this.isLit) this.filters.add(filter);
      if (!source || !target || hidden.includes(filter)) return;
      this.edges.push({ source, target, kind, weight });
      target.table.parents.add(source.table);
      if (weight) this.needed.add(source).add(kind === "direct" ? target : source);
    };
    for (const table of this.tables) {
      for (const [from, field, name, filter] of table.edges)
        addEdge(filter, columnAt(from, field), table.named.get(name), kindOf(filter), 0);
    }
    for (const hop of answer.marks ?? answer.trails?.flatMap((trail) => trail.hops) ?? []) {
      const isRough = hop.kind === "table-level";
      const [source, target] = [
        columnAt(hop.from, isRough ? null : hop.field),
        columnAt(hop.to, isRough ? null : hop.target),
      ];
      addEdge(hop.filter, source, target, isRough ? hop.kind : hop.own, hop.kind === "direct" || this.isDiff ? 2 : 1);
      const column = !hidden.includes(hop.filter) && columnAt(hop.table, hop.column);
      if (column) this.lit.get(column)?.push(hop) ?? this.lit.set(column, [hop]);
    }
  }

  /** The kind and the labels of the strongest paths to a column. */
  roleOf(column) {
    const hops = this.lit.get(column) ?? [];
    const kind = KINDS.find((each) => hops.some((hop) => hop.kind === each));
    return { kind, labels: labelsOf(hops.filter((hop) => hop.kind === kind).slice(0, this.isDiff ? 1 : undefined)) };
  }

  rowsOf(table, isOpen) {
    if (table.columns.length <= ROWS.always || isOpen) return table.columns;
    // A filter upstream lights every column downstream, and says nothing special about any of them.
    const weight = (column) => {
      const isValue = KINDS.slice(0, KINDS.indexOf("indirect")).includes(this.roleOf(column).kind);
      return column === this.selected ? 3 : isValue ? 2 : Number(this.needed.has(column));
    };
    const weights = new Map(table.columns.map((column) => [column, weight(column)]));
    const lit = table.columns.filter((column) => weights.get(column)).sort((a, b) => weights.get(b) - weights.get(a));
    const chosen = new Set(lit.slice(0, ROWS.lit));
    const least = table === this.selected?.table ? ROWS.lit : lit.length ? 0 : ROWS.unlit;
    for (const column of table.columns) if (chosen.size < least) chosen.add(column);
    return table.columns.filter((column) => chosen.has(column));
  }
}

const labelsOf = (hops) => distinct(hops.map((hop) => hop.label)).join(", ");
