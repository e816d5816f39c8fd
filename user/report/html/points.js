// Marks along labelled rows.

/**
 * Each of `points` has a row, a value, a tip, a filter, perhaps a weight, and the index of its key
 * in `legend`. Each key has a lane of its own within a row, so that no mark hides another kind.
 */
function drawPoints(canvas, plot) {
  const {rows, legend} = plot;
  const places = new Map(rows.map((row, index) => [row, index]));
  const points = plot.points.filter(({row}) => places.has(row));
  const largest = points.reduce((most, {value}) => Math.max(most, value), 0);
  const scale = plot.scale(largest, canvas.tickCount);
  const lane = Math.min(4, 30 / legend.length);
  const pitch = 16 + lane * legend.length;
  const top = canvas.rows(rows, pitch, scale, plot);
  rows.forEach((_, index) => {
    const y = top + index * pitch;
    canvas.add('line', {x1: canvas.left, x2: canvas.right, y1: y, y2: y, class: 'grid'});
  });
  for (const point of points) {
    const y =
      top + (places.get(point.row) + 0.5) * pitch + (point.key - (legend.length - 1) / 2) * lane;
    const radius = point.weight ? Math.min(3 + Math.log10(point.weight), 5.5) : 4.5;
    canvas.mark(canvas.x(scale, point.value), y, legend[point.key], radius, canvas.target(point));
  }
  canvas.legend(legend);
}
