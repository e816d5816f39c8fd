// A grid of shaded cells, each with its figure in it.

const CELL_HEIGHT = 20;

/**
 * A finding shows even where it is rare. No cell is half dark, where neither dark nor light text
 * could be read on it.
 */
function opacityOf(shade, tint) {
  const faintest = tint === 'warm' ? 0.28 : 0.12;
  return shade < 0.6 ? faintest + (0.55 - faintest) * shade / 0.6 : 0.65 + 0.35 * shade;
}

/** Level if they fit, on two lines if need be; else upright. */
function drawColumnLabels(canvas, labels, pitch) {
  const split = labels.map(label => textWidth(label) < pitch - 4 ? [label] : label.split(' '));
  const level =
    split.every(lines => lines.length < 3 && lines.every(l => textWidth(l) < pitch - 2));
  const upright = labels.map(label => shortened(label, 120));
  canvas.y += level ? 13 * Math.max(...split.map(lines => lines.length)) + 5 :
                      Math.max(...upright.map(textWidth)) + 8;
  labels.forEach((_, column) => {
    const x = canvas.left + (column + 0.5) * pitch;
    if (level) {
      split[column].reverse().forEach(
        (line, up) => canvas.text(x, canvas.y - 10 - 13 * up, line, {'text-anchor': 'middle'}));
    } else {
      canvas.text(
        0, 0, upright[column], {transform: `translate(${x} ${canvas.y - 5}) rotate(-90)`});
    }
  });
}

function drawCell(canvas, x, y, pitch, cell) {
  const box = {x: x + 1, y: y + 1, width: pitch - 2, height: CELL_HEIGHT - 2, rx: 2};
  if (!cell) {
    canvas.add('rect', {...box, class: 'blank'});
    return;
  }
  const group = canvas.target(cell);
  const style = {'text-anchor': 'middle', class: cell.shade < 0.6 ? undefined : 'reversed'};
  canvas.add(
    'rect', {...box, class: `solid ${cell.tint}`, 'fill-opacity': opacityOf(cell.shade, cell.tint)},
    group);
  if (textWidth(cell.text) > pitch - 3) {
    Object.assign(style, {textLength: pitch - 4, lengthAdjust: 'spacingAndGlyphs'});
  }
  canvas.text(x + pitch / 2, y + CELL_HEIGHT / 2, cell.text, style, group);
}

function drawRamp(canvas, {tint, label}) {
  const y = canvas.y + 9;
  canvas.text(0, y, '0', {class: 'quiet'});
  for (let step = 0; step <= 4; step++) {
    const box = {x: 11 + 11 * step, y: y - 5, width: 10, height: 10};
    canvas.add('rect', {...box, class: `solid ${tint}`, 'fill-opacity': opacityOf(step / 4, tint)});
  }
  canvas.text(70, y, '100', {class: 'quiet'});
  canvas.text(97, y, shortened(label, canvas.width - 97), {class: 'legend'});
  canvas.y += 17;
}

/**
 * `cell(row, column)` is given one of `rows` and one of `columns`, which have a title each. It
 * returns nothing, or a text, a tint, a shade from 0 to 1, a tip and a filter.
 */
function drawHeatMap(canvas, {rows, columns, cell, rowTitle, columnTitle, ramps}) {
  canvas.reserve(rows, rowTitle);
  const pitch =
    Math.min((canvas.width - canvas.left) / columns.length, Math.max(110, canvas.width / 5));
  const middle = canvas.left + pitch * columns.length / 2;
  canvas.text(middle, 7, columnTitle, {'text-anchor': 'middle', class: 'quiet'});
  canvas.y = 16;
  drawColumnLabels(canvas, columns.map(({title}) => title), pitch);
  canvas.rowLabel(canvas.y - 10, rowTitle, {class: 'quiet'});
  for (const row of rows) {
    canvas.rowLabel(canvas.y + CELL_HEIGHT / 2, row);
    columns.forEach(
      (column, i) => drawCell(canvas, canvas.left + i * pitch, canvas.y, pitch, cell(row, column)));
    canvas.y += CELL_HEIGHT;
  }
  canvas.y += 8;
  for (const ramp of ramps) drawRamp(canvas, ramp);
}
