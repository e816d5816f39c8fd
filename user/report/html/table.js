// The table of all trials: filters, a search, sorting and pages.

const PAGE_ROWS = 50;
const SEARCHED =
  'verdict subject fault generator finding name step effect object evidence said faults'.split(' ');
const COLLATOR = new Intl.Collator('en', {numeric: true});

/** Whether a trial holds the word. Trials share most of their texts, so each is tested once. */
function searchFor(word) {
  const answers = new Map();
  const holds = text =>
    answers.get(text) ?? answers.set(text, text.toLowerCase().includes(word)).get(text);
  return trial => String(trial.id) === word || SEARCHED.some(field => holds(trial[field]));
}

class TrialTable {
  constructor(section, report) {
    this.section = section;
    this.report = report;
    this.filter = {};  // fields of a trial, and the values that they must have
    this.sorted = this.shown = report.trials;
    this.start = 0;
    this.titles = new Map(report.verdicts.map(({name, title}) => [name, title]));
    this.columns = this.chooseColumns();
    this.search = html('input', {type: 'search', placeholder: 'Search', 'aria-label': 'Search'});
    this.search.addEventListener('input', () => this.refilter());
    this.pickers = this.makePickers();
    this.chips = html('span', {class: 'chips'});
    this.clear = html('button', {click: () => this.setFilter({})}, 'Clear');
    this.body = html('tbody');
    this.status = html('span', {role: 'status'});
    this.back = html('button', {click: () => this.turnTo(this.start - PAGE_ROWS)}, 'Previous');
    this.next = html('button', {click: () => this.turnTo(this.start + PAGE_ROWS)}, 'Next');
    const headings = this.columns.map(([field, title]) => this.heading(field, title));
    const head = html('thead', {}, html('tr', {}, ...headings));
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
      ['object', objectHeading], ['step', 'during']
    ];
    return columns.filter(
      ([field]) => field === 'campaign' ? campaigns.length > 1 : trials.some(t => t[field] !== ''));
  }

  makePickers() {
    const {campaigns, verdicts, trials, subject} = this.report;
    const subjects = [...groupBy(trials, 'subject').keys()].sort();
    const pickers = new Map();
    const add = (field, noun, choices) => {
      const change = ({target: {value}}) => {
        this.filter[field] = field === 'campaign' ? Number(value) : value;
        if (!value) delete this.filter[field];
        this.refilter();
      };
      pickers.set(field, picker(noun, [['', `any ${noun}`], ...choices], change));
    };
    add('campaign', 'campaign', campaigns.map(({index, label}) => [index, label]));
    add('verdict', 'verdict', verdicts.map(({name, title}) => [name, title]));
    add('subject', subject, subjects.map(name => [name, name]));
    pickers.get('campaign').hidden = campaigns.length === 1;
    return pickers;
  }

  heading(field, title) {
    const cell = html('th', {}, html('button', {click: () => this.sortBy(field, cell)}, title));
    return cell;
  }

  sortBy(field, cell) {
    const sign = cell.getAttribute('aria-sort') === 'ascending' ? -1 : 1;
    for (const other of cell.parentNode.children) other.removeAttribute('aria-sort');
    cell.setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
    const groups = groupBy(this.report.trials, field);
    const compare =
      typeof this.report.trials[0][field] === 'number' ? (a, b) => a - b : COLLATOR.compare;
    const keys = field === 'verdict' ? [...this.titles.keys()] : [...groups.keys()].sort(compare);
    if (sign < 0) keys.reverse();
    const blank = this.report.trials.filter(trial => trial[field] === '');
    this.sorted = keys.flatMap(key => groups.get(key)).concat(blank);
    this.refilter();
  }

  setFilter(filter) {
    this.filter = {...filter};
    this.search.value = '';
    this.refilter();
  }

  /** From elsewhere on the page. */
  reveal(filter) {
    this.setFilter(filter);
    this.section.scrollIntoView();
  }

  chip(field, value) {
    const click = () => {
      delete this.filter[field];
      this.refilter();
    };
    return html('button', {click, title: 'Remove this filter'}, `${field}: ${value} ×`);
  }

  refilter() {
    const wanted = Object.entries(this.filter);
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const tests =
      [...wanted.map(([field, value]) => trial => trial[field] === value), ...words.map(searchFor)];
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
    };
    const keydown = ({key}) => key === 'Enter' && toggle();
    const cells = this.columns.map(([field]) => html('td', {}, this.cell(trial, field)));
    const row = html('tr', {class: 'trial', tabindex: 0, click: toggle, keydown}, ...cells);
    return row;
  }

  detail(trial) {
    const {replay, objectHeading} = this.report.campaigns[trial.campaign];
    const list = html('dl');
    const add = (title, ...content) =>
      list.append(html('dt', {}, title), html('dd', {}, ...content));
    const command = html('code', {}, `${replay} ${trial.id}`);
    const finding = document.getElementById(`finding-${trial.campaign}-${trial.finding}`);
    if (trial.effect) add('the program', trial.effect);
    if (trial.evidence) add('evidence', trial.evidence);
    if (trial.said) add('it said', html('code', {}, trial.said));
    if (trial.object) add(objectHeading, trial.object);
    if (trial.faults) add('faults', trial.faults);
    if (trial.realism) add('realism', trial.realism);
    if (finding) {
      const link = {href: `#${finding.id}`, click: () => unfold(finding)};
      add('finding', html('a', link, finding.querySelector('.sentence').textContent));
    }
    if (replay) add('repeat it', command, ' ', copyButton(command));
    return html('tr', {class: 'detail'}, html('td', {colspan: this.columns.length}, list));
  }
}
