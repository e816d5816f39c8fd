// Making elements. Text only ever enters the page as a text node or as an attribute's value.
'use strict';

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      node.addEventListener(name, value);
    } else if (value !== undefined) {
      node.setAttribute(name, value);
    }
  }
  node.append(...children);
  return node;
}

/** An attribute whose value is a function is a listener for the event of that name. */
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** `choices` are pairs of a value and its label. */
function picker(label, choices, change) {
  const select = html('select', {'aria-label': label, change});
  for (const [value, text] of choices) select.append(html('option', {value}, text));
  return select;
}

/** Opens a <details> element, and those around it. */
function unfold(details) {
  for (; details; details = details.parentElement.closest('details')) details.open = true;
}

/** Where the browser keeps its clipboard from the page, the text is left selected. */
function copyButton(code) {
  const button = html('button', {click: copy}, 'Copy');
  async function copy() {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = 'Copied';
    } catch {
      button.textContent = 'Selected';
    }
    setTimeout(() => button.textContent = 'Copy', 1500);
  }
  return button;
}

const GROUPED = new Intl.NumberFormat('en');

function counted(count, noun) {
  return `${GROUPED.format(count)} ${noun}${count === 1 ? '' : 's'}`;
}

const COMPACT = new Intl.NumberFormat('en', {notation: 'compact'});

/** In at most four characters, or as a power of ten. */
function compact(number) {
  if (number >= 1e12) return number.toExponential(0).replace('+', '');
  return number >= 1000 ? COMPACT.format(number) : String(Number(number.toPrecision(3)));
}

function percent(share) {
  const value = 100 * share;
  return `${value && value < 1 ? Number(value.toPrecision(2)) : value.toFixed(1)}%`;
}
