// The report's filters. The page is complete without them.

const search = /** @type {HTMLInputElement} */ (document.querySelector("#search"));
const statusMenu = /** @type {HTMLSelectElement} */ (document.querySelector("#status"));
const count = /** @type {HTMLOutputElement} */ (document.querySelector("#count"));
const groups = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-group]"));

const rows = [...document.querySelectorAll("tr")]
  .filter((row) => row.hasAttribute("data-row"))
  .map((row) => {
    const group = row.closest("[data-group]")?.getAttribute("data-group");
    const text = [group, ...[...row.cells].map((cell) => cell.textContent)].join(" ");
    return {
      row,
      // A link holds the whole SHA, of which the row shows the start.
      text: ` ${text} ${row.querySelector("a")?.href.split("/").pop() ?? ""} `.toLowerCase(),
      statuses: [...row.querySelectorAll(".badge")].map((badge) => badge.textContent ?? ""),
    };
  });

function filter() {
  // A word in quotes must stand alone, so that "projects/hip" leaves out projects/hip-tests.
  const words = search.value
    .toLowerCase()
    .split(/\s+/)
    .map((word) => word.replaceAll('"', " "));
  const status = statusMenu.value;
  for (const { row, text, statuses } of rows) {
    row.hidden =
      !words.every((word) => text.includes(word)) || (!!status && !statuses.includes(status));
  }
  for (const group of groups) {
    group.hidden = !group.querySelector("[data-row]:not([hidden])");
    if (group instanceof HTMLDetailsElement) group.open = !!(search.value || status);
  }
  count.value = `${rows.filter(({ row }) => !row.hidden).length} of ${rows.length} rows`;
}

for (const status of new Set(rows.flatMap(({ statuses }) => statuses))) {
  statusMenu.add(new Option(status));
}
for (const button of document.querySelectorAll("button")) {
  button.addEventListener("click", () => {
    search.value = `"${button.textContent}"`;
    filter();
  });
}
search.addEventListener("input", filter);
statusMenu.addEventListener("change", filter);
filter();
