// The section of plots: which are shown, and for which campaigns.

class Gallery {
  /** `choose` is given the filter of a cell or mark that was clicked. */
  constructor(section, report, choose) {
    this.report = report;
    this.choose = choose;
    this.figures = new Map();  // by the grid that they are in
    const first = [verdictShares, findingsOverTime];
    const last = [validity, cost];
    const made = makers => makers.map(make => make(report));
    const grid = section.appendChild(html('div', {class: 'gallery'}));
    if (report.trials.length) {
      grid.before(html(
        'p', {class: 'lead'},
        'Click a cell, bar or mark to see its trials; or use Tab, the arrow keys and Enter.'));
    }
    if (report.campaigns.length > 1) {
      this.fill(grid, made([...first, failureRates, trialsByCall, corruptionByCall, ...last]));
      this.addPair(section);
    } else {
      const own = report.campaigns.flatMap(
        campaign => CAMPAIGN_PLOTS.map(make => make(report, campaign, campaign.trials)));
      this.fill(grid, [...made(first), ...own, ...made([corruptionByCall, trialsByCall, ...last])]);
    }
    addEventListener('resize', () => this.fit());
  }

  /** Two of the campaigns side by side, at the reader's choice. */
  addPair(section) {
    const {report} = this;
    const grid = html('div', {class: 'gallery'});
    const choices = report.campaigns.map(({index, label}) => [index, label]);
    const show = () => {
      const pair = pickers.map(({value}) => report.campaigns[value]);
      const plots = CAMPAIGN_PLOTS.flatMap(make => pair.map(campaign => {
        const alike = pair.filter(({subjectNoun}) => subjectNoun === campaign.subjectNoun);
        const plot = make(report, campaign, alike.flatMap(({trials}) => trials));
        return plot && {...plot, title: `${plot.title}: ${campaign.label}`};
      }));
      this.fill(grid, [differenceMap(report, pair), ...plots]);
    };
    const pickers = ['First', 'Second'].map(word => picker(`${word} campaign`, choices, show));
    pickers[1].value = 1;
    const controls = html('div', {class: 'pickers'}, pickers[0], 'against', pickers[1]);
    section.append(html('h3', {}, 'Side by side'), controls, grid);
    show();
  }

  fill(grid, plots) {
    const figures = plots.filter(Boolean).map(plot => new Figure(plot, this.choose));
    grid.replaceChildren(...figures.map(({root}) => root));
    this.figures.set(grid, figures);
    this.fit();
  }

  /** Measures all before it draws any, so that the page is laid out once. */
  fit() {
    const figures = [...this.figures.values()].flat();
    const widths = figures.map(({frame}) => frame.clientWidth);
    figures.forEach((figure, index) => figure.fit(widths[index]));
  }
}
