// Everything upstream, or downstream, of a selection: the walk of _walk.py, on arrays so that a click stays instant.

class Walk {
  /** `hidden` holds the filters whose edges are not followed. */
  constructor(selected, upstream, hidden) {
    this.upstream = upstream;
    this.columns = []; // Nearest first.
    this.gaps = [];
    this.depth = new Uint32Array(graph.columns.length);
    this.reached = new Uint8Array(graph.columns.length * graph.flows.length);
    this.taken = new Uint8Array(graph.edges.length * graph.flows.length);

    const followed = graph.flows.map((flow) => !hidden.has(flow.filter));
    let frontier = (selected.name === null ? everyColumn(selected.table) : [selected]).map((column) => [column, 0]);
    for (let depth = 1; frontier.length; depth++) {
      const next = [];
      for (const [column, soFar] of frontier) {
        const { whole, columns } = column.table;
        for (const each of column === whole ? [whole, ...columns] : [column, whole]) {
          for (const edge of upstream ? each.incoming : each.outgoing) {
            if (followed[edge.flow.id] && (upstream || edge.isCurrent)) this.take(edge, soFar, depth, next);
          }
        }
      }
      frontier = next;
    }
  }

  take(edge, soFar, depth, next) {
    const flow = this.upstream ? graph.combined[edge.flow.id][soFar] : graph.combined[soFar][edge.flow.id];
    if (!mark(this.taken, edge, flow)) return;
    if (edge.gap) this.gaps.push(edge);
    const end = this.upstream ? edge.source : edge.target;
    if (!end) return;
    const arrivals = graph.flows[flow].table_level
      ? [end.table.whole]
      : end.name === null
        ? everyColumn(end.table)
        : [end];
    for (const column of arrivals) {
      if (!mark(this.reached, column, flow)) continue;
      next.push([column, flow]);
      if (!this.depth[column.id]) {
        this.depth[column.id] = depth;
        this.columns.push(column);
      }
    }
  }

  flowsTo(column) {
    return this.depth[column.id] ? marked(this.reached, column) : [];
  }

  flowsThrough(edge) {
    return marked(this.taken, edge);
  }

  /** The columns that some path of this kind reaches. */
  columnsOf(kind) {
    const flows = graph.flows.filter((flow) => flow.kind === kind);
    const width = graph.flows.length;
    return this.columns.filter((column) => flows.some((flow) => this.reached[column.id * width + flow.id]));
  }
}

/** Marks an edge or a column for one flow, and says whether that is news. */
function mark(marks, item, flow) {
  const at = item.id * graph.flows.length + flow;
  return !marks[at] && (marks[at] = 1);
}

function marked(marks, item) {
  return graph.flows.filter((flow) => marks[item.id * graph.flows.length + flow.id]);
}

/** The selection with both of its walks. */
class Lighting {
  constructor(selected, hidden) {
    this.selected = selected;
    this.upstream = new Walk(selected, true, hidden);
    this.downstream = new Walk(selected, false, hidden);
    this.walks = [this.upstream, this.downstream];
  }

  /** The flows to a column that are of its strongest kind. */
  flowsTo(column) {
    const flows = this.walks.flatMap((walk) => walk.flowsTo(column));
    const kind = KINDS.find((each) => flows.some((flow) => flow.kind === each));
    return flows.filter((flow) => flow.kind === kind);
  }

  flowsThrough(edge) {
    return this.walks.flatMap((walk) => walk.flowsThrough(edge));
  }
}

const flowLabels = (flows) => [...new Set(flows.map((flow) => flow.label))].join(", ");
