// Keeps the reader's place over a reload, Back and Forward.
//
// A card's height changes as its pictures and clips load, so a distance from the top of the page
// would lead to another card later. The place is therefore a card, and how far it is from the top
// of the window. Each entry of the browser's history holds one.

let heldPlace = null;  // The window is held at this place until the reader scrolls.
let heldScrollY = 0;
let savingTimer;

const placeCards = () => [...document.querySelectorAll("[data-place]")];

// Returns the first card of which some part is in the window, if there is one.
function firstCardInWindow() {
  return placeCards().find(card => {
    const {top, bottom} = card.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });
}

function currentPlace() {
  const card = firstCardInWindow();
  return {scrollY, card: card?.dataset.place, top: card?.getBoundingClientRect().top};
}

function savePlace() {
  history.replaceState(heldPlace ?? currentPlace(), "");
}

// Scrolls to a place and holds the window there. With null, lets go of the window.
function holdPlace(place) {
  heldPlace = place;
  // The browser's own way of holding a place would look as if the reader had scrolled.
  document.documentElement.style.overflowAnchor = place ? "none" : "";
  if (place) scrollToHeldPlace();
}

function scrollToHeldPlace() {
  const card = placeCards().find(candidate => candidate.dataset.place === heldPlace.card);
  if (card) scrollBy(0, card.getBoundingClientRect().top - heldPlace.top);
  else scrollTo(0, heldPlace.scrollY);
  heldScrollY = scrollY;
}

history.scrollRestoration = "manual";
new ResizeObserver(() => heldPlace && scrollToHeldPlace()).observe(document.body);
addEventListener("scroll", () => {
  if (scrollY !== heldScrollY) holdPlace(null);
  clearTimeout(savingTimer);
  savingTimer = setTimeout(savePlace, 100);
});
for (const action of ["pointerdown", "keydown"]) addEventListener(action, () => holdPlace(null));
addEventListener("beforeunload", savePlace);
