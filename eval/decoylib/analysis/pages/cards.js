// A card of the case browser: one model's cases, with a second model's under them.

// A picture or a player is kept for as long as its case is listed, so a clip plays on during a search.
const sights = new Map();

function releaseUnlistedSights() {
  for (const [key, sightElement] of sights) {
    if (sightElement.isConnected) continue;
    release(sightElement);
    sights.delete(key);
  }
}

// Returns a question's picture or clip. If the model did not see a clip's pictures, only its sound plays.
function sightOf(model, aCase, question) {
  const key = JSON.stringify([model, aCase.name, question.id, question.column]);
  return kept(sights, key, () => sight(question.media, question.id, {isSoundOnly: Boolean(question.unseen)}));
}

// Returns whether an earlier question of a case came with the same media, as probes on one clip do.
function repeatsMedia(aCase, answer) {
  const {media, unseen} = answer.question;
  const first = aCase.answers.find(({question}) => question.media === media && question.unseen === unseen);
  return media !== null && first !== answer;
}

function verdictNode(isRight) {
  if (isRight === null) return "";
  return element("span", {className: isRight ? "right" : "wrong"}, isRight ? " ✓ right" : " ✗ wrong");
}

// Returns what one rule made of an answer: the label, the marked text, and the reason.
function rulingNode(ruling, view, namesRule) {
  const doubt = `Unread (${ruling.unread}). The rule cannot read this answer, so its label may be false.`;
  return element("div", {},
    element("b", {className: "label"}, ruling.label),
    verdictNode(ruling.right),
    namesRule && ` under ${ruling.rule}`,
    ruling.unread && element("div", {className: "unread"}, doubt),
    markedText(ruling, view),
    element("div", {className: "about reason"}, ruling.reason));
}

// Returns an answer under the view's rule, and under each compared rule that gives another label.
function rulingNodes(answer, view) {
  const comparesRules = view.other || view.differ || view.dispute;
  const dissenting = comparesRules ? dissentingRules(answer, view) : [];
  return [view.rule, ...dissenting].map(rule => rulingNode(answer.rulings[rule], view, dissenting.length > 0));
}

// Returns the whole saved text in a closed box, if the rule read only the final answer in it. The
// box is open if the search found something that only the saved text has.
function savedTextNode(answer, view) {
  const readText = answer.rulings[view.rule].text;
  if (readText === answer.text.trim()) return "";
  const open = searchHits(answer.text, view).length > searchHits(readText, view).length;
  return element("details", {open},
    element("summary", {}, "The whole text, as it was saved"),
    element("p", {className: "answer"}, ...searchable(answer.text, view)));
}

// Returns the notes that a streamed model wrote before it answered, if it wrote any.
function notesNode({notes}, view) {
  if (!notes.length) return "";
  const hasHit = notes.some(note => searchHits(note, view).length);
  return element("details", {className: "notes", open: hasHit || Boolean(view.case)},
    element("summary", {}, `${plural(notes.length, "note")} from streaming`),
    element("div", {className: "about"}, "The model wrote one note after each chunk of the clip. Notes are not scored."),
    element("ol", {}, ...notes.map(note => element("li", {}, ...searchable(note, view)))));
}

function answerCell(answer, view, {isChosen, media, showsAbout}) {
  const {id, column, about, unseen} = answer.question;
  return element("div", {className: isChosen ? "chosen" : ""},
    element("div", {className: "about", title: id}, column),
    unseen && element("p", {className: "unseen"}, unseen),
    media,
    ...rulingNodes(answer, view),
    answer.is_cut_off && element("div", {className: "cut"}, "The token cap cut this answer off."),
    savedTextNode(answer, view),
    notesNode(answer, view),
    showsAbout && element("div", {className: "about"}, ...searchable(`${id}; ${about}`, view)));
}

// Returns the sentences that say whether a case is right under a rule, and else why it failed.
function outcomeNodes(task, aCase, rule, lead) {
  const {result: [result] = [], cause: causes} = aCase.traits[rule];
  if (!result) return [];
  const verdict = element("b", {className: `outcome-${result}`}, `${lead} is ${result}.`);
  if (result === "right") return [verdict];
  return [verdict, ...causes.map(cause => ` The cause is “${spaced(cause)}”: ${task.causes[cause]}.`)];
}

// Returns a case's outcome under the view's rule, and under its second rule if that differs.
function outcomeLines(task, aCase, view) {
  const causesUnder = rule => aCase.traits[rule].cause.join();
  const lines = [outcomeNodes(task, aCase, view.rule, "This case")];
  if (view.other && causesUnder(view.other) !== causesUnder(view.rule)) {
    lines.push(outcomeNodes(task, aCase, view.other, `Under ${view.other}, it`));
  }
  return lines.filter(nodes => nodes.length).map(nodes => element("p", {className: "outcome"}, ...nodes));
}

// Returns one model's cases side by side. `matches` are those of the first model's card.
function casesNode(task, card, matches, view, {showsMedia}) {
  const chosen = choosesAnswers(view) ? matches.flatMap(match => match.answers) : [];
  const showsAbout = !aboutCard(card);
  const caseNode = aCase => {
    const cells = aCase.answers.map(answer => {
      const media = showsMedia && !repeatsMedia(aCase, answer) && sightOf(card.model, aCase, answer.question);
      return answerCell(answer, view, {isChosen: chosen.includes(answer), media, showsAbout});
    });
    const isMatch = matches.some(match => match.aCase.name === aCase.name);
    return element("section", {className: isMatch ? "matched" : "unmatched"},
      element("div", {className: "answers"}, ...cells), ...outcomeLines(task, aCase, view));
  };
  return element("div", {className: "cases"}, ...card.cases.map(caseNode));
}

// Returns what all of a card's answers are judged against, or "" if each has references of its own.
function aboutCard(card) {
  const {id, about} = card.cases[0].answers[0].question;
  return card.about || (id === card.id ? about : "");
}

function modelNodes(task, model) {
  return [element("b", {className: "model"}, model), " ", element("span", {className: "remark"}, task.remarks[model])];
}

function headingNode(task, card, view) {
  const {rule, other, versus} = view;
  const differ = view.differ || view.dispute ? "1" : "";
  const href = addressOf({task: view.task, model: card.model, case: card.id, rule, other, versus, differ});
  const cohort = card.cases[0].traits[rule].cohort?.[0];
  const about = [cohort, aboutCard(card)].filter(Boolean).join("; ");
  return element("div", {},
    element("a", {className: "case", href, title: "Show this card alone."}, element("b", {}, card.id)),
    " · ", ...modelNodes(task, card.model),
    " ", element("span", {className: "about"}, ...searchable(about, view)));
}

function cardNode(task, {card, matches}, view, secondCard) {
  const article = element("article", {},
    headingNode(task, card, view),
    casesNode(task, card, matches, view, {showsMedia: true}));
  if (secondCard) {
    article.append(
      element("div", {className: "second"}, ...modelNodes(task, secondCard.model)),
      casesNode(task, secondCard, matches, view, {showsMedia: false}));
  }
  article.dataset.place = `${card.model} ${card.id}`;
  return article;
}
