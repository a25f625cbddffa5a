// Pictures and clips. A clip's file is open only while it is near the window, since a browser can
// hold only so many open.

const nearWindow = new IntersectionObserver(entries => {
  for (const {target: player, isIntersecting} of entries) {
    if (isIntersecting) openFile(player);
    else if (player.paused) closeFile(player);
  }
}, {rootMargin: "600px"});

function openFile(player) {
  if (!player.hasAttribute("src")) player.src = player.address;
}

function closeFile(player) {
  if (!player.hasAttribute("src")) return;
  player.removeAttribute("src");
  player.load();
}

// Returns the element that shows the file with a number in `data.media`. The number is null if the
// file is missing.
function sight(number, description, {isSoundOnly = false} = {}) {
  if (number === null) return element("span", {className: "lost"});
  const {kind, address} = data.media[number];
  const content = kind === "image"
    ? picture(address, description)
    : clipPlayer(isSoundOnly ? "audio" : kind, address);
  return element("div", {className: "sight"}, content);
}

function picture(address, description) {
  const image = element("img", {loading: "lazy", src: address, alt: description, onerror: markAsLost});
  // A browser does not open an embedded picture in a tab of its own.
  if (address.startsWith("data:")) return element("span", {}, image);
  return element("a", {href: address, target: "_blank", title: "Open the picture in a new tab."}, image);
}

function clipPlayer(kind, address) {
  const player = element(kind, {address, preload: "metadata", controls: true, onerror: markAsLost});
  player.onloadedmetadata = () => {
    if (player.videoWidth) player.style.setProperty("--shape", player.videoHeight / player.videoWidth);
  };
  nearWindow.observe(player);
  return player;
}

// Frees the clip in an element that `sight` made, once the page no longer shows that element.
function release(sightElement) {
  const player = sightElement.querySelector("video, audio");
  if (!player) return;
  nearWindow.unobserve(player);
  closeFile(player);
}

function markAsLost(event) {
  event.target.classList.add("lost");
  warnOfLostMedia();
}

function warnOfLostMedia() {
  byId("missing").hidden = !byId("list").querySelector(".lost");
}
