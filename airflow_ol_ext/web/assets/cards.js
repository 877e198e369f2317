// Draws each table as a card of buttons: its head, its columns, and the job that writes it.

function drawCards(cards, scene) {
  const inReadingOrder = [...cards.values()].sort((a, b) => a.x - b.x || a.y - b.y);
  redraw(
    "cards",
    inReadingOrder.map((card) => cardElement(card, scene)),
  );
  // The canvas is one stop for Tab. The arrow keys move within it.
  (byId("cards").querySelector(".selected") ?? byId("cards").querySelector("button"))?.setAttribute("tabindex", 0);
}

function cardElement(card, scene) {
  const { table } = card;
  const isLit = [table.whole, ...table.columns].some((column) => scene.lit.has(column) || scene.needed.has(column));
  const isCurrent = scene.selected?.table === table || table.writers.some((job) => job.key === app.answer.job);
  const gaps = scene.gaps.get(table.label)?.map(gapText);
  return element(
    "div",
    {
      class: ["card", isLit && "lit", isCurrent && "current"],
      style: { left: px(card.x), top: px(card.y), width: px(SIZE.width), height: px(card.height) },
      role: "group",
      "aria-label": table.label,
    },
    columnButton(table.whole, scene, "head", SIZE.head, () => [
      clipped("strong", table.short),
      element("small", { class: "clipped" }, table.view ? `view · ${table.place}` : table.place),
      gaps &&
        element("b", { class: "gap-mark", title: gaps.join("\n"), "aria-label": "Columns not known from here" }, "?"),
    ]),
    card.rows.map((column) =>
      columnButton(column, scene, "row", SIZE.row, (labels) => [
        clipped("span", column.name),
        element("small", { class: "clipped" }, labels || (column.isGone ? "gone" : column.type.toLowerCase())),
      ]),
    ),
    card.folds && foldButton(card),
    footElement(table, scene.ages.get(table.label) ?? { written: table.written }),
  );
}

function columnButton(column, scene, className, height, content) {
  const isSelected = scene.selected === column;
  const { kind, labels } = isSelected ? {} : scene.roleOf(column);
  const attributes = {
    id: idOf(column),
    class: [className, isSelected && "selected", kind && "lit", kind, column.isGone && "gone"],
    style: { height: px(height) },
    title: [fullName(column), labels].filter(Boolean).join("\n"),
    tabindex: -1,
    "aria-pressed": isSelected,
    onclick: () => app.pick(column),
  };
  return Object.assign(button(attributes, content(labels)), { column });
}

function foldButton({ table, rows }) {
  const hidden = table.columns.length - rows.length;
  const onclick = () => app.toggle("open", table.label, table.whole);
  return button(
    { id: `more ${table.label}`, class: "more", style: { height: px(SIZE.row) }, tabindex: -1, onclick },
    hidden ? `+ ${counted(hidden, "more column")}` : "Show fewer",
  );
}

/** The job shown is the selected one, or else the least known of those that fill the table. */
function footElement(table, { status, written, reason }) {
  const rank = (job) => (job.key === app.answer.job ? -1 : ({ unknown: 0, table: 1 }[job.level] ?? 2));
  const jobs = table.writers
    .filter((job) => fills(job) || job.key === app.answer.job)
    .sort((a, b) => rank(a) - rank(b));
  const [job] = jobs;
  const attributes = job?.key && {
    id: `writer ${table.label}`,
    class: job.key === app.answer.job && "selected",
    title: `${job.job}\n${job.level ? `Coverage: ${LEVELS[job.level]}` : ""}`,
    tabindex: -1,
    onclick: () => app.select({ job: job.key }),
  };
  const age = written ? ago(written) : table.view || job ? "" : "no known write";
  return element(
    "div",
    { class: "foot", style: { height: px(SIZE.foot) } },
    attributes
      ? button(attributes, levelDot(job), clipped("span", taskId(job)))
      : job && element("i", {}, "hidden job"),
    jobs.length > 1 && `+${jobs.length - 1}`,
    element(
      "time",
      { class: (reason || status === "stale") && status, title: reason ?? (written ? formatTime(written) : undefined) },
      status === "stale" ? `stale${age && written ? `, ${age}` : ""}` : age,
    ),
  );
}

const idOf = (column) => `column ${JSON.stringify([column.table.label, column.name])}`;
