// Streams chosen or dropped files to the server, with progress and a way to cancel.
window.veilflow = window.veilflow || {};
(() => {
  let sending, hideTimer, chosenFor;
  const status = () => document.getElementById("upload-status");
  const made = (name, properties) => Object.assign(document.createElement(name), properties);
  const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: bytes < 1e7 ? 1 : 0 })} MB`;

  // `offers` holds what each further button does, by its label.
  function say(text, { kind = "", link, field, offers = {} } = {}) {
    clearTimeout(hideTimer);
    const close = () => status().replaceChildren();
    const working = kind === "working";
    const parts = [made("span", { textContent: text })];
    if (working) parts.push(made("progress"));
    if (field) parts.push(field);
    for (const [textContent, onclick] of Object.entries(offers)) parts.push(made("button", { textContent, onclick }));
    if (link) parts.push(made("button", { textContent: link, onclick: () => (close(), veilflow.open("data")) }));
    parts.push(made("button", { textContent: working ? "Cancel" : "Close", onclick: () => (working && sending.abort(), close()) }));
    status().className = kind;
    status().replaceChildren(...parts);
    if (kind === "done") hideTimer = setTimeout(close, 5000);
  }

  function advance(text, share) {
    const bar = status().querySelector("progress");
    if (!bar) return;
    status().firstChild.textContent = text;
    if (share < 1) bar.value = share;
    else bar.removeAttribute("value");
  }

  async function followReading(request, id) {
    advance("Reading…", 1);
    while (true) {
      await new Promise((resume) => setTimeout(resume, 250));
      if (sending !== request) return;
      const { share } = await fetch(`/reading/${id}`).then((answer) => answer.json()).catch(() => ({}));
      if (sending === request && share) advance(`Reading… ${Math.floor(100 * share)}%`, share);
    }
  }

  // `files` holds [path, File] pairs. `replaces` is the key of the data that they were read as before.
  // The pages in `keeping` keep their settings.
  function send(files, options = {}, replaces = "", keeping = []) {
    if (!files.length) return;
    sending?.abort();
    const fail = (cause, link, offers) => say(`${cause} What was open is unchanged.`, { kind: "failure", link, offers });
    const again = () => send(files, options, replaces, keeping);
    const { mostBytes, tooLarge } = status().dataset;
    if (files.reduce((sum, [, file]) => sum + file.size, 0) > Number(mostBytes)) return fail(tooLarge);

    const form = new FormData();
    for (const [path, file] of files) form.append("files", file, path);
    for (const [name, value] of Object.entries(options)) if (value) form.append(name, value);
    const request = (sending = new XMLHttpRequest());
    const id = Math.random().toString(36).slice(2);
    request.responseType = "json";
    say("Sending…", { kind: "working" });
    request.upload.onprogress = ({ loaded, total }) => advance(`Sending… ${megabytes(loaded)} of ${megabytes(total)}`, loaded / total);
    request.upload.onload = () => followReading(request, id);
    request.onloadend = () => sending === request && (sending = null);
    request.onerror = () => fail("The upload failed: a file has changed since it was opened, or the server has stopped.", "", { "Try again": again, "Choose the files": () => choose(options, keeping) });
    request.onload = () => {
      if (request.getResponseHeader("Token-Needed")) return veilflow.askForToken(request.getResponseHeader("Token-Needed"), again);
      const answer = request.response ?? { error: `The server answered ${request.status}.` };
      const onDataPage = document.body.dataset.page === "data";
      veilflow.reading.keep(answer.key, answer.html && { files, options, replaces, html: answer.html });
      if (answer.error && answer.html && onDataPage) return status().replaceChildren();
      if (answer.error) return fail(answer.error, answer.html && "Preview and correct");
      say(`Opened ${answer.name}.`, { kind: "done", link: !onDataPage && "See what was kept" });
      sessionStorage[`upload ${answer.key}`] = JSON.stringify({ name: answer.name, options });
      // Going back to lost data leaves alone the pages that have moved on to other data.
      const moved = answer.pages.filter((name) => keeping.includes(name));
      for (const name of moved.length ? moved : answer.pages) veilflow.pages[name].set({ data: answer.key }, { keeping: moved.length > 0 });
      if (!answer.pages.includes(document.body.dataset.page)) veilflow.open(answer.pages[0]);
    };
    request.open("POST", "/upload");
    request.setRequestHeader("Upload-Id", id);
    request.setRequestHeader("Upload-Replaces", replaces);
    request.send(form);
  }

  // The files under a dropped entry, but for those in hidden folders such as .git.
  async function filesUnder(entry) {
    if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))]];
    const reader = entry.createReader();
    const entries = [];
    for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) entries.push(...some);
    const wanted = entries.filter((one) => one.isFile || !one.name.startsWith("."));
    wanted.sort((one, other) => (one.name < other.name ? -1 : 1));
    return (await Promise.all(wanted.map(filesUnder))).flat();
  }

  function choose(options = {}, keeping = []) {
    chosenFor = { options, keeping };
    document.getElementById("upload-files").click();
  }

  const named = (files) => [...files].map((file) => [file.name, file]);
  document.addEventListener("change", ({ target }) => {
    if (target.id !== "upload-files") return;
    send(named(target.files), chosenFor?.options, "", chosenFor?.keeping);
    chosenFor = undefined;
    // Otherwise choosing the same file again would change nothing.
    target.value = "";
  });
  document.addEventListener("click", ({ target }) => {
    if (target.closest(".open-files, .drop")) choose();
  });
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", async (event) => {
    event.preventDefault();
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (!entries.some((entry) => entry.isDirectory)) return send(named(event.dataTransfer.files));
    const files = await Promise.all(entries.map(filesUnder)).then((lists) => lists.flat(), () => []);
    if (files.length) send(files);
    else say("That folder is empty, or cannot be read.", { kind: "failure" });
  });

  Object.assign(veilflow, { say, upload: send, choose });
})();
