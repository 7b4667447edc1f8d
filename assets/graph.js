// The Routes page's graph: its scene, its viewport, and when its canvases are drawn again.
window.veilflow = window.veilflow || {};
window.dash_clientside = window.dash_clientside || {};
window.dash_clientside.graph = (() => {
  const byId = (id) => document.getElementById(id);
  const panel = () => document.querySelector(".graph");
  // `painters` draw on the overlay in order, each with a veilflow.Sketch.
  const graph = (veilflow.graph = { cy: null, scene: null, painters: [], redraw, drawOverlay, fit, zoomBy, panBy });
  let requested, awaited, shownData, frame, untouched;

  function attach() {
    const cy = (graph.cy = byId("routes-graph")._cyreg.cy);
    veilflow.withEachTheme(() => {
      dash_clientside.set_props("routes-graph", { stylesheet: veilflow.graphStyle() });
      redraw();
    });
    new ResizeObserver(() => {
      cy.resize();
      untouched ? fit() : redraw();
    }).observe(byId("routes-graph"));
    cy.on("viewport", redraw);
    cy.on("dragpan scrollzoom pinchzoom", () => (untouched = false));
    veilflow.watchPointer(cy);
  }

  function fit() {
    const { cy, scene } = graph;
    untouched = true;
    if (!cy.width() || !scene?.elements.length) return redraw();
    const box = { ...cy.elements().boundingBox() };
    for (const line of scene.lines) {
      [box.x1, box.x2] = [Math.min(box.x1, line[0]), Math.max(box.x2, line[0])];
      [box.y1, box.y2] = [Math.min(box.y1, line[1]), Math.max(box.y2, line[1])];
    }
    const zoom = Math.min((cy.width() - 56) / (box.x2 - box.x1), (cy.height() - 48) / (box.y2 - box.y1), 1.5);
    const pan = { x: (cy.width() - zoom * (box.x1 + box.x2)) / 2, y: (cy.height() - zoom * (box.y1 + box.y2)) / 2 };
    cy.viewport({ zoom, pan });
    redraw();
  }

  function zoomBy(steps) {
    const { cy } = graph;
    untouched = false;
    cy.zoom({ level: cy.zoom() * 1.5 ** steps, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
  }

  function panBy(x, y) {
    untouched = false;
    graph.cy.panBy({ x, y });
  }

  function redraw() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => {
      if (!graph.scene) return;
      new veilflow.Sketch("routes-underlay", graph.cy).lines(graph.scene.lines, "flow-low", 0.6);
      drawOverlay();
    });
  }

  function drawOverlay() {
    if (!graph.scene) return;
    const sketch = new veilflow.Sketch("routes-overlay", graph.cy);
    for (const paint of graph.painters) paint(sketch);
    for (const label of graph.scene.labels) sketch.label(label);
  }

  document.addEventListener("painted", ({ detail: { scene } }) => {
    if (!scene || JSON.stringify(scene) === JSON.stringify(requested)) return;
    panel().classList.add("drawing");
    dash_clientside.set_props("routes-drawn", { data: (requested = scene) });
  });
  document.addEventListener("click", ({ target }) => {
    if (!target.matches(".zoom") || !graph.cy) return;
    if (target.value === "fit") fit();
    else zoomBy(target.value === "in" ? 1 : -1);
  });

  function openWhenMounted(scene) {
    if (scene !== awaited) return;
    if (!graph.cy && byId("routes-graph")?._cyreg?.cy) attach();
    // Cytoscape receives its elements in its own time.
    if (!graph.cy || scene.elements.some(({ data }) => !graph.cy.$id(data.id).length)) {
      return void requestAnimationFrame(() => openWhenMounted(scene));
    }
    panel().classList.remove("drawing");
    const linksOf = Map.groupBy(scene.symbols.keys(), (link) => scene.symbols[link]);
    graph.scene = { ...scene, linksOf: (symbol) => linksOf.get(symbol) ?? [] };
    const busiest = Math.round(scene.busiest).toLocaleString("en");
    byId("routes-busiest").textContent = scene.busiest > 1e-9 ? `Traffic, up to ${busiest}` : "No traffic known";
    byId("routes-caption").textContent = scene.caption;
    // The same data in another period, or after an edit, keeps the user's view.
    const isNew = requested.data !== shownData;
    shownData = requested.data;
    isNew ? fit() : redraw();
    document.dispatchEvent(new CustomEvent("scene", { detail: { isNew } }));
  }

  return {
    open(scene) {
      if (scene) openWhenMounted((awaited = scene));
    },
  };
})();
