// Makes and fills the page's elements. All text goes in as text, never as markup.

// `ui.board` is the element whose id is "board".
export const ui = new Proxy({}, { get: (_, id) => document.getElementById(id) });

export function set(id, properties) {
  Object.assign(ui[id], properties);
}

export function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function htmlTable(headings, rows, className = "") {
  const table = element("table", className);
  const head = table.createTHead().insertRow();
  head.append(...headings.map((text) => element("th", "", text)));
  const body = table.createTBody();
  for (const row of rows) {
    body.insertRow().append(...row.map((text) => element("td", "", text)));
  }
  return table;
}

// Makes an element's children anew only if their content has changed, so that an open list stays
// open and keeps the focus.
export function rebuild(id, content, makeChildren) {
  const key = JSON.stringify(content);
  if (ui[id].dataset.content !== key) ui[id].replaceChildren(...makeChildren());
  ui[id].dataset.content = key;
}

// Fills a list. A choice that is not among its values is added, so that it never shows another.
export function fill(id, values, chosen, labelOf = (value) => value) {
  const shown = values.includes(chosen) ? values : [...values, chosen];
  const labels = shown.map(labelOf);
  rebuild(id, labels, () => shown.map((value, index) => new Option(labels[index], value)));
  if (ui[id].value !== chosen) ui[id].value = chosen;
}

export function isOnScreen(part) {
  const { top, bottom } = part.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

export function percent(share, digits = 1) {
  return `${(100 * share).toFixed(digits)}%`;
}

export function signed(value) {
  return `${value > 0 ? "+" : ""}${value.toFixed(2)}`;
}
