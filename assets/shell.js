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

  (window.dash_clientside ??= {}).shell = {
    go(destination) {
      if (!destination) return;
      if (destination.quietly) return history.replaceState({}, "", destination.url);
      history[destination.replace ? "replaceState" : "pushState"]({}, "", destination.url);
      dispatchEvent(new PopStateEvent("popstate"));
      dash_clientside.set_props("problem", { is_open: false });
      scrollTo(0, 0);
    },
  };
})();
