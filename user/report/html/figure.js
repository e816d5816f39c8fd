// A plot's frame: its caption, its width, how many rows it shows, and saving it as a file.

const FIRST_ROWS = 20;
const MOST_ROWS = 1000;
const PAINT = ['fill', 'stroke', 'stroke-width', 'stroke-linejoin'];

/** With the colours written out and a title on top, so that any viewer shows it as it is here. */
function standalone(picture, title) {
  const copy = picture.cloneNode(true);
  const copies = copy.querySelectorAll('*');
  picture.querySelectorAll('*').forEach((node, index) => {
    const style = getComputedStyle(node);
    for (const name of PAINT) copies[index].setAttribute(name, style.getPropertyValue(name));
    for (const name of ['class', 'role', 'tabindex']) copies[index].removeAttribute(name);
  });
  const {color, backgroundColor, fontFamily} = getComputedStyle(picture.closest('figure'));
  const width = Math.max(picture.width.baseVal.value, 1.4 * textWidth(title)) + 32;
  const height = picture.height.baseVal.value + 56;
  const viewBox = `0 0 ${width} ${height}`;
  const heading = {x: 16, y: 26, fill: color, 'font-size': 13, 'font-weight': 'bold'};
  return svg(
    'svg', {width, height, viewBox, 'font-family': fontFamily, 'font-size': 11},
    svg('rect', {width, height, fill: backgroundColor}), svg('text', heading, title),
    filled(copy, {x: 16, y: 40}, []));
}

function savePicture(picture, title, name) {
  const text = new XMLSerializer().serializeToString(standalone(picture, title));
  const href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
  html('a', {href, download: `${name}.svg`}).click();
}

/** A plot has a name, a title, a caption, its `draw` function and what that function takes. */
class Figure {
  constructor(plot, choose) {
    this.plot = plot;
    this.choose = choose;
    this.limit = FIRST_ROWS;
    this.width = 0;
    this.frame = html('div', {class: 'plot'});
    const save = () => savePicture(this.frame.firstChild, plot.title, plot.name);
    const words = html('div', {}, html('b', {}, plot.title), html('small', {}, plot.caption));
    const caption = html('figcaption', {}, words, html('button', {click: save}, 'Save SVG'));
    this.root = html('figure', {'data-plot': plot.name}, caption, this.frame);
    if (plot.rows?.length > FIRST_ROWS + 4) {
      this.root.append(this.moreButton());
    } else {
      this.limit = MOST_ROWS;
    }
  }

  moreButton() {
    const count = this.plot.rows.length;
    const click = event => {
      this.limit = MOST_ROWS;
      this.draw();
      event.target.remove();
    };
    const amount = count > MOST_ROWS ? `${MOST_ROWS} of` : 'all';
    return html('button', {click}, `Show ${amount} ${count} rows`);
  }

  draw() {
    const canvas = new Canvas(this.width, this.choose);
    this.plot.draw(canvas, {...this.plot, rows: this.plot.rows?.slice(0, this.limit)});
    this.frame.replaceChildren(canvas.finish(this.plot.title));
  }

  /** Plots are drawn for their width and not scaled, so that text keeps its size. */
  fit(width) {
    if (width === this.width || !width) return;
    this.width = width;
    this.draw();
  }
}
