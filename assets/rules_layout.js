// Places a small graph in a box. Cytoscape's own layouts ignore the box, so labels would shrink.
window.veilflow = window.veilflow || {};
window.veilflow.arrange = (nodes, edges, { width, height }) => {
  const [ROUNDS, GAP, GOLDEN_ANGLE] = [220, 9, 2.39996];
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const points = nodes.map((node, place) => {
    const radius = 0.45 * Math.sqrt((place + 0.5) / nodes.length);
    const [x, y] = [Math.cos, Math.sin].map((along) => 0.5 + radius * along(place * GOLDEN_ANGLE));
    return { x: x * width, y: y * height, width: node.width, height: node.height, charge: node.label ? 1.7 : 0.6 };
  });
  const byId = new Map(nodes.map((node, place) => [node.id, points[place]]));
  const pairs = points.flatMap((one, place) => points.slice(0, place).map((other) => [one, other]));
  const ideal = 0.62 * Math.sqrt((width * height) / Math.max(nodes.length, 8));

  function pull(one, other, strength) {
    const [x, y] = [other.x - one.x, other.y - one.y];
    const part = strength(Math.max(Math.hypot(x, y), 1));
    one.dx += x * part, one.dy += y * part, other.dx -= x * part, other.dy -= y * part;
  }
  // Fruchterman and Reingold's forces, with a pull to the middle that keeps separate parts in view.
  for (let round = 0; round < ROUNDS; round++) {
    for (const point of points) Object.assign(point, { dx: 1.6 * (width / 2 - point.x) * (height / width), dy: 1.6 * (height / 2 - point.y) * (width / height) });
    for (const [one, other] of pairs) pull(one, other, (apart) => -one.charge * other.charge * (ideal / apart) ** 2);
    for (const { source, target } of edges) pull(byId.get(source), byId.get(target), (apart) => 1.2 * (1 - (0.7 * ideal) / apart) + (0.25 * apart) / ideal);
    for (const point of points) {
      const step = Math.min(1, (ideal * (1 - round / ROUNDS)) / (Math.hypot(point.dx, point.dy) || 1));
      point.x += point.dx * step, point.y += point.dy * step;
    }
  }

  const axes = [["x", "width", width], ["y", "height", height]];
  for (const [axis, , room] of axes) {
    const values = points.map((point) => point[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    for (const point of points) point[axis] = room / 2 + ((point[axis] - (low + high) / 2) * (room - 70)) / Math.max(high - low, room / 2);
  }
  for (let round = 0; round < 80; round++) {
    for (const [one, other] of pairs) {
      const [across, down] = axes.map(([axis, extent]) => (one[extent] + other[extent]) / 2 + GAP - Math.abs(one[axis] - other[axis]));
      if (across <= 0 || down <= 0) continue;
      const axis = across < down ? "x" : "y";
      const shift = ((Math.sign(one[axis] - other[axis]) || 1) * Math.min(across, down)) / 2;
      one[axis] += shift, other[axis] -= shift;
    }
    for (const [axis, extent, room] of axes) {
      for (const point of points) point[axis] = clamp(point[axis], point[extent] / 2 + GAP, room - point[extent] / 2 - GAP);
    }
  }
  return points.map(({ x, y }) => ({ x, y }));
};
