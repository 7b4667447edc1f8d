// Starts the pages, switches between them without a reload, and keeps the theme.
window.veilflow = window.veilflow || {};
window.dash_clientside = window.dash_clientside || {};
window.dash_clientside.shell = (() => {
  const root = document.documentElement;
  root.dataset.theme = localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

  veilflow.withEachTheme = (restyle) => {
    restyle();
    new MutationObserver(restyle).observe(root, { attributeFilter: ["data-theme"] });
  };

  function show(name) {
    document.body.dataset.page = name;
    document.title = `${document.getElementById(`${name}-link`).textContent} · Veilflow`;
    for (const link of document.querySelectorAll("header nav a")) {
      link.ariaCurrent = link.id === `${name}-link` ? "page" : "false";
    }
    veilflow.pages[name].send();
  }

  veilflow.open = (name) => {
    if (name === document.body.dataset.page) return;
    history.pushState(null, "", document.getElementById(`${name}-link`).href);
    show(name);
  };

  document.addEventListener("click", (event) => {
    if (event.target.closest("#theme")) {
      localStorage.theme = root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    }
    if (event.target.matches(".skip")) {
      event.preventDefault();
      document.getElementById(`${document.body.dataset.page}-summary`).focus();
    }
    const link = event.target.closest("header nav a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    veilflow.open(link.pathname.slice(1));
  });
  window.addEventListener("popstate", () => show(location.pathname.slice(1) || "routes"));

  // A file is being made until it arrives, or the page is painted with the reason why it will not.
  const saved = () => document.querySelector(".saving")?.classList.remove("saving");
  window.addEventListener("download", (event) => event.defaultPrevented || event.target.classList.add("saving"));
  document.addEventListener("painted", ({ detail }) => detail.again || saved());

  return {
    saved: () => void saved(),
    start(firstPage) {
      for (const holder of document.querySelectorAll("[data-markup]")) {
        holder.innerHTML = holder.dataset.markup;
        delete holder.dataset.markup;
      }
      const pages = [...document.querySelectorAll(".page")].map((element) => new veilflow.Page(element));
      veilflow.pages = Object.fromEntries(pages.map((page) => [page.name, page]));
      const [named, asked] = [location.pathname.slice(1), new URLSearchParams(location.search).get("data")];
      const current = Object.hasOwn(veilflow.pages, named) ? named : firstPage;
      // A typed or followed address decides its own page's settings.
      const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload" && `page ${current}` in sessionStorage;
      for (const page of pages) if (isReload || page.name !== current) page.recall();
      const { message } = document.getElementById("upload-status").dataset;
      if (message && !isReload) veilflow.offerWayBack(veilflow.pages[current], { key: asked, why: message });
      show(current);
    },
    fault: (fault) => void (fault && veilflow.say(fault.message, { kind: "failure" })),
  };
})();
