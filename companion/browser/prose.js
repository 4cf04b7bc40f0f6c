// A page's text in reading order, for a reader and not for acting: tables row by row, and each line with its place.
const prose = (() => {
  const MARGINS = "nav, aside, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], " +
    "[role=dialog], [role=alertdialog], [role=search], :is(header, footer):not(main *, article *)";
  const LONGEST_CELL = 200;

  function placeOf(node) {
    for (let at = node; at; at = at.above) {
      if (at.el.matches(MARGINS)) return "margin";
      if (at.el.matches("main, article, [role=main]")) return "main";
      if (/fixed|sticky/.test(at.style.position) && !at.el.querySelector("main, article, h1")) return "margin";
    }
    return "";
  }

  // One that holds other tables or long prose is only there for layout.
  const isData = table => table.rows.length > 1 && !table.querySelector("table") &&
    [...table.rows].every(row => [...row.cells].every(cell => cell.innerText.length <= LONGEST_CELL));

  return () => {
    const page = reader.survey({ inert: true }), blocks = [], tables = new Map();
    const textOf = el => reader.textOf(el, page);
    for (const { text, node } of page.lines) {
      const table = node.el.closest("table");
      if (table && !tables.has(table)) {
        tables.set(table, isData(table));
        const rows = [...table.rows].filter(row => page.nodes.has(row)).map(row => [...row.cells].filter(cell => page.nodes.has(cell)));
        if (tables.get(table) && rows.length) {
          const headed = rows[0].every(cell => cell.localName === "th");
          blocks.push({ text: textOf(table.caption), place: placeOf(node), headed, rows: rows.map(cells => cells.map(textOf)) });
        }
      }
      if (!tables.get(table)) blocks.push({ text, place: placeOf(node), leads: !!node.el.closest("h1") });
    }
    return blocks;
  };
})();
