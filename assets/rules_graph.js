// The rule graph in Cytoscape: items as boxes, and a dot for each rule or itemset.
window.veilflow = window.veilflow || {};
window.veilflow.ruleGraph = (() => {
  const LONGEST_LABEL = 22;
  const holder = () => document.getElementById("rules-graph");
  const pen = document.createElement("canvas").getContext("2d");
  let cy, wanted, drawn, timer, version = 0;

  function style() {
    const { colour } = veilflow;
    const rules = {
      "node, edge": { "overlay-opacity": 0 },
      node: { width: "data(width)", height: "data(height)", "border-width": 1, "border-color": colour("outline") },
      "node[label]": {
        label: "data(label)",
        shape: "round-rectangle",
        color: colour("text"),
        "font-family": colour("font"),
        "font-size": 11,
        "text-valign": "center",
        "background-color": colour("surface"),
      },
      "node[heat]": { "background-color": `mapData(heat, 0, 1, ${colour("flow-low")}, ${colour("flow-high")})` },
      edge: { width: 1, "curve-style": "straight", "line-color": colour("edge"), "arrow-scale": 0.8, events: "no" },
      "edge[?leads]": { "target-arrow-shape": "triangle", "line-color": colour("outline"), "target-arrow-color": colour("outline") },
      ".faded": { opacity: 0.45 },
      "node.lit": { "border-width": 2.5, "border-color": colour("picked"), opacity: 1 },
      "edge.lit": { width: 2.2, "line-color": colour("picked"), "target-arrow-color": colour("picked"), opacity: 1, "z-index": 2 },
    };
    dash_clientside.set_props("rules-graph", { stylesheet: Object.entries(rules).map(([selector, style]) => ({ selector, style })) });
  }

  function attach() {
    cy = holder()._cyreg.cy;
    veilflow.withEachTheme(style);
    new ResizeObserver(() => draw(wanted)).observe(holder());
    cy.on("tap", ({ target }) => veilflow.rules.pick(target === cy ? {} : target.data()));
    cy.on("mouseover", "node", ({ target, originalEvent }) => veilflow.rules.point(target.data(), originalEvent));
    cy.on("mouseout", "node", ({ originalEvent }) => veilflow.rules.point({}, originalEvent));
  }

  // Ids differ between drawings, as Cytoscape loses edges whose ids are used again.
  function elementsOf({ items, dots }, size) {
    const id = (name) => `v${version}-${name}`;
    pen.font = `11px ${veilflow.colour("font")}`;
    const nodes = Object.entries(items).map(([item, name]) => {
      const label = name.length > LONGEST_LABEL ? `${name.slice(0, 7)}…${name.slice(8 - LONGEST_LABEL)}` : name;
      return { id: id(`i${item}`), label, tip: name, pick: `item-${item}`, width: pen.measureText(label).width + 12, height: 20 };
    });
    const edges = [];
    for (const { sides, size, ...dot } of dots) {
      const own = id(`r${dot.place}`);
      nodes.push({ ...dot, id: own, width: 6 + 12 * size, height: 6 + 12 * size });
      for (const item of sides[0]) edges.push({ source: id(`i${item}`), target: own });
      for (const item of sides[1] ?? []) edges.push({ source: own, target: id(`i${item}`), leads: true });
    }
    const positions = veilflow.arrange(nodes, edges, size);
    return [...nodes.map((data, place) => ({ data, position: positions[place] })), ...edges.map((data, place) => ({ data: { ...data, id: id(`e${place}`) } }))];
  }

  function redraw() {
    if (!cy && holder()?._cyreg?.cy) attach();
    if (!cy) return draw(wanted);
    const size = { width: holder().clientWidth, height: holder().clientHeight };
    const asked = JSON.stringify([wanted, size]);
    if (!size.width || !size.height || asked === drawn) return;
    drawn = asked;
    version += 1;
    cy.resize();
    cy.viewport({ zoom: 1, pan: { x: 0, y: 0 } });
    const elements = elementsOf(wanted, size);
    if (elements.length) cy.one("add", () => requestAnimationFrame(veilflow.rules.show));
    dash_clientside.set_props("rules-graph", { elements });
  }

  // Laying out takes longer than the rest of the page, so it waits for a pause in the drag.
  function draw(graph) {
    wanted = graph;
    clearTimeout(timer);
    timer = setTimeout(() => (veilflow.pages.rules.busy ? draw(wanted) : redraw()), drawn ? 200 : 30);
  }

  function mark({ picked, pointed }) {
    const around = (key) => {
      const near = cy.nodes().filter((node) => node.data("pick") === key).closedNeighborhood();
      return key?.startsWith("item") ? near.nodes("[heat]").closedNeighborhood() : near;
    };
    if (!cy || !(picked || pointed || cy.$(".lit").length)) return;
    const lit = around(picked).union(around(pointed));
    cy.batch(() => {
      cy.elements().classes(around(picked).length ? "faded" : "");
      lit.classes("lit");
    });
  }

  return { draw, mark };
})();
