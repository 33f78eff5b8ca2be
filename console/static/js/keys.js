// Keyboard shortcuts. An element offers one with `data-key`, or `data-go` for "g, then a key".

const CHORD_MILLISECONDS = 1500;
let chordUntil = 0;

function move(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.indexOf(document.activeElement.closest("[data-row]"));
  rows[at < 0 ? 0 : at + step]?.focus();
}

function search() {
  const field = document.getElementById("search");
  if (field) field.select();
  else location.assign(document.body.dataset.searchUrl);
}

// A row's keys act on the selected row alone.
function offering(key) {
  const row = document.activeElement.closest("[data-row]");
  const offers = [...document.querySelectorAll("[data-key]")];
  return offers.find(
    (offer) => offer.dataset.key === key && [null, row].includes(offer.closest("[data-row]")),
  );
}

function escape() {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = false;
  if (!document.querySelector("dialog[open]")) document.activeElement.blur();
}

function commandFor({ key, repeat, target }) {
  if (Date.now() < chordUntil) {
    chordUntil = 0;
    return () => document.querySelector(`[data-go="${CSS.escape(key)}"]`)?.click();
  }
  if (key === "j" || key === "k") return () => move(key === "j" ? 1 : -1);
  if (key === "g") return () => (chordUntil = Date.now() + CHORD_MILLISECONDS);
  if (key === "/") return search;
  const opened = key === "Enter" && target.matches("[data-row]:not(summary)");
  const element = opened ? target.querySelector("a") : offering(key);
  return element && !repeat ? () => element.click() : null;
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return escape();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("input, select, textarea, dialog[open]")) return;
  const command = commandFor(event);
  if (command) {
    event.preventDefault();
    command();
  }
});

if (location.hash === "#search") document.getElementById("search")?.focus();
