// Keeps sliders and their number boxes alike. Arguments and results are the sliders, then the boxes.
window.dash_clientside = window.dash_clientside || {};
window.dash_clientside.sliders = (() => {
  const moved = () => {
    const { triggered, inputs_list: inputs } = dash_clientside.callback_context;
    const name = (id) => (typeof id === "string" ? id : JSON.stringify(id, Object.keys(id).sort()));
    const ids = triggered.map((change) => change.prop_id.replace(/\.value$/, ""));
    return inputs.flatMap((input, place) => (ids.includes(name(input.id)) ? [place] : []));
  };

  const mirrorWith = (toBox, toSlider) => (slider, box) => {
    const same = dash_clientside.no_update;
    if (!moved().includes(1)) {
      // A slider that was only set from its box must not round what was typed.
      const echo = Math.abs(toSlider(box) - slider) < 1e-9;
      return [same, echo ? same : toBox(slider)];
    }
    return [Number.isFinite(toSlider(box)) && box !== "" ? toSlider(box) : same, same];
  };

  return {
    mirror: mirrorWith(Number, Number),
    mirrorLogarithmic: mirrorWith((slider) => Number((10 ** slider).toPrecision(2)), Math.log10),

    // Four shares: moving one rescales the others, so that they add up to 100.
    share(...values) {
      const same = dash_clientside.no_update;
      const changed = moved();
      const boxes = values.slice(4).map(Number);
      if (changed.length > 1) return [...boxes, ...boxes.map(() => same)];
      const own = changed[0] % 4;
      const value = Math.min(Number(values[changed[0]]), 100);
      if (values[changed[0]] === "" || Number.isNaN(value)) return values.map(() => same);

      const others = boxes.map((share, place) => (place === own ? 0 : share));
      const total = others.reduce((sum, share) => sum + share);
      const shares = others.map((share, place) => {
        const part = total ? share / total : 1 / 3;
        return place === own ? value : Math.round(part * (100 - value) * 10) / 10;
      });
      const rest = shares.map((share, place) => (place === own ? -1 : share));
      const largest = rest.indexOf(Math.max(...rest));
      const spare = 100 - shares.reduce((sum, share) => sum + share);
      shares[largest] = Math.max(0, Number((shares[largest] + spare).toFixed(8)));
      return [...shares, ...shares].map((share, place) => (share === Number(values[place]) ? same : share));
    },
  };
})();
