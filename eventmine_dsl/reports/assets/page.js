// The report's controls, and its list of documents, each drawn only while it is near the screen.

const data = JSON.parse(document.getElementById("data").textContent);
const types = new Map(data.types.map((type) => [type.name, type]));
const filter = { hidden: new Set(), least: 0, status: "" };
const [list, tip, search, slider, status, count] = ["documents", "tip", "search", "least", "status", "count"].map(
  (id) => document.getElementById(id),
);

const cards = new Map();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const card = cards.get(target);
      if (isIntersecting !== card.drawn) (isIntersecting ? draw : release)(card);
    }
  },
  { rootMargin: "1000px" },
);

function draw(card) {
  card.drawing.draw(filter);
  card.body.style.height = "";
  card.drawn = true;
}

function release(card) {
  card.body.style.height = `${card.body.offsetHeight || card.guess}px`;
  card.drawing.clear();
  card.drawn = false;
}

for (const doc of data.documents) {
  const section = html("section", list);
  const heading = html("h2", section);
  html("bdi", heading, {}, doc.id);
  html("span", heading, {}, doc.summary);
  const body = html("div", section, { class: "drawing" });
  const guess = 30 + Math.round(doc.text.length / 2);
  body.style.height = `${guess}px`;
  const drawing = new Drawing(body, doc, types, tip);
  cards.set(section, { doc, section, body, guess, drawing, drawn: false });
  watcher.observe(section);
}

function update() {
  filter.least = Number(slider.value);
  filter.status = status.value;
  document.getElementById("least-value").textContent = filter.least.toFixed(2);
  const query = search.value.trim().toLowerCase();
  const structural = data.types.filter((type) => type.kind !== "entity");
  const onlyEntities = structural.every((type) => filter.hidden.has(type.name));
  const narrowed = filter.hidden.size || filter.least || filter.status;
  const wanted = (item) =>
    (onlyEntities || item.kind !== "entity") && meets(item, filter) && hasStatus(item, filter);
  let found = 0;
  for (const card of cards.values()) {
    const { doc } = card;
    const matches = !query || (card.folded ??= `${doc.id}\n${doc.text}`.toLowerCase()).includes(query);
    card.section.hidden = !matches || Boolean(narrowed && !doc.nodes.some(wanted) && !doc.links.some(wanted));
    found += !card.section.hidden;
  }
  for (const card of cards.values()) if (card.drawn) (card.section.hidden ? release : draw)(card);
  count.textContent = `${found} of ${cards.size} documents`;
  tip.togglePopover(false);
}

function addLegend(title, members) {
  if (!members.length) return;
  const line = html("div", document.getElementById("legend"), { role: "group", "aria-label": title });
  html("b", line, {}, title);
  const buttons = ["all", "none"].map((name) => html("button", line, { type: "button" }, name));
  const ticks = members.map((type) => {
    const chip = html("label", line, { class: `chip ${type.kind}`, title: `Drawn as “${type.short}”` });
    chip.style.setProperty("--hue", type.hue);
    const tick = html("input", chip, { type: "checkbox", checked: "", value: type.name });
    html("bdi", chip, {}, type.name);
    html("small", chip, {}, `${type.count}`);
    return tick;
  });
  const read = () => {
    for (const tick of ticks) filter.hidden[tick.checked ? "delete" : "add"](tick.value);
    update();
  };
  line.addEventListener("change", read);
  buttons.forEach((button, n) =>
    button.addEventListener("click", () => {
      for (const tick of ticks) tick.checked = n === 0;
      read();
    }),
  );
}

for (const [kind, title] of Object.entries({ event: "Events", relation: "Relations", entity: "Entities" })) {
  addLegend(title, data.types.filter((type) => type.kind === kind));
}
slider.parentNode.hidden = !data.confidences;
status.parentNode.hidden = !data.judged;
for (const control of [search, slider, status]) control.addEventListener("input", update);
onResize(list, update);
update();
