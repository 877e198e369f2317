// Places tables in layers from left to right. A link that skips a layer gets a lane there, so no wire runs under a card.

const SIZE = { width: 204, head: 42, row: 23, foot: 25, layerGap: 54, cardGap: 22, lane: 6 };
const SWEEPS = 8;

/** `rowsOf` maps each table to its rows. Returns the cards by table, the lanes of each link, and the bounds. */
function layOut(rowsOf) {
  const cards = new Map([...rowsOf].map(([table, rows]) => [table, newCard(table, rows)]));
  const links = forwardLinks(cards);
  assignLayers([...cards.values()], links);
  const layers = [];
  const place = (node) => (layers[node.layer] ??= []).push(node);
  cards.forEach(place);
  for (const [from, to] of links) {
    const lanes = Array.from({ length: to.layer - from.layer - 1 }, (_, step) =>
      newNode(SIZE.lane, from.layer + step + 1),
    );
    lanes.forEach(place);
    from.lanesTo.set(to, lanes);
    [from, ...lanes, to].reduce((left, right) => (left.right.push(right), right.left.push(left), right));
  }
  arrange(layers.filter(Boolean));
  return { cards, bounds: boundsOf(layers.flat()) };
}

function newNode(height, layer = 0) {
  return { height, layer, x: 0, y: 0, left: [], right: [] };
}

function newCard(table, rows) {
  const folds = table.columns.length > ROWS.always;
  const height = SIZE.head + (rows.length + folds) * SIZE.row + SIZE.foot;
  return { ...newNode(height), table, rows, folds, lanesTo: new Map() };
}

/** The links between cards, less those that close a cycle. Each comes after all that lead to it. */
function forwardLinks(cards) {
  const finished = new Set();
  const entered = new Set();
  const links = [];
  const visit = (card) => {
    entered.add(card);
    const parents = [...card.table.parents].map((table) => cards.get(table)).filter((each) => each && each !== card);
    for (const parent of parents) if (!entered.has(parent)) visit(parent);
    for (const parent of parents) if (finished.has(parent)) links.push([parent, card]);
    finished.add(card);
  };
  for (const card of cards.values()) if (!entered.has(card)) visit(card);
  return links;
}

function assignLayers(cards, links) {
  for (const [from, to] of links) to.layer = Math.max(to.layer, from.layer + 1);
  // A source moves up to just before its first reader.
  const readers = new Map(cards.map((card) => [card, []]));
  for (const [from, to] of links) readers.get(from).push(to.layer);
  for (const [card, layers] of readers) if (card.layer === 0 && layers.length) card.layer = Math.min(...layers) - 1;
}

/** Sweeps back and forth, each time moving every node towards the middle of its neighbours. */
function arrange(layers) {
  layers.forEach((layer, index) => {
    for (const node of layer) node.x = index * (SIZE.width + SIZE.layerGap);
    stack(layer, () => 0);
  });
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    const [side, otherSide] = sweep % 2 ? ["right", "left"] : ["left", "right"];
    for (const layer of sweep % 2 ? [...layers].reverse() : layers) {
      const wishes = new Map(
        layer.map((node) => [node, middle([node[side], node[otherSide], [node]].find((each) => each.length))]),
      );
      layer.sort((a, b) => wishes.get(a) - wishes.get(b));
      stack(layer, (node) => wishes.get(node));
    }
  }
}

function middle(nodes) {
  return nodes.reduce((sum, node) => sum + node.y + node.height / 2, 0) / nodes.length;
}

/** Puts each node's middle as near its wish as the order allows: nodes that would overlap move as one block. */
function stack(layer, wish) {
  const room = (node) => node.height + (node.table ? SIZE.cardGap : SIZE.lane);
  const blocks = [];
  for (const node of layer) {
    let block = { nodes: [node], top: wish(node) - room(node) / 2, height: room(node) };
    while (blocks.length && blocks.at(-1).top + blocks.at(-1).height > block.top) {
      const above = blocks.pop();
      const nodes = [...above.nodes, ...block.nodes];
      const top = (above.top * above.nodes.length + (block.top - above.height) * block.nodes.length) / nodes.length;
      block = { nodes, top, height: above.height + block.height };
    }
    blocks.push(block);
  }
  for (const block of blocks) {
    let top = block.top;
    for (const node of block.nodes) {
      node.y = Math.round(top + (room(node) - node.height) / 2);
      top += room(node);
    }
  }
}

function boundsOf(nodes) {
  const top = nodes.reduce((least, node) => Math.min(least, node.y), Infinity);
  const bottom = nodes.reduce((most, node) => Math.max(most, node.y + node.height), -Infinity);
  const right = nodes.reduce((most, node) => Math.max(most, node.x + SIZE.width), 0);
  return nodes.length ? { x: 0, y: top, width: right, height: bottom - top } : { x: 0, y: 0, width: 1, height: 1 };
}

/** Where a column's wires meet its card: its own row, the "more" row if it is folded away, or the head for `whole`. */
function portOf(card, column) {
  if (column.name === null) return card.y + SIZE.head / 2;
  const index = card.rows.indexOf(column);
  return card.y + SIZE.head + ((index < 0 ? card.rows.length : index) + 0.5) * SIZE.row;
}
