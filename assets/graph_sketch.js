// A pen for the canvases under and over Cytoscape. A canvas
// repaints in a few milliseconds, where restyling thousands of edges takes hundreds.
window.veilflow = window.veilflow || {};
window.veilflow.Sketch = class {
  constructor(id, cy) {
    const canvas = document.getElementById(id);
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.pen, { lineCap: "round", lineJoin: "round", textAlign: "center", textBaseline: "middle" });
    this.zoom = cy.zoom();
    this.pan = cy.pan();
    this.taken = [];
    this.colours = new Map();
  }

  colour(name) {
    if (!this.colours.has(name)) this.colours.set(name, veilflow.colour(name));
    return this.colours.get(name);
  }

  at(x, y) {
    return [x * this.zoom + this.pan.x, y * this.zoom + this.pan.y];
  }

  // Each line is x, y, x, y… in the graph's coordinates.
  lines(lines, colour, width, dashed) {
    const { pen } = this;
    pen.setLineDash(dashed ? [1.5, 2 * width] : []);
    pen.beginPath();
    for (const line of lines) {
      pen.moveTo(...this.at(line[0], line[1]));
      for (let i = 2; i < line.length; i += 2) pen.lineTo(...this.at(line[i], line[i + 1]));
    }
    Object.assign(pen, { strokeStyle: this.colour(colour), lineWidth: width }).stroke();
    pen.setLineDash([]);
  }

  dot([x, y], colour, radius) {
    const { pen } = this;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: this.colour(colour), strokeStyle: this.colour("canvas"), lineWidth: 2 });
    pen.stroke();
    pen.fill();
  }

  // Chevrons along a line, to show its direction.
  arrows(line, colour) {
    const { pen } = this;
    let untilNext = 22;
    pen.beginPath();
    for (let i = 2; i < line.length; i += 2) {
      const [[x0, y0], [x1, y1]] = [this.at(line[i - 2], line[i - 1]), this.at(line[i], line[i + 1])];
      const length = Math.hypot(x1 - x0, y1 - y0);
      const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
      for (; untilNext < length; untilNext += 34) {
        const [x, y] = [x0 + dx * untilNext, y0 + dy * untilNext];
        pen.moveTo(x - 2.5 * dx - 2.5 * dy, y - 2.5 * dy + 2.5 * dx);
        pen.lineTo(x + dx, y + dy);
        pen.lineTo(x - 2.5 * dx + 2.5 * dy, y - 2.5 * dy - 2.5 * dx);
      }
      untilNext -= length;
    }
    Object.assign(pen, { strokeStyle: this.colour(colour), lineWidth: 1.5 }).stroke();
  }

  badge(text, [x, y]) {
    const { pen } = this;
    pen.font = `600 11px ${this.colour("font")}`;
    const width = Math.max(18, pen.measureText(text).width + 10);
    pen.beginPath();
    pen.roundRect(x - width / 2, y - 9, width, 18, 9);
    Object.assign(pen, { fillStyle: this.colour("picked"), strokeStyle: this.colour("canvas"), lineWidth: 3 });
    pen.stroke();
    pen.fill();
    pen.fillStyle = this.colour("on-picked");
    pen.fillText(text, x, y + 0.5);
    this.taken.push([x, y]);
  }

  // A name beside its street, unless it would touch one that is there already.
  label([text, modelX, modelY, angle]) {
    const { pen } = this;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const [streetX, streetY] = this.at(modelX, modelY);
    const [x, y] = [streetX + 11 * sin, streetY - 11 * cos];
    if (x < 0 || y < 0 || x > this.width || y > this.height) return;
    pen.font = `11px ${this.colour("font")}`;
    const half = pen.measureText(text).width / 2;
    const spots = [];
    for (let along = -half; along <= half + 6; along += 12) spots.push([x + along * cos, y + along * sin]);
    if (spots.some(([a, b]) => this.taken.some(([c, d]) => Math.hypot(a - c, b - d) < 26))) return;
    this.taken.push(...spots);
    pen.save();
    pen.translate(x, y);
    pen.rotate(angle);
    Object.assign(pen, { strokeStyle: this.colour("canvas"), lineWidth: 3, fillStyle: this.colour("text") });
    pen.strokeText(text, 0, 0);
    pen.fillText(text, 0, 0);
    pen.restore();
  }
};
