// Cytoscape's stylesheet. Colours come from style.css, so that both themes stand in one place.
window.veilflow = window.veilflow || {};
window.veilflow.colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
window.veilflow.graphStyle = () => {
  const { colour } = veilflow;
  const heat = `mapData(heat, 0, 1, ${colour("flow-low")}, ${colour("flow-high")})`;
  const text = { color: colour("text"), "font-family": colour("font"), "font-size": 13 };
  const rules = {
    "node, edge": { "overlay-opacity": 0 },
    'node[kind = "junction"]': { width: 0.1, height: 0.1, "background-opacity": 0, events: "no" },
    "node[label]": {
      ...text,
      label: "data(label)",
      "text-valign": "center",
      "background-color": colour("surface"),
      "border-width": 1.5,
      "border-color": colour("outline"),
    },
    'node[kind = "state"]': { width: 44, height: 44, "font-size": 15 },
    'node[kind = "page"]': { shape: "round-rectangle", width: "data(width)", height: 26 },
    "node[size]": {
      width: "data(size)",
      height: "data(size)",
      "border-width": 1,
      "border-color": colour("canvas"),
      "z-index": 2,
    },
    'node[kind = "entry"]': {
      shape: "polygon",
      "shape-polygon-points": "-0.8 -1 1 0 -0.8 1",
      "background-color": colour("entry"),
    },
    'node[kind = "exit"]': {
      shape: "polygon",
      "shape-polygon-points": "-0.7 -0.7 0.7 -0.7 0.7 0.7 -0.7 0.7",
      "background-color": colour("exit"),
    },
    "edge[heat]": { "line-color": heat, "target-arrow-color": heat, "curve-style": "bezier" },
    "edge[width]": { width: "data(width)", "line-cap": "round" },
    'edge[kind = "street"]': {
      "curve-style": "segments",
      "edge-distances": "node-position",
      "segment-weights": "data(along)",
      "segment-distances": "data(beside)",
      "source-endpoint": "data(leave)",
      "target-endpoint": "data(arrive)",
    },
    'edge[kind = "step"]': {
      ...text,
      width: "mapData(heat, 0, 1, 0.6, 4.5)",
      label: "data(label)",
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.9,
      "control-point-step-size": 52,
      "text-background-color": colour("canvas"),
      "text-background-opacity": 0.9,
      "text-background-padding": 2,
    },
    'edge[kind = "step"]:loop': { "loop-direction": "0deg", "loop-sweep": "30deg", "control-point-step-size": 24 },
    "node.picked": {
      "border-color": colour("picked"),
      "border-width": 3,
      "background-color": colour("picked-tint"),
    },
    "edge.picked": { "line-color": colour("picked"), "target-arrow-color": colour("picked") },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
};
