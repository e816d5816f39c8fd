// Unpacks what html_data.c wrote, and counts trials.

const INVOCATIONS = [
  {least: 1, label: '1'},
  {least: 2, label: '2'},
  {least: 3, label: '3 to 9'},
  {least: 10, label: '10 to 99'},
  {least: 100, label: '100 or later'},
];

/** What the plots need to know of a fault such as "error=EIO" or "retval=4096". */
function faultFacts(fault) {
  const [, kind, value] = /^(error|retval|short)=(\w+)$/.exec(fault) ?? [];
  if (kind === 'error') return {error: /^\d/.test(value) ? 'no name' : value, range: '', least: 0};
  if (!/^\d+$/.test(value)) return {error: '', range: '', least: 0};
  const number = BigInt(value);
  const least = number && 1n << BigInt(number.toString(2).length - 1);
  const range = least < 2n ? value : `${least} to ${2n * least - 1n}`;
  return {error: '', range, least: Number(least)};
}

function unpackTrials({numbers, texts, rows, strings}) {
  const facts = new Map();
  const trials = [];
  for (let at = 0; at < rows.length;) {
    const trial = new Trial();
    for (const column of numbers) trial[column] = rows[at++];
    for (const column of texts) trial[column] = strings[rows[at++]];
    if (!facts.has(trial.fault)) facts.set(trial.fault, faultFacts(trial.fault));
    Object.assign(trial, facts.get(trial.fault));
    for (const {least, label} of INVOCATIONS) {
      if (trial.first >= least) trial.invocation = label;
    }
    trials.push(trial);
  }
  return trials;
}

/** Declaring every field keeps a hundred thousand of these small and quick to read. */
class Trial {
  constructor() {
    this.campaign = this.id = this.first = this.least = 0;
    this.verdict = this.subject = this.fault = this.when = this.generator = this.finding = '';
    this.name = this.realism = this.step = this.effect = this.object = this.evidence = '';
    this.said = this.next = this.faults = this.place = this.error = this.range = this.invocation =
      '';
  }
}

/** A map from each value of the field to the trials that have it. An empty text is no value. */
function groupBy(trials, field) {
  const groups = new Map();
  for (const trial of trials) {
    const key = trial[field];
    if (key !== '') (groups.get(key) ?? groups.set(key, []).get(key)).push(trial);
  }
  return groups;
}

/** The same, with each group grouped again by a second field. */
function crossBy(trials, rowField, columnField) {
  const rows = [...groupBy(trials, rowField)];
  return new Map(rows.map(([key, group]) => [key, groupBy(group, columnField)]));
}

/** The trials in a row of crossBy's, or in those of its columns that are among `verdicts`. */
function sizeOf(row, verdicts = undefined) {
  const groups = verdicts ? verdicts.map(({name}) => row?.get(name)) : [...row?.values() ?? []];
  return groups.reduce((sum, group) => sum + (group?.length ?? 0), 0);
}

function readReport(text) {
  const packed = JSON.parse(text);
  const trials = unpackTrials(packed);
  const byCampaign = groupBy(trials, 'campaign');
  const seen = groupBy(trials, 'verdict');
  const verdicts = packed.about.verdicts.filter(({name}) => seen.has(name));
  const tests = verdicts.filter(({isTest}) => isTest);
  const campaigns = packed.about.campaigns.map((campaign, index) => {
    const own = byCampaign.get(index) ?? [];
    const bySubject = crossBy(own, 'subject', 'verdict');
    return {...campaign, index, trials: own, bySubject, tint: `series-${index % 8}`};
  });
  const distinct = field => [...new Set(campaigns.map(campaign => campaign[field]))].join(' or ');
  return {
    trials,
    campaigns,
    verdicts,
    tests,
    findings: verdicts.filter(({isFinding}) => isFinding),
    failures: tests.filter(({name}) => name !== 'no_change' && name !== 'silently_accepted'),
    subject: distinct('subjectNoun'),
    faultNoun: distinct('faultNoun'),
    objectHeading: distinct('objectHeading'),
    errorloads: packed.about.generations,
  };
}

/** The values of a field: first those with the most trials that are findings, or else failed. */
function worstFirst(report, trials, field) {
  const weigh = row => [sizeOf(row, report.findings), sizeOf(row, report.failures), sizeOf(row)];
  const rows = [...crossBy(trials, field, 'verdict')].map(([key, row]) => [key, ...weigh(row)]);
  rows.sort((a, b) => b[1] - a[1] || b[2] - a[2] || b[3] - a[3]);
  return rows.map(([key]) => key);
}
