// The address holds all of the page's state. In Airflow's tab, so does Airflow's own address.

const QUESTION = ["table", "column", "job", "dag", "run", "map", "limit"];
const LISTS = ["hide", "open"];
const host = boot.airflow && parent !== window ? parent : window;

/** With nothing after the `#`, it is what the page was opened on. */
function readLink(hash = location.hash) {
  // Airflow 3.1 does not escape the `+` in a run's id.
  const link = new URLSearchParams(hash.slice(1) || location.search.replaceAll("+", "%2B"));
  // It leaves a placeholder that has no value, and gives -1 for a task that is not mapped.
  const isUnset = (key, value) => (key === "map" ? !/^\d+$/.test(value) : /\{(TASK|RUN)_ID}$/.test(value));
  const given = [...link].filter((pair) => !isUnset(...pair));
  const state = given.length ? Object.fromEntries(given) : { ...boot.start };
  for (const key of LISTS) state[key] = link.getAll(key);
  return state;
}

function linkOf(state, keys = Object.keys(state)) {
  const pairs = keys.flatMap((key) => [state[key] ?? []].flat().map((value) => [key, value]));
  return new URLSearchParams(pairs).toString();
}

function writeLink(state, { isStep }) {
  const hash = `#${linkOf(state) || "view=graph"}`;
  history[isStep && hash !== location.hash ? "pushState" : "replaceState"](null, "", hash);
  showLinkInHost();
}

function showLinkInHost() {
  if (host !== window) host.history.replaceState(host.history.state, "", new URL(location.hash || "#", host.location));
}

/** A link to a page of Airflow's. The frame may not load pages in its parent, so Airflow's router is told. */
function airflowLink(parts, text, query = "") {
  const href = new URL(`../${parts.map(encodeURIComponent).join("/")}${query}`, location).href;
  const onclick = (event) => {
    if (host === window || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    host.history.pushState(null, "", href);
    host.dispatchEvent(new PopStateEvent("popstate"));
  };
  return element("a", { class: "link", href, onclick }, text);
}
