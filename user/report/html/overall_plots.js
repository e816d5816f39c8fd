// The plots that show all campaigns at once, and those of generated errorloads. Each function
// returns nothing if there is nothing to show.

function campaignKeys(campaigns) {
  return campaigns.map(({label, tint, index}) => ({label, tint, shape: index}));
}

function areaKeys(campaigns) {
  return campaigns.map(({label, tint}) => ({label, tint}));
}

function callCampaigns(report) {
  return report.campaigns.filter(({plotsFailures}) => plotsFailures);
}

function verdictShares(report) {
  const {campaigns} = report;
  const tallies = campaigns.map(({trials}) => groupBy(trials, 'verdict'));
  const barOf = (verdict, {index, label, tint, trials}) => {
    const count = sizeOf(tallies[index], [verdict]);
    const value = count && count / trials.length;
    const tip = `${label}, ${verdict.title}: ${counted(count, 'trial')}`;
    const filter = {campaign: index, verdict: verdict.name};
    if (campaigns.length === 1) tint = kindOf(verdict).tint;
    return {text: percent(value), parts: [{value, tint, tip, filter}]};
  };
  return report.trials.length && {
    name: 'verdict-shares',
    title: 'Verdict shares',
    caption: 'How the trials ended.',
    draw: drawBars,
    rows: report.verdicts.map(
      verdict => ({label: verdict.title, bars: campaigns.map(one => barOf(verdict, one))})),
    scale: shareScale,
    rowTitle: 'verdict',
    axisTitle: 'share of all trials',
    legend: campaigns.length === 1 ? kindsAmong(report.verdicts) : areaKeys(campaigns),
  };
}

function findingsOverTime(report) {
  const lines = report.campaigns.map(({label, tint, index, trials}) => {
    const firsts = new Map();
    trials.forEach(
      ({finding}, at) => finding && !firsts.has(finding) && firsts.set(finding, at + 1));
    return {label, tint, dash: index, end: trials.length, steps: [...firsts.values()]};
  });
  return lines.some(({steps}) => steps.length) && {
    name: 'findings-over-trials',
    title: 'Findings against trials spent',
    caption: 'The running count, in the order of the plan.',
    draw: drawRunningCounts,
    lines,
    legend: lines,
    countTitle: 'findings',
    axisTitle: 'trials spent',
  };
}

/** A mark for each campaign and call. `measure` is given its trials by verdict. */
function pointsByCall(report, measure) {
  const campaigns = callCampaigns(report);
  const points =
    campaigns.flatMap(({bySubject, label, index}, key) => [...bySubject].map(([subject, row]) => {
      const {value, text} = measure(row);
      const filter = {campaign: index, subject};
      return {row: subject, key, value, tip: `${label}, ${subject}: ${text}`, filter};
    }));
  const measured = points.filter(({value}) => !Number.isNaN(value));
  const rows = [...new Set(measured.sort((a, b) => b.value - a.value).map(({row}) => row))];
  return {
    draw: drawPoints,
    points: measured,
    rows,
    legend: campaignKeys(campaigns),
    rowTitle: 'call'
  };
}

function failureRates(report) {
  const plot = pointsByCall(report, row => {
    const [failed, tested] = [sizeOf(row, report.failures), sizeOf(row, report.tests)];
    return {value: failed / tested, text: `${failed} of ${counted(tested, 'trial')}`};
  });
  return plot.legend.length > 1 && plot.rows.length && {
    ...plot,
    name: 'failure-rate',
    title: 'Failure rate of each call',
    caption: 'A failure is any difference from the golden run.',
    scale: shareScale,
    axisTitle: 'share of the trials whose fault fired',
  };
}

function trialsByCall(report) {
  const plot =
    pointsByCall(report, row => ({value: sizeOf(row), text: counted(sizeOf(row), 'trial')}));
  return plot.rows.length && {
    ...plot,
    name: 'trials-by-call',
    title: 'Trials for each call',
    caption: 'Where the effort went.',
    scale: logScale,
    axisTitle: 'trials (log scale)',
  };
}

function corruptionByCall(report) {
  const verdict = 'silent_corruption';
  const campaigns = callCampaigns(report);
  const subjects = worstFirst(report, report.trials.filter(t => t.verdict === verdict), 'subject');
  const barOf = (subject, {bySubject, index, label, tint}) => {
    const value = sizeOf(bySubject.get(subject), [{name: verdict}]);
    const tip = `${label}, ${subject}: ${counted(value, 'trial')}`;
    const filter = {campaign: index, subject, verdict};
    return {text: compact(value), parts: [{value, tint, tip, filter}]};
  };
  return subjects.length && {
    name: 'corruption-by-call',
    title: 'Silent corruption from each call',
    caption: 'The trials that reported success and gave a wrong result.',
    draw: drawBars,
    rows: subjects.map(label => ({label, bars: campaigns.map(one => barOf(label, one))})),
    scale: linearScale,
    rowTitle: 'call',
    axisTitle: 'trials',
    legend: areaKeys(campaigns),
  };
}

/** Of two campaigns, as SyscaLLM sets a model against its random baseline. */
function differenceMap(report, pair) {
  const cell = (subject, verdict) => {
    const rows = pair.map(({bySubject}) => bySubject.get(subject));
    const shares = rows.map(row => sizeOf(row, [verdict]) / sizeOf(row, report.tests));
    const gap = shares[0] - shares[1] || 0;
    const brief = share => share && share < 0.01 ? '<1' : (100 * share).toFixed(0);
    const spell = (share, print) => Number.isNaN(share) ? '–' : print(share);
    const tips = pair.map(({label}, i) => `${label} ${spell(shares[i], percent)}`);
    return shares.some(share => share) && {
      text: shares.map(share => spell(share, brief)).join(' | '),
      shade: Math.abs(gap),
      tint: gap > 0 ? 'cool' :
        gap < 0     ? 'warm' :
                      'neutral',
      tip: `${subject}, ${verdict.title}: ${tips.join(', ')}`,
      filter: {subject, verdict: verdict.name},
    };
  };
  return report.failures.length && {
    name: 'difference',
    title: `${pair[0].label} against ${pair[1].label}`,
    caption:
      `The percentage of the row's trials in the first, then in the second; a dash for no trials.`,
    draw: drawHeatMap,
    rows: worstFirst(report, pair.flatMap(({trials}) => trials), 'subject'),
    columns: report.failures,
    cell,
    rowTitle: report.subject,
    columnTitle: 'verdict',
    ramps:
      pair.map(({label}, i) => ({tint: i ? 'series-4' : 'cool', label: `points more in ${label}`})),
  };
}

/** A stacked bar for each model and mode. `keys` name the members of its tally. */
function generationBars({errorloads}, keys, {divisor, text, ...words}) {
  const manyDirectories = new Set(errorloads.map(({folder}) => folder)).size > 1;
  const rows = errorloads.map(tally => {
    const label = `${manyDirectories ? tally.folder + ': ' : ''}${tally.model}, ${tally.mode}`;
    const parts = keys.map(key => ({
                             value: tally[key.name] / divisor(tally),
                             tint: key.tint,
                             tip: `${label}, ${key.label}: ${GROUPED.format(tally[key.name])}`,
                           }));
    return {label, bars: [{parts, text: text(tally)}]};
  });
  return rows.length && {...words, draw: drawBars, rows, legend: keys, rowTitle: 'model, mode'};
}

function validity(report) {
  const keys = ['clean', 'out_of_range', 'empty', 'invalid', 'no_reply'].map(
    name => ({name, tint: name, label: name.replaceAll('_', ' ')}));
  return generationBars(report, keys, {
    name: 'errorload-validity',
    title: 'Validity of generated errorloads',
    caption: 'What came of each request. The figure is the share of clean replies.',
    divisor: tally => tally.requests,
    text: tally => percent(tally.clean / tally.requests),
    scale: shareScale,
    axisTitle: 'share of the requests',
  });
}

function cost(report) {
  const keys = [
    {name: 'input_tokens', label: 'tokens sent', tint: 'series-0'},
    {name: 'output_tokens', label: 'tokens received', tint: 'series-1'},
  ];
  const priced = report.errorloads.some(tally => 'cost_usd' in tally);
  return generationBars(report, keys, {
    name: 'errorload-cost',
    title: 'Cost of generated errorloads',
    caption: priced ? 'In tokens, and in US dollars at the given prices.' :
                      'In tokens. With --price-in and --price-out, in dollars too.',
    divisor: () => 1,
    text: tally =>
      priced ? `$${compact(tally.cost_usd)}` : compact(tally.input_tokens + tally.output_tokens),
    scale: linearScale,
    axisTitle: 'tokens',
  });
}
