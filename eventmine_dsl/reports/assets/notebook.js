// A document in a notebook: an element with a shadow tree, so no style or id reaches the page.

customElements.define(
  ELEMENT,
  class extends HTMLElement {
    connectedCallback() {
      if (this.shadowRoot) return;
      const data = JSON.parse(this.dataset.view);
      const root = this.attachShadow({ mode: "open" });
      html("style", root, {}, STYLE);
      const frame = html("div", root, { class: "frame" });
      const body = html("div", frame, { class: "drawing" });
      const tip = html("dl", frame, { class: "tip", role: "tooltip", popover: "manual" });
      const types = new Map(data.types.map((type) => [type.name, type]));
      const drawing = new Drawing(body, data.documents[0], types, tip);
      const draw = () => drawing.draw({ hidden: new Set(), least: 0, status: "" });
      draw();
      onResize(body, draw);
    }
  },
);
