// A model's text, with the words that decided its label and the hits of the search.

// A stretch of text with nothing to point out is folded if it is longer than this. So the words
// that decided a label are in sight, however long the answer is.
const LONGEST_STRETCH = 320;
const CONTEXT = 100;  // About so many characters stay in sight at each end of a folded stretch.

// Returns the start and the end of each hit of a view's search in a text.
function searchHits(text, view) {
  const sought = (view.search ?? "").trim();
  if (!sought) return [];
  const pattern = new RegExp(sought.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "gi");
  return [...text.matchAll(pattern)].map(hit => ({start: hit.index, end: hit.index + hit[0].length}));
}

// Returns the nodes that show a text from `start` to `end`, with the hits in that part outlined.
function withHits(text, hits, start = 0, end = text.length) {
  const nodes = [];
  let shownUpTo = start;
  for (const hit of hits) {
    const hitStart = Math.max(start, hit.start);
    const hitEnd = Math.min(end, hit.end);
    if (hitStart >= hitEnd) continue;
    nodes.push(...folded(text.slice(shownUpTo, hitStart)));
    nodes.push(element("span", {className: "hit"}, text.slice(hitStart, hitEnd)));
    shownUpTo = hitEnd;
  }
  return [...nodes, ...folded(text.slice(shownUpTo, end))];
}

const searchable = (text, view) => withHits(text, searchHits(text, view));

// Returns the nodes of a stretch of text. The middle of a long one is hidden behind a button.
function folded(stretch) {
  const characters = [...stretch];
  if (characters.length <= LONGEST_STRETCH) return [stretch];
  const foldStart = nextSpace(characters, CONTEXT);
  const foldEnd = nextSpace(characters, characters.length - CONTEXT);
  const part = (start, end) => characters.slice(start, end).join("");
  const middle = element("span", {hidden: true}, part(foldStart, foldEnd));
  const button = element("button", {className: "unfold"});
  button.dataset.label = `Show ${foldEnd - foldStart} more characters`;
  button.onclick = () => {
    middle.hidden = false;
    button.remove();
  };
  return [part(0, foldStart), button, middle, part(foldEnd)];
}

// Returns the end of the word at a position, or the position itself if that word is very long.
function nextSpace(characters, position) {
  const distance = characters.slice(position, position + 20).indexOf(" ");
  return position + Math.max(0, distance);
}

// Returns a paragraph with the text that a rule read, and with the rule's marks in it.
function markedText({text, marks}, view) {
  const hits = searchHits(text, view);
  const characters = [...text];
  // A mark counts whole characters, while a string's index counts an emoji as two.
  const indexOf = position => characters.slice(0, position).join("").length;
  const nodes = [];
  let shownUpTo = 0;
  for (const [start, end, whyNot] of marks) {
    nodes.push(...withHits(text, hits, shownUpTo, indexOf(start)));
    nodes.push(...markNodes(withHits(text, hits, indexOf(start), indexOf(end)), whyNot));
    shownUpTo = indexOf(end);
  }
  return element("p", {className: "answer"}, ...nodes, ...withHits(text, hits, shownUpTo));
}

// Returns a mark around some words. If the words did not count, the reason follows them.
function markNodes(words, whyNot) {
  if (!whyNot) return [element("mark", {}, ...words)];
  const reason = element("span", {className: "why"});
  reason.dataset.why = whyNot;  // The style sheet shows it, so that it is not copied with the answer.
  return [element("mark", {className: "cancelled"}, ...words), reason];
}
