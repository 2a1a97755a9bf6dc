"use strict";
// This script draws one run on a time axis. Text only ever enters the page as text nodes.

const ROLES = {
  leader: "leader", follower: "in the ISR", out: "out of the ISR", deposed: "deposed leader",
  "silent-leader": "leader, not answering", silent: "not answering", down: "down", paused: "paused",
  active: "active controller", idle: "",
};
const GUTTER = 150, BAR = 18, CHART = 62, CHAR_WIDTH = 6.1;

function add(parent, tag, attributes = {}, text = "") {
  const inDrawing = tag === "svg" || parent instanceof SVGElement;
  const node = inDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

const integer = (n) => Math.round(n).toLocaleString("en-US");
const millis = (ms) => (ms >= 1000 ? `${+(ms / 1000).toFixed(1)} s` : `${+ms.toPrecision(2)} ms`);
const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const highest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

// roundUp returns 1, 2 or 5 times a power of ten.
function roundUp(n) {
  const decade = 10 ** Math.floor(Math.log10(n));
  return [1, 2, 5, 10].map((m) => m * decade).find((candidate) => candidate >= n * 0.999);
}

// packIntoRows spreads spans over a few rows, so that overlapping ones stay legible.
function packIntoRows(spans) {
  const rows = [];
  for (const span of spans) {
    const free = rows.find((row) => row.at(-1).to <= span.from);
    if (free) free.push(span);
    else if (rows.length < 5) rows.push([span]);
    else rows.at(-1).push(span);
  }
  return rows;
}

function laneSpans(lane, end) {
  return lane.segments.map(({ from, role, epoch }, i) => ({
    from, role, to: lane.segments[i + 1]?.from ?? end, label: ROLES[role] + (epoch >= 0 ? `, epoch ${epoch}` : ""),
  }));
}

// Drawing paints one view of the data, top to bottom.
class Drawing {
  constructor(svg, data, view, width) {
    Object.assign(this, { svg, data, view, width, y: 0 });
    svg.replaceChildren();
    this.back = add(svg, "g");
    this.bars("phase", data.phases, "phase");
    packIntoRows(data.faults).forEach((row, i) => this.bars(i ? "" : "faults", row, "fault"));
    this.y += 6;
    for (const lane of data.lanes) this.bars(lane.name, laneSpans(lane, data.to));
    this.y += 6;
    packIntoRows(data.lost).forEach((row, i) => this.bars(i ? "" : "lost writes", row, "lost"));
    this.writes();
    if (data.series.p50) this.latency();
    if (data.series.lag) this.lag();
    this.axis();
    svg.setAttribute("width", width);
    svg.setAttribute("height", this.y + 22);
  }

  x(time) {
    const share = (time - this.view.from) / (this.view.to - this.view.from);
    return GUTTER + Math.min(Math.max(share, 0), 1) * (this.width - GUTTER);
  }

  shows(span) { return span.to >= this.view.from && span.from <= this.view.to; }

  label(text, y) { add(this.svg, "text", { class: "label", x: 0, y }, clip(text, 23)); }

  bars(name, spans, role) {
    if (!spans.length) return;
    this.label(name, this.y + BAR / 2);
    const shown = spans.filter((s) => this.shows(s));
    for (const [i, span] of shown.entries()) {
      const x = this.x(span.from), width = this.x(span.to) - x, paint = `paint as-${role ?? span.role}`;
      if (width === 0 && span.to > span.from) continue;
      add(this.svg, "rect", { class: paint, x, y: this.y, width: Math.max(width - 1, 2), height: BAR, rx: 3 });
      const charsInside = Math.floor((width - 10) / CHAR_WIDTH);
      const charsBeside = (this.x(shown[i + 1]?.from ?? this.view.to) - x - width - 10) / CHAR_WIDTH;
      if (span.label.length > charsInside && span.label.length <= charsBeside) {
        add(this.svg, "text", { x: x + width + 5, y: this.y + BAR / 2 }, span.label);
        continue;
      }
      const text = span.label.length <= charsInside || charsInside > 6 ? clip(span.label, charsInside) : "";
      if (text) add(this.svg, "text", { class: paint, x: x + 6, y: this.y + BAR / 2 }, text);
    }
    this.y += BAR + 3;
  }

  // buckets returns the indexes of the series' buckets that are in view.
  buckets() {
    const { step, acked } = this.data.series;
    return [...acked.keys()].filter((i) => (i + 1) * step > this.view.from && i * step < this.view.to);
  }

  // chart reserves space for one chart, and returns the height at which a share of its scale lies.
  chart(name, keys, top, bottom) {
    const y = this.y + 14;
    this.y = y + CHART;
    this.label(name, y + 4);
    keys.forEach((key, i) => {
      add(this.svg, "rect", { class: `paint as-${key}`, x: 0, y: y + 17 + i * 14, width: 8, height: 8, rx: 2 });
      add(this.svg, "text", { x: 13, y: y + 21 + i * 14 }, key);
    });
    for (const [text, at] of [[top, y], [bottom, this.y]]) {
      add(this.back, "line", { class: "grid", x1: GUTTER, x2: this.width, y1: at, y2: at });
      add(this.svg, "text", { class: "end", x: GUTTER - 6, y: at === y ? at + 4 : at - 4 }, text);
    }
    return (share) => (y + CHART * (1 - share)).toFixed(1);
  }

  area(key, level, low, high) {
    const { step } = this.data.series;
    const boxes = this.buckets().filter((i) => high(i) > low(i)).map((i) => {
      const left = this.x(i * step).toFixed(1), right = this.x((i + 1) * step).toFixed(1);
      return `M${left} ${level(low(i))}V${level(high(i))}H${right}V${level(low(i))}Z`;
    });
    add(this.svg, "path", { class: `area as-${key}`, d: boxes.join("") });
  }

  // The burst that ends an outage would flatten all else, so the scale is a square root.
  writes() {
    const series = this.data.series, keys = ["acked", "refused", "unknown"];
    const sum = (i, layers) => keys.slice(0, layers).reduce((total, key) => total + series[key][i], 0) / series.step;
    const top = roundUp(Math.max(highest(this.buckets().map((i) => sum(i, 3))), 1));
    const level = this.chart("writes / s", keys, integer(top), "0");
    const scaled = (rate) => level(Math.sqrt(rate / top));
    keys.forEach((key, layer) => this.area(key, scaled, (i) => sum(i, layer), (i) => sum(i, layer + 1)));
  }

  latency() {
    const series = this.data.series, measured = this.buckets().filter((i) => series.p50[i] >= 0);
    const low = Math.floor(Math.log10(Math.max(Math.min(10, ...measured.map((i) => series.p50[i])), 0.01)));
    const high = Math.max(Math.ceil(Math.log10(highest(measured.map((i) => series.max[i])))), low + 1);
    const level = this.chart("latency", ["p50", "p99", "max"], millis(10 ** high), millis(10 ** low));
    for (const key of ["max", "p99", "p50"]) {
      const points = measured.map((i) => {
        const y = level(Math.max(Math.log10(series[key][i]) - low, 0) / (high - low));
        const command = i === measured[0] || series.p50[i - 1] < 0 ? "M" : "L";
        return `${command}${this.x((i + 0.5) * series.step).toFixed(1)} ${y}h0`;
      });
      add(this.svg, "path", { class: `curve as-${key}`, d: points.join("") });
    }
  }

  lag() {
    const { lag } = this.data.series, top = roundUp(Math.max(highest(this.buckets().map((i) => lag[i])), 10));
    const level = this.chart("consumer lag", [], integer(top), "0");
    this.area("lag", (n) => level(n / top), () => 0, (i) => lag[i]);
  }

  axis() {
    for (const fault of this.data.faults.filter((f) => this.shows(f))) {
      const x = this.x(fault.from), width = Math.max(this.x(fault.to) - x, 1);
      add(this.back, "rect", { class: "band", x, y: BAR + 3, width, height: this.y - BAR - 3 });
    }
    const step = roundUp((this.view.to - this.view.from) / Math.max((this.width - GUTTER) / 70, 2));
    for (let n = Math.ceil(this.view.from / step); n * step <= this.view.to; n++) {
      const x = this.x(n * step);
      add(this.back, "line", { class: "grid", x1: x, x2: x, y1: this.y, y2: this.y + 5 });
      const anchor = x > this.width - 20 ? "end" : "middle";
      add(this.svg, "text", { class: anchor, x, y: this.y + 14 }, `${+(n * step).toFixed(3)} s`);
    }
  }
}

// describe returns the tooltip for one moment.
function describe(data, time) {
  const covers = (span) => span.from <= time && time <= span.to;
  const { series } = data, i = Math.min(Math.floor(time / series.step), series.acked.length - 1);
  const spans = [...data.faults, ...data.lost].filter(covers).slice(0, 6);
  const lines = [`${time.toFixed(2)} s`, ...spans.map((span) => span.label)];
  for (const lane of data.lanes) {
    const label = laneSpans(lane, data.to).find(covers)?.label;
    if (label) lines.push(`${lane.name}: ${label}`);
  }
  const rates = ["acked", "refused", "unknown"].map((key) => `${integer(series[key][i] / series.step)} ${key}`);
  lines.push(`${rates.join(", ")} a second`);
  if (series.p50?.[i] >= 0) {
    lines.push(["p50", "p99", "max"].map((key) => `${key} ${millis(series[key][i])}`).join(", "));
  }
  if (series.lag) lines.push(`consumer lag ${integer(series.lag[i])}`);
  return lines.join("\n");
}
