// Paints one document. Users' strings reach the page only as text nodes and attribute values.

const TEXT_ROW = 24;

function fill(element, parent, attributes = {}, text = "") {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text) element.textContent = text;
  parent?.append(element);
  return element;
}
const html = (name, ...rest) => fill(document.createElement(name), ...rest);
const svg = (name, ...rest) => fill(document.createElementNS("http://www.w3.org/2000/svg", name), ...rest);

const meets = (item, filter) =>
  !filter.hidden.has(item.type) && (item.confidence ?? 1) >= filter.least;
const hasStatus = (item, filter) =>
  !filter.status || [item, ...(item.tags ?? [])].some((part) => part.status === filter.status);

// What passes the filter, and as `context` whatever else that needs, so that no arc dangles.
function select(doc, filter) {
  const passes = (item) => meets(item, filter) && (item.kind === "entity" || hasStatus(item, filter));
  const nodes = new Set([...doc.nodes.keys()].filter((index) => passes(doc.nodes[index])));
  const links = doc.links.filter(passes);
  const context = new Set();
  const need = (index) => nodes.has(index) || (nodes.add(index), context.add(index));
  for (const link of links) link.ends.forEach(need);
  for (const index of nodes) for (const [, target] of doc.nodes[index].arguments ?? []) need(target);
  return { nodes, links, context };
}

function facts(doc, chars, item) {
  const words = (node) => node.spans.map(([start, end]) => chars.slice(start, end).join("")).join(" … ");
  const named = (index) => `${words(doc.nodes[index])} (${doc.nodes[index].type})`;
  const origin = (part) => [part.status, part.confidence?.toFixed(2), part.source].filter(Boolean).join(", ");
  return [
    [item.type, item.spans ? words(item) : ""],
    ["Result", item.status],
    ...(item.arguments ?? []).map(([role, target]) => [role, named(target)]),
    ...(item.ends ?? []).map((target, n) => [item.roles?.[n] ?? "Member", named(target)]),
    ...(item.tags ?? []).map((tag) => [tag.name, origin(tag) || "yes"]),
    ["Confidence", item.confidence?.toFixed(2)],
    ["Source", item.source],
    ...(item.references ?? []).map((reference) => ["Identifier", reference]),
    ...(item.notes ?? []).map((note) => ["Note", note]),
    ["Id", item.id],
    ["Offsets", item.spans?.map((span) => span.join("–")).join(", ")],
  ].filter(([, value], n) => value || n === 0);
}

class Drawing {
  constructor(host, doc, types, tip) {
    Object.assign(this, { host, doc, types, tip });
  }

  draw(filter) {
    this.clear();
    this.chars ??= Array.from(this.doc.text);
    const width = Math.max(this.host.clientWidth, 320);
    const waiting = new Map();
    this.watcher = new IntersectionObserver(
      (entries) => {
        for (const { target, isIntersecting } of entries) {
          if (!isIntersecting || !waiting.has(target)) continue;
          this.paint(target, waiting.get(target), width);
          waiting.delete(target);
        }
      },
      { rootMargin: "800px" },
    );
    passagesOf(this.doc, this.chars, select(this.doc, filter)).forEach((passage, n) => {
      const canvas = svg("svg", this.host, { class: "passage", width, height: 600 });
      if (n < 3) return this.paint(canvas, passage, width);
      waiting.set(canvas, passage);
      this.watcher.observe(canvas);
    });
  }

  clear() {
    this.watcher?.disconnect();
    this.host.replaceChildren();
  }

  paint(canvas, passage, room) {
    const { rows, width } = layOut(passage, this.chars, room, (type) => this.types.get(type).short);
    const parts = new Map(); // a node or a link -> the elements that light up with it
    const group = (parent, item, kind) => {
      const element = svg("g", parent, { class: `${kind} ${item.status ?? ""}` });
      element.style.setProperty("--hue", this.types.get(item.type).hue);
      if (!parts.has(item)) parts.set(item, []);
      parts.get(item).push(element);
      return element;
    };
    const explain = (element, item) => this.explain(element, item, parts, canvas);
    let y = 0;
    for (const row of rows) {
      const height = row.above + TEXT_ROW;
      svg("rect", canvas, { class: row.band ? "band odd" : "band", y, width, height });
      const layer = svg("g", canvas, { class: "row", transform: `translate(0 ${y + row.above})` });
      for (const { box, left, right } of row.marks.values()) {
        const size = { x: left, y: 1, width: Math.max(right - left, 1), height: 18, rx: 2 };
        svg("rect", group(layer, box.node, "mark"), size);
      }
      const line = svg("text", layer, { class: "words", y: 15 });
      for (const chunk of row.chunks) svg("tspan", line, { x: chunk.x }, chunk.text);
      // The highest first, so that their lines pass behind the labels below.
      for (const piece of row.arcs.reverse()) {
        const element = group(layer, piece.arc.item, `arc ${piece.arc.kind}`);
        paintArc(element, piece);
        if (piece.arc.kind === "relation") element.setAttribute("tabindex", 0);
        explain(element, piece.arc.item);
      }
      for (const box of row.boxes.sort((a, b) => a.start - b.start)) {
        const element = group(layer, box.node, `box ${box.node.kind}${box.faint ? " faint" : ""}`);
        paintBox(element, box);
        explain(element, box.node);
      }
      y += height;
    }
    fill(canvas, null, { width, height: y });
  }

  explain(element, item, parts, canvas) {
    const light = (on) => {
      const targets = item.ends ?? (item.arguments ?? []).map(([, target]) => target);
      const family = new Set([item, ...targets.map((index) => this.doc.nodes[index])]);
      for (const member of family) {
        for (const [, target] of member.arguments ?? []) family.add(this.doc.nodes[target]);
        for (const part of parts.get(member) ?? []) part.classList.toggle("lit", on);
      }
      canvas.classList.toggle("focused", on);
      this.tip.togglePopover(on);
      if (on) showTip(this.tip, element, facts(this.doc, this.chars, item));
    };
    for (const name of ["mouseenter", "focus"]) element.addEventListener(name, () => light(true));
    for (const name of ["mouseleave", "blur"]) element.addEventListener(name, () => light(false));
    element.addEventListener("keydown", (event) => event.key === "Escape" && light(false));
  }
}

function showTip(tip, element, rows) {
  tip.replaceChildren();
  for (const [name, value] of rows) {
    html("dt", tip, {}, name);
    html("dd", tip, {}, value);
  }
  const [place, row] = [element, element.parentNode].map((part) => part.getBoundingClientRect());
  const left = Math.min(place.left, innerWidth - tip.offsetWidth - 24);
  const below = row.bottom + tip.offsetHeight + 6 < innerHeight || row.top < tip.offsetHeight;
  tip.style.left = `${Math.max(0, left) + scrollX}px`;
  tip.style.top = `${(below ? row.bottom + 6 : row.top - tip.offsetHeight - 6) + scrollY}px`;
}

function paintBox(element, box) {
  const { node } = box;
  const transform = `translate(${box.x} ${-box.y - BOX})`;
  fill(element, null, { transform, tabindex: 0, role: "img" });
  element.setAttribute("aria-label", [node.status, node.type, node.id].filter(Boolean).join(" "));
  svg("rect", element, { width: box.labelWidth, height: BOX, rx: node.kind === "entity" ? 8 : 2 });
  svg("text", element, { x: box.labelWidth / 2, y: 12 }, box.label);
  if (node.confidence !== undefined && !box.part) {
    const inset = node.kind === "entity" ? 5 : 1;
    const length = (box.labelWidth - 2 * inset) * node.confidence;
    svg("path", element, { class: "confidence", d: `M${inset} ${BOX - 1}h${length}` });
  }
  let x = box.labelWidth;
  for (const { tag, label, width } of box.tags) {
    const flag = svg("g", element, { class: `tag ${tag.status ?? ""}` });
    svg("rect", flag, { x, width, height: BOX, rx: 2 });
    svg("text", flag, { x: x + width / 2, y: 11.5 }, label);
    x += width;
  }
}

function paintArc(element, { arc, left, right, start, end, x1, x2, y, middle, number }) {
  const bend = Math.min(BEND, (x2 - x1) / 2);
  const corner = (foot) => Math.min(y, Math.max(foot.y, y - bend));
  const rise = (foot) => Math.min(foot.y + 5, corner(foot));
  const up = start
    ? `M${start.x} ${-start.y}Q${x1} ${-start.y} ${x1} ${-rise(start)}V${-corner(start)}Q${x1} ${-y} ${x1 + bend} ${-y}`
    : `M${x1} ${-y}`;
  const down = end
    ? `H${x2 - bend}Q${x2} ${-y} ${x2} ${-corner(end)}V${-rise(end)}Q${x2} ${-end.y} ${end.x} ${-end.y}`
    : `H${x2}`;
  svg("path", element, { class: "line", d: up + down });
  const head = (right === arc.to && end) || (left === arc.to && start);
  if (head && ["argument", "relation"].includes(arc.kind)) {
    const barbs = head.side ? `l${6 * head.side} -4v6z` : "l-3 -6h6z";
    svg("path", element, { class: "head", d: `M${head.x} ${-head.y}${barbs}` });
  }
  if (arc.label) svg("text", element, { class: "role", x: middle, y: 3.5 - y }, arc.label);
  if (number) svg("text", element, { class: "number", x: start ? x2 + 10 : x1 - 10, y: 3 - y }, `${number}`);
}

// Redraws when the width changes, which includes being shown for the first time.
function onResize(element, redraw) {
  let width = element.clientWidth;
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    requestAnimationFrame(redraw);
  }).observe(element);
}
