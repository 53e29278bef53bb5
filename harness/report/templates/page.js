// A click on a column's name sorts by it. Cells without a number go last, either way.
for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => {
    const header = button.parentElement;
    const body = header.closest("table").tBodies[0];
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const order = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
      const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
      if (isNaN(x) !== isNaN(y)) return isNaN(x) ? 1 : -1;
      return sign * (isNaN(x) ? a.textContent.localeCompare(b.textContent, "en", { numeric: true }) : x - y);
    };
    body.append(...[...body.rows].sort(order));
  });
}
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
