// Dialogs, menus, copy buttons and toasts.

const TOAST_MILLISECONDS = 6000;

async function copy(button) {
  const text = button.parentElement.querySelector("pre");
  // Browsers offer no clipboard over plain HTTP; there the text is left selected.
  if (!navigator.clipboard) return getSelection().selectAllChildren(text);
  await navigator.clipboard.writeText(text.textContent);
  button.dataset.copied = "";
  setTimeout(() => delete button.dataset.copied, 1500);
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target)) menu.open = false;
  }
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.opens) document.getElementById(button.dataset.opens).showModal();
  if ("closes" in button.dataset) button.closest("dialog").close();
  if ("dismiss" in button.dataset) button.closest(".notice").remove();
  if ("copy" in button.dataset) copy(button);
  for (const [name, value] of new URLSearchParams(button.dataset.fills)) {
    button.form.elements[name].value = value;
  }
});

// The second half of a double click may land on the next page, where Lift has replaced Disable.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});

for (const dialog of document.querySelectorAll("dialog[data-refused]")) dialog.showModal();

for (const toast of document.querySelectorAll(".toasts .good")) {
  setTimeout(() => toast.remove(), TOAST_MILLISECONDS);
}

// A reload then fetches the page again, instead of sending its form a second time.
history.replaceState(null, "", location.href);

document.addEventListener(
  "toggle",
  ({ target }) => {
    if (target.matches(".menu[open]")) target.querySelector("select")?.focus();
  },
  { capture: true },
);
