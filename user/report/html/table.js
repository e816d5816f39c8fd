// The table of all trials: filters, a search, sorting and pages.

const PAGE_ROWS = 50;
const COLLATOR = new Intl.Collator('en', {numeric: true});

const FILTERED = 'campaign verdict subject generator finding error invocation range'.split(' ');

class TrialTable {
  constructor(section, report) {
    this.section = section;
    this.report = report;
    this.filter = {};  // fields of a trial, and the values that they must have
    this.order = '';   // the field that the rows are sorted by, after a minus if they descend
    this.changed = () => {};  // called when the reader has changed the view
    this.sorted = this.shown = report.trials;
    this.start = 0;
    this.titles = new Map(report.verdicts.map(({name, title}) => [name, title]));
    this.columns = this.chooseColumns();
    this.search = html('input', {type: 'search', placeholder: 'Search', 'aria-label': 'Search'});
    this.search.addEventListener('input', () => this.change({q: this.search.value}));
    this.pickers = this.makePickers();
    this.chips = html('span', {class: 'chips'});
    this.clear = html('button', {click: () => this.change({sort: this.order}, {})}, 'Clear');
    this.body = html('tbody');
    this.status = html('span', {role: 'status'});
    this.back = html('button', {click: () => this.turnTo(this.start - PAGE_ROWS)}, 'Previous');
    this.next = html('button', {click: () => this.turnTo(this.start + PAGE_ROWS)}, 'Next');
    this.headings =
      new Map(this.columns.map(([field, title]) => [field, this.heading(field, title)]));
    const head = html('thead', {}, html('tr', {}, ...this.headings.values()));
    section.tabIndex = -1;
    section.append(
      html(
        'div', {class: 'filters'}, this.search, ...this.pickers.values(), this.chips, this.clear),
      html('div', {class: 'scroll'}, html('table', {}, head, this.body)),
      html('div', {class: 'pager'}, this.status, this.back, this.next));
    this.refilter();
  }

  /** Those that any trial has something for. */
  chooseColumns() {
    const {campaigns, trials, subject, faultNoun, objectHeading} = this.report;
    const columns = [
      ['campaign', 'campaign'], ['id', 'trial'], ['name', 'name'], ['verdict', 'verdict'],
      ['subject', subject], ['fault', faultNoun], ['when', 'when'], ['generator', 'generator'],
      ['object', objectHeading]
    ];
    // A mutant's outcome says at which stage it failed.
    if (!campaigns.every(({isMisconf}) => isMisconf)) columns.push(['step', 'during']);
    if (campaigns.some(({isMisconf}) => isMisconf)) {
      columns.push(['effect', 'outcome'], ['said', 'message']);
    }
    return columns.filter(
      ([field]) => field === 'campaign' ? campaigns.length > 1 : trials.some(t => t[field] !== ''));
  }

  makePickers() {
    const {campaigns, verdicts, trials, subject} = this.report;
    const subjects = [...groupBy(trials, 'subject').keys()].sort();
    const pickers = new Map();
    const add = (field, noun, choices) => {
      const change = ({target: {value}}) => this.change({[field]: value});
      pickers.set(field, picker(noun, [['', `any ${noun}`], ...choices], change));
    };
    add('campaign', 'campaign', campaigns.map(({index, label}) => [index, label]));
    add('verdict', 'verdict', verdicts.map(({name, title}) => [name, title]));
    add('subject', subject, subjects.map(name => [name, name]));
    pickers.get('campaign').hidden = campaigns.length === 1;
    return pickers;
  }

  heading(field, title) {
    const click = () => this.change({sort: this.order === field ? `-${field}` : field});
    return html('th', {}, html('button', {click}, title));
  }

  /** The filters, the search as `q` and the order as `sort`. Each is a text, and none is empty. */
  get view() {
    const all = {...this.filter, q: this.search.value, sort: this.order};
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value));
  }

  /** A view may come from the address, so what the table does not know is ignored. */
  show(view) {
    const before = JSON.stringify(this.view);
    const fields = FILTERED.filter(field => String(view[field] ?? ''));
    const order = this.headings.has(view.sort?.replace(/^-/, '')) ? view.sort : '';
    this.filter = Object.fromEntries(fields.map(field => [field, String(view[field])]));
    if (this.search.value !== (view.q ?? '')) this.search.value = view.q ?? '';
    if (order !== this.order) this.sortBy(order);
    // Rows that are open stay so.
    if (JSON.stringify(this.view) !== before || this.search.value !== this.searched)
      this.refilter();
  }

  change(part, rest = this.view) {
    this.show({...rest, ...part});
    this.changed();
  }

  sortBy(order) {
    const {trials} = this.report;
    const field = order.replace(/^-/, '');
    this.order = order;
    this.sorted = trials;
    for (const cell of this.headings.values()) cell.removeAttribute('aria-sort');
    if (!order) return;
    this.headings.get(field).setAttribute(
      'aria-sort', order === field ? 'ascending' : 'descending');
    const groups = groupBy(trials, field);
    const compare = typeof trials[0][field] === 'number' ? (a, b) => a - b : COLLATOR.compare;
    const keys = field === 'verdict' ? [...this.titles.keys()] : [...groups.keys()].sort(compare);
    if (order !== field) keys.reverse();
    const blank = trials.filter(trial => trial[field] === '');
    this.sorted = keys.flatMap(key => groups.get(key)).concat(blank);
  }

  chip(field, value) {
    const click = () => this.change({[field]: ''});
    return html('button', {click, title: 'Remove this filter'}, `${field}: ${value} ×`);
  }

  refilter() {
    const wanted = Object.entries(this.filter);
    const words = (this.searched = this.search.value).split(/\s+/).filter(Boolean);
    const tests = [
      ...wanted.map(([field, value]) => trial => String(trial[field]) === value),
      ...words.map(word => searchFor(word, this.report))
    ];
    this.shown = tests.reduce((trials, test) => trials.filter(test), this.sorted);
    for (const [field, select] of this.pickers) select.value = this.filter[field] ?? '';
    const others = wanted.filter(([field]) => !this.pickers.has(field));
    this.chips.replaceChildren(...others.map(([field, value]) => this.chip(field, value)));
    this.clear.disabled = !tests.length;
    this.turnTo(0);
  }

  turnTo(start) {
    const page = this.shown.slice(start, start + PAGE_ROWS);
    const matching = counted(this.shown.length, 'trial');
    this.start = start;
    this.body.replaceChildren(...page.map(trial => this.row(trial)));
    this.status.textContent =
      page.length ? `${start + 1} to ${start + page.length} of ${matching}` : 'No trial matches.';
    this.back.disabled = !start;
    this.next.disabled = start + PAGE_ROWS >= this.shown.length;
  }

  cell(trial, field) {
    if (field === 'campaign') return this.report.campaigns[trial.campaign].label;
    if (field === 'object') return html('div', {}, trial.object);
    if (field === 'said') return html('div', {}, `${trial.said} ${trial.next}`.trim());
    if (field !== 'verdict') return String(trial[field]);
    return html('span', {class: `verdict ${trial.verdict}`}, this.titles.get(trial.verdict));
  }

  row(trial) {
    const toggle = () => {
      const open = row.nextElementSibling?.matches('.detail');
      if (open) {
        row.nextElementSibling.remove();
      } else {
        row.after(this.detail(trial));
      }
      row.setAttribute('aria-expanded', String(!open));
    };
    const cells =
      this.columns.map(([field]) => html('td', {class: `of-${field}`}, this.cell(trial, field)));
    const row = html(
      'tr', {class: 'trial', tabindex: 0, 'aria-expanded': false, ...pressable(toggle)}, ...cells);
    return row;
  }

  detail(trial) {
    const {replay, objectHeading} = this.report.campaigns[trial.campaign];
    const list = html('dl');
    const add = (title, ...content) =>
      list.append(html('dt', {}, title), html('dd', {}, ...content));
    const command = html('code', {}, `${replay} ${trial.id}`);
    const headline = headlineOf(findingId(trial));
    if (trial.effect) add('the program', trial.effect);
    if (trial.evidence) add('evidence', trial.evidence);
    if (trial.said && trial.said !== trial.evidence) add('it said', html('code', {}, trial.said));
    if (trial.next) add('and then', html('code', {}, trial.next));
    if (trial.object) add(objectHeading, trial.object);
    if (trial.place) add('at', html('code', {}, trial.place));
    if (trial.faults) add('faults', trial.faults);
    if (trial.realism) add('realism', trial.realism);
    if (headline) add('finding', html('a', {href: `#${findingId(trial)}`}, headline));
    if (replay) add('repeat it', command, ' ', copyButton(command));
    return html('tr', {class: 'detail'}, html('td', {colspan: this.columns.length}, list));
  }
}
