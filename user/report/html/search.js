// The search of the table of trials.

const SEARCHED = [
  'verdict', 'subject', 'fault', 'generator', 'finding', 'name', 'step', 'effect', 'object',
  'evidence', 'said', 'next', 'faults', 'place'
];

// Where a word goes on: within letters, but not at the "F" of "fsyncFile"; or within a number.
const INSIDE = /(?<=\p{L})\p{Ll}|(?<=\p{Lu})\p{Lu}(?!\p{Ll})|(?<=\d)\d/uy;

function startsAWord(text, pattern) {
  pattern.lastIndex = 0;
  for (let match; (match = pattern.exec(text)); pattern.lastIndex = match.index + 1) {
    INSIDE.lastIndex = match.index;
    if (!INSIDE.test(text)) return true;
  }
  return false;
}

/** `test` is asked once for each text, since trials share most of theirs. */
function remembering(test) {
  const answers = new Map();
  return text => answers.get(text) ?? answers.set(text, test(text)).get(text);
}

/**
 * Whether a trial, or the headline of its finding, holds the word. The word must begin one of
 * theirs, so that "hang" does not find "no change"; but "sync" does find the call fdatasync.
 */
function searchFor(word, {campaigns}) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  const pattern = new RegExp(literal, 'gi');
  const holds = remembering(text => startsAWord(text, pattern));
  const inCall = remembering(name => name.includes(word.toLowerCase()));
  const inHeadline = remembering(id => holds(headlineOf(id)));
  return trial => String(trial.id) === word ||
    SEARCHED.some(field => trial[field] && holds(trial[field])) ||
    (campaigns[trial.campaign].subjectNoun === 'call' && inCall(trial.subject)) ||
    (trial.finding !== '' && inHeadline(findingId(trial)));
}

function findingId({campaign, finding}) {
  return `finding-${campaign}-${finding}`;
}

/** Empty if the page has no room for that finding. */
function headlineOf(id) {
  return document.getElementById(id)?.querySelector('.sentence').textContent ?? '';
}
