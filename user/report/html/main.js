// Builds the table and the plots, and attaches the event handlers.

function linkToTrials(table) {
  for (const link of document.querySelectorAll('[data-verdict]')) {
    link.addEventListener(
      'click', () => table.reveal({verdict: link.getAttribute('data-verdict')}));
  }
  for (const link of document.querySelectorAll('[data-finding]')) {
    const campaign = Number(link.closest('[data-campaign]').getAttribute('data-campaign'));
    const finding = link.getAttribute('data-finding');
    link.addEventListener('click', () => table.reveal({campaign, finding}));
  }
}

function addOpenAllButton() {
  const findings = document.querySelectorAll('.finding');
  const click = () => {
    const opening = button.textContent === 'Open all';
    for (const finding of findings) finding.toggleAttribute('open', opening);
    button.textContent = opening ? 'Close all' : 'Open all';
  };
  const button = html('button', {click}, 'Open all');
  if (findings.length > 1) document.querySelector('#findings h2').append(button);
}

function main() {
  const report = readReport(document.getElementById('data').textContent);
  const section = document.getElementById('trials');
  const table = section && new TrialTable(section, report);
  for (const code of document.querySelectorAll('.command code')) code.after(copyButton(code));
  addOpenAllButton();
  linkToTrials(table);
  new Gallery(document.getElementById('plots'), report, filter => table.reveal(filter));
  unfold(document.getElementById(location.hash.slice(1))?.closest('details'));
}

main();
