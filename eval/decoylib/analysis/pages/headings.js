// The list of contents, and the explanations of each task's terms.

// Returns the box that explains a task's terms, or "" if the task has none.
function termsOf(taskName) {
  const isForTask = part => part.dataset.task.split(" ").includes(taskName);
  const terms = [...byId("terms").content.children].find(isForTask)?.cloneNode(true);
  if (!terms) return "";
  for (const part of terms.querySelectorAll("[data-task]")) {
    if (!isForTask(part)) part.remove();
  }
  return terms;
}

function drawContents() {
  for (const heading of document.querySelectorAll("h2")) {
    const link = element("a", {href: `#${heading.id}`}, heading.textContent);
    byId("contents").append(element("li", {}, link));
  }
}

// Returns the target of the link within this page that a click follows, such as "#cases", or "".
function followedHash(click) {
  const target = click.target.closest("a")?.getAttribute("href") ?? "";
  return target.startsWith("#") && !isShortcut(click) && !click.shiftKey ? target : "";
}

// A link to a heading scrolls there, and leaves the address alone, since that holds the filters.
addEventListener("click", click => {
  const heading = byId(followedHash(click).slice(1));
  if (!heading) return;
  click.preventDefault();
  savePlace();
  history.pushState(null, "");
  heading.tabIndex = -1;
  heading.focus();
  heading.scrollIntoView();
});
