// A live page fetches itself again and is morphed in place, which keeps focus and scroll.
// This file keeps the rest of what the reader has done, and says when the page is stale.

const READERS_OWN = new Set([
  "open",
  "value",
  "checked",
  "selected",
  "aria-pressed",
  "data-copied",
]);
const ZONE = document.documentElement.dataset.zone;
const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium", timeZone: ZONE });
const lost = document.getElementById("lost");
let freshAt = new Date();
let focusedId = "";

Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name, element) =>
  !READERS_OWN.has(name) || element.matches("input[type=hidden]");

Idiomorph.defaults.callbacks.beforeNodeMorphed = (old, fresh) => {
  if (old.localName !== "time-chart") return true;
  old.dataset.chart = fresh.dataset.chart;
  return false;
};

function showState(tone, text) {
  const state = document.getElementById("live");
  state.className = `live ${tone}`;
  state.textContent = text;
}

function showLost() {
  lost.querySelector("time").textContent = `${clock.format(freshAt)} ${ZONE}`;
  lost.hidden = false;
  showState("danger", "Offline");
}

// New rows would push away what is being read. A command to copy never moves.
function isReading() {
  const { isCollapsed, anchorNode } = getSelection();
  const selecting = !isCollapsed && !anchorNode.parentElement.closest(".command");
  return (
    selecting || document.querySelector("[data-holds] :is(details[open], summary:focus)") !== null
  );
}

function onRefresh(name, handle) {
  document.addEventListener(
    name,
    (event) => event.detail.requestConfig?.elt.id === "app" && handle(event),
  );
}

onRefresh("htmx:beforeRequest", (event) => {
  if (document.hidden) event.preventDefault();
});

document.addEventListener("visibilitychange", () => htmx.trigger("#app", "refresh"));

onRefresh("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.status !== 200) return;
  lost.hidden = true;
  if (isReading()) {
    detail.shouldSwap = false;
    showState("warning", "Paused");
  } else {
    freshAt = new Date();
    focusedId = document.activeElement.id;
  }
});

// Some browsers take the focus from a row that has moved.
onRefresh("htmx:afterSwap", () => {
  if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
});

for (const failure of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  onRefresh(failure, showLost);
}
