// The bundle editor: line numbers, the lines that have problems, and not losing the text.

const form = document.getElementById("editor");
const source = document.getElementById("source");
const gutter = document.getElementById("gutter");
const unanswered = document.getElementById("unanswered");
let saved = source.value;

function numberLines() {
  const wrong = new Set([...form.querySelectorAll("[data-line]")].map((at) => at.dataset.line));
  const numbers = document.createDocumentFragment();
  source.value.split("\n").forEach((_, index) => {
    const number = numbers.appendChild(document.createElement("span"));
    number.textContent = index + 1;
    number.classList.toggle("wrong", wrong.has(number.textContent));
  });
  gutter.replaceChildren(numbers);
  gutter.scrollTop = source.scrollTop;
}

function selectLine(number) {
  const lines = source.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  source.focus();
  source.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
  source.scrollTop = (number - 5) * gutter.firstChild.offsetHeight;
}

source.addEventListener("input", numberLines);
source.addEventListener("scroll", () => (gutter.scrollTop = source.scrollTop));
form.addEventListener("htmx:afterSwap", numberLines);

form.addEventListener("click", ({ target }) => {
  if (target.dataset.line) selectLine(Number(target.dataset.line));
});

function showUnanswered(cause) {
  unanswered.querySelector("span").textContent = cause;
  unanswered.hidden = false;
}

form.addEventListener("htmx:beforeOnLoad", (event) => {
  const { xhr } = event.detail;
  const destination = xhr.getResponseHeader("HX-Redirect");
  unanswered.hidden = true;
  if (destination?.startsWith("/sign-in")) {
    event.preventDefault();
    showUnanswered("You are signed out: copy your text before you sign in again.");
  } else if (destination) {
    saved = source.value;
  } else if (xhr.status !== 200) {
    showUnanswered(`It answered ${xhr.status} ${xhr.statusText}.`);
  }
});

for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  form.addEventListener(failure, () => showUnanswered("It cannot be reached."));
}

addEventListener("beforeunload", (event) => source.value !== saved && event.preventDefault());

numberLines();
