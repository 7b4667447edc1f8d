// Each page's settings, and the gate that sends them: one request at a time, always the newest.
// Without the gate the server would compute every position of a drag, long after it has ended.
window.veilflow = window.veilflow || {};
window.veilflow.tab = Math.random().toString(36).slice(2);
window.veilflow.Page = class {
  constructor(element) {
    this.element = element;
    this.name = element.id.replace(/-page$/, "");
    this.settings = JSON.parse(element.dataset.settings);
    this.number = 0;
    this.changed = true;
    this.fresh = false;
    this.chosen = new Set();
    this.busy = false;
    this.actions = [];
    veilflow.controls.show(this);
  }

  // The address holds one page's settings. The tab keeps those of all, for a reload.
  remember() {
    const fresh = this.fresh || (this.busy && this.sentFresh);
    sessionStorage[`page ${this.name}`] = JSON.stringify({ settings: this.settings, fresh });
  }

  recall() {
    const { settings = {}, fresh = false } = JSON.parse(sessionStorage[`page ${this.name}`] ?? "{}");
    for (const name of Object.keys(this.settings)) if (name in settings) this.settings[name] = settings[name];
    this.fresh = fresh;
    veilflow.controls.show(this);
    if (settings.data && !fresh) this.link();
  }

  static of(element) {
    return veilflow.pages[element.closest(".page")?.id.replace(/-page$/, "")];
  }

  // Other settings give other rows, so the list starts from its top again.
  set(changes, { keeping = false } = {}) {
    if ("data" in changes && !keeping) [this.fresh, this.chosen] = [true, new Set()];
    else if (this.fresh && !keeping) for (const name of Object.keys(changes)) this.chosen.add(name);
    Object.assign(this.settings, "first" in this.settings ? { first: 0 } : {}, changes);
    this.changed = true;
    veilflow.controls.show(this);
    this.remember();
    this.send();
  }

  // Unlike settings, actions are never skipped: all of them go with the next request.
  act(action) {
    this.actions.push(action);
    this.set({});
  }

  send() {
    if (this.busy || !this.changed || document.body.dataset.page !== this.name) return;
    const request = { settings: structuredClone(this.settings), fresh: this.fresh, actions: this.actions.splice(0), number: ++this.number, tab: veilflow.tab };
    [this.sent, this.sentFresh] = [request.settings, request.fresh];
    this.changed = this.fresh = false;
    this.wait(true);
    dash_clientside.set_props(`${this.name}-request`, { data: request });
  }

  // The server's changes hold, except where the user has moved on since the request.
  answered({ set: changes, again, gone }) {
    const same = (name) => JSON.stringify(this.settings[name]) === JSON.stringify(this.sent[name]);
    // What was chosen while new data waited to be sent comes before that data's defaults.
    const chosen = this.sentFresh && !this.fresh && !gone ? this.chosen : new Set();
    for (const [name, value] of Object.entries(changes)) if (same(name) && !chosen.has(name)) this.settings[name] = value;
    this.changed ||= chosen.size > 0;
    chosen.clear();
    if (gone) this.fresh ||= this.sentFresh;
    this.wait(false);
    veilflow.controls.show(this);
    this.remember();
    this.bookmark();
    this.send();
    clearTimeout(this.againTimer);
    if (again) this.againTimer = setTimeout(() => ((this.changed = true), this.send()), again);
  }

  // No answer will come, so the rows are dimmed, and the next request asks for the same again.
  interrupted() {
    if (!this.busy) return;
    this.element.classList.add("failed");
    this.changed = true;
    this.fresh ||= this.sentFresh;
    this.wait(false);
  }

  wait(busy) {
    this.busy = busy;
    this.element.classList.toggle("busy", busy);
    // The bar that shows work costs a layout, so a quick answer goes without it.
    clearTimeout(this.slowTimer);
    if (busy) this.slowTimer = setTimeout(() => this.element.classList.add("slow"), 350);
    else this.element.classList.remove("slow");
  }

  // A script may cancel the event and make the file itself.
  download(kind) {
    if (!this.element.dispatchEvent(new CustomEvent("download", { bubbles: true, cancelable: true, detail: kind }))) return;
    dash_clientside.set_props(`${this.name}-export`, { data: { settings: structuredClone(this.settings), kind, at: Date.now(), tab: veilflow.tab } });
  }

  link() {
    const given = Object.entries(this.settings)
      .filter(([, value]) => value !== null && value !== "" && value.length !== 0)
      .map(([name, value]) => [name, typeof value === "object" ? JSON.stringify(value) : value]);
    const address = `/${this.name}?${new URLSearchParams(given)}`;
    document.getElementById(`${this.name}-link`).href = address;
    return address;
  }

  bookmark() {
    const address = this.link();
    const write = () => document.body.dataset.page === this.name && history.replaceState(null, "", address);
    // Browsers refuse more than a few changes of the address in a second, so a drag must wait.
    // Other data or another tool may not: a reload just then would return to the earlier one.
    const shown = new URLSearchParams(location.search);
    const hasMoved = ["data", "tool"].some((name) => shown.get(name) !== (this.settings[name] ?? null));
    clearTimeout(this.bookmarkTimer);
    if (hasMoved) write();
    else this.bookmarkTimer = setTimeout(write, 200);
  }
};
