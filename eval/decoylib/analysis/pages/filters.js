// Which cases a view lists, and how many they are.

// A filter on labels may also name these, which stand for any right answer and any wrong one.
const RIGHT_ANSWER = "a right answer";
const WRONG_ANSWER = "a wrong answer";
const ANSWER_FILTERS = ["condition", "label", "dispute", "search", "cut", "unread", "differ"];

// Returns whether something with these values passes a filter. An empty filter passes everything.
function passes(values, filter) {
  if (!filter) return true;
  if (filter.startsWith("!")) return !values.includes(filter.slice(1));
  return filter.split("|").some(wanted => values.includes(wanted));
}

function hasLabel(answer, rule, filter) {
  const {label, right} = answer.rulings[rule];
  if (right === null) return passes([label], filter);
  return passes([label, right ? RIGHT_ANSWER : WRONG_ANSWER], filter);
}

// Returns the rules, of those that a view compares, that give an answer another label than its rule.
function dissentingRules(answer, view) {
  const compared = view.other ? [view.other] : Object.keys(answer.rulings);
  return compared.filter(rule => answer.rulings[rule].label !== answer.rulings[view.rule].label);
}

// Returns whether a case passes the filters on its labels, given as a column's name and a value.
// If a column is of another operation than the case, the video's clip of that operation must pass.
function passesColumns(card, aCase, rule, filters) {
  const judged = card.cases.filter(other => other === aCase || other.group !== aCase.group);
  return filters.every(({name, value}) => judged.some(other =>
    other.answers.some(answer => answer.question.column === name && hasLabel(answer, rule, value))));
}

function answersUnder(aCase, columns) {
  return aCase.answers.filter(answer => columns.includes(answer.question.column));
}

// A view's filters, ready to be applied to each case.
class Filters {
  constructor(task, view) {
    this.view = view;
    this.secondCards = task.cardsByModel.get(view.versus);
    this.traitNames = [...task.traitValues.keys()];
    this.fieldFilters = withPrefix(view, "field.");
    this.firstFilters = withPrefix(view, "is.");
    this.secondFilters = withPrefix(view, "vs.");
    this.conditions = view.condition ? view.condition.split("|") : [];
    this.groups = this.groupsToList(task);
    this.sought = (view.search ?? "").trim().toLowerCase();
  }

  // Returns the cohorts or operations whose cases can match. Unless a menu names them, they are
  // those with a filtered column. So a filter on "SWAP, with video" lists SWAP clips, and a cause
  // must then be such a clip's own.
  groupsToList(task) {
    if (this.view.group) return [this.view.group];
    const filtered = [...this.firstFilters, ...this.secondFilters];
    if (this.conditions.length || !filtered.length) return task.groups;
    return distinct(filtered.flatMap(({name}) => [...task.groupsByColumn.get(name) ?? []]));
  }

  // Returns the card's matching cases, each with the answers for which it is listed.
  matchesOn(card) {
    const {model, case: cardId} = this.view;
    if ((model && card.model !== model) || (cardId && card.id !== cardId)) return [];
    return card.cases
      .filter(aCase => this.passesAsFirst(card, aCase) && this.passesAsSecond(card, aCase))
      .map(aCase => ({aCase, model: card.model, answers: this.matchingAnswers(card, aCase)}))
      .filter(match => match.answers.length);
  }

  // Returns whether a case of the first model passes the filters on whole cases.
  passesAsFirst(card, aCase) {
    const {rule} = this.view;
    const traits = aCase.traits[rule];
    return this.groups.includes(aCase.group)
      && this.traitNames.every(name => passes(traits[name] ?? [], this.view[name]))
      && this.fieldFilters.every(({name, value}) => aCase.fields[name] === value)
      && passesColumns(card, aCase, rule, this.firstFilters);
  }

  // Returns whether the second model, if there is one, has the same case and passes its filters.
  passesAsSecond(card, aCase) {
    if (!this.view.versus) return true;
    const secondCase = this.secondCase(card, aCase);
    if (!secondCase) return false;
    const traits = secondCase.traits[this.view.rule];
    return SECOND_MODELS_TRAITS.every(name => passes(traits[name] ?? [], this.view[`vs_${name}`]))
      && passesColumns(this.secondCard(card), secondCase, this.view.rule, this.secondFilters);
  }

  secondCard(card) {
    return card.model === this.view.versus ? undefined : this.secondCards?.get(card.id);
  }

  secondCase(card, aCase) {
    return this.secondCard(card)?.cases.find(other => other.name === aCase.name);
  }

  // Returns a case's answers that pass the filters on single answers. A filter on labels is about
  // the first model. The search and its boxes may be met by either model.
  matchingAnswers(card, aCase) {
    const {rule, label, dispute} = this.view;
    const ofFirst = this.inspected(aCase, [this.firstFilters])
      .filter(answer => hasLabel(answer, rule, label) && (!dispute || answer.dispute === dispute));
    if (!ofFirst.length) return [];
    const secondCase = this.secondCase(card, aCase);
    const ofSecond = secondCase ? this.inspected(secondCase, [this.secondFilters, this.firstFilters]) : [];
    return [...ofFirst, ...ofSecond].filter(answer => this.isSought(card, answer));
  }

  // Returns the answers of a case that the filters on single answers look at. They are those under
  // the Condition menu, or else those under the first list of filters that names any, or else all.
  inspected(aCase, filterLists) {
    if (this.conditions.length) return answersUnder(aCase, this.conditions);
    const candidates = filterLists.map(filters => answersUnder(aCase, filters.map(filter => filter.name)));
    return candidates.find(answers => answers.length) ?? aCase.answers;
  }

  // Returns whether an answer has what the search and its boxes ask for.
  isSought(card, answer) {
    const {rule, cut, unread, differ} = this.view;
    return (!cut || answer.is_cut_off)
      && (!unread || answer.rulings[rule].unread)
      && (!differ || dissentingRules(answer, this.view).length > 0)
      && (!this.sought || this.searchedTexts(card, answer).some(text => text.toLowerCase().includes(this.sought)));
  }

  searchedTexts(card, {text, notes, question}) {
    return this.view.in ? [text] : [text, card.id, question.id, question.about, ...notes];
  }
}

// Returns each card that has a matching case, with its matching cases and their matching answers.
function listedCards(task, filters) {
  return task.cards
    .map(card => ({card, matches: filters.matchesOn(card)}))
    .filter(({matches}) => matches.length);
}

// Returns whether a view singles out some of a case's answers.
function choosesAnswers(view) {
  const hasColumnFilter = withPrefix(view, "is.").length + withPrefix(view, "vs.").length > 0;
  return hasColumnFilter || ANSWER_FILTERS.some(key => view[key]);
}

// Some numbers in the tables count answers or sounds, and not cases. Returns that count as the end
// of a sentence, or "" if it would say nothing new.
function otherCount(view, matches) {
  // Two pairs of one target share their answers under O and G, and each answer counts once.
  const byQuestion = new Map(matches.flatMap(({model, answers}) =>
    answers.map(answer => [`${answer.question.column} ${answer.question.id} ${model}`, answer])));
  const answers = [...byQuestion.values()];
  if (view.unit) {
    const countIn = answer => Number(view.each) || answer.rulings[view.rule].label.split(" and ").length;
    return `, with ${sum(answers.map(countIn))} such ${view.unit}`;
  }
  const isOneKindOfAnswer = !view.versus && (!view.search || view.in) && withPrefix(view, "is.").length < 2;
  const isNews = choosesAnswers(view) && isOneKindOfAnswer && answers.length !== matches.length;
  return isNews ? `, with ${plural(answers.length, "such answer")}` : "";
}
