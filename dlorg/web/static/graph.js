// Draws the catalog graph and lineage graphs. Text from the lake only ever goes onto the canvas or into textContent.

import { root } from "./site.js";

const WIDTH = 220, HEIGHT = 44, COLUMN = 264, ROW = 54, LINE = 30, MARGIN = 24, ARCS = 190, LEGIBLE = 0.75;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const clip = (text) => (text.length > LINE ? `${text.slice(0, LINE - 1)}…` : text);
const heading = (node) => (node.kind === "page" ? node.label.split(": ")[0] : node.label);

function sharedLength(one, other) {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

// Gives each node whose heading would read like another's a `hint`: its text from the word on which the two differ.
function tellApart(nodes) {
  const whole = (node) => node.path || node.label;
  for (const twins of Map.groupBy(nodes, (node) => node.kind + clip(heading(node))).values()) {
    for (const node of twins.length > 1 ? twins : []) {
      const shared = Math.max(...twins.map((other) => (other === node ? 0 : sharedLength(whole(node), whole(other)))));
      const start = whole(node).slice(0, shared).replace(/[\p{L}\p{N}]{0,20}$/u, "").length;
      node.hint = node.path && node.path.length <= LINE ? node.path : (start ? "…" : "") + whole(node).slice(start);
    }
  }
}

function caption(node) {
  const hits = node.kind === "page" && node.hits ? ` · ${node.hits} hit${node.hits > 1 ? "s" : ""}` : "";
  const lines = node.kind === "process" ? node.label.match(/\S.{0,28}(?=\s|$)|\S+/g) : [heading(node), (node.hint ?? node.detail) + hits];
  return lines.filter(Boolean).slice(0, 2).map(clip).join("\n");
}

function createCanvas(container) {
  const box = (fill, line) => ({ "background-color": colour(fill), "border-color": colour(line) });
  const style = {
    node: {
      ...box("card", "line-strong"), shape: "round-rectangle", width: WIDTH, height: HEIGHT, "border-width": 1,
      label: "data(caption)", color: colour("text"), "font-family": getComputedStyle(container).fontFamily,
      "font-size": 13, "line-height": 1.3, "text-valign": "center", "text-wrap": "wrap",
    },
    "node.page, node.process": box("accent-soft", "accent"),
    "node.process": { "corner-radius": HEIGHT / 2 },
    "node.open": { ...box("accent", "accent"), color: colour("on-accent") },
    "node.hit": { "border-color": colour("union"), "border-width": 3 },
    "node.hit.table": { "background-color": colour("mark") },
    edge: {
      width: 1.5, "line-color": colour("line-strong"), "curve-style": "round-taxi", "taxi-direction": "rightward",
      "taxi-turn": 20, "taxi-radius": 10,
    },
    "edge.flow": {
      "curve-style": "bezier", "target-arrow-shape": "triangle", "line-color": colour("faint"),
      "target-arrow-color": colour("faint"),
    },
    "edge.relation": {
      "curve-style": "unbundled-bezier", "source-endpoint": "50% 0", "target-endpoint": "50% 0",
      "edge-distances": "endpoints", "control-point-distances": "data(bend)", "control-point-weights": 0.5,
      width: "mapData(strength, 0.3, 1, 1, 6)", "line-opacity": 0.75, "line-cap": "round",
    },
    "edge.join": { "line-color": colour("join") },
    "edge.union": { "line-color": colour("union") },
    "edge.similar": { "line-color": colour("faint"), "line-style": "dashed", "line-cap": "butt" },
    "edge:selected": { "line-opacity": 1, "underlay-color": colour("accent"), "underlay-opacity": 0.2, "underlay-padding": 8 },
  };
  const cy = cytoscape({
    container, minZoom: 0.2, maxZoom: 1.6, autoungrabify: true, boxSelectionEnabled: false,
    style: Object.entries(style).map(([selector, style]) => ({ selector, style })),
  });
  cy.on("mouseover", "node, edge.relation", (event) => {
    container.classList.add("pointing");
    container.title = event.target.data("why") ?? (event.target.data("path") || event.target.data("label"));
  });
  cy.on("mouseout", () => {
    container.classList.remove("pointing");
    container.title = "";
  });
  cy.on("tap", "node.table, node.process", ({ target }) => target.data("url") && location.assign(root + target.data("url")));
  return cy;
}

function toElement({ parent, ...node }, position) {
  const classes = [node.kind, node.is_open && "open", node.hits && "hit"].filter(Boolean);
  return { data: { ...node, under: parent, caption: caption(node) }, classes, position };
}

// Shows everything if it stays legible; otherwise the part that matters.
function frame(cy, focus, roomOnRight = 0) {
  const all = cy.nodes().boundingBox(), near = (focus.length ? focus : cy.nodes()).boundingBox();
  const [width, height] = [cy.width() - 2 * MARGIN, cy.height() - 2 * MARGIN];
  const zoom = Math.min(Math.max(Math.min(width / (all.w + roomOnRight), height / all.h), LEGIBLE), 1.1);
  // Along one axis: centre on the focus, but leave no empty space while something is cut off.
  const place = (room, start, size, middle) =>
    MARGIN + (size * zoom <= room ? (room - size * zoom) / 2 - start * zoom
      : Math.min(Math.max(room / 2 - middle * zoom, room - (start + size) * zoom), -start * zoom));
  const spare = Math.min(Math.max(width / zoom - near.w, 0), roomOnRight); // on a phone, the boxes go before the arcs
  const x = place(width, all.x1, all.w + spare, near.x1 + (near.w + spare) / 2);
  cy.viewport({ zoom, pan: { x, y: place(height, all.y1, all.h, near.y1 + near.h / 2) } });
}

async function load(path) {
  const response = await fetch(root + path).catch(() => null);
  if (!response || response.status >= 500) throw new Error("The server did not answer. Try again.");
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

async function showLineage(container) {
  const { nodes, edges } = await load(`/api/datasets/${container.dataset.lineage}/lineage`);
  tellApart(nodes);
  const levels = Map.groupBy(nodes, (node) => node.level);
  const cy = createCanvas(container);
  const runsDown = container.clientWidth < 2 * COLUMN;
  cy.add(nodes.map((node) => {
    const peers = levels.get(node.level), aside = peers.indexOf(node) - (peers.length - 1) / 2;
    const across = { x: node.level * (COLUMN + 20), y: aside * (ROW + 16) };
    return toElement(node, runsDown ? { x: aside * (WIDTH + 10), y: node.level * (ROW + 30) } : across);
  }));
  cy.add(edges.map((edge) => ({ data: edge, classes: "flow" })));
  frame(cy, cy.nodes(".hit"));
}

// Closed pages and tables line up in the last column, so that the arcs between them cross no box.
function placeTree(nodes) {
  const children = Map.groupBy(nodes, (node) => node.parent);
  const last = Math.max(...nodes.map((node) => node.level));
  const positions = new Map();
  let row = 0;
  function place(node) {
    const below = (children.get(node.id) ?? []).map(place);
    const position = below.length
      ? { x: node.level * COLUMN, y: (below[0].y + below.at(-1).y) / 2 }
      : { x: last * COLUMN, y: row++ * ROW };
    positions.set(node.id, position);
    return position;
  }
  place(nodes[0]);
  return positions;
}

function drawTree(cy, nodes) {
  const positions = placeTree(nodes);
  cy.elements().remove();
  cy.add(nodes.map((node) => toElement(node, positions.get(node.id))));
  cy.add(nodes.filter((node) => node.parent).map((node) => ({ data: { source: node.parent, target: node.id } })));
}

function drawRelations(cy, edges) {
  const [node, y] = [(id) => cy.getElementById(id), (id) => node(id).position("y")];
  edges = edges.filter((edge) => node(edge.source).length && node(edge.target).length); // a run may have published since
  cy.add(edges.map((edge) => {
    const drop = y(edge.target) - y(edge.source);
    const bend = -Math.sign(drop) * Math.min(60 + Math.abs(drop) * 0.6, 2 * ARCS);
    return { data: { ...edge, bend }, classes: ["relation", edge.kind] };
  }));
  const name = (id) => [heading(node(id).data()), node(id).data("hint")].filter(Boolean).join(" ");
  const item = (edge) => element("li", { className: edge.kind }, element("b", {}, `${name(edge.source)} – ${name(edge.target)}`), edge.why);
  document.getElementById("relations").replaceChildren(...edges.map(item));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The same content as the canvas, for keyboards and screen readers.
function drawOutline(nodes, toggle) {
  const children = Map.groupBy(nodes, (node) => node.parent);
  const item = (node) => {
    const text = node.hits ? element("mark", {}, heading(node)) : heading(node);
    const hint = node.hint ? [" ", element("span", { className: "faint" }, node.hint)] : [];
    if (node.kind === "table") return element("li", {}, element("a", { href: root + node.url, title: node.path }, text, ...hint));
    const properties = { id: `toggle-${node.id}`, title: node.label, ariaExpanded: node.is_open, onclick: () => toggle(node.id) };
    return element("li", {}, element("button", properties, text, ...hint), element("ul", {}, ...(children.get(node.id) ?? []).map(item)));
  };
  const focused = document.activeElement.id;
  document.getElementById("outline").replaceChildren(...(children.get(nodes[0].id) ?? []).map(item));
  document.getElementById(focused)?.focus({ preventScroll: true });
}

async function showCatalog(container) {
  const cy = createCanvas(container);
  let opened = new Set(container.dataset.open.split(" ").filter(Boolean));
  const reading = document.getElementById("reading");
  const read = (text) => Object.assign(reading, { textContent: text, hidden: !text });

  // The boxes come at once, and the relations, which take longer to find, after them.
  let latest, drawn = new Set(opened);
  async function refresh(focusId) {
    const query = (latest = new URLSearchParams([...new URLSearchParams(container.dataset.query), ...[...opened].map((id) => ["open", id])]));
    container.ariaBusy = "true";
    try {
      const { nodes } = await load(`/api/graph?${query}&edges=false`);
      if (query !== latest) return;
      drawn = new Set(opened);
      history.replaceState({ focusId }, "", `?${query}`); // so that Back returns to this drawing
      read("");
      tellApart(nodes);
      drawTree(cy, nodes);
      drawOutline(nodes, toggle);
      const below = cy.nodes().filter((node) => node.data("under") === focusId);
      frame(cy, below.length ? below : cy.getElementById(focusId), ARCS);
      const { edges } = await load(`/api/graph?${query}`);
      if (query === latest) drawRelations(cy, edges);
    } catch (error) {
      if (query !== latest) return;
      opened = new Set(drawn); // the next click starts from what shows
      read(error.message);
    }
    if (query === latest) container.ariaBusy = null;
  }
  function toggle(id) {
    if (!opened.delete(id)) opened.add(id);
    return refresh(id);
  }

  cy.on("tap", "node.page", ({ target }) => toggle(target.id()));
  cy.on("tap", "edge.relation", async ({ target }) => {
    const { why, datasets } = target.data();
    read(why);
    if (!datasets || !("llm" in container.dataset)) return;
    const told = await load(`/api/relation?first=${datasets[0]}&second=${datasets[1]}`).catch(() => why);
    if (told !== why) read(`${why} ${told}`);
  });
  for (const button of document.querySelectorAll("[data-zoom]")) {
    const factor = Number(button.dataset.zoom), middle = () => ({ x: cy.width() / 2, y: cy.height() / 2 });
    button.onclick = () => (factor ? cy.zoom({ level: cy.zoom() * factor, renderedPosition: middle() }) : cy.fit(undefined, MARGIN));
  }
  await refresh(history.state?.focusId ?? [...opened].at(-1) ?? "root");
}

await document.fonts.ready; // a canvas does not redraw when a font arrives
document.querySelectorAll("[data-lineage]").forEach(showLineage);
document.querySelectorAll("[data-catalog]").forEach(showCatalog);
