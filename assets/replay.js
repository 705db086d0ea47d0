// Turns the monitoring page's events into commands for tkdash/web/pages/monitor/replay.py.
// It runs in the browser so that a click is never overtaken by the next frame of a replay.
let shownOnSlider = null;

(window.dash_clientside ??= {}).replay = {
  command(_play, _showAll, _nextEvent, seek, relayout, events, replay) {
    const command = (action, value) => ({ action, value, id: Date.now() + Math.random() });
    const fired = (id) =>
      dash_clientside.callback_context.triggered.some((input) => input.prop_id.startsWith(`${id}.`));

    if (fired("play")) return command(replay.playing ? "pause" : "play");
    for (const button of ["show-all", "next-event"]) if (fired(button)) return command(button);
    if (fired("event-list") && events?.length) {
      scrollTo({ top: 0, behavior: "smooth" });
      return command("event", events[0].span);
    }
    if (fired("charts") && relayout) {
      // Cleared, so that the same zoom twice in a row is still an event.
      dash_clientside.set_props("charts", { relayoutData: null });
      if (relayout["xaxis.autorange"]) return command("show-all");
      const range = [relayout["xaxis.range[0]"], relayout["xaxis.range[1]"]];
      if (!range.includes(undefined)) return command("zoom", range);
    }
    // The slider also follows the replay, and that is no command.
    if (fired("seek") && seek !== shownOnSlider) {
      shownOnSlider = null;
      return command("seek", seek);
    }
    return dash_clientside.no_update;
  },

  remember(replay, model, data) {
    if (!document.querySelector(".seek:active")) {
      shownOnSlider = Math.floor(replay.cursor);
      dash_clientside.set_props("seek", { value: shownOnSlider });
    }
    if (replay.playing || location.pathname !== "/monitor") return;
    const query = new URLSearchParams({ model, data, row: Math.floor(replay.cursor), span: replay.span });
    if (!replay.log) query.set("scale", "linear");
    if (replay.raw) query.set("charts", "raw");
    history.replaceState({}, "", `/monitor?${query}`);
  },
};
