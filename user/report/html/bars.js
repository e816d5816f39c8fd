// Level bars, side by side or stacked.

/**
 * Each of `rows` has a label and bars. A bar has a text and parts; a part has a value, a tint, a
 * tip and a filter, and may be thin. `scale` is one of the functions that make scales.
 */
function drawBars(canvas, plot) {
  const {rows, legend} = plot;
  const bars = rows.flatMap(row => row.bars);
  const lengthOf = bar => bar.parts.reduce((sum, {value}) => sum + value, 0);
  const perRow = rows.reduce((most, row) => Math.max(most, row.bars.length), 1);
  const thickness = perRow > 1 ? 12 : 14;
  const pitch = perRow * thickness + 6;
  const longest = bars.reduce((most, bar) => Math.max(most, lengthOf(bar)), 0);
  const scale = plot.scale(longest, canvas.tickCount);
  canvas.right -= bars.reduce((most, {text}) => Math.max(most, textWidth(text) - 10), 0);
  const top = canvas.rows(rows.map(({label}) => label), pitch, scale, plot);
  rows.forEach((row, index) => row.bars.forEach((bar, place) => {
    const y = top + index * pitch + 3 + place * thickness;
    let start = 0;
    for (const part of bar.parts.filter(({value}) => value)) {
      const x = canvas.x(scale, start);
      const width = Math.max(canvas.x(scale, start += part.value) - x - 0.75, 1.5);
      const inset = part.thin ? 3 : 0;
      const box =
        {x, y: y + inset, width, height: thickness - 1 - 2 * inset, class: `solid ${part.tint}`};
      canvas.add('rect', box, canvas.target(part));
    }
    canvas.text(canvas.x(scale, start) + 4, y + thickness / 2 - 1, bar.text, {class: 'quiet'});
  }));
  canvas.legend(legend);
}
