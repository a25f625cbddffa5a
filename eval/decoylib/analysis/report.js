// The case browser. The address holds the whole view: controls write to it, and all is drawn from it.
"use strict";
const PAGE = 20, FACETS = {cohort: "Cohort", donor: "Donor", scope: "Subset"};
const byId = id => document.getElementById(id), distinct = values => [...new Set(values)];
const data = JSON.parse(byId("data").textContent);
for (const task of Object.values(data.tasks)) {
  task.answers = task.answers.map(([id, column, text, about, media, cut, number, way, group, cause]) =>
    ({id, column, text, about, media, cut, way, group, cause, readings: task.readings[number]}));
  task.byModel = new Map();
  for (const item of task.cases) {
    Object.assign(item, task.fields[item.id], {answers: item.answers.map(at => task.answers[at])});
    if (!task.byModel.has(item.model)) task.byModel.set(item.model, new Map());
    task.byModel.get(item.model).set(item.id, item);
  }
  task.causes = distinct(task.answers.map(answer => answer.cause)).filter(Boolean).sort();
  task.labels = distinct(task.readings.flatMap(own => Object.values(own).map(one => one.label))).sort();
  const names = distinct([...Object.keys(FACETS), ...Object.values(task.fields).flatMap(Object.keys)]);
  task.facets = Object.fromEntries(names.map(name => [name, distinct(task.cases.flatMap(item => item[name] ?? [])).sort()]));
}

// Text only ever enters the page as text nodes.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const address = view => `#cases?${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;

function currentView() {
  const view = Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));
  if (!Object.hasOwn(data.tasks, view.task)) view.task = Object.keys(data.tasks)[0];
  const task = data.tasks[view.task];
  if (!task.rules.includes(view.rule)) view.rule = task.rule;
  if (!task.rules.includes(view.other)) view.other = "";
  if (!view.versus) for (const key of Object.keys(view)) if (key.startsWith("vs.")) delete view[key];
  return view;
}

// Filtering. A filter on labels is "a", "a|b", or "!a" for any but a.

const allows = (filter, label) => filter.split("|").some(own => own[0] === "!" ? own.slice(1) !== label : own === label);

function wantedLabels(view, prefix) {
  return Object.entries(view).filter(([key, value]) => value && key.startsWith(prefix))
    .map(([key, filter]) => ({column: key.slice(prefix.length), filter}));
}

function rulesDiffer(answer, view) {
  const others = view.other ? [answer.readings[view.other]] : Object.values(answer.readings);
  return others.some(reading => reading.label !== answer.readings[view.rule].label);
}

// Returns the function that gives the answers for which a case is listed, or none.
function chooser(task, view) {
  const sought = (view.search ?? "").trim().toLowerCase(), holds = text => text.toLowerCase().includes(sought);
  const own = wantedLabels(view, "is."), theirs = wantedLabels(view, "vs."), facets = Object.keys(task.facets).filter(name => view[name]);
  const columns = view.condition?.split("|") ?? own.map(wanted => wanted.column);
  const theirColumns = !view.condition && theirs.length ? theirs.map(wanted => wanted.column) : columns;
  const within = (item, names) => names.length ? item.answers.filter(answer => names.includes(answer.column)) : item.answers;
  const has = (item, list) => list.every(({column, filter}) =>
    item.answers.some(answer => answer.column === column && allows(filter, answer.readings[view.rule].label)));
  const isSought = (item, answer) => (!view.cut || answer.cut) && (!view.way || answer.way === view.way)
    && (!view.cause || allows(view.cause, answer.cause)) && (!view.group || answer.group === view.group)
    && (!view.label || allows(view.label, answer.readings[view.rule].label)) && (!view.differ || rulesDiffer(answer, view))
    && (!sought || holds(answer.text) || (!view.in && holds(`${item.id} ${answer.id} ${answer.about}`)));
  return item => {
    const second = view.versus && task.byModel.get(view.versus)?.get(item.id);
    const fits = (!view.model || item.model === view.model) && (!view.case || item.id === view.case)
      && facets.every(name => item[name]?.includes(view[name]))
      && has(item, own) && (!view.versus || (second && second !== item && has(second, theirs)));
    return fits ? [...within(item, columns), ...second ? within(second, theirColumns) : []].filter(answer => isSought(item, answer)) : [];
  };
}

const choosesAnswers = view => Object.keys(view).some(key => view[key] && /^(is\.|vs\.|(condition|label|search|cut|differ|way|cause)$)/.test(key));

// Says what else a number of a table may have counted: answers, or the sounds in them.
function tally(view, cases, answers) {
  if (view.unit) {
    const sizes = answers.map(answer => +view.each || answer.readings[view.rule].label.split(" and ").length);
    return `, with ${sizes.reduce((a, b) => a + b, 0)} such ${view.unit}`;
  }
  const isOneKind = !view.versus && (!view.search || view.in) && wantedLabels(view, "is.").length < 2;
  return choosesAnswers(view) && isOneKind && answers.length !== cases ? `, with ${answers.length} such answer${answers.length > 1 ? "s" : ""}` : "";
}

// Controls. Each is made once and then kept, so that it keeps the focus and the letters typed into it.

const controls = new Map();
const kept = (map, key, make) => map.get(key) ?? map.set(key, make()).get(key);

function arrange(parent, wanted) {
  const children = wanted.filter(Boolean);
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, at) => parent.children[at] === child || parent.insertBefore(child, parent.children[at] ?? null));
  return parent;
}

function menu(view, name, title, values, blank, shown = value => value.replaceAll("|", " or ")) {
  const all = distinct([...values, view[name]].filter(Boolean));
  const label = kept(controls, name, () => element("label", {}, title, element("select", {name}))), select = label.lastChild;
  const option = (value, text) => Object.assign([...select.options].find(own => own.value === value) ?? new Option("", value), {text});
  arrange(select, [blank && option("", blank), ...all.map(value => option(value, shown(value)))]).value = view[name] ?? "";
  return all.length ? label : "";
}

function input(name, title, properties) {
  const field = () => element("input", {name}), isBox = properties.type === "checkbox";
  const label = kept(controls, name, () => isBox ? element("label", {}, field(), ` ${title}`) : element("label", {}, title, field()));
  Object.assign(label.querySelector("input"), properties);
  return label;
}

function labelMenus(task, view, name, title) {
  const shown = filter => filter.replaceAll("|", " or ").replaceAll("!", "not "), chosen = view[name]?.split("|") ?? [];
  const more = chosen.length && chosen[0][0] !== "!" ? task.labels.filter(label => !chosen.includes(label)) : [];
  const change = (key, text, title, labels) => Object.assign(kept(controls, `${name} ${key}`, () => element("button", {type: "button"})),
    {textContent: text, title, onclick: () => go({...currentView(), page: "", unit: "", each: "", [name]: labels().filter(Boolean).join("|")})});
  const others = menu(view, `or.${name}`, `${title}: or`, more, "");
  if (others) others.lastChild.value = more[0];
  return [menu(view, name, title, [...task.labels, ...task.labels.map(label => `!${label}`)], "any label", shown),
    ...chosen.length > 1 ? chosen.map(label => change(`remove ${label}`, `× ${label}`, `Remove ${label}`, () => chosen.filter(own => own !== label))) : [],
    others, others && change("add", "Add", `Add this label to ${title}`, () => [...chosen, others.lastChild.value])];
}

function drawControls(task, view) {
  const row = (name, ...children) => arrange(kept(controls, `row ${name}`, () => element("div", {className: "controls"})), children);
  const box = (name, value, title) => input(name, title, {type: "checkbox", value, checked: !!view[name]});
  const labels = (prefix, whose) => row(prefix, ...task.columns.flatMap(column => labelMenus(task, view, prefix + column, whose + column)));
  const facet = ([name, values]) => menu(view, name, FACETS[name] ?? name.replace("field.", "").replaceAll("_", " "), values, "all",
    value => name === "scope" ? value.replaceAll("_", " ") : value);
  const clear = Object.assign(kept(controls, "clear", () => element("a", {}, "Clear filters")), {href: address({task: view.task})});
  const models = [...task.byModel.keys()];
  arrange(byId("filters"), [
    row("cases", menu(view, "task", "Benchmark", Object.keys(data.tasks), "", name => data.tasks[name].title),
      menu(view, "model", "Model", models, "all"), ...Object.entries(task.facets).map(facet),
      menu(view, "versus", "Second model", models.length > 1 ? models : [], "none"),
      menu(view, "rule", "Rule", task.rules, ""), menu(view, "other", "Second rule", task.rules, "none"),
      menu(view, "cause", "Cause", task.causes, "all", value => value.replaceAll("|", " or ").replaceAll("_", " ")),
      menu(view, "group", "Part", [], "all"), menu(view, "case", "Case", [], "all")),
    labels("is.", ""), view.versus && labels("vs.", "Second model: "),
    row("answers", menu(view, "condition", "Condition", task.columns, "as chosen above"), ...labelMenus(task, view, "label", "Label"),
      menu(view, "way", "Answer", [], "any", way => task.answers.find(answer => answer.way === way)?.text.slice(0, 40) ?? way),
      input("search", "Search", {type: "search", value: view.search ?? "", placeholder: "id, answer or reference"}),
      box("in", "answers", "in answers only"), box("cut", "1", "cut off"), task.rules.length && box("differ", "1", "rules differ"), clear)]);
}

// Cases.

// Returns a part of a text, with what it has of the search's hits in the whole.
function highlighted(text, view, start = 0, end = text.length) {
  const sought = (view.search ?? "").trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), parts = [];
  for (const hit of sought ? text.matchAll(new RegExp(sought, "gi")) : []) {
    const from = Math.max(start, hit.index), to = Math.min(end, hit.index + hit[0].length);
    if (from < to) parts.push(text.slice(start, from), element("span", {className: "hit"}, text.slice(from, start = to)));
  }
  return [...parts, text.slice(start, end)];
}

function marked({text, marks}, view) {
  const letters = [...text], parts = [];  // positions count code points
  let at = 0;
  const upTo = end => highlighted(text, view, at, at = letters.slice(0, end).join("").length);
  for (const [start, end, why] of marks) {
    parts.push(...upTo(start), element("mark", {className: why ? "cancelled" : ""}, ...upTo(end)));
    if (why) parts.push(element("span", {className: "why"})), parts.at(-1).dataset.why = why;
  }
  return element("p", {className: "answer"}, ...parts, ...upTo(letters.length));
}

// A player lives as long as its case is listed, and opens its file when it comes near the screen.
const players = new Map();
const nearScreen = new IntersectionObserver(entries => entries.filter(entry => entry.isIntersecting).forEach(({target}) => {
  target.preload = "metadata";
  nearScreen.unobserve(target);
}), {rootMargin: "600px"});

function player(item, answer) {
  const [kind, src] = data.media[answer.media] ?? [];
  return kept(players, `${item.model} ${item.id} ${answer.id} ${answer.column}`, () => {
    if (!kind) return element("span", {className: "lost"});
    const onerror = ({target}) => { target.classList.add("lost"); noteMissing(); };
    if (kind === "image") return element("a", {href: src, target: "_blank"}, element("img", {src, alt: answer.id, loading: "lazy", onerror}));
    const node = element(kind, {preload: "none", src, controls: true, onerror});
    node.onloadedmetadata = () => node.videoWidth && node.style.setProperty("--shape", node.videoHeight / node.videoWidth);
    nearScreen.observe(node);
    return node;
  });
}

function noteMissing() {
  byId("missing").hidden = !byId("list").querySelector(".lost");
}

function releasePlayers() {
  for (const [key, node] of players) {
    if (node.isConnected) continue;
    players.delete(key);
    nearScreen.unobserve(node);
    node.removeAttribute("src");
    node.load?.();
  }
}

function cell(answer, view, isChosen, media, withAbout) {
  const differing = Object.keys(answer.readings).filter(rule => (view.other ? rule === view.other : view.differ || view.way)
    && answer.readings[rule].label !== answer.readings[view.rule].label);
  const reading = rule => element("div", {}, element("b", {className: "label"}, answer.readings[rule].label),
    element("span", {className: answer.readings[rule].right ? "right" : "wrong"}, answer.readings[rule].right ? " ✓ right" : " ✗ wrong"),
    differing.length && ` under ${rule}`, marked(answer.readings[rule], view), element("div", {className: "about reason"}, answer.readings[rule].reason));
  const isWhole = answer.readings[view.rule].text === answer.text.trim();
  return element("div", {className: isChosen ? "chosen" : ""},
    element("div", {className: "about", title: answer.id}, answer.column), media,
    ...[view.rule, ...differing].map(reading), answer.cut && element("div", {className: "cut"}, "cut off by the token cap"),
    answer.cause && answer.cause !== "right" && element("div", {className: "about"}, `cause: ${answer.cause.replaceAll("_", " ")}`),
    !isWhole && element("details", {}, element("summary", {}, "as saved"), element("p", {className: "answer"}, ...highlighted(answer.text, view))),
    withAbout && element("div", {className: "about"}, ...highlighted(`${answer.id}; ${answer.about}`, view)));
}

function card(item, chosen, task, view) {
  const about = item.about ?? (item.answers[0].id === item.id ? item.answers[0].about : "");
  const answers = own => element("div", {className: "answers"}, ...own.answers.map(answer =>
    cell(answer, view, choosesAnswers(view) && chosen.includes(answer), own === item && player(item, answer), !about)));
  const {task: name, rule, other, versus} = view, second = task.byModel.get(versus)?.get(item.id);
  const link = address({task: name, model: item.model, case: item.id, rule, other, versus, differ: (view.differ || view.way) && "1"});
  return element("article", {}, element("a", {className: "case", href: link, title: "Link to this case"}, element("b", {}, item.id)),
    ` · ${item.model} `, element("span", {className: "about"}, ...highlighted([item.cohort?.[0], about].filter(Boolean).join("; "), view)),
    answers(item), second && element("b", {}, second.model), second && answers(second));
}

// Brings each answer's first search hit into its box's view.
function showHits() {
  for (const box of byId("list").querySelectorAll(".answer:has(.hit)")) {
    const saved = box.closest("details");
    if (saved) saved.open = !saved.parentElement.querySelector(":scope > div .answer .hit");
    box.scrollTop = box.querySelector(".hit").offsetTop - box.clientHeight / 2;
  }
}

function drawList(task, view) {
  const choose = chooser(task, view), found = task.cases.map(item => [item, choose(item)]).filter(([, chosen]) => chosen.length);
  const last = Math.max(1, Math.ceil(found.length / PAGE)), page = Math.min(last, Math.max(1, parseInt(view.page) || 1));
  const first = (page - 1) * PAGE, shown = found.slice(first, first + PAGE);
  byId("list").replaceChildren(...shown.map(([item, chosen]) => card(item, chosen, task, view)));
  releasePlayers();
  noteMissing();
  showHits();
  const answers = choosesAnswers(view) ? distinct(found.flatMap(([, chosen]) => chosen)) : [];
  byId("count").textContent = !shown.length ? "No case matches"
    : `${first + 1}–${first + shown.length} of ${found.length} cases${tally(view, found.length, answers)}`;
  for (const [name, next] of [["previous", page - 1], ["next", page + 1]]) {
    for (const button of document.getElementsByClassName(name)) {
      button.disabled = next < 1 || next > last;
      button.onclick = () => {
        go({...view, page: next});
        byId("pages").scrollIntoView();
        (byId("pages").querySelector(`.${name}:enabled`) ?? byId("pages").querySelector(":enabled")).focus();
      };
    }
  }
}

// Moving between views. Each entry of the history remembers how far down the reader was.

function draw() {
  const view = currentView();
  drawControls(data.tasks[view.task], view);
  drawList(data.tasks[view.task], view);
}

function go(view, hash = address(view)) {
  history.replaceState({scrollY}, "");
  if (hash !== location.hash) history.pushState(null, "", hash);
  draw();
}

function toList() {
  byId("cases").focus();
  byId("cases").scrollIntoView();
  // On a phone the filters fill the screen.
  if (byId("list").getBoundingClientRect().top > 0.75 * innerHeight) byId("pages").scrollIntoView();
}

function arrive() {
  draw();
  if (history.state) scrollTo(0, history.state.scrollY);
  else if (location.hash.startsWith("#cases")) toList();
  else byId(location.hash.slice(1))?.scrollIntoView();
}

byId("filters").oninput = ({target}) => {
  const before = currentView(), value = target.type === "checkbox" && !target.checked ? "" : target.value;
  const name = target.name;
  if (name.startsWith("or.")) return;  // until its button adds it
  const view = name === "task" ? {task: value} : {...before, page: "", unit: "", each: "", [name]: value};
  if (name !== "search" || !before.search) return go(view);
  history.replaceState(null, "", address(view));  // one step back for a search
  draw();
};
byId("filters").onsubmit = () => false;
document.onclick = event => {
  const hash = event.target.closest("a")?.getAttribute("href");
  if (!hash?.startsWith("#cases") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(null, hash);
  toList();
};
history.scrollRestoration = "manual";
let scrolling;
onscroll = () => { clearTimeout(scrolling); scrolling = setTimeout(() => history.replaceState({scrollY}, ""), 100); };
onbeforeunload = () => history.replaceState({scrollY}, "");
for (const terms of document.querySelectorAll("details[data-task]")) {  // each goes under its task's heading
  const heading = byId(terms.dataset.task);
  heading ? heading.after(terms) : terms.remove();
}
byId("contents").append(...[...document.querySelectorAll("h2")].map(heading =>
  element("li", {}, element("a", {href: `#${heading.id}`}, heading.textContent))));
onpopstate = arrive;
arrive();
