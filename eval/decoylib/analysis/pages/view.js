// The case browser's tasks, and the view, which says what the browser shows of them.
//
// The page's address holds the whole view. The controls write to the address, and everything is
// drawn from it. A view has these keys, each with a string that may be empty:
//   task, page            which task is shown, and which page of its list
//   model, versus         the first model, and a second one to show under it
//   rule, other           the rule, and a second one to compare it with
//   case, group           the id of one card; a cohort or an operation
//   cause, result, ...    a filter on one of the case's traits (see TRAIT_TITLES)
//   field.NAME            a value of one of the suite's own fields
//   is.COLUMN             a filter on the answer under one condition
//   vs.COLUMN, vs_cause, vs_result     the same filters, on the second model
//   condition, label, dispute, search, in, cut, unread, differ     filters on single answers
//   unit, each            how the number that was clicked counts, if that is not by the case
// A filter is "a", or "a|b" for either value, or "!a" for any value but a.

const TRAIT_TITLES = {cohort: "Cohort", donor: "Donor", scope: "Subset", result: "Right or wrong", cause: "Cause"};
const SECOND_MODELS_TRAITS = ["result", "cause"];

// Replaces the numbers in a task's cases with the questions, answers and traits that they stand
// for, and lists the values that the menus offer.
function unpack(task) {
  task.cardsByModel = new Map();
  task.groupsByColumn = new Map();
  for (const card of task.cards) {
    kept(task.cardsByModel, card.model, () => new Map()).set(card.id, card);
    for (const aCase of card.cases) unpackCase(task, aCase);
  }
  task.labels = distinct(task.answers.flatMap(answer => Object.values(answer.rulings).map(ruling => ruling.label))).sort();
  task.traitValues = valuesByName(task.traits);
  task.fieldValues = valuesByName(Object.values(task.fields));
  task.groups = distinct(task.cards.flatMap(card => card.cases.map(aCase => aCase.group)));
}

function unpackCase(task, aCase) {
  aCase.answers = aCase.asked.map(numbers => ({question: task.questions[numbers.question], ...task.answers[numbers.answer]}));
  for (const {question} of aCase.answers) kept(task.groupsByColumn, question.column, () => new Set()).add(aCase.group);
  aCase.fields = task.fields[aCase.name];
  for (const [rule, number] of Object.entries(aCase.traits)) aCase.traits[rule] = task.traits[number];
}

// Returns a map from each name that some records have to its distinct values, in order.
function valuesByName(records) {
  const names = distinct(records.flatMap(Object.keys));
  const valuesOf = name => distinct(records.flatMap(record => Object.hasOwn(record, name) ? record[name] : []));
  const inOrder = new Intl.Collator("en", {numeric: true}).compare;
  return new Map(names.map(name => [name, valuesOf(name).sort(inOrder)]));
}

function addressOf(view) {
  return `#cases?${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
}

const currentView = () => viewAt(location.hash);

// Returns the view at an address such as "#cases?model=m", with a task and a rule that the page has.
function viewAt(hash) {
  const view = Object.fromEntries(new URLSearchParams(hash.split("?")[1]));
  if (!Object.hasOwn(data.tasks, view.task)) view.task = Object.keys(data.tasks)[0];
  const task = data.tasks[view.task];
  if (!task.rules.includes(view.rule)) view.rule = task.rule;
  if (!task.rules.includes(view.other)) view.other = "";
  for (const key of Object.keys(view)) {
    const isOnAbsentModel = /^vs[._]/.test(key) && !view.versus;
    if (isOnAbsentModel) delete view[key];
  }
  return view;
}

// Returns the name and the value of each of a view's keys that has a prefix, such as "is.".
function withPrefix(view, prefix) {
  return Object.entries(view)
    .filter(([key, value]) => value && key.startsWith(prefix))
    .map(([key, value]) => ({name: key.slice(prefix.length), value}));
}

Object.values(data.tasks).forEach(unpack);
