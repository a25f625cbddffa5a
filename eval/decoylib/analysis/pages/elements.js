// The page's data, and small tools for making elements.

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const distinct = values => [...new Set(values)];
const sum = numbers => numbers.reduce((total, number) => total + number, 0);
const plural = (count, noun) => count === 1 ? `1 ${noun}` : `${count} ${noun}s`;
const spaced = name => name.replaceAll("_", " ");

// Makes an element. A child that is a string becomes a text node, so a model's text is never read
// as HTML. A child that is false or empty is left out.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

// Returns a map's value for a key. If the map has none, the value is made and stored first.
function kept(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

const isShortcut = event => event.ctrlKey || event.metaKey || event.altKey;
