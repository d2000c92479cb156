// Sorting, filtering, rows that open, and flame graphs that zoom. Without it the page still shows every table.
'use strict';
(() => {
  // A browser takes seconds to lay out many thousands of rows.
  const firstRows = 300;
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const textOf = cell => (cell.querySelector('button') ?? cell).textContent;
  const byName = new Intl.Collator(undefined, {numeric: true});

  function matcher(text) {
    const words = text.toLowerCase().split(/\s+/);
    return name => words.every(word => name.toLowerCase().includes(word));
  }

  // A table that is too wide for the window shows each row as a block of titled figures.
  function fit(table) {
    table.classList.remove('stacked');
    if (table.offsetWidth <= table.parentElement.clientWidth + 1) return;
    const titles = [...table.tHead.rows[0].cells].map(cell => cell.textContent);
    for (const row of all(table, ':scope > tbody > tr:not([hidden], .details, .more)')) {
      [...row.cells].forEach((cell, i) => { cell.dataset.title = titles[i]; });
    }
    table.classList.add('stacked');
  }

  function toggle(row) {
    const opens = !row.details;
    row.querySelector('button').setAttribute('aria-expanded', opens);
    if (!opens) {
      row.details.remove();
      row.details = null;
      return;
    }
    row.details = make('tr', {className: 'details'});
    const cell = row.details.appendChild(make('td', {colSpan: row.cells.length}));
    cell.append(make('div', {innerHTML: row.querySelector('script').textContent}));
    row.after(row.details);
    all(cell, 'svg.flame').forEach(enliven);
    all(cell, 'table').forEach(fit);
  }

  function manage(table) {
    const body = table.tBodies[0];
    const original = [...body.rows];
    const more = make('button', {className: 'more', onclick: () => { limit = Infinity; show(); }});
    let rows = original;
    let limit = firstRows;
    let matches = null;
    table.parentElement.after(more);

    function show() {
      let count = 0;
      for (const row of rows) {
        row.classList.remove('more');
        row.hidden = (matches && !matches(row.words ??= [...row.cells].map(textOf).join(' '))) || ++count > limit;
        if (row.details) row.details.hidden = row.hidden;
      }
      more.hidden = count <= limit;
      more.textContent = `Show all ${count.toLocaleString('en')} rows`;
      fit(table);
    }

    function sort(header, column) {
      const order = {ascending: 'descending', descending: 'none'}[header.getAttribute('aria-sort')] ?? 'ascending';
      all(table.tHead, 'th').forEach(other => other.setAttribute('aria-sort', other === header ? order : 'none'));
      const sign = order === 'ascending' ? 1 : -1;
      const keyed = original.map(row => ({row, text: textOf(row.cells[column]), value: Number(row.cells[column].dataset.value ?? NaN)}));
      if (order !== 'none') {
        keyed.sort((a, b) => isNaN(a.value) - isNaN(b.value) || sign * (isNaN(a.value) ? byName.compare(a.text, b.text) : a.value - b.value));
      }
      rows = keyed.map(key => key.row);
      table.classList.toggle('sorted', order !== 'none');
      for (const row of rows) body.append(row, ...(row.details ? [row.details] : []));
      show();
    }

    all(table.tHead, 'th:not(.plot)').forEach(header => {
      header.tabIndex = 0;
      header.onclick = () => sort(header, header.cellIndex);
      header.onkeydown = event => event.key === 'Enter' && header.click();
    });
    body.addEventListener('click', event => {
      const row = event.target.closest('tr');
      if (row?.parentElement === body && row.querySelector(':scope > td > script') && getSelection().isCollapsed) toggle(row);
    });
    show();
    const profiled = original.filter(row => row.classList.contains('profiled'));
    if (profiled.length <= 3) profiled.forEach(toggle);
    return next => { matches = next; show(); };
  }

  function enliven(flame) {
    const boxes = [...flame.children].map(box => ({
      box, x: parseFloat(box.getAttribute('x')), width: parseFloat(box.getAttribute('width')), name: box.firstChild.textContent}));
    const zoom = ({x, width}) => boxes.forEach(one => {
      const from = Math.max((one.x - x) / width, 0);
      const to = Math.min((one.x + one.width - x) / width, 1);
      one.box.style.display = to - from > 0.0005 ? '' : 'none';
      one.box.setAttribute('x', `${100 * from}%`);
      one.box.setAttribute('width', `${100 * Math.max(to - from, 0)}%`);
    });
    boxes.forEach(one => { one.box.onclick = () => zoom(one); });
    const share = make('output');
    const search = make('input', {type: 'search', placeholder: 'Search functions', ariaLabel: 'Search functions', oninput() {
      const matches = matcher(search.value);
      let covered = 0;
      let end = 0;
      // Callers come before their callees, which must not count again.
      for (const one of boxes) {
        const found = search.value.trim() !== '' && matches(one.name);
        one.box.classList.toggle('found', found);
        if (!found || one.x < end - 0.002) continue;
        covered += one.width;
        end = one.x + one.width;
      }
      share.textContent = search.value.trim() ? `${covered.toFixed(1)}% matches` : '';
    }});
    const tools = make('p', {className: 'tools'});
    tools.append(search, make('button', {textContent: 'Reset zoom', onclick: () => zoom({x: 0, width: 100})}), share);
    flame.before(tools);
  }

  const tables = all(document, 'table');
  const filters = tables.map(manage);
  all(document, 'body > section > svg.flame').forEach(enliven);
  const figures = all(document, 'figure');
  const filter = make('input', {type: 'search', id: 'filter', placeholder: 'Filter rows and charts', ariaLabel: 'Filter', oninput() {
    const matches = matcher(filter.value);
    filters.forEach(apply => apply(matches));
    figures.forEach(figure => { figure.hidden = !matches(figure.firstChild.textContent); });
  }});
  if (tables.length > 0) document.querySelector('header').append(filter);
  addEventListener('resize', () => all(document, 'table').forEach(fit));
})();
