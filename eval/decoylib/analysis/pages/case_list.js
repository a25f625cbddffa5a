// The case browser's list of cards, and moving from one view to another.

const CARDS_PER_PAGE = 20;

function draw(view = currentView()) {
  const task = data.tasks[view.task];
  drawControls(task, view);
  drawList(task, view);
}

function drawList(task, view) {
  const filters = new Filters(task, view);
  const listed = listedCards(task, filters);
  const lastPage = Math.max(1, Math.ceil(listed.length / CARDS_PER_PAGE));
  const page = Math.min(lastPage, Math.max(1, parseInt(view.page) || 1));
  const earlier = listed.slice(0, (page - 1) * CARDS_PER_PAGE);
  const shown = listed.slice(earlier.length, earlier.length + CARDS_PER_PAGE);
  byId("list").replaceChildren(...shown.map(entry => cardNode(task, entry, view, filters.secondCard(entry.card))));
  byId("count").textContent = countText(view, earlier, shown, listed);
  drawPageButtons("previous", view, page - 1, page > 1);
  drawPageButtons("next", view, page + 1, page < lastPage);
  releaseUnlistedSights();
  warnOfLostMedia();
}

// Returns a line such as "21–40 of 76 cases", given the cards of earlier pages, this page and all.
function countText(view, earlier, shown, listed) {
  if (!listed.length) return "No case matches these filters.";
  const matchesOf = cards => cards.flatMap(entry => entry.matches);
  const casesBefore = matchesOf(earlier).length;
  const range = `${casesBefore + 1}–${casesBefore + matchesOf(shown).length}`;
  const matches = matchesOf(listed);
  return `${range} of ${plural(matches.length, "case")}${otherCount(view, matches)}`;
}

// Points the Previous buttons or the Next buttons at a page of the list.
function drawPageButtons(className, view, page, isEnabled) {
  for (const button of document.getElementsByClassName(className)) {
    button.disabled = !isEnabled;
    button.onclick = () => {
      go({...view, page});
      const topButtons = byId("pages");
      topButtons.scrollIntoView();
      (topButtons.querySelector(`.${className}:enabled`) ?? topButtons.querySelector(":enabled")).focus();
    };
  }
}

function go(view) {
  goToHash(addressOf(view));
}

// Shows the view in an address, as a new entry of the browser's history.
function goToHash(hash) {
  savePlace();
  holdPlace(null);
  if (hash !== location.hash) history.pushState(null, "", hash);
  draw();
}

// Sets one key of the view, as a control does. Another task starts with no filters.
function changeView(key, value) {
  const before = currentView();
  const view = key === "task" ? {task: value} : {...before, page: "", unit: "", each: "", [key]: value};
  const isStillTyping = key === "search" && before.search;
  if (!isStillTyping) return go(view);
  history.replaceState(null, "", addressOf(view));  // So one step back undoes the whole search.
  draw();
}

// Scrolls to the case browser. If its filters would fill the window, scrolls on to the cards.
function scrollToList() {
  byId("cases").focus();
  byId("cases").scrollIntoView();
  if (byId("list").getBoundingClientRect().top > 0.75 * innerHeight) byId("pages").scrollIntoView();
}

// Draws the page after it is opened or reloaded, and after Back or Forward.
function arrive() {
  draw();
  holdPlace(history.state);
  if (history.state) return;
  if (location.hash.startsWith("#cases")) scrollToList();
  else byId(location.hash.slice(1))?.scrollIntoView();
}

addEventListener("click", click => {
  const hash = followedHash(click);
  if (!hash.startsWith("#cases?")) return;
  click.preventDefault();
  goToHash(hash);
  scrollToList();
});
addEventListener("popstate", arrive);
byId("filters").onsubmit = submission => submission.preventDefault();
for (const name of Object.keys(data.tasks)) byId(name).after(termsOf(name));
drawContents();
arrive();
