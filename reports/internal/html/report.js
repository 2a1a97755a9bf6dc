
// Timeline lets the reader zoom, pan and point.
class Timeline {
  constructor(figure) {
    this.figure = figure;
    this.data = JSON.parse(figure.querySelector("script").textContent);
    this.addControls();
    this.svg = add(figure, "svg", {
      role: "img", tabindex: 0, "aria-label": "The run over time. Plus and minus zoom, and the arrow keys pan.",
    });
    this.tip = add(figure, "div", { class: "tip", hidden: "" });
    this.addLegend();
    this.listen();
    this.reset();
    new ResizeObserver(() => {
      if (figure.clientWidth && figure.clientWidth !== this.drawing.width) requestAnimationFrame(() => this.draw());
    }).observe(figure);
  }

  addControls() {
    const header = add(this.figure, "header");
    add(header, "h3", {}, "Timeline");
    add(header, "span", { class: "hint" }, "Drag to zoom, and point for details.");
    this.keys = {
      ArrowLeft: () => this.pan(-0.25), ArrowRight: () => this.pan(0.25),
      "+": () => this.zoom(0.5), "-": () => this.zoom(2), Escape: () => this.reset(),
    };
    const buttons = [
      ["ArrowLeft", "‹", "Earlier"], ["ArrowRight", "›", "Later"],
      ["+", "+", "Zoom in"], ["-", "−", "Zoom out"], ["Escape", "Reset", "Reset"],
    ];
    for (const [key, text, title] of buttons) {
      const button = add(header, "button", { type: "button", title, "aria-label": title }, text);
      button.addEventListener("click", this.keys[key]);
    }
  }

  addLegend() {
    const legend = add(this.figure, "p", { class: "legend" });
    const seen = new Set(this.data.lanes.flatMap((lane) => lane.segments.map((segment) => segment.role)));
    for (const [role, meaning] of Object.entries(ROLES).filter(([role, meaning]) => meaning && seen.has(role))) {
      const item = add(legend, "span");
      add(item, "i", { class: `as-${role}` });
      item.append(meaning);
    }
    const scales = "square-root scale for writes, log scale for latency";
    add(legend, "span", {}, `Buckets of ${this.data.series.step} s; ${scales}.`);
  }

  listen() {
    const on = (type, handler) => this.svg.addEventListener(type, handler, { passive: false });
    on("pointerdown", (event) => {
      this.dragFrom = this.timeAt(event);
      this.svg.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => this.point(event));
    on("pointerup", (event) => {
      const [from, to] = [this.dragFrom ?? NaN, this.timeAt(event)].sort((a, b) => a - b);
      this.leave();
      if (this.drawing.x(to) - this.drawing.x(from) > 5) this.show(from, to);
    });
    on("pointerleave", () => this.leave());
    on("pointercancel", () => this.leave());
    on("dblclick", () => this.reset());
    on("keydown", (event) => {
      if (!this.keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.keys[event.key]();
    });
    on("wheel", (event) => {
      // A pinch also sets ctrlKey. A plain wheel scrolls the page.
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.timeAt(event));
    });
  }

  timeAt(event) {
    const share = (event.clientX - this.svg.getBoundingClientRect().left - GUTTER) / (this.drawing.width - GUTTER);
    return this.view.from + Math.min(Math.max(share, 0), 1) * (this.view.to - this.view.from);
  }

  point(event) {
    const time = this.timeAt(event), x = this.drawing.x(time), height = this.drawing.y;
    this.overlay.replaceChildren();
    add(this.overlay, "line", { class: "cursor", x1: x, x2: x, y1: 0, y2: height });
    if (this.dragFrom !== undefined) {
      const start = this.drawing.x(this.dragFrom);
      const width = Math.abs(x - start);
      add(this.overlay, "rect", { class: "selection", x: Math.min(start, x), y: 0, width, height });
    }
    Object.assign(this.tip, { hidden: false, textContent: describe(this.data, time) });
    const toTheRight = x < this.drawing.width / 2;
    Object.assign(this.tip.style, {
      top: `${event.clientY - this.figure.getBoundingClientRect().top + 12}px`,
      left: toTheRight ? `${x + 12}px` : "", right: toTheRight ? "" : `${this.drawing.width - x + 12}px`,
    });
  }

  leave() {
    this.dragFrom = undefined;
    this.tip.hidden = true;
    this.overlay.replaceChildren();
  }

  reset() { this.show(this.data.from, this.data.to); }

  pan(share) {
    const by = share * (this.view.to - this.view.from);
    this.show(this.view.from + by, this.view.to + by);
  }

  zoom(factor, around = (this.view.from + this.view.to) / 2) {
    this.show(around - (around - this.view.from) * factor, around + (this.view.to - around) * factor);
  }

  show(from, to) {
    const end = Math.max(this.data.to, this.data.series.step);
    const length = Math.min(Math.max(to - from, 0.05), end);
    from = Math.min(Math.max(from, 0), end - length);
    this.view = { from, to: from + length };
    this.draw();
  }

  draw() {
    this.drawing = new Drawing(this.svg, this.data, this.view, Math.max(this.figure.clientWidth, 2 * GUTTER));
    this.overlay = add(this.svg, "g");
  }
}

// Nothing is drawn until it can be seen: hidden elements have no size, and a suite has many.
function whenOpen(details, draw) {
  if (details.open) draw();
  else details.addEventListener("toggle", draw, { once: true });
}

function openLinkedRun() {
  const run = document.getElementById(location.hash.slice(1));
  if (run instanceof HTMLDetailsElement) run.open = true;
}

for (const figure of document.querySelectorAll(".timeline")) {
  whenOpen(figure.closest("details"), () => new Timeline(figure));
}
for (const details of document.querySelectorAll(".drawing")) {
  // The drawing holds no text from users. In a sandboxed frame it would measure its labels before it had a size.
  whenOpen(details, () => {
    const srcdoc = JSON.parse(details.querySelector("script").textContent);
    const frame = add(details, "iframe", { title: "Porcupine's drawing", srcdoc });
    frame.addEventListener("load", () => {
      frame.style.height = `${frame.contentDocument.documentElement.offsetHeight + 80}px`;
    });
  });
}
addEventListener("hashchange", openLinkedRun);
openLinkedRun();
