// Ties the inputs of components/controls.py to their page's settings.
window.veilflow = window.veilflow || {};
window.veilflow.controls = (() => {
  const tidy = (number) => Number(number.toPrecision(12));
  const SCALES = {
    percent: { read: (shown) => tidy(shown / 100), write: (value) => tidy(value * 100) },
    log: { read: (shown) => Number((10 ** shown).toPrecision(2)), write: (value) => Math.log10(Math.max(value, 1e-12)) },
  };
  let typing;

  function read(input) {
    if (input.type === "checkbox") return input.checked;
    if (!["range", "number"].includes(input.type)) return input.value;
    return input.value === "" ? null : (SCALES[input.dataset.scale]?.read ?? Number)(input.value);
  }

  // Moving one of a group's shares rescales the others, so that they add up to 1.
  function rescaled(page, input, value) {
    const inputs = page.element.querySelectorAll(`[type="range"][data-group="${input.dataset.group}"]`);
    const others = [...inputs].map((one) => one.name).filter((name) => name !== input.name);
    const total = others.reduce((sum, name) => sum + page.settings[name], 0);
    const part = (name) => (total ? page.settings[name] / total : 1 / others.length);
    const shares = Object.fromEntries(others.map((name) => [name, Math.round(part(name) * (1 - value) * 1000) / 1000]));
    const largest = others.reduce((best, name) => (shares[name] > shares[best] ? name : best));
    const spare = 1 - value - Object.values(shares).reduce((sum, share) => sum + share);
    shares[largest] = Math.max(0, Number((shares[largest] + spare).toFixed(10)));
    return shares;
  }

  // An input with data-on="change" counts only once it is left or entered, not while half typed.
  function entered({ type, target: input }) {
    const page = input.name && veilflow.Page.of(input);
    if (!page) return;
    if (type === "input" && input.dataset.on) typing = input;
    if (type !== (input.dataset.on ?? "input")) return;
    const value = read(input);
    const rescales = input.dataset.group && value !== null && value >= 0 && value <= 1;
    // What is being typed is left as it is, so that "0.0" can still become "0.05".
    typing = input.matches("select, [type='range']") ? null : input;
    page.set({ ...(rescales ? rescaled(page, input, value) : {}), [input.name]: value });
  }
  document.addEventListener("input", entered);
  document.addEventListener("change", entered);
  document.addEventListener("focusout", () => (typing = null));

  document.addEventListener("click", ({ target }) => {
    if (target !== typing) typing = null;
    const button = target.closest("[data-set], [data-act], [data-download]");
    for (const menu of document.querySelectorAll(".menu[open]")) if (button || !menu.contains(target)) close(menu);
    if (button?.dataset.set) veilflow.Page.of(button).set(JSON.parse(button.dataset.set));
    else if (button?.dataset.act) veilflow.Page.of(button).act(JSON.parse(button.dataset.act));
    else if (button) veilflow.Page.of(button).download(button.dataset.download);
  });
  document.addEventListener("keydown", ({ key, target }) => {
    const menu = key === "Escape" && target.closest(".menu");
    if (menu) close(menu);
  });

  function close(menu) {
    if (menu.contains(document.activeElement)) menu.firstElementChild.focus();
    menu.open = false;
  }

  function write(input, value) {
    if (input.type === "checkbox") return void (input.checked = value);
    if (input.type === "range") {
      const share = (SCALES[input.dataset.scale]?.write ?? Number)(value ?? 0);
      input.style.setProperty("--filled", `${(100 * (share - input.min)) / (input.max - input.min)}%`);
      input.ariaValueText = input.dataset.unit ? `${tidy(100 * value)}%` : value;
    }
    if (input === typing || read(input) === value) return;
    input.value = value === null ? "" : (SCALES[input.dataset.scale]?.write(value) ?? value);
  }

  return {
    show({ element, settings }) {
      for (const input of element.querySelectorAll(":is(input, select)[name]")) write(input, settings[input.name] ?? null);
      for (const part of element.querySelectorAll("[data-when]")) {
        part.hidden = !part.dataset.is.split(" ").includes(settings[part.dataset.when]);
      }
      for (const button of element.querySelectorAll("[data-set][aria-pressed]")) {
        const holds = ([name, value]) => JSON.stringify(settings[name]) === JSON.stringify(value);
        button.ariaPressed = Object.entries(JSON.parse(button.dataset.set)).every(holds);
      }
    },
  };
})();
