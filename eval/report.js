// The case browser. The address holds the whole view: controls write to it, and all is drawn from it.
"use strict";
const PAGE = 20, FACETS = {cohort: "Cohort", donor: "Donor", scope: "Subset"};
const byId = id => document.getElementById(id), distinct = values => [...new Set(values)];
const data = JSON.parse(byId("data").textContent);
for (const task of Object.values(data.tasks)) {
  task.answers = task.answers.map(([id, column, text, about, media, cut, number]) =>
    ({id, column, text, about, media, cut, readings: task.readings[number]}));
  task.byModel = new Map();
  for (const item of task.cases) {
    item.answers = item.answers.map(at => task.answers[at]);
    if (!task.byModel.has(item.model)) task.byModel.set(item.model, new Map());
    task.byModel.get(item.model).set(item.id, item);
  }
  task.columns = distinct(task.cases.flatMap(item => item.answers.map(answer => answer.column)));
  task.labels = distinct(task.readings.flatMap(own => Object.values(own).map(one => one.label))).sort();
  task.facets = Object.fromEntries(Object.keys(FACETS).map(name =>
    [name, distinct(task.cases.flatMap(item => item[name] ?? [])).sort()]));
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
  return view;
}

// Filtering.

function wantedLabels(view, prefix) {
  return Object.entries(view).filter(([key, value]) => value && key.startsWith(prefix))
    .map(([key, value]) => ({column: key.slice(prefix.length), labels: value.split("|")}));
}

const fits = (answer, wanted, view) => answer.column === wanted.column && wanted.labels.includes(answer.readings[view.rule].label);

function rulesDiffer(answer, view) {
  const others = view.other ? [answer.readings[view.other]] : Object.values(answer.readings);
  return others.some(reading => reading.label !== answer.readings[view.rule].label);
}

function matching(task, view) {
  const sought = (view.search ?? "").trim().toLowerCase(), holds = text => text.toLowerCase().includes(sought);
  const own = wantedLabels(view, "is."), theirs = wantedLabels(view, "vs.");
  const has = (item, list) => list.every(wanted => item.answers.some(answer => fits(answer, wanted, view)));
  const isSought = (item, answer) => (!view.cut || answer.cut) && (!view.differ || rulesDiffer(answer, view))
    && (!sought || holds(answer.text) || (!view.in && holds(`${item.id} ${answer.id} ${answer.about}`)));
  return task.cases.filter(item => {
    const second = task.byModel.get(view.versus)?.get(item.id);
    return (!view.model || item.model === view.model) && (!view.case || item.id === view.case)
      && Object.keys(FACETS).every(name => !view[name] || item[name]?.includes(view[name]))
      && has(item, own) && (!view.versus || (second && second !== item && has(second, theirs)))
      && item.answers.some(answer => isSought(item, answer));
  });
}

// Controls.

function menu(view, name, title, values, blank, shown = value => value.replaceAll("|", " or ")) {
  const all = distinct([...values, view[name]].filter(Boolean));
  const options = all.map(value => new Option(shown(value), value));
  const select = element("select", {name}, blank && new Option(blank, ""), ...options);
  select.value = view[name] ?? "";
  return all.length ? element("label", {}, title, select) : "";
}

function drawControls(task, view) {
  const row = (...children) => element("div", {className: "controls"}, ...children);
  const box = (name, value, title) => element("label", {}, element("input", {type: "checkbox", name, value, checked: !!view[name]}), ` ${title}`);
  const labels = (prefix, whose) => row(...task.columns.map(column => menu(view, prefix + column, whose + column, task.labels, "any label")));
  const models = [...task.byModel.keys()], focused = document.activeElement.name;
  byId("filters").replaceChildren(
    row(menu(view, "task", "Benchmark", Object.keys(data.tasks), "", name => data.tasks[name].title),
      menu(view, "model", "Model", models, "all"),
      ...Object.entries(FACETS).map(([name, title]) => menu(view, name, title, task.facets[name], "all", value => name === "scope" ? value.replaceAll("_", " ") : value)),
      menu(view, "versus", "Second model", models.length > 1 ? models : [], "none"),
      menu(view, "rule", "Rule", task.rules, ""), menu(view, "other", "Second rule", task.rules, "none"),
      menu(view, "case", "Case", [], "all")),
    labels("is.", ""), view.versus ? labels("vs.", "Second model: ") : "",
    row(element("label", {}, "Search", element("input", {type: "search", name: "search", value: view.search ?? "", placeholder: "id, answer or reference"})),
      box("in", "answers", "in answers only"), box("cut", "1", "cut off"), task.rules.length && box("differ", "1", "rules differ"),
      element("a", {href: address({task: view.task})}, "Clear filters")));
  if (focused) byId("filters").elements.namedItem(focused)?.focus({preventScroll: true});
}

// Cases.

function highlighted(text, view) {
  const sought = (view.search ?? "").trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const parts = sought ? text.split(new RegExp(`(${sought})`, "i")) : [text];
  return parts.map((part, at) => at % 2 ? element("span", {className: "hit"}, part) : part);
}

function marked({text, marks}, view) {
  const letters = [...text], parts = [];  // positions count code points
  let at = 0;
  const upTo = end => highlighted(letters.slice(at, at = end).join(""), view);
  for (const [start, end, why] of marks) {
    parts.push(...upTo(start), element("mark", {className: why ? "cancelled" : ""}, ...upTo(end)));
    if (why) parts.push(element("span", {className: "why"})), parts.at(-1).dataset.why = why;
  }
  return element("p", {className: "answer"}, ...parts, ...upTo(letters.length));
}

function player(answer) {
  const [kind, src] = data.media[answer.media] ?? [], onerror = () => byId("missing").hidden = false;
  if (!kind) return onerror();
  if (kind === "image") return element("a", {href: src, target: "_blank"}, element("img", {src, alt: answer.id, loading: "lazy", onerror}));
  const node = element(kind, {src, controls: true, preload: "metadata", onerror});
  if (kind === "video") node.onloadedmetadata = () =>  // room for the controls under the subtitle
    node.style.height = `${node.clientWidth * node.videoHeight / node.videoWidth + 76}px`;
  return node;
}

function cell(answer, view, wanted, withMedia, withAbout) {
  const differing = Object.keys(answer.readings).filter(rule => (view.other ? rule === view.other : view.differ)
    && answer.readings[rule].label !== answer.readings[view.rule].label);
  const reading = rule => element("div", {}, element("b", {className: "label"}, answer.readings[rule].label),
    differing.length && ` under ${rule}`, marked(answer.readings[rule], view));
  const isWhole = answer.readings[view.rule].text === answer.text.trim();
  return element("div", {className: wanted.some(own => fits(answer, own, view)) ? "chosen" : ""},
    element("div", {className: "about", title: answer.id}, answer.column), withMedia && player(answer),
    ...[view.rule, ...differing].map(reading), answer.cut && element("div", {className: "cut"}, "cut off by the token cap"),
    !isWhole && element("details", {}, element("summary", {}, "as saved"), element("p", {className: "answer"}, ...highlighted(answer.text, view))),
    withAbout && element("div", {className: "about"}, ...highlighted(`${answer.id}; ${answer.about}`, view)));
}

function card(item, task, view) {
  const about = item.about ?? (item.answers[0].id === item.id ? item.answers[0].about : "");
  const answers = (own, prefix) => element("div", {className: "answers"},
    ...own.answers.map(answer => cell(answer, view, wantedLabels(view, prefix), own === item, !about)));
  const {task: name, rule, other, versus} = view, second = task.byModel.get(versus)?.get(item.id);
  const link = address({task: name, model: item.model, case: item.id, rule, other, versus});
  return element("article", {}, element("a", {className: "case", href: link, title: "Link to this case"}, element("b", {}, item.id)),
    ` · ${item.model} `, element("span", {className: "about"}, ...highlighted([item.cohort?.[0], about].filter(Boolean).join("; "), view)),
    answers(item, "is."), second && element("b", {}, second.model), second && answers(second, "vs."));
}

function drawList(task, view) {
  const found = matching(task, view), last = Math.max(1, Math.ceil(found.length / PAGE));
  const page = Math.min(last, Math.max(1, parseInt(view.page) || 1)), first = (page - 1) * PAGE;
  const shown = found.slice(first, first + PAGE), [wanted, ...more] = wantedLabels(view, "is.");
  byId("missing").hidden = true;
  byId("list").replaceChildren(...shown.map(item => card(item, task, view)));
  const answers = wanted && !more.length ? new Set(found.flatMap(item => item.answers.filter(own => fits(own, wanted, view)))).size : found.length;
  byId("count").textContent = !shown.length ? "No case matches" : `${first + 1}–${first + shown.length} of ${found.length} cases`
    + (answers === found.length ? "" : `, with ${answers} such answers`);
  for (const [name, next] of [["previous", page - 1], ["next", page + 1]]) {
    for (const button of document.getElementsByClassName(name)) {
      button.disabled = next < 1 || next > last;
      button.onclick = () => { go({...view, page: next}); byId("cases").scrollIntoView(); };
    }
  }
}

function draw() {
  const view = currentView();
  drawControls(data.tasks[view.task], view);
  drawList(data.tasks[view.task], view);
}

function go(view) {
  history.pushState(null, "", address(view));
  draw();
}

function arrive() {
  draw();
  if (location.hash.startsWith("#cases")) byId("cases").focus(), byId("cases").scrollIntoView();
}

byId("filters").oninput = ({target}) => {
  const before = currentView(), value = target.type === "checkbox" && !target.checked ? "" : target.value;
  const view = target.name === "task" ? {task: value} : {...before, page: "", [target.name]: value};
  if (target.name !== "search") return go(view);
  history[before.search ? "replaceState" : "pushState"](null, "", address(view));  // one step back for a search
  drawList(data.tasks[view.task], view);
};
byId("filters").onsubmit = () => false;
onhashchange = arrive;
arrive();
