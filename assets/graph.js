// The Routes page's graph: fitting, hovering, and drawing the route that is picked in the list.
window.dash_clientside = window.dash_clientside || {};
window.dash_clientside.graph = (() => {
  let cy, drawn, scene, linesOf, frame, untouched;
  let picked = [];
  // The user's last pick. As a slider moves, the row most like it stays picked.
  let wanted = [];
  const byId = (id) => document.getElementById(id);

  function attach() {
    cy = byId("routes-graph")._cyreg.cy;
    const restyle = () => {
      dash_clientside.set_props("routes-graph", { stylesheet: veilflow.graphStyle() });
      redraw();
    };
    restyle();
    new MutationObserver(restyle).observe(document.documentElement, { attributeFilter: ["data-theme"] });
    new ResizeObserver(() => {
      cy.resize();
      untouched ? fit() : redraw();
    }).observe(byId("routes-graph"));
    cy.on("viewport", redraw);
    cy.on("dragpan scrollzoom pinchzoom", () => (untouched = false));
    cy.on("mouseover", "[tip]", ({ target, renderedPosition: { x, y } }) => {
      const tip = byId("routes-tip");
      tip.textContent = target.data("tip");
      tip.style.left = `${Math.max(0, Math.min(x + 12, cy.width() - tip.offsetWidth - 4))}px`;
      tip.style.top = `${y + 16}px`;
    });
    cy.on("mouseout viewport", () => (byId("routes-tip").textContent = ""));
  }

  function fit() {
    untouched = true;
    if (!cy.width() || !scene?.elements.length) return redraw();
    const box = cy.elements().boundingBox();
    for (const line of scene.lines) {
      [box.x1, box.x2] = [Math.min(box.x1, line[0]), Math.max(box.x2, line[0])];
      [box.y1, box.y2] = [Math.min(box.y1, line[1]), Math.max(box.y2, line[1])];
    }
    const zoom = Math.min((cy.width() - 40) / (box.x2 - box.x1), (cy.height() - 40) / (box.y2 - box.y1), 1.5);
    const pan = { x: (cy.width() - zoom * (box.x1 + box.x2)) / 2, y: (cy.height() - zoom * (box.y1 + box.y2)) / 2 };
    cy.viewport({ zoom, pan });
    redraw();
  }

  function redraw() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => {
      if (!scene) return;
      new veilflow.Sketch("routes-underlay", cy).lines(scene.lines, "flow-low", 0.6);
      drawOverlay();
    });
  }

  function drawOverlay() {
    const sketch = new veilflow.Sketch("routes-overlay", cy);
    scene.lines.length ? drawOnMap(sketch) : drawOnDiagram(sketch);
    for (const label of scene.labels) sketch.label(label);
  }

  // Links that join form one stretch. Stretches are numbered and never joined across a gap.
  function drawOnMap(sketch) {
    const stretches = [];
    let end;
    for (const link of picked.flatMap((symbol) => linesOf.get(symbol) ?? [])) {
      if (scene.tails[link] === end) stretches.at(-1).push(...scene.lines[link]);
      else stretches.push([...scene.lines[link]]);
      end = scene.heads[link];
    }
    sketch.lines(stretches, "canvas", 11);
    sketch.lines(stretches, "picked", 7);
    for (const stretch of stretches) sketch.arrows(stretch, "on-picked");
    stretches.forEach(([x, y], place) => sketch.badge(stretches.length > 1 ? place + 1 : "Start", sketch.at(x, y)));
  }

  function drawOnDiagram(sketch) {
    let missing = 0;
    for (const symbol of new Set(picked)) {
      const steps = picked.flatMap((step, place) => (step === symbol ? [place + 1] : []));
      const text = steps.length > 4 ? `${steps[0]} … ${steps.at(-1)}` : steps.join(", ");
      const elements = cy.elements().filter((element) => element.data("symbol") === symbol);
      if (!elements.length) sketch.badge(`${text}  ${symbol}`, [sketch.width / 2, 16 + 22 * missing++]);
      for (const element of elements) {
        const { x, y } = element.isNode() ? element.position() : element.midpoint();
        const [left, top] = sketch.at(x, y - (element.isNode() ? 13 : 9));
        sketch.badge(text, [left, top - 8]);
      }
    }
  }

  function pick(row) {
    for (const other of document.querySelectorAll('.route[aria-pressed="true"]')) other.ariaPressed = "false";
    if (row) row.ariaPressed = "true";
    picked = row ? JSON.parse(row.dataset.name) : [];
    if (!scene) return;
    if (!scene.lines.length) {
      cy.batch(() => cy.elements().forEach((one) => void one.toggleClass("picked", picked.includes(one.data("symbol")))));
    }
    drawOverlay();
  }

  function likeness(row) {
    const pattern = JSON.parse(row.dataset.name);
    const shared = pattern.filter((symbol) => wanted.includes(symbol)).length;
    return shared / (pattern.length + wanted.length) + (row.dataset.name === JSON.stringify(wanted));
  }

  function pickAgain() {
    const rows = [...document.querySelectorAll(".route")];
    const scores = rows.map(likeness);
    pick(rows[scores.indexOf(Math.max(...scores))]);
  }

  function choose(row) {
    pick(row);
    wanted = picked;
  }

  document.addEventListener("requested", ({ detail: { name, settings } }) => {
    if (name !== "routes" || settings.data === drawn) return;
    dash_clientside.set_props("routes-drawn", { data: (drawn = settings.data) });
  });
  document.addEventListener("painted", ({ detail }) => detail.page === "routes" && pickAgain());
  document.addEventListener("click", ({ target }) => {
    if (target.closest(".route")) choose(target.closest(".route"));
    if (!target.matches(".zoom")) return;
    if (target.value === "fit") return fit();
    untouched = false;
    const renderedPosition = { x: cy.width() / 2, y: cy.height() / 2 };
    cy.zoom({ level: cy.zoom() * (target.value === "in" ? 1.5 : 1 / 1.5), renderedPosition });
  });
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const next = { ArrowDown: target.nextElementSibling, ArrowUp: target.previousElementSibling }[key];
    if (!target.matches(".route") || !next?.matches(".route")) return;
    event.preventDefault();
    next.focus();
    choose(next);
  });

  let awaited;
  function openWhenMounted(next) {
    if (next !== awaited) return;
    if (!cy && byId("routes-graph")?._cyreg?.cy) attach();
    // Cytoscape receives its elements in its own time.
    if (!cy || next.elements.some(({ data }) => !cy.$id(data.id).length)) {
      return void requestAnimationFrame(() => openWhenMounted(next));
    }
    scene = next;
    byId("routes-busiest").textContent = `Traffic, up to ${Math.round(scene.busiest).toLocaleString("en")}`;
    byId("routes-caption").textContent = scene.caption;
    linesOf = Map.groupBy(scene.symbols.keys(), (link) => scene.symbols[link]);
    wanted = [];
    fit();
    pickAgain();
  }

  return {
    open(next) {
      if (next) openWhenMounted((awaited = next));
    },
  };
})();
