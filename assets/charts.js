// Reports a click on the control charts, once it has not turned out to be half of a double click.
(() => {
  const DOUBLE_CLICK_MS = 300;
  let pressed, waiting;

  // Plotly covers the page while the button is down, so no click event reaches the chart.
  document.addEventListener("mousedown", (event) => {
    const plot = event.target.closest?.(".clickable .js-plotly-plot");
    const y = event.target.dataset?.subplot?.slice(1);
    const x = plot?._hoverdata?.[0]?.x;
    pressed = waiting || x === undefined || !y ? null : { event, plot, x, y };
    waiting = clearTimeout(waiting);
  }, true);

  document.addEventListener("mouseup", ({ clientX }) => {
    if (!pressed || Math.abs(clientX - pressed.event.clientX) > 3) return;
    const { plot, x, y } = pressed;
    const statistic = plot.data.find((trace) => trace.yaxis === y).meta;
    pressed = null;
    waiting = setTimeout(() => {
      waiting = null;
      dash_clientside.set_props(`${plot.closest(".dash-graph").id}-clicked`, { data: { x, statistic, at: Date.now() } });
    }, DOUBLE_CLICK_MS);
  }, true);
})();
