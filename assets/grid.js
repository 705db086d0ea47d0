// An AG Grid cell that shows a picture.
(window.dashAgGridComponentFunctions ??= {}).Picture = ({ value }) =>
  value ? React.createElement("img", { src: value, alt: "", className: "sparkline" }) : null;
