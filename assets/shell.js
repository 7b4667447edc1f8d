// Switches pages without a reload, and keeps the address in step with the settings.
window.dash_clientside = window.dash_clientside || {};
window.dash_clientside.shell = (() => {
  let current, bookmarkTimer;

  document.addEventListener("click", (event) => {
    const link = event.target.closest("header nav a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    dash_clientside.shell.open(link.pathname.slice(1));
  });
  window.addEventListener("popstate", () => {
    dash_clientside.set_props("page", { data: location.pathname.slice(1) || "routes" });
  });

  return {
    current: () => current,

    open(page) {
      if (page === current) return;
      history.pushState(null, "", document.getElementById(`${page}-link`).href);
      dash_clientside.set_props("page", { data: page });
    },

    show(page) {
      if (!current) dash_clientside.upload.start();
      current = page;
      document.body.dataset.page = page;
      for (const link of document.querySelectorAll("header nav a")) {
        link.setAttribute("aria-current", link.id === `${page}-link` ? "page" : "false");
      }
    },

    bookmark(page, settings) {
      const given = Object.entries(settings).filter(([, value]) => value !== null);
      const address = `/${page}?${new URLSearchParams(given)}`;
      // Browsers refuse more than a few changes of the address in a second.
      clearTimeout(bookmarkTimer);
      bookmarkTimer = setTimeout(() => {
        document.getElementById(`${page}-link`).href = address;
        if (page === current) history.replaceState(null, "", address);
      }, 250);
    },
  };
})();
