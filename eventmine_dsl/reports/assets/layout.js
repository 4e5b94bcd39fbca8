// Where the words, boxes and arcs of a passage go. Nothing here touches the page.
// Offsets count code points, so the text is always an array of them.

const FAMILY = 'Arial, "Liberation Sans", Helvetica, sans-serif';
const TEXT_FONT = `15px ${FAMILY}`;
const LABEL_FONT = `11px ${FAMILY}`;
const ROLE_FONT = `10px ${FAMILY}`;
const MARGIN = 22; // holds the numbers of arcs that go on in another row
const BOX = 16;
const ARC_STEP = 13;
const BEND = 9;
const FAN = 4; // between the arcs that rise beside a stack of boxes
const MOST_FANNED = 5;
const LONGEST_CHUNK = 32;
const PASSAGE = 1500;
const SIGNS = { right: "✓", missed: "○", spurious: "✗" };

const ruler = document.createElement("canvas").getContext("2d");
function measure(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

const signed = (item, label) => (item.status ? `${SIGNS[item.status]} ${label}` : label);
const printable = (chars) => chars.join("").replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, " ");

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// One box for each fragment of each shown node, and the arcs between them.
function boxesAndArcs(doc, shown) {
  const boxes = [];
  const arcs = [];
  const first = new Map();
  for (const index of shown.nodes) {
    const node = doc.nodes[index];
    node.spans.forEach(([start, end], part) => {
      const box = { index, node, start, end, part, faint: shown.context.has(index), arcs: [] };
      if (part) arcs.push({ from: boxes.at(-1), to: box, label: "", item: node, kind: "fragment" });
      else first.set(index, box);
      boxes.push(box);
    });
  }
  for (const [index, from] of first) {
    for (const [label, target] of from.node.arguments ?? []) {
      arcs.push({ from, to: first.get(target), label, item: doc.nodes[index], kind: "argument" });
    }
  }
  for (const link of shown.links) {
    const [from, to] = link.ends.map((index) => first.get(index));
    const label = [signed(link, link.type), ...(link.tags ?? []).map((tag) => tag.name)].join(" · ");
    arcs.push({ from, to, label, item: link, kind: link.kind });
  }
  for (const arc of arcs) {
    arc.room = measure(arc.label, ROLE_FONT) + 6;
    arc.from.arcs.push(arc);
    arc.to.arcs.push(arc);
  }
  return { boxes, arcs };
}

// Cuts at sentence starts that nothing crosses, so that a long document is drawn bit by bit.
function passagesOf(doc, chars, shown) {
  const { boxes, arcs } = boxesAndArcs(doc, shown);
  const extents = [
    ...boxes.map((box) => [box.start, box.end]),
    ...arcs.map(({ from, to }) => [Math.min(from.start, to.start), Math.max(from.end, to.end)]),
  ].sort((a, b) => a[0] - b[0]);
  boxes.sort((a, b) => a.start - b.start);
  const passages = [];
  let passage = { start: 0, breaks: new Set(), boxes: [] };
  let [reach, nextExtent, nextBox] = [0, 0, 0];
  for (const cut of [...doc.breaks, Infinity]) {
    while (extents[nextExtent]?.[0] < cut) reach = Math.max(reach, extents[nextExtent++][1]);
    while (boxes[nextBox]?.start < cut) passage.boxes.push(boxes[nextBox++]);
    if (reach < cut && cut - passage.start >= PASSAGE) {
      passages.push({ ...passage, end: Math.min(cut, chars.length) });
      passage = { start: cut, breaks: new Set(), boxes: [] };
    } else passage.breaks.add(cut);
  }
  return passages;
}

// A chunk is a run of text that stays in one row: a word, or the words under a box.
function chunksOf(passage, chars) {
  const chunks = [];
  const blank = (at) => /\s/.test(chars[at]);
  let next = 0;
  for (let at = passage.start; at < passage.end || next < passage.boxes.length; ) {
    const chunk = { start: at, boxes: [] };
    let reach = at;
    do {
      while (passage.boxes[next]?.start <= at) {
        chunk.boxes.push(passage.boxes[next]);
        reach = Math.max(reach, passage.boxes[next++].end);
      }
      at++;
    } while (
      at < passage.end &&
      !passage.breaks.has(at) &&
      at - chunk.start < LONGEST_CHUNK * (blank(at - 1) ? 1 : 1.5) &&
      (at < reach || blank(at) || !blank(at - 1))
    );
    chunk.end = at;
    chunk.text = printable(chars.slice(chunk.start, at));
    chunk.offset = (to) => measure(printable(chars.slice(chunk.start, Math.min(to, chunk.end))), TEXT_FONT);
    chunks.push(chunk);
  }
  return chunks;
}

// The height of what has been placed so far, along a row.
class Skyline {
  constructor(width) {
    this.heights = new Int32Array(Math.ceil(width / 2) + 1);
  }
  over(left, right) {
    return this.heights.subarray(Math.max(0, left >> 1), (right >> 1) + 1);
  }
  top(left, right) {
    return this.over(left, right).reduce((a, b) => Math.max(a, b), 0);
  }
  raise(left, right, height) {
    this.over(left, right).fill(height);
  }
}

function sizeBoxes(chunk, shortName) {
  chunk.width = chunk.offset(chunk.end);
  [chunk.left, chunk.right] = [0, chunk.width];
  for (const box of chunk.boxes) {
    const [left, right] = [chunk.offset(box.start), chunk.offset(box.end)];
    const fits = measure(box.node.type, LABEL_FONT) <= right - left;
    const name = fits ? box.node.type : shortName(box.node.type);
    box.label = box.part ? "…" : signed(box.node, name);
    box.tags = (box.part ? [] : (box.node.tags ?? [])).map((tag) => {
      const label = signed(tag, tag.name.length > 28 ? `${tag.name.slice(0, 27)}…` : tag.name);
      return { tag, label, width: measure(label, ROLE_FONT) + 8 };
    });
    box.labelWidth = measure(box.label, LABEL_FONT) + 10;
    box.width = box.tags.reduce((sum, tag) => sum + tag.width, box.labelWidth);
    box.shift = (left + right - box.labelWidth) / 2;
    box.row = null;
    box.crowd = Math.min(chunk.boxes.length - 1, MOST_FANNED);
    chunk.left = Math.min(chunk.left, box.shift - 2);
    chunk.right = Math.max(chunk.right, box.shift + box.width + 2);
  }
}

// The leftmost place for a chunk that leaves room for the labels of its arcs.
function placeIn(row, chunk) {
  let x = Math.max(row.textEnd, chunk.boxes.length ? row.boxEnd - chunk.left : 0);
  for (const box of chunk.boxes) {
    for (const arc of box.arcs) {
      const other = arc.from === box ? arc.to : arc.from;
      if (other.row !== row) continue;
      const gap = x + box.shift + box.labelWidth / 2 - (other.x + other.labelWidth / 2);
      const sides = (box.labelWidth + other.labelWidth) / 2;
      const feet = [box, other].map((end) => (end.crowd ? end.width - end.labelWidth / 2 + BEND + FAN * end.crowd : 6));
      x += Math.max(0, Math.max(arc.room + BEND + feet[0] + feet[1], sides + 2 * BEND + 4) - gap);
    }
  }
  return x;
}

function wrap(passage, chunks, width) {
  const rows = [];
  let row = null;
  let open = [];
  for (const chunk of chunks) {
    const sentence = !row || passage.breaks.has(chunk.start);
    if (sentence || placeIn(row, chunk) + chunk.right > width - MARGIN) {
      const band = row ? row.band !== sentence : false;
      const edge = MARGIN + 6;
      row = { chunks: [], boxes: [], marks: new Map(), arcs: [], textEnd: edge, boxEnd: edge, band };
      row.number = rows.push(row);
    }
    chunk.x = placeIn(row, chunk);
    row.chunks.push(chunk);
    row.textEnd = chunk.x + chunk.width;
    if (chunk.boxes.length) row.boxEnd = chunk.x + chunk.right;
    for (const box of chunk.boxes) {
      Object.assign(box, { row, x: chunk.x + box.shift });
      row.boxes.push(box);
    }
    open = [...open.filter((box) => box.end > chunk.start), ...chunk.boxes];
    for (const box of open) {
      const left = chunk.x + chunk.offset(Math.max(box.start, chunk.start));
      if (!row.marks.has(box)) row.marks.set(box, { box, left });
      row.marks.get(box).right = chunk.x + chunk.offset(box.end);
    }
  }
  return rows;
}

// An arc between rows is drawn in two halves, which meet at a number in the margins.
function splitArcs(boxes, width) {
  let count = 0;
  for (const box of boxes) {
    for (const arc of new Set(box.arcs)) {
      const { from, to } = arc;
      if (box !== (from.start <= to.start ? from : to)) continue;
      if (from.row === to.row) {
        const [left, right] = from.x + from.width / 2 <= to.x + to.width / 2 ? [from, to] : [to, from];
        from.row.arcs.push({ arc, left, right });
      } else {
        const [early, late] = from.row.number < to.row.number ? [from, to] : [to, from];
        early.row.arcs.push({ arc, left: early, number: ++count, edge: width - MARGIN });
        late.row.arcs.push({ arc, right: late, number: count, edge: MARGIN });
      }
    }
  }
}

// Heights count upwards from the top of the row's text.
function stack(row, width) {
  const skyline = new Skyline(width);
  const order = (a, b) => a.node.depth - b.node.depth || a.end - a.start - (b.end - b.start);
  for (const box of row.boxes.sort(order)) {
    box.y = skyline.top(box.x, box.x + box.width) + 2;
    skyline.raise(box.x, box.x + box.width, box.y + BOX);
  }
  for (const box of row.boxes) {
    box.under = Math.round((skyline.top(box.x, box.x + box.width) - box.y - BOX) / (BOX + 2));
  }
  // An arc meets the top of a box, or its side if another box lies on it.
  const foot = (box, side) => {
    if (!box.under) {
      const x = box.x + (box.labelWidth + side * Math.min(12, box.labelWidth / 2)) / 2;
      return { x, y: box.y + BOX, side: 0, rise: x };
    }
    const x = box.x + (side > 0 ? box.width : 0);
    const reach = BEND + FAN * (Math.min(box.under, MOST_FANNED) - 1);
    return { x, y: box.y + BOX / 2, side, rise: x + side * reach };
  };
  for (const piece of row.arcs) {
    const { left, right } = piece;
    // Between boxes that lie close, or on each other, the arc goes round the outside.
    const piled = left && right && foot(right, -1).rise - foot(left, 1).rise < BEND;
    piece.start = left && foot(left, piled ? -1 : 1);
    piece.end = right && foot(right, piled ? 1 : -1);
    piece.x1 = left ? piece.start.rise : piece.edge;
    piece.x2 = right ? piece.end.rise : piece.edge;
    const half = piece.arc.room / 2;
    const middle = (piece.x1 + piece.x2) / 2;
    piece.middle = Math.max(MARGIN + half, Math.min(width - MARGIN - half, middle));
    piece.extent = [Math.min(piece.x1, piece.middle - half), Math.max(piece.x2, piece.middle + half)];
  }
  for (const piece of row.arcs.sort((a, b) => a.x2 - a.x1 - (b.x2 - b.x1))) {
    piece.y = Math.max(skyline.top(...piece.extent), piece.start?.y ?? 0, piece.end?.y ?? 0) + ARC_STEP;
    skyline.raise(...piece.extent, piece.y);
  }
  row.above = skyline.top(0, width) + (row.arcs.length ? 11 : 5);
}

function layOut(passage, chars, width, shortName) {
  const chunks = chunksOf(passage, chars);
  for (const chunk of chunks) sizeBoxes(chunk, shortName);
  const rows = wrap(passage, chunks, width);
  const widest = rows.reduce((most, row) => Math.max(most, row.textEnd, row.boxEnd), width);
  splitArcs(passage.boxes, widest);
  for (const row of rows) stack(row, widest);
  return { rows, width: widest };
}
