// Draws a tool's marks (components/routes/marks.py) and the row that is picked in its list.
(() => {
  const { graph } = veilflow;
  let picked = [];
  // The user's last pick. As a slider moves, the row most like it stays picked.
  let wanted = [];
  graph.marks = { strokes: [], dots: [], numbered: [], tips: {} };

  const elementsOf = (symbol) => graph.cy.elements().filter((element) => element.data("symbol") === symbol);

  function drawStrokes(sketch, { colour, symbols, weights, dashed }) {
    const { scene } = graph;
    const widest = scene.lines.length > 5000 ? 7 : 10;
    const byWidth = Map.groupBy(symbols.keys(), (place) => Math.round(2 * (0.8 + widest * weights[place] ** 0.7)) / 2);
    for (const [width, places] of byWidth) {
      const links = places.flatMap((place) => scene.linksOf(symbols[place]));
      sketch.lines(links.map((link) => scene.lines[link]), colour, width, dashed);
    }
  }

  // Links that join form one stretch. Stretches are numbered and never joined across a gap.
  function drawStretches(sketch, symbols, { joined }) {
    const { scene } = graph;
    const stretches = [];
    let end;
    for (const link of symbols.flatMap(scene.linksOf)) {
      if (joined && scene.tails[link] === end) stretches.at(-1).push(...scene.lines[link]);
      else stretches.push([...scene.lines[link]]);
      end = scene.heads[link];
    }
    sketch.lines(stretches, "canvas", 11);
    sketch.lines(stretches, "picked", 7);
    for (const stretch of stretches) sketch.arrows(stretch, "on-picked");
    stretches.forEach(([x, y], place) => sketch.badge(joined && stretches.length === 1 ? "Start" : place + 1, sketch.at(x, y)));
  }

  function drawSteps(sketch, symbols) {
    let missing = 0;
    for (const symbol of new Set(symbols)) {
      const steps = symbols.flatMap((step, place) => (step === symbol ? [place + 1] : []));
      const text = steps.length > 4 ? `${steps[0]} … ${steps.at(-1)}` : steps.join(", ");
      const elements = elementsOf(symbol);
      if (!elements.length) sketch.badge(`${text}  ${symbol}`, [sketch.width / 2, 16 + 22 * missing++]);
      for (const element of elements) {
        const { x, y } = element.isNode() ? element.position() : element.midpoint();
        const [left, top] = sketch.at(x, y - (element.isNode() ? 13 : 9));
        sketch.badge(text, [left, top - 8]);
      }
    }
  }

  // A diagram has no lines to widen, so a flow is a dot on its page or transition.
  function drawFlowDots(sketch, { colour, symbols, weights }, order) {
    const weightOf = new Map(symbols.map((symbol, place) => [symbol, weights[place]]));
    for (const element of graph.cy.$("[symbol]")) {
      const weight = weightOf.get(element.data("symbol"));
      const { x, y } = element.isNode() ? element.position() : element.midpoint();
      if (weight) sketch.dot(sketch.at(x + 24 * (order - 1), y + 17), colour, 2 + 9 * Math.sqrt(weight));
    }
  }

  graph.painters.push((sketch) => {
    const { scene, marks } = graph;
    if (!scene.lines.length) {
      marks.strokes.forEach((strokes, order) => drawFlowDots(sketch, strokes, order));
      return drawSteps(sketch, picked.length ? picked : marks.numbered);
    }
    for (const strokes of marks.strokes) drawStrokes(sketch, strokes);
    for (const { colour, junctions, weights } of marks.dots) {
      junctions.forEach((junction, place) => {
        const spot = sketch.at(scene.junctions[2 * junction], scene.junctions[2 * junction + 1]);
        sketch.dot(spot, colour, 2.5 + 9 * Math.sqrt(weights[place]));
      });
    }
    drawStretches(sketch, marks.numbered, { joined: false });
    drawStretches(sketch, picked, { joined: true });
  });

  function showKey() {
    const { strokes, dots, numbered } = graph.marks;
    const entry = (shape) => ({ legend, colour }) => {
      const [item, mark] = [document.createElement("div"), document.createElement("i")];
      mark.className = `mark ${shape}`;
      mark.style.background = `var(--${colour})`;
      item.append(mark, legend);
      return item;
    };
    const own = picked.length || numbered.length ? [{ legend: "Picked", colour: "picked" }] : [];
    const named = ({ legend }) => legend;
    const entries = [...[...strokes, ...own].filter(named).map(entry("stroke")), ...dots.filter(named).map(entry("dot"))];
    document.getElementById("routes-key").replaceChildren(...entries);
    document.querySelector(".graph").classList.toggle("dimmed", strokes.length > 0 && graph.scene.lines.length > 0);
  }

  function pick(row) {
    for (const other of document.querySelectorAll('.route[aria-pressed="true"]')) other.ariaPressed = "false";
    if (row) row.ariaPressed = "true";
    picked = row ? JSON.parse(row.dataset.name) : [];
    if (!graph.scene) return;
    if (!graph.scene.lines.length) {
      const lit = new Set(picked.length ? picked : graph.marks.numbered);
      graph.cy.batch(() => graph.cy.elements().forEach((one) => void one.toggleClass("picked", lit.has(one.data("symbol")))));
    }
    showKey();
    graph.drawOverlay();
  }

  function likeness(row) {
    const pattern = JSON.parse(row.dataset.name);
    const shared = pattern.filter((symbol) => wanted.includes(symbol)).length;
    return shared / (pattern.length + wanted.length) + (row.dataset.name === JSON.stringify(wanted));
  }

  // Where a tool draws marks of its own, a row is picked only when the user picks it.
  function pickAgain() {
    const rows = [...document.querySelectorAll(".route")];
    const scores = rows.map(likeness);
    const best = Math.max(...scores);
    const hasMarks = graph.marks.strokes.length || graph.marks.numbered.length;
    pick(hasMarks && best < 1 ? null : rows[scores.indexOf(best)]);
  }

  function choose(row) {
    pick(row);
    wanted = picked;
  }

  document.addEventListener("painted", ({ detail: { marks } }) => {
    if (!marks) return;
    graph.marks = marks;
    pickAgain();
  });
  document.addEventListener("scene", ({ detail: { isNew } }) => {
    if (isNew) wanted = [];
    pickAgain();
  });
  document.addEventListener("click", ({ target }) => target.closest(".route") && choose(target.closest(".route")));
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const next = { ArrowDown: target.nextElementSibling, ArrowUp: target.previousElementSibling }[key];
    if (!target.matches(".route") || !next?.matches(".route")) return;
    event.preventDefault();
    next.focus();
    choose(next);
  });
})();
