// Steps through a run's frames. Whatever an agent wrote is set as text, never as markup.
const byId = (id) => document.getElementById(id);
const replays = JSON.parse(byId("replays").textContent);
const GROUND = { o: "#7fc4e8", S: "#0072b2", "^": "#9c8f7d", "#": "#c9a0b8" };
const MARKS = { friendly: "#009e73", aggressive: "#d55e00", dead: "#bbb" };

function add(parent, tag, text = "", attributes = {}) {
  const node = document.createElementNS(parent.namespaceURI, tag);
  node.textContent = text;
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return parent.appendChild(node);
}

function drawMap(rows, marks) {
  const map = byId("map");
  map.setAttribute("viewBox", `0 0 ${rows[0].length} ${rows.length}`);
  add(map, "rect", "", { width: "100%", height: "100%", fill: "#f6ecd4" });
  rows.forEach((row, y) => [...row].forEach((cell, x) => {
    if (GROUND[cell]) add(map, "rect", "", { x, y, width: 1, height: 1, fill: GROUND[cell] });
  }));
  const size = Math.max(0.33, rows.length / 48);
  for (const [x, y, name, kind] of marks) {
    add(map, "circle", "", { cx: x + 0.5, cy: y + 0.5, r: Math.min(size, 0.55), fill: MARKS[kind] || "#333" });
    const left = x > rows[0].length * 0.85;
    const place = { x: x + (left ? -0.1 : 1.1), y: y + 0.5 + size / 3, "text-anchor": left ? "end" : "start" };
    if (kind !== "dead") add(map, "text", name, { ...place, "font-size": size });
  }
}

function show() {
  const frames = replays[byId("arm").selectedIndex][1];
  byId("turn").max = frames.length - 1;
  const turn = Number(byId("turn").value), frame = frames[turn];
  byId("count").textContent = `Turn ${turn + 1} of ${frames.length}`;
  byId("title").textContent = frame.title || "";
  byId("back").disabled = turn === 0;
  byId("next").disabled = turn === frames.length - 1;
  for (const id of ["map", "cards", "lines"]) byId(id).replaceChildren();
  const ground = frame.marks && frames.slice(0, turn + 1).findLast((one) => one.rows);
  byId("map").style.display = ground ? "" : "none";
  byId("key").textContent = ground?.key || "";
  if (ground) drawMap(ground.rows, frame.marks);
  for (const [heading, lines] of frame.cards || []) {
    const card = add(byId("cards"), "section");
    add(card, "strong", heading);
    for (const line of lines) add(card, "p", line);
  }
  for (const line of frame.lines) add(byId("lines"), "li", line);
}

for (const [arm] of replays) add(byId("arm"), "option", arm);
byId("arm").oninput = byId("turn").oninput = show;
byId("back").onclick = () => { byId("turn").stepDown(); show(); };
byId("next").onclick = () => { byId("turn").stepUp(); show(); };
show();
