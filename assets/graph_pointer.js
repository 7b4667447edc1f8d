// Hovering and tapping on the graph, by pointer or by keys. On a map the nearest street counts, however thin it is drawn.
window.veilflow.watchPointer = (cy) => {
  const { graph } = veilflow;
  const [REACH, AS_NEAR] = [9, 3];

  // The nearest link first, then those that lie so close to it that a tap cannot tell them apart.
  function nearestLinks({ x, y }) {
    const near = [];
    graph.scene.lines.forEach((line, link) => {
      let least = Infinity;
      for (let i = 2; i < line.length; i += 2) {
        const dx = line[i] - line[i - 2], dy = line[i + 1] - line[i - 1];
        const px = x - line[i - 2], py = y - line[i - 1];
        const along = Math.max(0, Math.min(1, (px * dx + py * dy) / (dx * dx + dy * dy || 1)));
        least = Math.min(least, Math.sqrt((px - along * dx) ** 2 + (py - along * dy) ** 2));
      }
      if (least * cy.zoom() < REACH) near.push({ link, pixels: least * cy.zoom() });
    });
    near.sort((one, other) => one.pixels - other.pixels);
    return near.filter(({ pixels }) => pixels < near[0].pixels + AS_NEAR).map(({ link }) => link);
  }

  function nearestJunction({ x, y }) {
    const { junctions } = graph.scene;
    let [nearest, least] = [null, REACH / cy.zoom()];
    for (let i = 0; i < junctions.length; i += 2) {
      const distance = Math.sqrt((junctions[i] - x) ** 2 + (junctions[i + 1] - y) ** 2);
      if (distance < least) [nearest, least] = [i / 2, distance];
    }
    return nearest;
  }

  // `x` and `y` are the scene's coordinates. The others are null where there is nothing near.
  function under({ target, position }) {
    const [link = null, ...others] = nearestLinks(position);
    const symbol = graph.scene.symbols[link] ?? (target === cy ? null : target.data("symbol")) ?? null;
    return { ...position, reach: REACH / cy.zoom(), link, symbol, beside: others.map((other) => graph.scene.symbols[other]), junction: nearestJunction(position) };
  }

  function tipFor(event, { link, symbol, junction }) {
    for (const { junctions, tips } of graph.marks.dots) {
      if (junctions.includes(junction)) return tips[junctions.indexOf(junction)];
    }
    const own = (event.target !== cy && event.target.data("tip")) || graph.scene.tips[link];
    const added = Object.hasOwn(graph.marks.tips, symbol) && graph.marks.tips[symbol];
    return [own, added].filter(Boolean).join("\n");
  }

  const tip = document.getElementById("routes-tip");
  function hover(event) {
    const spot = under(event);
    tip.closest(".canvas").classList.toggle("pointing", spot.symbol !== null);
    tip.textContent = tipFor(event, spot);
    tip.style.left = `${Math.max(0, Math.min(event.renderedPosition.x + 12, cy.width() - tip.offsetWidth - 4))}px`;
    tip.style.top = `${event.renderedPosition.y + 16}px`;
  }
  cy.on("mousemove", (event) => graph.scene && !event.originalEvent.buttons && hover(event));
  const hide = () => (tip.textContent = "");
  cy.on("viewport tap", hide);
  cy.container().addEventListener("mouseleave", hide);
  const tap = (event) => graph.scene && veilflow.pages.routes.act({ kind: "tap", ...under(event) });
  cy.on("tap", tap);

  // The keys move the map under a ring at its middle, which stands for the pointer.
  function atRing() {
    const renderedPosition = { x: cy.width() / 2, y: cy.height() / 2 };
    const position = { x: (renderedPosition.x - cy.pan().x) / cy.zoom(), y: (renderedPosition.y - cy.pan().y) / cy.zoom() };
    const gap = (one) => {
      const { x, y } = one.isNode() ? one.position() : one.midpoint();
      return Math.hypot(x - position.x, y - position.y) * cy.zoom();
    };
    const nearest = graph.scene.lines.length ? { value: Infinity } : cy.$("[symbol]").min(gap);
    return { target: nearest.value < 3 * REACH ? nearest.ele : cy, position, renderedPosition };
  }

  const sight = document.querySelector(".sight");
  const MOVES = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
  const ZOOMS = { "+": 1, "=": 1, "-": -1 };
  sight.addEventListener("keydown", (event) => {
    const { key, shiftKey } = event;
    if (!graph.scene || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in MOVES) graph.panBy(...MOVES[key].map((way) => way * (shiftKey ? 3 : 2 * REACH - 2)));
    else if (key in ZOOMS) graph.zoomBy(ZOOMS[key]);
    else if (key === "Enter" || key === " ") tap(atRing());
    else return;
    event.preventDefault();
    hover(atRing());
  });
  sight.addEventListener("blur", hide);
};
