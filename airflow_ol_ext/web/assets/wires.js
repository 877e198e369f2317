// Draws the edges between the cards. Edges that would lie on top of one another become one wire.

function drawWires(cards, scene) {
  const wires = new Map();
  for (const edge of scene.edges) {
    const [from, to] = [cards.get(edge.source.table), cards.get(edge.target.table)];
    if (!from || !to) continue;
    const isFolded = (card, column) => column.name !== null && !card.rows.includes(column);
    if (scene.isLit && !edge.weight && (isFolded(from, edge.source) || isFolded(to, edge.target))) continue;
    const wire = { ...edge, from, to, start: portOf(from, edge.source), end: portOf(to, edge.target) };
    const key = [from.x, wire.start, to.x, wire.end, wire.kind].join();
    if (!(wires.get(key)?.weight >= wire.weight)) wires.set(key, wire);
  }
  redraw("wires", [...wires.values()].sort((a, b) => a.weight - b.weight).map(wireElement));
}

function wireElement(wire) {
  const { from, to, end, kind, weight } = wire;
  const classes = [kind, weight && "lit", weight === 2 && "value"];
  const tip = from === to ? `M${to.x + SIZE.width + 1},${end} l7,-3.5 v7 z` : `M${to.x - 1},${end} l-7,-3.5 v7 z`;
  return svgElement(
    "g",
    {},
    svgElement("path", { class: ["wire", ...classes], d: pathOf(wire) }),
    svgElement("path", { class: ["arrow", ...classes], d: tip }),
  );
}

function pathOf({ from, to, start, end }) {
  let [x, y] = [from.x + SIZE.width, start];
  if (from === to) return `M${x},${y - 5} C${x + 36},${y - 14} ${x + 36},${end} ${x + 7},${end}`;
  const parts = [`M${x},${y}`];
  const lanes = from.lanesTo.get(to);
  if (!lanes) {
    // It closes a cycle, so it goes back above both cards.
    const above = Math.min(from.y, to.y) - SIZE.cardGap / 2;
    return `${parts[0]} C${x + 36},${y} ${x + 36},${above} ${x},${above} H${to.x} C${to.x - 42},${above} ${to.x - 42},${end} ${to.x - 7},${end}`;
  }
  const curveTo = (nextX, nextY) => {
    const half = (x + nextX) / 2;
    parts.push(`C${half},${y} ${half},${nextY} ${nextX},${nextY}`);
  };
  for (const lane of lanes) {
    curveTo(lane.x, lane.y + lane.height / 2);
    [x, y] = [lane.x + SIZE.width, lane.y + lane.height / 2];
    parts.push(`H${x}`);
  }
  curveTo(to.x - 7, end);
  return parts.join(" ");
}
