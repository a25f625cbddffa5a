// The page for looking over a suite: its exhibits, which of them are rejected, and the command
// that leaves those out.

const rejectedKeys = new Set();
const exhibitsByNode = new Map();  // Each exhibit's element has its key in storage, and its ids.

// Calls a function with the browser's storage. If the browser allows none, the page says so.
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("forgetful").hidden = false;
  }
}

function loadRejections() {
  withStorage(storage => {
    const stored = Object.keys(storage);
    rejectedKeys.clear();
    stored.forEach(key => rejectedKeys.add(key));
  });
  drawRejections();
}

// Rejects an exhibit, or takes that back. Each rejection is stored under a key of its own, so two
// tabs with this page do not overwrite each other's.
function toggleRejection(node) {
  const {key} = exhibitsByNode.get(node);
  if (rejectedKeys.has(key)) {
    rejectedKeys.delete(key);
    withStorage(storage => storage.removeItem(key));
  } else {
    rejectedKeys.add(key);
    withStorage(storage => storage.setItem(key, "rejected"));
  }
  drawRejections();
}

function drawRejections() {
  for (const [node, {key, button}] of exhibitsByNode) {
    const isRejected = rejectedKeys.has(key);
    if (isRejected === node.classList.contains("rejected")) continue;
    node.classList.toggle("rejected", isRejected);
    button.textContent = isRejected ? "Take back" : "Reject";
    if (isRejected) node.closest("details")?.setAttribute("open", "");
  }
  data.datasets.forEach(drawCommand);
}

// The command.

// Returns a word as a POSIX shell must be given it.
const quoted = word => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;

function withoutOption(ids) {
  const list = quoted(ids.join(","));
  // After a space, an id that starts with a dash would be taken for an option.
  return ids[0].startsWith("-") ? `--without=${list}` : `--without ${list}`;
}

function drawCommand({section, command}) {
  const rejected = [...section.querySelectorAll(".rejected")];
  const ids = distinct(rejected.flatMap(node => exhibitsByNode.get(node).ids));
  section.querySelector("textarea").value = ids.length ? `${command} ${withoutOption(ids)}` : "";
  section.querySelector(".copy").disabled = !ids.length;
  section.querySelector("output").value = `You have rejected ${rejected.length} of these.`;
}

function commandBar(section) {
  const placeholder = "The command appears here once you reject something.";
  const field = element("textarea", {readOnly: true, rows: 2, placeholder, ariaLabel: "The subset command"});
  const status = element("output", {});
  const copy = () => {
    field.select();
    // Unlike navigator.clipboard, this also works on a page that is served without HTTPS.
    const isCopied = document.execCommand("copy");
    field.blur();
    status.value = isCopied ? "The command is copied." : "Select the command, and copy it yourself.";
  };
  const filter = element("input", {type: "checkbox", autocomplete: "off"});
  filter.oninput = () => section.classList.toggle("only-rejected", filter.checked);
  return element("div", {className: "command"},
    element("button", {className: "copy", onclick: copy}, "Copy the command"),
    status,
    element("label", {}, filter, " show only what I have rejected"),
    field);
}

// The exhibits.

// Makes a picture's frame show only a rectangle of it, as large as fits into a square.
function cropPicture(frame, crop) {
  const {left, top, width, height} = crop;
  const percent = fraction => `${100 * fraction}%`;
  frame.className = "crop";
  frame.style.width = percent(Math.min(1, width / height));
  frame.style.aspectRatio = `${width} / ${height}`;
  const image = frame.querySelector("img");
  // The picture has its full size before it loads, or it could lie outside the frame and never load.
  image.style.width = percent(crop.picture_width / width);
  image.style.height = percent(crop.picture_height / height);
  image.style.left = percent(-left / width);
  image.style.top = percent(-top / height);
}

function sightFigure({media, caption, crop}, name) {
  const sightElement = sight(media, name);
  if (crop && media !== null) cropPicture(sightElement.firstChild, crop);
  return element("figure", {}, sightElement, caption && element("figcaption", {}, caption));
}

function exhibitNode({name, about, ids, sights, parts}, shelf) {
  const button = element("button", {onclick: () => toggleRejection(node)}, "Reject");
  const node = element("article", {tabIndex: -1},
    element("header", {}, element("span", {}, element("b", {}, name), `: ${about}`), button),
    element("div", {className: "sights"}, ...sights.map(shown => sightFigure(shown, name))));
  if (parts.length) {
    const summary = element("summary", {}, `Its ${plural(parts.length, "pair")}`);
    node.append(element("details", {}, summary, ...parts.map(part => exhibitNode(part, shelf))));
  }
  exhibitsByNode.set(node, {key: `decoybench ${shelf.suite} ${shelf.title} ${name}`, ids, button});
  return node;
}

function shelfNodes(shelf, id, {folder, shelves}) {
  const place = data.datasets.length > 1 ? ` in ${folder}` : "";
  const isFirstOfTask = shelf === shelves.find(other => other.task === shelf.task);
  const isSmall = shelf.exhibits.every(exhibit => exhibit.sights.length === 1);
  const nodes = shelf.exhibits.map(exhibit => exhibitNode(exhibit, shelf));
  nodes.forEach((node, index) => { node.dataset.place = `${id} ${index}`; });
  return [
    element("h2", {id}, `${shelf.title}${place} (${nodes.length})`),
    element("p", {}, shelf.advice),
    isFirstOfTask ? termsOf(shelf.task) : "",
    element("div", {className: isSmall ? "shelf tiles" : "shelf"}, ...nodes),
  ];
}

function drawDataset(dataset, datasetIndex) {
  const shelves = dataset.shelves.flatMap((shelf, index) => shelfNodes(shelf, `shelf-${datasetIndex}-${index}`, dataset));
  dataset.section = element("section", {}, ...shelves);
  dataset.section.append(commandBar(dataset.section));
  byId("list").append(dataset.section);
}

// The keyboard.

// Returns the exhibit that has the focus, unless it was scrolled out of the window.
function focusedExhibit() {
  const node = document.activeElement.closest("article");
  const box = node?.getBoundingClientRect();
  return box && box.bottom > 0 && box.top < innerHeight ? node : undefined;
}

// Moves the focus by one exhibit, forwards or backwards. The first key goes to one in the window.
function moveFocus(step) {
  const visible = placeCards().filter(node => node.offsetParent);
  const current = focusedExhibit()?.closest("[data-place]");
  const next = current ? visible[visible.indexOf(current) + step] : firstCardInWindow() ?? visible[0];
  next?.focus({preventScroll: true});
  next?.scrollIntoView({block: "nearest"});
}

addEventListener("keydown", event => {
  if (isShortcut(event)) return;
  const key = event.key.toLowerCase();
  if (key === "j") moveFocus(1);
  if (key === "k") moveFocus(-1);
  if (key === "x" && !event.repeat && focusedExhibit()) toggleRejection(focusedExhibit());
});
addEventListener("storage", loadRejections);
addEventListener("popstate", () => holdPlace(history.state));
data.datasets.forEach(drawDataset);
drawContents();
loadRejections();
warnOfLostMedia();
holdPlace(history.state);
