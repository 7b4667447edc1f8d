// Ties the Rules page's table and views together. Whatever has a data-pick stands for one row.
window.veilflow = window.veilflow || {};
window.veilflow.rules = (() => {
  const ROWS_ON_A_PAGE = 30;
  const MOST_LIST_BYTES = 2e6;
  const page = () => veilflow.pages.rules;
  const byId = (id) => document.getElementById(id);
  const marks = { picked: null, pointed: null };
  let revealing;

  function show() {
    for (const [kind, key] of Object.entries(marks)) {
      for (const old of page().element.querySelectorAll(`.${kind}`)) old.classList.remove(kind);
      if (key) for (const one of page().element.querySelectorAll(`[data-pick="${key}"]`)) one.classList.add(kind);
    }
    // SVG paints in order, so a dot under others would stay hidden.
    const dot = page().element.querySelector("circle.picked");
    if (dot?.nextSibling) dot.parentNode.append(dot);
    veilflow.ruleGraph.mark(marks);
    const row = revealing && page().element.querySelector("tr.picked");
    if (!row) return;
    revealing = false;
    for (const one of [row, page().element.querySelector("td.picked")]) one?.scrollIntoView({ block: "nearest" });
  }

  function pick({ pick: key, place }) {
    marks.picked = key ?? null;
    revealing = Boolean(key);
    const first = place - (place % ROWS_ON_A_PAGE);
    if (key && !page().element.querySelector(`tr[data-pick="${key}"]`)) page().set({ first });
    show();
  }

  function point({ pick: key = null, tip = "" }, { clientX, clientY }) {
    const box = byId("rules-tip");
    box.textContent = tip;
    if (tip) Object.assign(box.style, { left: `${Math.min(clientX + 12, innerWidth - box.offsetWidth - 8)}px`, top: `${clientY + 16}px` });
    if (marks.pointed === key) return;
    marks.pointed = key;
    show();
  }

  const within = (target) => target.closest?.(".page.rules");
  document.addEventListener("mouseover", (event) => {
    if (within(event.target) && !event.target.closest("#rules-graph")) point(event.target.closest("[data-pick]")?.dataset ?? {}, event);
  });
  document.addEventListener("click", (event) => {
    const { target } = event;
    if (!within(target)) return;
    const one = target.closest("[data-pick]");
    if (one) pick(one.dataset.pick === marks.picked ? {} : one.dataset);
    if (target.id === "rules-open-list") byId("rules-list-file").click();
    // Another view of the same rows keeps the table's page, which other settings reset.
    const button = target.closest(".views [data-set]");
    if (!button) return;
    event.stopPropagation();
    revealing = true;
    page().set({ ...JSON.parse(button.dataset.set), first: page().settings.first });
  }, true);
  document.addEventListener("keydown", (event) => {
    if (!within(event.target) || !event.target.matches("tr[data-pick]")) return;
    const { target } = event;
    const row = { ArrowDown: target.nextSibling, ArrowUp: target.previousSibling, Enter: target, " ": target }[event.key];
    if (!row) return;
    event.preventDefault();
    row.focus();
    pick(row.dataset);
  });

  // The suggestions complete the name after the last comma.
  document.addEventListener("input", ({ target }) => {
    if (target.list?.id !== "rules-names") return;
    const before = target.value.match(/^.*,\s*/)?.[0] ?? "";
    for (const option of target.list.options) {
      const name = (option.dataset.item ??= option.value);
      option.value = before + (/[,"]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name);
    }
  });
  document.addEventListener("change", ({ target }) => {
    const [file] = target.id === "rules-list-file" ? target.files : [];
    if (!file) return;
    const reader = new FileReader();
    reader.onload = () => page().act({ name: file.name, content: reader.result.split(",")[1] ?? "" });
    if (file.size <= MOST_LIST_BYTES) reader.readAsDataURL(file);
    else veilflow.say("An item list can be at most 2 MB. Use the command for a longer one.", { kind: "failure" });
    target.value = "";
  });
  document.addEventListener("painted", ({ detail: view }) => {
    if (view.page !== "rules") return;
    if (view.set?.data) marks.picked = null;
    if (view.graph) veilflow.ruleGraph.draw(view.graph);
    show();
  });

  return { pick, point, show };
})();
