// Runs the tour of assets/tour_steps.js. The pages stay usable, and get their settings back when it ends.
(() => {
  let tour;
  let ending = Promise.resolve();

  async function answered(page, isWaiting = () => page.busy) {
    while (isWaiting()) await new Promise((done) => page.element.addEventListener("painted", done, { once: true }));
  }

  // Only the server knows the settings with which an example opens.
  async function borrow(page, data) {
    page.set({ data });
    veilflow.open(page.name);
    await answered(page, () => page.busy || page.fresh);
    return { ...page.settings };
  }

  async function show(place) {
    const own = tour;
    const steps = veilflow.tourSteps;
    if (place === steps.length) return end();
    const step = steps[place];
    const page = veilflow.pages[step.page];
    own.place = place;
    describe(step, place, steps.length);
    if (!own.loans.has(page)) own.loans.set(page, { data: step.data, settings: { ...page.settings }, fresh: page.fresh, opening: borrow(page, step.data) });
    veilflow.open(page.name);
    const opening = await own.loans.get(page).opening;
    if (tour !== own || own.place !== place) return;
    page.set({ ...opening, ...step.settings }, { keeping: true });
    frame(page.element.querySelector(step.part));
  }

  function describe({ title, text }, place, size) {
    const part = (name) => tour.card.querySelector(name);
    part("small").textContent = `Step ${place + 1} of ${size}`;
    part("h2").textContent = title;
    part("p").textContent = text;
    part('[value="1"]').textContent = place + 1 < size ? "Next" : "Finish";
    if (!place) part('[value="1"]').focus();
    part('[value="-1"]').disabled = !place;
  }

  function frame(part) {
    document.querySelector(".toured")?.classList.remove("toured");
    part?.classList.add("toured");
    part?.scrollIntoView({ block: "nearest" });
  }

  // A page on which other data has been opened meanwhile stays as it is.
  function giveBack(page, { data, settings, fresh }) {
    if (page.settings.data !== data) return;
    page.fresh = fresh;
    page.set(settings, { keeping: true });
    page.link();
  }

  function start() {
    if (tour) return show(0);
    const card = document.getElementById("tour");
    tour = { card, from: document.body.dataset.page, loans: new Map() };
    card.hidden = false;
    document.body.classList.add("touring");
    show(0);
  }

  function end() {
    const { card, from, loans } = tour;
    tour = null;
    card.hidden = true;
    document.body.classList.remove("touring");
    frame(null);
    document.getElementById("start-tour").focus();
    // An answer that is on its way would overwrite the settings given back.
    ending = Promise.all([...loans].map(([page, loan]) => answered(page).then(() => giveBack(page, loan))));
    const shown = veilflow.pages[document.body.dataset.page];
    if (loans.get(shown)?.data === shown.settings.data) veilflow.open(from);
  }

  document.addEventListener("click", ({ target }) => {
    if (target.id === "start-tour") ending.then(start);
    else if (target.matches("#tour button")) target.value ? show(tour.place + Number(target.value)) : end();
  });
  document.addEventListener("keydown", (event) => {
    if (!tour || event.target.closest(".menu[open]")) return;
    // A presenter's clicker sends Page Down and Page Up.
    const way = tour.card.contains(event.target) && { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 }[event.key];
    if (event.key === "Escape") end();
    else if (way && veilflow.tourSteps[tour.place + way]) show(tour.place + way);
  }, true);
  // A reload in the middle of the tour also returns to the user's own settings.
  window.addEventListener("pagehide", () => tour && [...tour.loans].forEach((loan) => giveBack(...loan)));
})();
