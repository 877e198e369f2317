// Keys that work anywhere but in a text box.

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  const actions = {
    "/": () => byId("search").focus(),
    Escape: () => app.clear(),
    p: () => byId("heading")?.focus(),
    g: () => moveFocus(),
    "+": () => app.viewport.zoom(ZOOM.step),
    "=": () => app.viewport.zoom(ZOOM.step),
    "-": () => app.viewport.zoom(1 / ZOOM.step),
    0: () => app.viewport.fit(),
  };
  const isArrow = event.key.startsWith("Arrow") && !event.target.closest("#panel, #sheet") && !app.sheet;
  const action = isArrow ? () => moveFocus(event.key) : actions[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
}

function moveFocus(key) {
  const buttons = [...byId("cards").querySelectorAll("button")];
  const from = document.activeElement;
  let to = buttons.find((each) => each.matches(".selected")) ?? buttons[0];
  if (key && buttons.includes(from)) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[key];
    to = step ? buttons[buttons.indexOf(from) + step] : beside(from, buttons, key === "ArrowLeft");
  }
  if (!to) return;
  to.focus();
  app.viewport.reveal(to);
}

/** Along an edge if there is one, a direct one first; otherwise to what is nearest on that side. */
function beside(from, buttons, toLeft) {
  const [near, far] = toLeft ? ["target", "source"] : ["source", "target"];
  const linked = app.scene.edges
    .filter((edge) => edge[near] === from.column && edge.source !== edge.target)
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind))
    .map((edge) => byId(idOf(edge[far])));
  const here = from.getBoundingClientRect();
  const distance = (each) => {
    const there = each.getBoundingClientRect();
    const across = toLeft ? here.left - there.left : there.left - here.left;
    return across > 1 ? across * 10 + Math.abs(there.top - here.top) : Infinity;
  };
  const nearest = () => buttons.reduce((best, each) => (distance(each) < distance(best) ? each : best), from);
  return linked.find(Boolean) ?? nearest();
}
