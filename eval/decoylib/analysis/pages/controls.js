// The form of filters. Each control is made once and then kept, so that it keeps the focus and any
// letters that were typed into it.

const controls = new Map();

// Gives a parent exactly these children, without moving any that is already in its place.
function arrange(parent, wanted) {
  const children = wanted.filter(Boolean);
  for (const child of [...parent.children]) {
    if (!children.includes(child)) child.remove();
  }
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
  return parent;
}

// Returns a filter such as "!a" or "a|b" in words.
const inWords = filter => filter.replace(/^!/, "not ").replaceAll("|", " or ");

// Returns a menu of some values, or "" if there is nothing to choose from.
//   blank      the text of the first option, which sets no filter; without it there is no such option
//   chosen     the value that the menu shows, which is offered even if it is not among the values
//   textOf     gives the text of a value's option
//   onchoice   is called with the value that the reader chooses
function menu(name, title, values, {blank, chosen = "", textOf = value => value, onchoice}) {
  const offered = distinct([...values, chosen].filter(Boolean));
  if (!offered.length) return "";
  const label = kept(controls, `${name} ${title}`, () => element("label", {}, title, element("select", {name})));
  const select = label.querySelector("select");
  const optionsByValue = new Map([...select.options].map(option => [option.value, option]));
  const option = (value, text) => optionsByValue.get(value) ?? new Option(text, value);
  arrange(select, [blank && option("", blank), ...offered.map(value => option(value, textOf(value)))]);
  select.value = chosen;
  select.oninput = () => onchoice(select.value);
  return label;
}

// Returns the menu that sets one key of the view.
function viewMenu(view, key, title, values, options = {}) {
  return menu(key, title, values, {chosen: view[key], onchoice: value => changeView(key, value), ...options});
}

// Returns the menus of a filter on labels: one for each label that the filter allows, and an empty
// one that adds another. So every label that a menu shows is in force.
function labelMenus(task, view, key, title) {
  const chosen = view[key] ? view[key].split("|") : [];
  const [first, ...others] = chosen;
  const setLabels = labels => changeView(key, distinct(labels.filter(Boolean)).join("|"));
  const canBeJoined = value => task.labels.includes(value);
  const values = [...task.labels, ...task.labels.map(label => `!${label}`), RIGHT_ANSWER, WRONG_ANSWER];
  const firstMenu = menu(key, title, values, {
    blank: "any answer",
    chosen: first,
    textOf: inWords,
    onchoice: value => setLabels(canBeJoined(value) ? [value, ...others] : [value]),
  });
  if (!canBeJoined(first) && !others.length) return [firstMenu];
  const unchosen = task.labels.filter(label => !chosen.includes(label));
  const orMenus = [...others, ""].map((label, index) => {
    const offered = task.labels.filter(candidate => candidate === label || unchosen.includes(candidate));
    return menu(`or${index + 1}.${key}`, `${title}: or`, offered, {
      blank: "nothing else",
      chosen: label,
      onchoice: value => setLabels([first, ...others.slice(0, index), value, ...others.slice(index + 1)]),
    });
  });
  return [firstMenu, ...orMenus];
}

function traitMenu(task, view, name, key = name) {
  const present = task.traitValues.get(name) ?? [];
  const values = name === "cause" ? Object.keys(task.causes).filter(cause => present.includes(cause)) : present;
  const isOurWord = name === "cause" || name === "scope";
  const textOf = value => isOurWord ? spaced(inWords(value)) : value;
  return viewMenu(view, key, TRAIT_TITLES[name] ?? name, values, {blank: "all", textOf});
}

function checkbox(view, key, title) {
  const label = kept(controls, key, () => element("label", {}, element("input", {name: key, type: "checkbox"}), ` ${title}`));
  const box = label.querySelector("input");
  box.checked = Boolean(view[key]);
  box.oninput = () => changeView(key, box.checked ? "1" : "");
  return label;
}

function searchField(view) {
  const properties = {name: "search", type: "search", placeholder: "id, answer or reference"};
  const label = kept(controls, "search", () => element("label", {}, "Search", element("input", properties)));
  const field = label.querySelector("input");
  field.value = view.search ?? "";
  field.oninput = () => changeView("search", field.value);
  return label;
}

function fieldset(title, children) {
  const box = kept(controls, `fieldset ${title}`, () => element("fieldset", {}, element("legend", {}, title)));
  return arrange(box, [box.firstChild, ...children]);
}

function runControls(task, view) {
  const models = [...task.cardsByModel.keys()];
  const clearing = kept(controls, "clear", () => element("a", {}, "Clear filters"));
  clearing.href = addressOf({task: view.task});
  return [
    viewMenu(view, "task", "Benchmark", Object.keys(data.tasks), {textOf: name => data.tasks[name].title}),
    viewMenu(view, "model", "Model", models, {blank: "all"}),
    viewMenu(view, "versus", "Second model", models.length > 1 ? models : [], {blank: "none"}),
    viewMenu(view, "rule", "Rule", task.rules),
    viewMenu(view, "other", "Second rule", task.rules, {blank: "none"}),
    clearing,
  ];
}

function caseControls(task, view) {
  // OTC's groups are its cohorts, which have a menu already. The other tasks' are operations.
  const hasCohorts = task.traitValues.has("cohort");
  const groups = hasCohorts || task.groups.length < 2 ? [] : task.groups;
  return [
    ...distinct(["result", "cause", ...task.traitValues.keys()]).map(name => traitMenu(task, view, name)),
    viewMenu(view, "group", hasCohorts ? "Part of the suite" : "Operation", groups, {blank: "all"}),
    ...[...task.fieldValues].map(([name, values]) => viewMenu(view, `field.${name}`, spaced(name), values, {blank: "all"})),
    viewMenu(view, "case", "Only this id", [], {blank: "all"}),
  ];
}

function columnControls(task, view, prefix) {
  return task.columns.flatMap(column => labelMenus(task, view, prefix + column, column));
}

function secondModelControls(task, view) {
  const traitMenus = SECOND_MODELS_TRAITS.map(name => traitMenu(task, view, name, `vs_${name}`));
  return [...traitMenus, ...columnControls(task, view, "vs.")];
}

function answerControls(task, view) {
  const textOfDispute = name => task.answers.find(answer => answer.dispute === name)?.text.slice(0, 40) ?? name;
  return [
    viewMenu(view, "condition", "Condition", task.columns, {blank: "as chosen above", textOf: inWords}),
    ...labelMenus(task, view, "label", "Label"),
    viewMenu(view, "dispute", "Text", [], {blank: "any", textOf: textOfDispute}),
    searchField(view),
    checkbox(view, "in", "search the answers only"),
    checkbox(view, "cut", "cut off"),
    checkbox(view, "unread", "unread"),
    task.rules.length > 1 && checkbox(view, "differ", "the rules differ"),
  ];
}

function drawControls(task, view) {
  const caseMenus = caseControls(task, view).filter(Boolean);
  arrange(byId("filters"), [
    fieldset("Runs and rules", runControls(task, view)),
    caseMenus.length > 0 && fieldset("The case", caseMenus),
    fieldset("The answer under each condition", columnControls(task, view, "is.")),
    view.versus && fieldset("The second model", secondModelControls(task, view)),
    fieldset("At least one answer", answerControls(task, view)),
  ]);
}
