// Where answers come from: the API, or the parts of a saved file. Python has made them.

class ServedSource {
  reply(state) {
    return this.get(`answer?${linkOf(state, QUESTION)}`);
  }

  async index() {
    if (!(Date.now() - this.indexed < 60_000)) [this.known, this.indexed] = [await this.get("index"), Date.now()];
    return this.known;
  }

  /** What has this very name. It comes at once, however long the whole index takes. */
  named(name) {
    return this.get(`names?${new URLSearchParams({ name })}`);
  }

  async get(path) {
    const response = await fetch(`${location.origin}${location.pathname}api/page/${path}`).catch(() => null);
    const body = await response?.json().catch(() => null);
    if (response?.ok && body) return body;
    const fault = response ? `The server answered with ${response.status}.` : "The server cannot be reached.";
    throw Object.assign(new Error(typeof body?.detail === "string" ? body.detail : fault), {
      status: response?.status,
    });
  }
}

class SavedSource {
  async part(name) {
    if (!Object.hasOwn(boot.parts, name)) return null;
    const bytes = Uint8Array.from(atob(boot.parts[name]), (letter) => letter.charCodeAt(0));
    return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
  }

  index() {
    return (this.known ??= this.part("index"));
  }

  async reply(state) {
    const answer = await this.answer(state);
    if (!answer) throw Object.assign(new Error("What this link points to is not in these events."), { status: 404 });
    const parts = (kind, keys) => Promise.all(keys.map((key) => this.part(`${kind} ${key}`)));
    const tables = await parts("table", answer.tables.slice(0, limitOf(state)));
    const jobs = answer.kind === "column" ? tables[0].writers.map((job) => job.key) : [answer.job ?? []].flat();
    return { answer, tables, jobs: await parts("job", jobs) };
  }

  /** A large file lacks the trails of what is far from its opening. */
  async answer({ table, column = null, job, dag }) {
    if (table == null && job == null) return this.part(dag ? `dag ${dag}` : "overview");
    const record = await (table == null ? this.record("job", job) : this.record("table", table));
    if (!record || (table != null && column && !record.columns.some(([name]) => name === column))) return null;
    const saved = await this.part(`answer ${[record.key ?? record.label, table && column].filter(Boolean).join("\n")}`);
    if (saved) return saved;
    const own = record.writes?.length ? record.writes.map(([each]) => each) : record.reads;
    const starts = table == null ? own.map((each) => [each, null]) : [[record.label, column]];
    const { trails, tables } = await answerFromEdges(this, starts);
    return {
      ...(table == null ? { kind: "job", job: record.key } : { kind: "column", table: record.label, column }),
      tables: distinct([...starts.map(([each]) => each), ...(record.reads ?? []), ...tables, ...(record.near ?? [])]),
      trails,
      notes: (await this.part("overview")).notes,
    };
  }

  async record(kind, name) {
    if (Object.hasOwn(boot.parts, `${kind} ${name}`)) return this.part(`${kind} ${name}`);
    const named = (await this.index())[`${kind}s`].find((each) => each[kind === "job" ? "job" : "name"] === name);
    return named && this.part(`${kind} ${named.key ?? named.label}`);
  }
}

const unpacked = ({ words, rows }) => (words ? rows.map((row) => row.map((number) => words[number])) : rows);
const limitOf = (state) => Number(state.limit) || 24;
const source = boot.parts ? new SavedSource() : new ServedSource();
