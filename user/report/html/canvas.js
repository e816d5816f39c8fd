// One SVG that is drawn from the top down: its scales, axes, marks and legend.

const RULER = document.createElement('canvas').getContext('2d');
RULER.font = `11px ${getComputedStyle(document.body).fontFamily}`;

function textWidth(text) {
  return RULER.measureText(text).width;
}

function shortened(text, room) {
  if (textWidth(text) <= room) return text;
  const letters = [...text].slice(0, 80);
  while (letters.length > 1 && textWidth(letters.join('') + '…') > room) letters.pop();
  return letters.join('') + '…';
}

/** A scale places a value between 0 and 1, and has about `count` ticks. */
function linearScale(most, count, label = compact, leastStep = 1) {
  const rough = Math.max(most / count, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map(factor => factor * power).find(size => size >= rough * 0.999);
  // It ends on a tick, unless that would leave much of it empty.
  const end = Math.max(step, most, step * Math.round(most / step));
  const ticks = Array.from({length: Math.floor(end / step + 1e-9) + 1}, (_, i) => i * step);
  return {ticks, label, place: value => value / end};
}

function shareScale(most, count) {
  return linearScale(most, count, share => `${Number((100 * share).toFixed(1))}%`, 0.001);
}

/** Logarithmic, with a place for 0 before the 1. */
function logScale(most, count) {
  const needed = Math.max(1, Math.ceil(Math.log10(most)));
  const step = Math.ceil(needed / count);
  const steps = Math.ceil(needed / step);
  const ticks = [0, ...Array.from({length: steps + 1}, (_, i) => 10 ** (i * step))];
  const place = value => value && (Math.log10(value) / step + 0.5) / (steps + 0.5);
  return {ticks, label: compact, place};
}

// Of radius 1, around the origin.
const SHAPES = [
  'M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0z',
  'M0-1.25L1.2 .9H-1.2z',
  'M-.9-.9H.9V.9H-.9z',
  'M0-1.3L1.2 0L0 1.3L-1.2 0z',
  'M0 1.25L1.2-.9H-1.2z',
  'M-.4-1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2V-.4H-.4z',
  'M1.25 0L-.9 1.2V-1.2z',
  'M-.4-1.2H.4V1.2H-.4z',
  'M-1.25 0L.9 1.2V-1.2z',
  'M-1.2-.4H1.2V.4H-1.2z',
];
const DASHES = ['none', '6 3', '2 2', '9 3 2 3', '12 4'];

class Canvas {
  /** `choose` is given the filter of a cell or mark that was clicked. */
  constructor(width, choose) {
    this.root = svg('svg');
    this.width = width;
    this.choose = choose;
    this.y = 0;
    this.left = 0;
    this.right = width - 16;
    this.tickCount = width < 420 ? 4 : 5;
  }

  add(tag, attributes, parent = this.root) {
    return parent.appendChild(svg(tag, attributes));
  }

  /** `y` is the middle of the line. */
  text(x, y, text, attributes = {}, parent = this.root) {
    this.add('text', {x, y: y + 4, ...attributes}, parent).append(text);
  }

  /** A group that tells its `tip` on hover, and filters the table of trials when it is pressed. */
  target({tip, filter}) {
    const button = {class: 'hit', role: 'button', ...pressable(() => this.choose(filter))};
    const group = this.add('g', filter ? button : {});
    this.add('title', {}, group).append(tip);
    return group;
  }

  mark(x, y, {tint, shape}, radius, parent = this.root) {
    const d = SHAPES[shape % SHAPES.length];
    const transform = `translate(${x} ${y}) scale(${radius})`;
    this.add(
      'path', {d, transform, class: `mark ${tint}`, 'vector-effect': 'non-scaling-stroke'}, parent);
  }

  curve(d, {tint, dash}) {
    this.add('path', {d, class: `curve ${tint}`, 'stroke-dasharray': DASHES[dash % DASHES.length]});
  }

  /** Keeps the left margin for these labels, and for the axis's title. */
  reserve(labels, title) {
    const widest = labels.reduce((most, label) => Math.max(most, textWidth(label)), 0);
    this.left = Math.min(Math.max(widest, textWidth(title)), this.width * 0.36) + 10;
  }

  rowLabel(y, label, attributes = {}) {
    const text = shortened(label, this.left - 9);
    const parent = text === label ? this.root : this.target({tip: label, filter: undefined});
    this.text(this.left - 8, y, text, {'text-anchor': 'end', ...attributes}, parent);
  }

  x(scale, value) {
    return this.left + scale.place(value) * (this.right - this.left);
  }

  /** Draws the grid of an area of that height and the axis under it. Returns the area's top. */
  area(height, scale, title) {
    const top = this.y;
    const bottom = top + height;
    const centred = {'text-anchor': 'middle', class: 'quiet'};
    for (const tick of scale.ticks) {
      const x = this.x(scale, tick);
      this.add('line', {x1: x, x2: x, y1: top, y2: bottom + 3, class: 'grid'});
      this.text(x, bottom + 12, scale.label(tick), centred);
    }
    this.add('line', {x1: this.left, x2: this.right, y1: bottom, y2: bottom, class: 'axis'});
    const middle = Math.min((this.left + this.right) / 2, this.width - textWidth(title) / 2);
    this.text(middle, bottom + 28, title, centred);
    this.y = bottom + 40;
    return top;
  }

  /** The same for an area of labelled rows, each `pitch` high. */
  rows(labels, pitch, scale, {rowTitle, axisTitle}) {
    this.reserve(labels, rowTitle);
    this.rowLabel(this.y + 7, rowTitle, {class: 'quiet'});
    this.y += 16;
    const top = this.area(labels.length * pitch + 4, scale, axisTitle);
    labels.forEach((label, row) => this.rowLabel(top + (row + 0.5) * pitch, label));
    return top;
  }

  /** Each key has a label and a tint, and a shape or a dash unless it stands for an area. */
  legend(keys) {
    let x = 0;
    for (const key of keys) {
      const label = shortened(key.label, this.width - 34);
      const swatch = key.dash === undefined ? 15 : 30;
      if (x && x + swatch + textWidth(label) > this.width) {
        x = 0;
        this.y += 18;
      }
      const y = this.y + 9;
      if (key.dash !== undefined) {
        this.curve(`M${x} ${y}h25`, key);
      } else {
        this.mark(x + 6, y, {shape: 2, ...key}, 4.5);
      }
      this.text(x + swatch, y, label, {class: 'legend'});
      x += swatch + textWidth(label) + 12;
    }
    this.y += 20;
  }

  finish(title) {
    const {width, y: height} = this;
    const viewBox = `0 0 ${width} ${height}`;
    const cells = [...this.root.querySelectorAll('.hit')];
    const role = cells.length ? 'group' : 'img';
    moveWithArrows(cells);
    return filled(this.root, {width, height, viewBox, role, 'aria-label': title}, []);
  }
}
