// Gathers a page's controls into one request, and holds it back while the last is being answered.
// Without this the server would compute every position of a drag, long after the drag has ended.
window.dash_clientside = window.dash_clientside || {};
window.dash_clientside.gate = {
  pass(values, key, table, busy, shownPage, last) {
    const { inputs_list: inputs, outputs_list: output } = dash_clientside.callback_context;
    const page = output.id.split("-")[0];
    document.getElementById(`${page}-page`)?.classList.toggle("busy", busy);
    if (page !== shownPage) return dash_clientside.no_update;

    const settings = { data: key };
    inputs[0].forEach(({ id }, place) => {
      const value = values[place] === "" ? null : (values[place] ?? null);
      const isShare = id.unit === "percent" && value !== null;
      settings[id.setting] = isShare ? Number((value / 100).toPrecision(12)) : value;
    });
    if (busy) return dash_clientside.no_update;
    dash_clientside.shell.bookmark(page, settings);
    const request = { settings, table: table ?? null };
    return JSON.stringify(request) === JSON.stringify(last) ? dash_clientside.no_update : request;
  },
};
