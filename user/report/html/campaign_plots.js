// The plots of one campaign. `among` are the trials of all campaigns that are shown side by side,
// and give them the same rows. Each function returns nothing if the campaign has nothing to show.

function kindOf({isFinding, isTest}) {
  if (!isTest) return {tint: 'neutral', label: 'not tested'};
  return isFinding ? {tint: 'warm', label: 'a finding'} : {tint: 'cool', label: 'no finding'};
}

function kindsAmong(verdicts) {
  return [...new Map(verdicts.map(kindOf).map(kind => [kind.tint, kind])).values()];
}

function verdictMap(report, campaign, {field, rows, ...words}) {
  const table = crossBy(campaign.trials, field, 'verdict');
  const cell = (row, verdict) => {
    const count = sizeOf(table.get(row), [verdict]);
    const shade = count / sizeOf(table.get(row));
    return count && {
      text: compact(count),
      shade,
      tint: kindOf(verdict).tint,
      tip: `${row}, ${verdict.title}: ${counted(count, 'trial')} (${percent(shade)})`,
      filter: {campaign: campaign.index, [field]: row, verdict: verdict.name},
    };
  };
  const ramps =
    kindsAmong(report.verdicts).map(({tint, label}) => ({tint, label: `% of the row: ${label}`}));
  const grid = {columns: report.verdicts, columnTitle: 'verdict', ramps};
  return table.size && {...words, ...grid, draw: drawHeatMap, rows, cell};
}

function subjectMap(report, campaign, among) {
  const rowTitle = campaign.subjectNoun;
  return verdictMap(report, campaign, {
    name: `${rowTitle}-by-verdict`,
    title: `Verdicts of each ${rowTitle}`,
    caption: report.findings.length ?
      'The number of trials. The rows with most findings come first.' :
      'The number of trials.',
    field: 'subject',
    rows: worstFirst(report, among, 'subject'),
    rowTitle,
  });
}

function errorMap(report, campaign, among) {
  return verdictMap(report, campaign, {
    name: 'error-by-verdict',
    title: 'Injected error against outcome',
    caption: 'The number of trials.',
    field: 'error',
    rows: worstFirst(report, among, 'error'),
    rowTitle: 'error',
  });
}

function invocationMap(report, campaign, among) {
  const present = groupBy(among, 'invocation');
  return verdictMap(report, campaign, {
    name: 'invocation-by-verdict',
    title: 'Invocation against outcome',
    caption: 'The number of trials, by the first call that was faulted.',
    field: 'invocation',
    rows: INVOCATIONS.map(({label}) => label).filter(label => present.has(label)),
    rowTitle: 'invocation',
  });
}

function generatorMap(report, campaign, among) {
  return verdictMap(report, campaign, {
    name: 'generator-by-verdict',
    title: 'Verdicts of each generator',
    caption: 'The number of mutants.',
    field: 'generator',
    rows: worstFirst(report, among, 'generator'),
    rowTitle: 'generator',
  });
}

function optionByGenerator(report, campaign, among) {
  const table = crossBy(campaign.trials, 'subject', 'generator');
  const cell = (subject, {title: generator}) => {
    const trials = table.get(subject)?.get(generator);
    if (!trials) return undefined;
    const bad = sizeOf(groupBy(trials, 'verdict'), report.findings);
    return {
      text: `${bad}/${trials.length}`,
      shade: bad / trials.length,
      tint: bad ? 'warm' : 'neutral',
      tip: `${subject}, ${generator}: ${bad} of ${counted(trials.length, 'mutant')} show a finding`,
      filter: {campaign: campaign.index, subject, generator},
    };
  };
  const columns = [...groupBy(among, 'generator').keys()].sort().map(title => ({title}));
  return report.findings.length && campaign.trials.some(({generator}) => generator) && {
    name: 'option-by-generator',
    title: 'Option by generator',
    caption: 'How many of the mutants show a finding.',
    draw: drawHeatMap,
    rows: worstFirst(report, among, 'subject'),
    columns,
    cell,
    rowTitle: 'option',
    columnTitle: 'generator',
    ramps: [{tint: 'warm', label: '% of the mutants'}],
  };
}

/** A mark for the trials that share a row, a key of the legend and a range of values. */
function valuePlot(campaign, {rowField, rowLabel, keyField, legend, ...words}) {
  const valued = campaign.trials.filter(({range}) => range);
  const points = [];
  for (const [row, byKey] of crossBy(valued, rowField, keyField)) {
    legend.forEach(({name, label}, key) => {
      for (const [range, trials] of groupBy(byKey.get(name) ?? [], 'range')) {
        points.push({
          row: rowLabel(row),
          key,
          value: trials[0].least,
          weight: trials.length,
          tip: `${rowLabel(row)}, ${label}, value ${range}: ${counted(trials.length, 'trial')}`,
          filter: {campaign: campaign.index, [rowField]: row, [keyField]: name, range},
        });
      }
    });
  }
  const axisTitle = 'value returned, or bytes moved (log scale)';
  return points.length && {...words, draw: drawPoints, points, legend, scale: logScale, axisTitle};
}

function valueByCall(report, campaign, among) {
  const valued = among.filter(({range}) => range);
  const present = groupBy(valued, 'verdict');
  return valuePlot(campaign, {
    name: 'value-by-call',
    title: 'Injected value against outcome',
    caption: 'Faked results and short transfers, by power of two. Larger marks are more trials.',
    rows: worstFirst(report, valued, 'subject'),
    rowTitle: 'call',
    rowField: 'subject',
    rowLabel: String,
    keyField: 'verdict',
    legend: verdictKeys(report.verdicts).filter(({name}) => present.has(name)),
  });
}

function valueByInvocation(report, campaign, among) {
  const valued = among.filter(({range}) => range);
  const verdicts = groupBy(valued, 'verdict');
  const invocations = groupBy(valued, 'invocation');
  const titles = new Map(report.verdicts.map(({name, title}) => [name, title]));
  const keys = INVOCATIONS.map(
    ({label}, shape) => ({name: label, label: `call ${label}`, tint: `series-${shape}`, shape}));
  return valuePlot(campaign, {
    name: 'value-by-invocation',
    title: 'Injected value by invocation',
    caption: 'The same trials by verdict, marked with the call that was faulted first.',
    rows: report.verdicts.filter(({name}) => verdicts.has(name)).map(({title}) => title),
    rowTitle: 'verdict',
    rowField: 'verdict',
    rowLabel: name => titles.get(name),
    keyField: 'invocation',
    legend: keys.filter(({name}) => invocations.has(name)),
  });
}

function verdictKeys(verdicts) {
  return verdicts.map(({name, title}, shape) => ({name, label: title, tint: name, shape}));
}

function failuresByCall(report, campaign, among) {
  const barOf = subject => {
    const row = campaign.bySubject.get(subject);
    const tested = sizeOf(row, report.tests);
    const parts = report.failures.map(verdict => {
      const count = sizeOf(row, [verdict]);
      return {
        value: count && count / tested,
        tint: verdict.name,
        thin: !verdict.isFinding,
        tip: `${subject}, ${verdict.title}: ${count} of ${counted(tested, 'trial')}`,
        filter: {campaign: campaign.index, subject, verdict: verdict.name},
      };
    });
    return {parts, text: tested ? `${sizeOf(row, report.failures)} of ${compact(tested)}` : ''};
  };
  const subjects = worstFirst(report, among, 'subject');
  const failed = subjects.some(subject => sizeOf(campaign.bySubject.get(subject), report.failures));
  return campaign.plotsFailures && failed && {
    name: 'failures-by-call',
    title: 'Failures of each call',
    caption: 'Any difference from the golden run. Thick bars are findings.',
    draw: drawBars,
    rows: subjects.map(label => ({label, bars: [barOf(label)]})),
    scale: shareScale,
    rowTitle: 'call',
    axisTitle: 'share of the trials whose fault fired',
    legend: report.failures.map(({name, title}) => ({label: title, tint: name})),
  };
}

function failuresOverTime(report, campaign) {
  const keys = verdictKeys(report.failures);
  const lines = keys.map(key => ({...key, dash: 0, end: campaign.trials.length, steps: []}));
  const byName = new Map(lines.map(line => [line.name, line]));
  campaign.trials.forEach(({verdict}, index) => byName.get(verdict)?.steps.push(index + 1));
  const risen = ({name}) => byName.get(name).steps.length;
  return campaign.plotsFailures && lines.some(risen) && {
    name: 'failures-over-trials',
    title: 'Failures against trials spent',
    caption: 'The running count, in the order of the plan.',
    draw: drawRunningCounts,
    lines: lines.filter(risen),
    legend: keys.filter(risen),
    countTitle: 'trials that failed',
    axisTitle: 'trials spent',
  };
}

/**
 * In pairs of a like height.
 * @type {Function[]}
 */
const CAMPAIGN_PLOTS = [
  subjectMap,
  optionByGenerator,
  failuresByCall,
  generatorMap,
  errorMap,
  invocationMap,
  valueByCall,
  valueByInvocation,
  failuresOverTime,
];
