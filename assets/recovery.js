// The ways back after the server has stopped, restarted, or let data go. None needs a reload, which would lose the files.
window.veilflow = window.veilflow || {};
(() => {
  const send = window.fetch;
  const pages = () => Object.values(veilflow.pages ?? {});
  const status = () => document.getElementById("upload-status");

  function tell(text, more) {
    // An upload that is under way keeps its bar, and reports its own failure.
    if (!status() || status().querySelector("progress")) return;
    veilflow.say(text, { kind: "failure lasting", ...more });
  }

  function resume() {
    status().replaceChildren();
    veilflow.pages[document.body.dataset.page].set({});
  }

  veilflow.askForToken = (text, then = resume) => {
    const field = Object.assign(document.createElement("input"), { ariaLabel: "Address or token", spellcheck: false });
    const offer = async () => {
      const answer = await send(`/?${new URLSearchParams({ token: field.value })}`).catch(() => null);
      if (answer?.ok) return then();
      field.setCustomValidity(answer ? "That is not this server's token." : "The server does not answer.");
      field.reportValidity();
    };
    field.onkeydown = ({ key }) => key === "Enter" && offer();
    veilflow.say(text, { kind: "failure asking", field, offers: { Continue: offer } });
    field.focus();
  };

  // Dash only logs a request that fails, and the page would wait for its answer for ever.
  window.fetch = async (...request) => {
    const failed = (text, token) => {
      for (const page of pages()) page.interrupted();
      if (token && status()) veilflow.askForToken(token);
      else tell(text, { offers: { "Try again": resume } });
    };
    const response = await send(...request).catch((error) => {
      failed("The server does not answer. If it has stopped, start Veilflow again.");
      throw error;
    });
    if (!response.ok) failed("The server could not answer this request. Its terminal may say why.", response.headers.get("Token-Needed"));
    return response;
  };

  veilflow.offerWayBack = (page, { key, why, example }) => {
    const keeping = pages().filter((one) => one === page || one.settings.data === key).map((one) => one.name);
    const held = veilflow.reading.held(key);
    const { name, options } = JSON.parse(sessionStorage[`upload ${key}`] ?? "{}");
    const offers = held
      ? { "Open the same files again": () => veilflow.upload(held.files, held.options, "", keeping) }
      : { "Choose the files again": () => veilflow.choose(options, keeping) };
    if (example) offers["Use an example"] = () => page.set({ data: example });
    tell(`${why} ${name ? `It was ${name}. ` : ""}Your settings are kept.`, { offers, ...(example ? {} : { kind: "failure" }) });
  };

  document.addEventListener("painted", ({ detail: view }) => {
    if (view.page !== document.body.dataset.page) return;
    if (view.gone) veilflow.offerWayBack(veilflow.pages[view.page], view.gone);
    else if (view.number && status().matches(".lasting")) status().replaceChildren();
  });
})();
