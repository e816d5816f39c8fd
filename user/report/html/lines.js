// Running counts.

const LINES_HEIGHT = 190;

/** Each of `lines` has a tint, a dash, the `steps` at which it rises by one, and an `end`. */
function drawRunningCounts(canvas, {lines, legend, countTitle, axisTitle}) {
  const across = linearScale(Math.max(1, ...lines.map(({end}) => end)), canvas.tickCount);
  const up = linearScale(Math.max(1, ...lines.map(({steps}) => steps.length)), 4);
  canvas.reserve(up.ticks.map(up.label), '');
  canvas.text(0, 7, countTitle, {class: 'quiet'});
  canvas.y = 26;
  const top = canvas.area(LINES_HEIGHT, across, axisTitle);
  const heightOf = count => top + (1 - up.place(count)) * LINES_HEIGHT;
  for (const tick of up.ticks) {
    const y = heightOf(tick);
    if (tick) canvas.add('line', {x1: canvas.left, x2: canvas.right, y1: y, y2: y, class: 'grid'});
    canvas.rowLabel(y, up.label(tick), {class: 'quiet'});
  }
  for (const line of lines) {
    // At most one step for each column of pixels.
    const corners = new Map(line.steps.map((at, i) => [Math.round(canvas.x(across, at)), i + 1]));
    const command = line.steps.length > 100 ? (x, y) => `L${x} ${y}` : (x, y) => `H${x}V${y}`;
    const path = [...corners].map(([x, count]) => command(x, heightOf(count).toFixed(1)));
    const end = canvas.x(across, line.end);
    canvas.curve(`M${canvas.left} ${heightOf(0)}${path.join('')}H${end}`, line);
    if (line.shape !== undefined) canvas.mark(end, heightOf(line.steps.length), line, 4.5);
  }
  canvas.legend(legend);
}
