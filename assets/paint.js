// Puts a view from the server on the page. Its HTML is escaped there: see components/markup.py.
window.dash_clientside = window.dash_clientside || {};
window.dash_clientside.paint = (() => {
  const painted = new Map();
  const chartTimers = new Map();

  function fill(id, html) {
    if (painted.get(id) === html) return;
    painted.set(id, html);
    const element = document.getElementById(id);
    const focused = element.contains(document.activeElement) && document.activeElement.dataset.name;
    element.innerHTML = html;
    element.scrollTop = 0;
    if (focused) element.querySelector(`[data-name="${CSS.escape(focused)}"]`)?.focus();
  }

  // A chart takes longer than the rest together, so it waits for a pause in the drag.
  function chart(id, figure) {
    clearTimeout(chartTimers.get(id));
    const draw = () => {
      const graph = document.getElementById(id);
      if (!graph) return chart(id, figure);
      graph.style.visibility = figure ? "visible" : "hidden";
      if (figure) dash_clientside.set_props(id, { figure });
    };
    chartTimers.set(id, setTimeout(draw, 200));
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-store]");
    if (button) dash_clientside.set_props(button.dataset.store, { data: JSON.parse(button.dataset.value) });
  });

  return {
    view(view) {
      if (!view) return;
      const page = document.getElementById(`${view.page}-page`);
      page.classList.toggle("failed", Boolean(view.failed));
      if (view.noise) page.dataset.noise = view.noise;
      for (const [id, html] of Object.entries(view.html)) fill(id, html);
      for (const [id, figure] of Object.entries(view.charts ?? {})) chart(id, figure);
      page.dispatchEvent(new CustomEvent("painted", { bubbles: true, detail: view }));
    },
  };
})();
