// What AG Grid's cells need beyond text.
Object.assign((window.dashAgGridComponentFunctions ??= {}), {
  Picture: ({ value }) =>
    value ? React.createElement("img", { src: value, alt: "", className: "sparkline" }) : null,
  Named: ({ value, data }) => React.createElement(dash_core_components.Link, { href: data.address }, value),
  Investigate: ({ value }) => React.createElement(dash_core_components.Link, { href: value }, "Investigate"),
});

(window.dashAgGridFunctions ??= {}).byElapsed = (_a, _b, ...rows) => {
  const [one, other] = rows.slice(0, 2).map(({ data }) => data.span[1] - data.span[0]);
  return one - other;
};
