// The controls and the search in tables of tags. A thousand Dash controls would be slow,
// so the configuration page's grid holds the choices and reports them whole.
const reportTags = (api, field) => {
  const rows = [];
  api.forEachNode(({ data }) => rows.push(data));
  const [store, entries] =
    field === "role"
      ? ["tag-roles", rows.map((row) => [row.tag, [row.role, row.counter]])]
      : ["tag-limits", rows.filter((row) => row.low || row.high).map((row) => [row.tag, [row.low, row.high]])];
  dash_clientside.set_props(store, { data: Object.fromEntries(entries) });
};

const tagControl = (kind, label, { api, colDef, data }, more, ...children) =>
  React.createElement(
    kind,
    {
      "aria-label": `${label} of ${data.tag}`,
      defaultValue: data[colDef.field],
      onChange: ({ target }) => {
        data[colDef.field] = target.value;
        reportTags(api, colDef.field);
      },
      ...more,
    },
    ...children,
  );

const capitalised = (word) => word[0].toUpperCase() + word.slice(1);

Object.assign((window.dashAgGridComponentFunctions ??= {}), {
  Role: (cell) =>
    tagControl(
      "select",
      "Role",
      cell,
      { className: "form-select form-select-sm" },
      ...cell.roles.map((value) => React.createElement("option", { value }, capitalised(value))),
    ),
  Written: ({ value, data, kinds, setValue }) =>
    value &&
    React.createElement(
      "select",
      {
        "aria-label": `How ${data.tag} is written`,
        className: "form-select form-select-sm",
        value,
        onChange: ({ target }) => setValue(target.value),
      },
      ...kinds.map((kind) => React.createElement("option", null, kind)),
    ),
  Limit: (cell) =>
    tagControl("input", `${capitalised(cell.colDef.field)} limit`, cell, { className: "form-control form-control-sm" }),
});

const giveRole = async (grid, role, chosen) => {
  const api = await dash_ag_grid.getApiAsync(grid);
  api.forEachNode((node) => chosen(node) && (node.data.role = role));
  api.redrawRows();
  reportTags(api, "role");
};

(window.dash_clientside ??= {}).tags = {
  search: async (text, grid) => (await dash_ag_grid.getApiAsync(grid)).setGridOption("quickFilterText", text ?? ""),
  give: ({ role, tags }, grid) => giveRole(grid, role, ({ data }) => tags.includes(data.tag)),
  giveAllShown: async (role, grid) => {
    if (!role) return;
    await giveRole(grid, role, (node) => node.displayed);
    dash_clientside.set_props("tag-bulk", { value: null });
  },
};
