// Cars that drive a sample of the simulated trips, on a canvas of their own.
(() => {
  const { graph } = veilflow;
  const MOST_CARS = 500;
  // In the scene's units a second. A map is 1,000 units wide.
  const SPEED = 110;
  const calm = matchMedia("(prefers-reduced-motion: reduce)");
  let cars = [];
  let canvas, moving, frame, before;

  function mount() {
    canvas = Object.assign(document.createElement("canvas"), { id: "routes-cars" });
    document.getElementById("routes-overlay").after(canvas);
    graph.painters.push(() => moving || draw());
  }

  // A car waits a moment before it leaves, so that those of one update do not leave as one.
  function launch(symbols) {
    const points = symbols.flatMap(graph.scene.linksOf).flatMap((link) => graph.scene.lines[link]);
    return { points, next: 2, along: -0.5 * SPEED * Math.random(), speed: SPEED * (0.85 + 0.3 * Math.random()) };
  }

  // Returns whether the car is still on the road.
  function drive(car, seconds) {
    const { points } = car;
    car.along += car.speed * seconds;
    for (; car.next < points.length; car.next += 2) {
      const [x, y] = [points[car.next - 2], points[car.next - 1]];
      const [dx, dy] = [points[car.next] - x, points[car.next + 1] - y];
      const length = Math.hypot(dx, dy);
      if (car.along < 0) return true;
      if (car.along < length) {
        car.place = [x + (dx * car.along) / length, y + (dy * car.along) / length, dx / length, dy / length];
        return true;
      }
      car.along -= length;
    }
    return false;
  }

  function draw() {
    const [width, height] = [graph.cy.width(), graph.cy.height()].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const [pen, zoom, pan] = [canvas.getContext("2d"), graph.cy.zoom(), graph.cy.pan()];
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    for (const { place } of cars) {
      if (!place) continue;
      const [x, y] = [place[0] * zoom + pan.x, place[1] * zoom + pan.y];
      pen.moveTo(x - 1.5 * place[2], y - 1.5 * place[3]);
      pen.lineTo(x + 1.5 * place[2], y + 1.5 * place[3]);
    }
    Object.assign(pen, { lineCap: "round", strokeStyle: veilflow.colour("canvas"), lineWidth: 5.5 }).stroke();
    Object.assign(pen, { strokeStyle: veilflow.colour("rise"), lineWidth: 3.5 }).stroke();
  }

  function animate(now) {
    const seconds = Math.min((now - (before ?? now)) / 1000, 0.1);
    before = now;
    cars = cars.filter((car) => drive(car, seconds));
    draw();
    if (canvas.checkVisibility()) frame = requestAnimationFrame(animate);
  }

  document.addEventListener("painted", ({ detail: { cars: update, marks, failed } }) => {
    if (!(marks || failed) || !graph.scene || !(update || canvas)) return;
    if (!canvas) mount();
    cancelAnimationFrame(frame);
    moving = update?.moving && !calm.matches;
    if (!update || calm.matches) cars = [];
    if (!moving) return draw();
    cars.push(...update.new.slice(0, MOST_CARS - cars.length).map(launch));
    frame = requestAnimationFrame(animate);
  });
})();
