// Saves the map as it is shown, with its legend, credit and settings written beneath.
document.addEventListener("download", (event) => {
  if (event.detail !== "png") return;
  event.preventDefault();
  const [SCALE, MARGIN, LINE] = [2, 14, 17];
  const place = document.querySelector(".graph .canvas");
  const { clientWidth: width, clientHeight: height } = place;
  const image = document.createElement("canvas");
  const pen = image.getContext("2d");
  const font = `12px ${veilflow.colour("font")}`;

  pen.font = font;
  const text = (id) => document.getElementById(`routes-${id}`).innerText.replace(/\s+/g, " ").trim();
  const { settings, element } = veilflow.pages.routes;
  // Settings of the tools that are not open have no bearing on the picture.
  const idle = (name) => [...element.querySelectorAll(`[name="${name}"], [data-set^='{"${name}"']`)].every((one) => one.closest("[hidden]"));
  const given = Object.entries(settings).filter(([name, value]) => name !== "data" && value !== null && value.length !== 0 && !idle(name));
  const picked = document.querySelector('.route[aria-pressed="true"]')?.innerText.replace(/\s*\n\s*/g, " · ");
  const paragraphs = [
    `${document.getElementById("routes-choices").selectedOptions[0]?.text}: ${text("summary")}`,
    picked,
    text("about"),
    text("caption"),
    `Settings: ${given.map(([name, value]) => `${name}=${value}`).join(", ")}`,
  ];
  const lines = [];
  for (const paragraph of paragraphs.filter(Boolean)) {
    lines.push("");
    for (const word of paragraph.split(" ")) {
      if (pen.measureText(lines.at(-1) + word).width > width - 2 * MARGIN) lines.push("");
      lines[lines.length - 1] += `${word} `;
    }
  }

  const legend = document.querySelector(".legend");
  const key = [...legend.querySelectorAll("i")].filter((mark) => mark.offsetParent);
  const corner = legend.getBoundingClientRect();
  const keyHeight = Math.max(0, ...key.map((mark) => mark.getBoundingClientRect().bottom - corner.top)) + 8;
  const fullHeight = height + keyHeight + lines.length * LINE + MARGIN;
  Object.assign(image, { width: SCALE * width, height: SCALE * fullHeight });
  pen.scale(SCALE, SCALE);
  Object.assign(pen, { fillStyle: veilflow.colour("canvas"), font, textBaseline: "middle" }).fillRect(0, 0, width, fullHeight);
  for (const layer of place.querySelectorAll("canvas")) {
    pen.globalAlpha = getComputedStyle(layer.closest("#routes-graph") ?? layer).opacity;
    if (layer.width) pen.drawImage(layer, 0, 0, width, height);
  }
  pen.globalAlpha = 1;
  for (const mark of key) {
    const box = mark.getBoundingClientRect();
    const [x, y] = [box.left - corner.left, height + box.top - corner.top];
    pen.fillStyle = mark.matches(".ramp") ? veilflow.colour("flow-high") : getComputedStyle(mark).backgroundColor;
    pen.fillRect(x, y, box.width, box.height);
    pen.fillStyle = veilflow.colour("text");
    pen.fillText(mark.parentElement.innerText, x + box.width + 6, y + box.height / 2);
  }
  pen.fillStyle = veilflow.colour("text");
  lines.forEach((line, row) => pen.fillText(line, MARGIN, height + keyHeight + (row + 0.5) * LINE));
  Object.assign(document.createElement("a"), { href: image.toDataURL(), download: "veilflow-map.png" }).click();
});
