// Builds the table and the plots, and attaches the event handlers.

function linkToTrials(address) {
  const attach = (link, view) => {
    const click = event => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      address.showTrials(view);
    };
    filled(link, {href: viewAddress(view), click}, []);
  };
  for (const link of document.querySelectorAll('[data-verdict]')) {
    attach(link, {verdict: link.getAttribute('data-verdict')});
  }
  for (const link of document.querySelectorAll('[data-finding]')) {
    const campaign = link.closest('[data-campaign]').getAttribute('data-campaign');
    attach(link, {campaign, finding: link.getAttribute('data-finding')});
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
  const address = section && new Address(new TrialTable(section, report));
  for (const code of document.querySelectorAll('.command code')) code.after(copyButton(code));
  addOpenAllButton();
  linkToTrials(address);
  new Gallery(document.getElementById('plots'), report, filter => address.showTrials(filter));
  // A reload folds the findings again, so the place that the browser remembers may be another.
  if (location.hash) addEventListener('pageshow', () => address?.follow(true), {once: true});
  address?.follow(true);
}

main();
