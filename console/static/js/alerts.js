// In the queue, a decision is about the ticked alerts or, with none ticked, the selected row.

const boxes = (state = "") => [...document.querySelectorAll(`.pick input${state}`)];

function chosen() {
  const ticked = boxes(":checked");
  const selected = document.activeElement.closest("[data-row]")?.querySelector(".pick input");
  return ticked.length || !selected ? ticked : [selected];
}

function aim(form, picked) {
  const ids = picked.map((box) => box.value);
  for (const old of form.querySelectorAll("[name=id]")) old.remove();
  for (const value of ids) {
    const field = document.createElement("input");
    form.append(Object.assign(field, { type: "hidden", name: "id", value }));
  }
  const about = form.querySelector("[data-about]");
  if (!about) return;
  const title = picked[0].closest("[data-row]").querySelector("a").textContent;
  about.textContent = ids.length > 1 ? `Alerts #${ids.join(", #")}` : `#${ids[0]}: ${title}`;
  about.hidden = false;
  if (form.into) form.into.value = ids.length > 1 ? ids[0] : "";
}

// Captured, so that a dialog is aimed before it opens and takes the focus.
document.addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("#decisions button");
    if (!button) return;
    if ("picksAll" in button.dataset) {
      const tick = boxes(":not(:checked)").length > 0;
      for (const box of boxes()) box.checked = tick;
    } else if (chosen().length) {
      aim(button.form ?? document.querySelector(`#${button.dataset.opens} form`), chosen());
    } else {
      event.preventDefault();
      event.stopPropagation();
      document.querySelector("[data-row]").focus();
    }
  },
  { capture: true },
);

// Pressing a button must not take the selection that it is about.
document.addEventListener("mousedown", (event) => {
  if (event.target.closest("#decisions button")) event.preventDefault();
});

// Keys do nothing while a field has the focus.
document.addEventListener("change", ({ target }) => {
  target.closest(".pick")?.closest("[data-row]").focus();
});

document.addEventListener(
  "toggle",
  ({ target }) => {
    if (target.matches(".confirming[open]")) target.querySelector("button").focus();
  },
  { capture: true },
);

// A text area and a list keep Enter for themselves.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.target.closest("dialog form")?.requestSubmit();
});
