// Makes what can be clicked work from the keyboard too.

/** The listeners by which a click, Enter and Space all do one thing. */
function pressable(action) {
  const keydown = event => {
    if (event.key !== 'Enter' && event.key !== ' ') return;
    event.preventDefault();
    action();
  };
  return {click: action, keydown};
}

const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1]
};

function centreOf(node) {
  const {x, y, width, height} = node.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

/** Left and right keep to the order of the cells, so that they reach marks that lie on others. */
function neighbour(cells, from, [across, down]) {
  if (across) return cells[cells.indexOf(from) + across];
  const [x, y] = centreOf(from);
  const ahead = cells.map(cell => {
    const [otherX, otherY] = centreOf(cell);
    return {cell, along: Math.round((otherY - y) * down), aside: Math.abs(otherX - x)};
  });
  return ahead.filter(({along}) => along > 0)
    .sort((a, b) => a.along - b.along || a.aside - b.aside)[0]
    ?.cell;
}

/**
 * Tab stops at one of the cells, of which a plot may have hundreds. The arrows lead to the rest.
 */
function moveWithArrows(cells) {
  let stop = cells[0];
  const focus = ({target}) => {
    stop.setAttribute('tabindex', -1);
    (stop = target).setAttribute('tabindex', 0);
  };
  const keydown = event => {
    if (!(event.key in ARROWS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    neighbour(cells, event.target, ARROWS[event.key])?.focus();
  };
  for (const cell of cells) filled(cell, {tabindex: cell === stop ? 0 : -1, focus, keydown}, []);
}
