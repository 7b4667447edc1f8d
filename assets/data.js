// The Data page's previews. The browser holds each upload's files and first lines, and the server does not.
window.veilflow = window.veilflow || {};
window.veilflow.reading = (() => {
  const uploads = new Map();
  let attempt, shown;
  const page = () => veilflow.pages.data;
  const all = (selector) => [...page().element.querySelectorAll(selector)];
  const roleSelects = () => all(".preview select:enabled");

  // An attempt that failed is shown in front of the open data, until it is read or dropped.
  function show() {
    const upload = attempt ?? uploads.get(page().settings.data);
    page().element.classList.toggle("attempting", Boolean(attempt));
    page().element.classList.toggle("held", Boolean(upload));
    if (upload === shown) return;
    shown = upload;
    for (const id of ["data-options", "data-reading"]) document.getElementById(id).innerHTML = upload?.html[id] ?? "";
    document.getElementById("read-again").classList.toggle("primary", Boolean(attempt));
  }

  function chosenRoles(hasHeader) {
    const roles = {};
    for (const { value } of roleSelects()[0]?.options ?? []) if (value) roles[`${value}_column`] = "none";
    for (const { value, dataset } of roleSelects()) if (value) roles[`${value}_column`] = (hasHeader && dataset.heading) || dataset.number;
    return roles;
  }

  function readAgain() {
    const options = Object.fromEntries(all("[data-reading]").map((input) => [input.dataset.reading, input.value]));
    const sameFormat = options.format === (shown.options.format ?? "auto");
    const touched = roleSelects().some((select) => !select.selectedOptions[0].defaultSelected);
    const wereGiven = Object.keys(shown.options).some((name) => name.endsWith("_column"));
    // Roles that were only recognised are left to be recognised again, in each file.
    if (touched || (sameFormat && (wereGiven || attempt))) Object.assign(options, chosenRoles(options.first_row !== "data"));
    veilflow.upload(shown.files, options, attempt ? attempt.replaces : page().settings.data);
  }

  document.addEventListener("input", ({ target }) => {
    if (target.id === "data-choices") (attempt = undefined), show();
    if (!target.matches("[data-reading], .preview select")) return;
    document.getElementById("read-again").classList.add("primary");
    if (!target.matches(".preview select")) return;
    for (const select of roleSelects()) {
      if (select !== target && target.value && select.value === target.value) select.value = "";
      const used = Boolean(select.value) || select.options[0].text === "Item";
      for (const row of select.closest("table").rows) row.cells[select.parentElement.cellIndex].classList.toggle("used", used);
    }
  });
  document.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches("input[data-reading]") && readAgain());
  document.addEventListener("click", ({ target }) => {
    if (target.id === "read-again") readAgain();
    if (target.id === "drop-attempt") (attempt = undefined), show();
    const name = target.closest(".data") && target.dataset.open;
    if (!name) return;
    if (veilflow.pages[name].settings.data !== page().settings.data) veilflow.pages[name].set({ data: page().settings.data });
    veilflow.open(name);
  });
  document.addEventListener("painted", ({ detail }) => detail.page === "data" && show());

  return {
    held: (key) => uploads.get(key),
    // With no key, the upload failed.
    keep(key, upload) {
      attempt = key ? undefined : (upload ?? attempt);
      if (key) uploads.set(key, upload);
      else show();
    },
  };
})();
