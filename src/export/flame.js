// Zooming, searching and the details line of an exported flame graph. "?s=TEXT" in the address searches.
'use strict';
(() => {
  const CHARACTER_WIDTH = 7.25;
  const byId = id => document.getElementById(id);
  const picture = byId('frames').ownerSVGElement, page = picture.dataset;
  const frames = new Map(Array.from(byId('frames').children, group => [group, {
    group,
    name: group.dataset.name,
    start: Number(group.dataset.start),
    end: Number(group.dataset.start) + Number(group.dataset.weight),
    y: Number(group.children[1].getAttribute('y')),
  }]));
  const [root] = frames.values();
  const note = byId('details').textContent;
  let searched = '';

  function fit(name, width) {
    const letters = Array.from(name), room = Math.floor((width - 6) / CHARACTER_WIDTH);
    return letters.length <= room ? name : room < 4 ? '' : letters.slice(0, room - 1).join('') + '…';
  }

  function zoom(target) {
    const scale = page.width / (target.end - target.start);
    for (const frame of frames.values()) {
      const start = Math.max(frame.start, target.start);
      const width = (Math.min(frame.end, target.end) - start) * scale;
      const [, box, label] = frame.group.children;
      frame.group.classList.toggle('caller', Math.abs(frame.y - root.y) < Math.abs(target.y - root.y));
      if (frame.group.classList.toggle('hidden', !(width > 1e-6)))
        continue;
      const x = Number(page.left) + (start - target.start) * scale;
      box.setAttribute('x', x);
      box.setAttribute('width', width > 3 ? width - 1 : width);
      label.setAttribute('x', x + 3);
      label.textContent = fit(frame.name, width);
    }
    byId('reset').style.visibility = target === root ? 'hidden' : 'visible';
  }

  // A match inside another match counts once.
  function search(text) {
    searched = text;
    const wanted = text.toLowerCase();
    const matches = Array.from(frames.values()).filter(frame =>
      frame.group.classList.toggle('match', text !== '' && frame !== root && frame.name.toLowerCase().includes(wanted)));
    let weight = 0, reached = 0;
    for (const frame of matches.sort((a, b) => a.start - b.start)) {
      weight += Math.max(frame.end - Math.max(frame.start, reached), 0);
      reached = Math.max(reached, frame.end);
    }
    byId('matched').textContent = text ? `${page.matched} ${(100 * weight / root.end).toFixed(2)}%` : '';
  }

  const ask = () => search(prompt(byId('search').textContent, searched) ?? searched);
  if (!root)
    return;
  byId('frames').addEventListener('click', event => zoom(frames.get(event.target.parentNode)));
  byId('frames').addEventListener('mouseover', event => {
    byId('details').textContent = event.target.parentNode.children[0].textContent;
  });
  byId('frames').addEventListener('mouseout', () => { byId('details').textContent = note; });
  byId('reset').addEventListener('click', () => zoom(root));
  byId('search').addEventListener('click', ask);
  window.addEventListener('keydown', event => {
    if (event.key === 'Escape') {
      zoom(root);
      search('');
    } else if (event.key === 'f' && (event.ctrlKey || event.metaKey) && picture === document.documentElement) {
      event.preventDefault();
      ask();
    }
  });
  search(new URLSearchParams(location.search).get('s') ?? '');
})();
