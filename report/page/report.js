// Sorts tables, filters rows and folds trees. The page is whole without it.
'use strict';
const units = {B: 0, KiB: 1, MiB: 2, GiB: 3, TiB: 4, PiB: 5, EiB: 6};
const all = (parent, selector) => [...parent.querySelectorAll(selector)];

function keyOf(cell) {
  const text = cell ? cell.textContent : '';
  const size = /^(?:at least )?([0-9.]+) (\w+)/.exec(text);
  return size && size[2] in units ? size[1] * 1024 ** units[size[2]] : text;
}

function sortBy(heading) {
  const body = heading.closest('table').tBodies[0];
  const key = row => keyOf(row.cells[heading.cellIndex]);
  const order = heading.getAttribute('aria-sort');
  const falls = order ? order === 'ascending' : typeof key(body.rows[0]) === 'number';
  for (const other of heading.parentNode.cells) other.removeAttribute('aria-sort');
  heading.setAttribute('aria-sort', falls ? 'descending' : 'ascending');
  const compare = (a, b) => typeof a === 'number' && typeof b === 'number'
    ? a - b : String(a).localeCompare(String(b), 'en', {numeric: true});
  body.append(...[...body.rows].sort((a, b) => (falls ? -1 : 1) * compare(key(a), key(b))));
}

// A match keeps the nodes above it and below it.
function filterNode(node, matches, isInMatch) {
  const isMatch = isInMatch || matches(node.querySelector('.node'));
  const below = all(node, ':scope > details > ul > li').filter(li => filterNode(li, matches, isMatch));
  node.hidden = !isMatch && below.length === 0;
  if (!isMatch && below.length > 0) node.firstElementChild.open = true;
  return !node.hidden;
}

function filter(text) {
  const matches = element => element.textContent.toLowerCase().includes(text.toLowerCase());
  for (const row of all(document, '.sortable tbody tr')) row.hidden = !matches(row);
  for (const node of all(document, '.tree > li')) filterNode(node, matches, false);
}

for (const heading of all(document, '.sortable th')) {
  const button = document.createElement('button');
  button.append(...heading.childNodes);
  button.addEventListener('click', () => sortBy(heading));
  heading.append(button);
}
const tools = document.getElementById('tools');
tools.hidden = false;
tools.querySelector('input').addEventListener('input', event => filter(event.target.value));
for (const button of all(tools, 'button')) {
  button.addEventListener('click', () => {
    for (const fold of all(document, '.tree details')) fold.open = button.name === 'unfold';
  });
}
