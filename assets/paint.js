// Puts a view from the server on the page. Its HTML is escaped there: see components/markup.py.
window.dash_clientside = window.dash_clientside || {};
window.dash_clientside.paint = (() => {
  const painted = new Map();
  const chartTimers = new Map();
  const scrolled = new Set();

  function fill(id, html) {
    if (painted.get(id) === html) return;
    painted.set(id, html);
    const element = document.getElementById(id);
    const focused = element.contains(document.activeElement) && document.activeElement;
    // Setting the scroll position forces a layout, so it is done only where it is needed.
    if (scrolled.delete(element)) element.scrollTop = 0;
    element.innerHTML = html;
    if (focused && focused !== element) refocus(element, focused.dataset.name);
  }

  // The keyboard stays on the same control, or where that has gone, in the same part of the page.
  function refocus(element, name) {
    const same = name && element.querySelector(`[data-name="${CSS.escape(name)}"]:enabled, [data-name="${CSS.escape(name)}"][tabindex]`);
    if (!same && !element.hasAttribute("tabindex")) element.tabIndex = -1;
    (same || element).focus({ preventScroll: true });
  }
  document.addEventListener("scroll", ({ target }) => scrolled.add(target), true);

  // A chart takes longer than the rest together, so it waits for a pause in the drag.
  function chart(id, figure) {
    clearTimeout(chartTimers.get(id));
    document.getElementById(id).classList.toggle("drawn", Boolean(figure));
    if (!figure) return;
    const draw = () => {
      if (document.getElementById(`${id}-figure`)) return dash_clientside.set_props(`${id}-figure`, { figure });
      const props = { id: `${id}-figure`, figure, responsive: true, config: { displayModeBar: false } };
      dash_clientside.set_props(id, { children: { namespace: "dash_core_components", type: "Graph", props } });
    };
    chartTimers.set(id, setTimeout(draw, 250));
  }

  return {
    view(view) {
      if (!view) return;
      const page = veilflow.pages[view.page];
      page.element.classList.toggle("failed", Boolean(view.failed));
      if (view.kind) page.element.dataset.kind = view.kind;
      for (const [id, html] of Object.entries(view.html)) fill(id, html);
      for (const [id, figure] of Object.entries(view.charts ?? {})) chart(id, figure);
      if (view.number === page.number) page.answered(view);
      if (view.go) location.assign(view.go);
      page.element.dispatchEvent(new CustomEvent("painted", { bubbles: true, detail: view }));
    },
  };
})();
