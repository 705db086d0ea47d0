// The theme, and moving between addresses without loading the app again.
(() => {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.bsTheme = localStorage.getItem("theme") ?? (prefersDark ? "dark" : "light");

  document.addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    root.dataset.bsTheme = root.dataset.bsTheme === "dark" ? "light" : "dark";
    localStorage.setItem("theme", root.dataset.bsTheme);
  });

  // A live page that has lost its server comes back by itself, as nobody may be there to reload it.
  document.addEventListener("animationend", async ({ target }) => {
    while (target.matches(".heartbeat") && target.isConnected) {
      if (await fetch("/health").then((answer) => answer.ok, () => false)) return location.reload();
      await new Promise((resolve) => setTimeout(resolve, 3000));
    }
  });

  (window.dash_clientside ??= {}).shell = {
    go(destination) {
      if (!destination) return;
      if (destination.quietly) {
        // A late answer to a page that has been left must not take over the new page's address.
        const isHere = new URL(destination.url, location).pathname === location.pathname;
        return isHere ? history.replaceState({}, "", destination.url) : undefined;
      }
      history[destination.replace ? "replaceState" : "pushState"]({}, "", destination.url);
      dispatchEvent(new PopStateEvent("popstate"));
      dash_clientside.set_props("problem", { is_open: false });
      scrollTo(0, 0);
    },
  };
})();
