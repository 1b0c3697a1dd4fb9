// Appended to a report by test-browser.c: notes what a reader sees once it has loaded.
'use strict';
addEventListener('load', () => {
  const all = selector => Array.from(document.querySelectorAll(selector));
  const frame = all('#frames > g').find(group => group.dataset.name === 'main');
  const width = () => frame.querySelector('rect').getBoundingClientRect().width;
  const [chart] = all('img'), narrow = width();
  frame.querySelector('rect').dispatchEvent(new MouseEvent('click', {bubbles: true}));
  const notes = [
    `sections: ${all('nav a').map(link => document.querySelector(link.getAttribute('href')).id).join(' ')}`,
    `findings: ${all('article').map(card => card.dataset.id).filter(id => id === 'hot-function')}`,
    `first function: ${document.querySelector('[data-table=functions] tbody td').textContent}`,
    `charts: ${all('img').filter(image => image.naturalWidth > 0).length} ${chart.alt}`,
    `zoomed: ${width() >= narrow} ${getComputedStyle(document.getElementById('reset')).visibility}`,
    `too wide: ${document.documentElement.scrollWidth > innerWidth}`,
    `fetched: ${performance.getEntriesByType('resource').length}`,
    `injected: ${all('blink').length}`,
  ];
  document.body.textContent = `\n${notes.join('\n')}\n`;
});
