// Keeps λ + μ = 1 while either slider is dragged.
(window.dash_clientside ??= {}).weights = {
  couple(lambda, mu) {
    const rest = (weight) => Math.round(100 * (1 - weight)) / 100;
    const { no_update, callback_context } = dash_clientside;
    if (rest(mu) === lambda) return [no_update, no_update];
    return callback_context.triggered_id === "mu" ? [rest(mu), no_update] : [no_update, rest(lambda)];
  },
};
