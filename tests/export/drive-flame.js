// Appended to a flame graph by test-browser.c: uses it as a person would, and notes what it shows.
'use strict';
(() => {
  const notes = [];
  const byId = id => document.getElementById(id);
  const groups = Array.from(byId('frames').children);
  const box = name => groups.find(group => group.dataset.name === name).querySelector('rect');
  const place = name => {
    const {x, width} = box(name).getBoundingClientRect();
    return width ? `${name}@${Math.round(x)}+${Math.round(width)}` : `${name}@none`;
  };
  const places = () => `${['main', 'bake', 'mix'].map(place).join(' ')} reset=${getComputedStyle(byId('reset')).visibility}`;
  const matches = () => `${groups.filter(group => getComputedStyle(group.querySelector('rect')).fill === 'rgb(220, 138, 221)').length} ${byId('matched').textContent}`;
  // The event goes to whatever is on top at that spot, as a real one does.
  const point = (type, element) => {
    const {x, y, height} = element.getBoundingClientRect();
    document.elementFromPoint(x + 8, y + height / 2).dispatchEvent(new MouseEvent(type, {bubbles: true}));
  };

  notes.push(`address: ${matches()}`, `start: ${places()}`);
  point('mouseover', box('bake'));
  notes.push(`tooltip: ${box('bake').parentNode.querySelector('title').textContent}`, `details: ${byId('details').textContent}`);
  point('mouseout', box('bake'));
  notes.push(`left: ${byId('details').textContent}`);
  point('click', box('mix'));
  notes.push(`zoomed: ${places()}`);
  const callers = groups.filter(group => group.matches('.caller:not(.hidden)')).map(group => group.dataset.name);
  point('click', byId('reset'));
  notes.push(`reset: ${places()}`);
  window.prompt = () => 'BAKE';
  point('click', byId('search'));
  notes.push(`searched: ${matches()}`);
  point('click', box('mix'));
  window.dispatchEvent(new KeyboardEvent('keydown', {key: 'Escape'}));
  notes.push(`escaped: ${matches()}${places()}`, `injected: ${document.querySelectorAll('a').length}`);
  notes.push(`root: ${box('all').getBBox().y < box('main').getBBox().y ? 'top' : 'bottom'}, callers: ${callers.join(' ')}`);
  byId('heading').textContent = `\n${notes.join('\n')}\n`;
})();
