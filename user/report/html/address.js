// Keeps the address and the browser's history in step with the page, so that links, Back and
// reloading work. A view of the table is a query, as in "#trials?verdict=crash&q=open".

const VIEW_PREFIX = '#trials?';

function viewAddress(view) {
  const query = String(new URLSearchParams(view));
  return query ? VIEW_PREFIX + query : '#trials';
}

class Address {
  constructor(table) {
    this.table = table;
    this.origins = new Map();  // what led away from each address, and where it was in the window
    table.changed = () => history.replaceState({view: table.view}, '', viewAddress(table.view));
    addEventListener('popstate', () => this.follow(!history.state));
    addEventListener('click', ({target}) => {
      const link = target instanceof Element && target.closest('a:not([download])');
      if (!link) return;
      // The address may not change, but the finding must still unfold.
      if (link.getAttribute('href') === location.hash) this.unfold();
      this.leaveBy(link);
    }, {capture: true});
  }

  leaveBy(node) {
    this.origins.set(location.hash, {node, top: node.getBoundingClientRect().top});
  }

  /** The browser returns to an offset, which is another place once a finding has unfolded. */
  returnToOrigin() {
    const {node, top} = this.origins.get(location.hash) ?? {};
    this.origins.delete(location.hash);
    if (!node?.isConnected) return;
    node.focus({preventScroll: true});
    if (node.closest('nav')) return;
    requestAnimationFrame(() => scrollBy(0, node.getBoundingClientRect().top - top));
  }

  /** From elsewhere on the page. */
  showTrials(view) {
    this.leaveBy(document.activeElement);
    const address = viewAddress(view);
    history[address === location.hash ? 'replaceState' : 'pushState']({view}, '', address);
    this.follow(true);
  }

  unfold() {
    const target = document.getElementById(location.hash.slice(1));
    unfold(target?.closest('details'));
    return target;
  }

  /** `isNew` is false after Back and Forward. */
  follow(isNew) {
    const {table} = this;
    const isView = location.hash.startsWith(VIEW_PREFIX);
    const query = new URLSearchParams(location.hash.slice(VIEW_PREFIX.length));
    // Each entry of the history keeps the table's view, whichever part of the page it is at.
    table.show(isView ? Object.fromEntries(query) : history.state?.view ?? table.view);
    history.replaceState({view: table.view}, '');
    const target = isView ? table.section : this.unfold();
    if (!isNew) {
      this.returnToOrigin();
      return;
    }
    target?.scrollIntoView();
    if (isView) target.focus({preventScroll: true});
  }
}
