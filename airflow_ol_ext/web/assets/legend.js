// The legend, whose subtypes are also the filters, and the switch between light and dark.

const KIND_NAMES = {
  removed: "Removed or broken",
  changed: "Changed",
  added: "Added",
  direct: "Direct",
  indirect: "Indirect",
  untyped: "Untyped",
  "table-level": "Table level",
};
const KIND_MEANINGS = {
  direct: "The value flows",
  indirect: "Decides which rows there are, or which value is taken",
  untyped: "The events do not say whether the value flows",
  "table-level": "The events do not say which columns",
};

function drawLegend(scene) {
  const filters = grouped([...scene.filters].sort(), kindOf);
  const groups = Object.entries(KIND_NAMES).map(([kind, name]) => {
    const own = filters.get(kind) ?? [];
    const subtypeOf = (filter) => filter.slice(kind.length + 1);
    const hasNoSubtypes = own.length === 1 && !subtypeOf(own[0]);
    const attributes = { class: ["legend-group", kind], role: "group", "aria-label": name, title: KIND_MEANINGS[kind] };
    const sample = svgElement("svg", { "aria-hidden": true }, svgElement("path", { d: "M0,4 H22" }));
    const buttons = own.map((filter) => filterButton(filter, hasNoSubtypes ? name : subtypeOf(filter) || "other"));
    return own.length && element("div", attributes, sample, !hasNoSubtypes && element("strong", {}, name), buttons);
  });
  redraw("legend", groups);
}

function filterButton(filter, label) {
  const onclick = () => app.toggle("hide", filter);
  return button(
    { id: `filter ${filter}`, class: "filter", "aria-pressed": !app.state.hide.includes(filter), onclick },
    label,
  );
}

/** In Airflow's tab the theme is Airflow's, which is a class of its page. */
function setUpTheme() {
  const [root, system] = [document.documentElement, matchMedia("(prefers-color-scheme: dark)")];
  const apply = (isDark) => {
    root.dataset.theme = isDark ? "dark" : "light";
    byId("theme").textContent = isDark ? "Light" : "Dark";
  };
  const outer = host.document.documentElement;
  const follow = () => apply(host === window ? system.matches : outer.classList.contains("dark"));
  root.classList.toggle("in-airflow", host !== window);
  follow();
  new MutationObserver(follow).observe(outer, { attributeFilter: ["class"] });
  system.addEventListener("change", follow);
  byId("theme").addEventListener("click", () => apply(root.dataset.theme !== "dark"));
}
