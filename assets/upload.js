// Streams chosen or dropped files to the server, with progress and a way to cancel.
window.veilflow = window.veilflow || {};
window.veilflow.say = (() => {
  let lastFiles = [], sending, hideTimer;
  const status = () => document.getElementById("upload-status");

  function say(text, { kind = "", progress } = {}) {
    clearTimeout(hideTimer);
    const words = Object.assign(document.createElement("span"), { textContent: text });
    const button = Object.assign(document.createElement("button"), {
      textContent: kind === "working" ? "Cancel" : "Close",
      onclick: () => {
        sending?.abort();
        status().replaceChildren();
      },
    });
    const bar = document.createElement("progress");
    if (progress < 1) bar.value = progress;
    status().className = kind;
    status().replaceChildren(words, ...(kind === "working" ? [bar] : []), button);
    if (kind === "done") hideTimer = setTimeout(() => status().replaceChildren(), 4000);
  }

  function send(files) {
    if (!files.length) return;
    lastFiles = files;
    sending?.abort();
    const fail = (cause) => say(`${cause} What was open is unchanged.`, { kind: "failure" });
    const { mostBytes, tooLarge } = status().dataset;
    if (files.reduce((sum, file) => sum + file.size, 0) > Number(mostBytes)) return fail(tooLarge);

    const form = new FormData();
    for (const file of files) form.append("files", file);
    for (const { dataset, value } of document.querySelectorAll("[data-reading]")) if (value) form.append(dataset.reading, value);
    const request = (sending = new XMLHttpRequest());
    request.responseType = "json";
    say("Uploading…", { kind: "working", progress: 0 });
    request.upload.onprogress = ({ loaded, total }) => {
      const bar = status().querySelector("progress");
      if (bar) bar.value = loaded / total;
    };
    request.upload.onload = () => say("Reading…", { kind: "working" });
    request.onerror = () => fail("The upload failed: a folder must be zipped, and the server running.");
    request.onload = () => {
      const answer = request.response ?? { error: `The server answered ${request.status}.` };
      if (answer.error) return fail(answer.error);
      say(`Opened ${answer.name}.`, { kind: "done" });
      for (const name of answer.pages) veilflow.pages[name].set({ data: answer.key });
      if (!answer.pages.includes(document.body.dataset.page)) veilflow.open(answer.pages[0]);
    };
    request.open("POST", "/upload");
    request.send(form);
  }

  document.addEventListener("change", ({ target }) => {
    if (target.id !== "upload-files") return;
    send([...target.files]);
    // Otherwise choosing the same file again would change nothing.
    target.value = "";
  });
  document.addEventListener("click", ({ target }) => {
    if (target.closest("#read-again") && lastFiles.length) send(lastFiles);
    else if (target.closest("#read-again, .open-files")) document.getElementById("upload-files").click();
  });
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    send([...event.dataTransfer.files]);
  });

  return say;
})();
