// The Edit tool: paints components/routes/sheet.py, and sends what is typed and dragged.
(() => {
  const { graph } = veilflow;
  const GRID = 50, GRIP = 12;
  let editor, pointer, dragging, dropped, typing, frame;
  // A street that is clicked is ready for its count, and gets the digits that come before its box does.
  let typedAhead;

  const act = (action) => veilflow.pages.routes.act(action);
  const isOpen = () => editor && document.body.dataset.page === "routes";
  const selectedAt = () => (dragging ? pointer : (dropped ?? editor.junction));

  function drawGrid({ pen, zoom, pan, width, height }, colour) {
    const step = GRID * zoom * 2 ** Math.ceil(Math.log2(24 / (GRID * zoom)));
    pen.fillStyle = colour;
    for (let x = pan.x % step; x < width; x += step) {
      for (let y = pan.y % step; y < height; y += step) pen.fillRect(x - 0.75, y - 0.75, 1.5, 1.5);
    }
  }

  function write({ pen }, text, [x, y], colour, halo) {
    Object.assign(pen, { fillStyle: colour, strokeStyle: halo, lineWidth: 3 });
    if (halo) pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }

  // A count stands to the right of its direction, early on, where the street's name is not.
  function drawCounts(sketch, { lines, counts, width }) {
    sketch.pen.font = `600 11px ${sketch.colour("font")}`;
    lines.forEach((line, link) => {
      if (!counts[link]) return;
      const middle = 2 * Math.floor((line.length - 4) / 4);
      const [[x0, y0], [x1, y1]] = [middle, middle + 2].map((i) => sketch.at(line[i], line[i + 1]));
      const length = Math.hypot(x1 - x0, y1 - y0);
      if (length < 60) return;
      const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
      const beside = (width * sketch.zoom) / 2 + 9 + Math.abs(dy) * (3.2 * counts[link].length - 4);
      const spot = [x0 + 0.3 * length * dx - beside * dy, y0 + 0.3 * length * dy + beside * dx];
      write(sketch, counts[link], spot, sketch.colour("accent"), sketch.colour("canvas"));
    });
  }

  function drawJunctions(sketch, { junctions, names, gates, width }) {
    const isGate = new Set(gates);
    const roomy = width * sketch.zoom > 3;
    sketch.pen.font = `600 10px ${sketch.colour("font")}`;
    names.forEach((name, junction) => {
      const spot = sketch.at(junctions[2 * junction], junctions[2 * junction + 1]);
      if (spot[0] < -9 || spot[1] < -9 || spot[0] > sketch.width + 9 || spot[1] > sketch.height + 9) return;
      const named = roomy && name;
      const radius = named ? 7 + 1.7 * name.length : Math.min(6, Math.max(1.5, 1.2 * width * sketch.zoom));
      sketch.dot(spot, isGate.has(junction) ? "entry" : "muted", isGate.has(junction) ? Math.max(radius + 1, 4) : radius);
      if (named) write(sketch, name, [spot[0], spot[1] + 0.5], sketch.colour("surface"));
    });
  }

  // The street that the next click would draw, or the streets of a junction that is being dragged.
  function pendingLines({ junctions, tails, heads }) {
    const { junction, mode } = editor;
    if (!junction || !(dragging || dropped)) return junction && pointer && mode === "street" ? [[junction.x, junction.y, pointer.x, pointer.y]] : [];
    const { x, y } = selectedAt();
    const ends = tails.flatMap((tail, link) => (tail === junction.number ? [heads[link]] : heads[link] === junction.number ? [tail] : []));
    return [...new Set(ends)].map((end) => [junctions[2 * end], junctions[2 * end + 1], x, y]);
  }

  graph.painters.push((sketch) => {
    const { scene } = graph;
    if (!editor || !scene.counts) return;
    const width = Math.min(14, Math.max(1.4, 0.85 * scene.width * sketch.zoom));
    const lines = (links) => links.map((link) => scene.lines[link]);
    const selected = (editor.links ?? []).flatMap(scene.linksOf);
    drawGrid(sketch, sketch.colour("edge"));
    sketch.lines(scene.lines.filter((_, link) => !scene.counts[link]), "outline", width);
    sketch.lines(scene.lines.filter((_, link) => scene.counts[link]), "accent", width);
    sketch.lines(lines(selected), "picked", width + 2);
    if (scene.lines.length < 1000 || width > 3) for (const line of lines(scene.one_way)) sketch.arrows(line, "text");
    sketch.lines(pendingLines(scene), "picked", 2.5, true);
    if (editor.junction) sketch.dot(sketch.at(selectedAt().x, selectedAt().y), "picked", scene.names[editor.junction.number] ? 14 : 9);
    drawJunctions(sketch, scene);
    drawCounts(sketch, scene);
    if (scene.names.length) return;
    sketch.pen.font = `15px ${sketch.colour("font")}`;
    write(sketch, "Click here to start a street", [sketch.width / 2, sketch.height / 2], sketch.colour("muted"), sketch.colour("canvas"));
  });

  // Only the selected junction can be dragged, so that panning never moves one by mistake.
  function watchPointer() {
    const { cy } = graph;
    const isOnSelected = ({ x, y }) => editor?.junction && Math.hypot(x - editor.junction.x, y - editor.junction.y) * cy.zoom() < GRIP;
    cy.on("tapstart", ({ position }) => {
      pointer = position;
      dragging = editor?.mode === "select" && isOnSelected(position) && position;
      cy.userPanningEnabled(!dragging);
    });
    cy.on("tapdrag", ({ position }) => {
      pointer = position;
      if (editor?.junction && (dragging || editor.mode === "street")) graph.redraw();
    });
    cy.on("tapend", ({ position }) => {
      if (dragging && Math.hypot(position.x - dragging.x, position.y - dragging.y) * cy.zoom() > 4) {
        act({ kind: "drag", junction: editor.junction.id, ...(dropped = position) });
      }
      dragging = false;
    });
    cy.on("tap", () => (typedAhead = editor?.mode === "select" ? "" : undefined));
    cy.container().addEventListener("mouseleave", () => {
      if (!dragging) pointer = null;
      if (editor) graph.redraw();
    });
  }
  document.addEventListener("scene", watchPointer, { once: true });
  // The sheet keeps its frame through all edits, while the other tools frame what has been drawn.
  document.addEventListener("scene", () => {
    if (frame !== (frame = String(graph.scene.frame))) graph.fit();
  });

  function save({ name, text }) {
    const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  function showValues(page) {
    for (const input of page.element.querySelectorAll("[data-edit]")) {
      if (input !== typing) input[input.type === "checkbox" ? "checked" : "value"] = editor.values[input.dataset.name];
    }
    const box = typedAhead !== undefined && page.element.querySelector('[data-name="count 0"]');
    if (box) box.select();
    if (box && typedAhead) {
      box.value = typedAhead;
      box.dispatchEvent(new Event("input", { bubbles: true }));
    }
    typedAhead = undefined;
  }

  document.addEventListener("painted", ({ detail: view }) => {
    if (view.page !== "routes" || view.failed) return;
    const page = veilflow.pages.routes;
    editor = view.editor;
    dropped = null;
    page.element.dataset.editing = editor?.mode ?? "";
    if (editor?.file) save(editor.file);
    if (editor && !page.busy) showValues(page);
  });

  // Each keystroke is sent, so that a reload loses nothing. A position waits until it is whole.
  function send({ type, target: input }) {
    if (!input.dataset.edit || (type === "change") !== "whole" in input.dataset || input.validity.badInput) return;
    act({ ...JSON.parse(input.dataset.edit), value: input.type === "checkbox" ? input.checked : input.value });
  }
  document.addEventListener("input", (event) => {
    typing = event.target.matches("select, [type='checkbox']") ? null : event.target;
    send(event);
  });
  document.addEventListener("change", send);
  document.addEventListener("focusout", () => (typing = null));
  document.addEventListener("click", ({ target }) => {
    if (target.dataset.connect) act({ ...JSON.parse(target.dataset.connect), value: target.parentElement.querySelector("select").value });
  });

  document.addEventListener("keydown", (event) => {
    if (!isOpen() || event.target.matches("input[name]:not([type='range'])")) return;
    const key = event.key.toLowerCase();
    if (typedAhead !== undefined && /^[\d.]$/.test(key) && !event.target.matches("input")) typedAhead += key;
    if (key === "escape") return act({ kind: "pick", value: "" });
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
    event.preventDefault();
    typing = null;
    act({ kind: key === "y" || event.shiftKey ? "redo" : "undo" });
  });
})();
