// The trails that a large file has no room for. They are worked out here from its edges alone, and say so.

const BY_STRENGTH = ["direct:identity", "direct", "direct:aggregation", "untyped", "indirect", "table-level"];
const strengthOf = (filter) => BY_STRENGTH.indexOf(BY_STRENGTH.includes(filter) ? filter : kindOf(filter));
const ONLY_EDGES =
  "This file had no room for this trail, so it follows every edge, whenever its job ran. A path through a table that " +
  "is emptied between its uses may not exist. Blind spots, failures and the jobs that only read are left out. " +
  "For the exact answer, use serve, or make a report with this --column.";

/** `starts` are pairs of a table and a column, which is null for all of them. */
async function answerFromEdges(saved, starts) {
  const records = new Map();
  const recordOf = (label) => records.get(label) ?? records.set(label, saved.part(`table ${label}`)).get(label);
  const sides = await Promise.all([true, false].map((upstream) => hopsFrom(starts, upstream, recordOf)));
  const { jobs } = await saved.index();
  const trailOf = (hops, at) => {
    const [keys, tables] = [new Set(hops.map(({ row }) => row[4])), distinct(hops.map(({ row }) => row[0]))];
    return {
      ...{ upstream: !at, complete: false, doubt: "not joined by time", blind_spots: [ONLY_EDGES], gaps: [] },
      summary: [`Its edges lead to ${counted(tables.length, "table")}.`],
      jobs: jobs.filter((job) => keys.has(job.key)).map((job) => ({ ...job, failures: [], faults: [] })),
      hops: { rows: hops.map(({ row }) => row) },
    };
  };
  const nearest = sides.flat().sort((a, b) => a.distance - b.distance);
  return { trails: sides.map(trailOf), tables: nearest.map(({ row }) => row[0]) };
}

async function hopsFrom(starts, upstream, recordOf) {
  const [hops, edges, reached] = [[], new Map(), new Set()];
  let level = starts.map(([table, column]) => [table, column, BY_STRENGTH[0]]);
  for (let depth = 1; level.length; depth++) {
    const tables = distinct(level.map(([table]) => table)).filter((table) => !edges.has(table));
    await Promise.all(tables.map(async (table) => edges.set(table, await edgesAt(table, upstream, recordOf))));
    const next = [];
    for (const [table, column, sofar] of level)
      for (const { near, far, ends, own, row, passed } of edges.get(table)) {
        if (column !== null && near !== null && near !== column) continue;
        const filter = strengthOf(own) + (upstream ? 0 : 0.5) > strengthOf(sofar) ? own : sofar;
        if (passed.has(filter)) continue;
        passed.add(filter);
        const [kind, subtype] = filter.split(":");
        for (const end of kind === "table-level" ? [null] : ends) {
          const place = JSON.stringify([far, end, filter]);
          if (reached.has(place) && ends.length > 1) continue;
          if (!reached.has(place)) next.push([far, end, filter]);
          reached.add(place);
          const label = kind === "table-level" ? "may flow" : subtype || kind;
          hops.push({ row: [far, end, filter, label, ...row], distance: depth + (kind === "direct" ? 0 : 1.5) });
        }
      }
    level = next;
  }
  return hops;
}

/** Those that lead on from a table. A record has only the edges into its own. */
async function edgesAt(table, upstream, recordOf) {
  const own = await recordOf(table);
  const targets = upstream ? [own] : [own, ...(await Promise.all(own.near.map(recordOf)))];
  return targets.flatMap(({ label, columns, edges }) => {
    const every = columns.filter(([, , isGone]) => !isGone).map(([name]) => name);
    return unpacked(edges)
      .filter(([from]) => upstream || from === table)
      .map(([from, field, target, filter, job]) => ({
        ...(upstream ? { near: target, far: from, ends: [field] } : { near: field, far: label, ends: [target] }),
        ...(!upstream && target === null && every.length && { ends: every }),
        ...{ own: filter, row: [job, from, field, label, target, filter], passed: new Set() },
      }));
  });
}
