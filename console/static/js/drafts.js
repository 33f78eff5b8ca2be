// A refused form comes back as it was sent. It is kept in this tab until the next page loads.

const KEY = "draft";
const FIELDS = "textarea, select, input:not([type=hidden], [name=confirmed])";

// Every step of a runbook posts to one address.
const nameOf = (form) => `${form.getAttribute("action")} ${form.elements.step?.value ?? ""}`;

document.addEventListener("submit", ({ target: form }) => {
  // No other form is kept, since some hold a secret.
  if (!form.matches("[data-draft]")) return;
  const data = new FormData(form);
  data.delete("csrfmiddlewaretoken");
  const about = form.querySelector("[data-about]")?.textContent;
  sessionStorage.setItem(KEY, JSON.stringify({ name: nameOf(form), about, fields: [...data] }));
});

function refill(form, { about, fields }) {
  const sent = new URLSearchParams(fields);
  for (const field of form.querySelectorAll(FIELDS)) {
    if (field.type === "radio") field.checked = field.value === sent.get(field.name);
    else field.value = sent.get(field.name) ?? "";
  }
  for (const value of sent.getAll("id")) {
    const field = document.createElement("input");
    form.append(Object.assign(field, { type: "hidden", name: "id", value }));
  }
  const subject = form.querySelector("[data-about]");
  if (about) Object.assign(subject, { textContent: about, hidden: false });
}

function reopen(form, refusal) {
  const dialog = form.closest("dialog");
  if (!dialog) return form.closest("details")?.setAttribute("open", "");
  // Behind the dialog, the cause could not be read.
  refusal.querySelector("[data-dismiss]").remove();
  refusal.role = "alert";
  form.firstElementChild.after(refusal);
  dialog.addEventListener("close", () => refusal.remove());
  // Closing it then leads back to a row that it was about.
  const ids = new FormData(form).getAll("id");
  ids.map((id) => document.getElementById(`alert-${id}`)).find(Boolean)?.focus();
  dialog.showModal();
}

const draft = JSON.parse(sessionStorage.getItem(KEY));
sessionStorage.removeItem(KEY);
const refusal = document.querySelector(".toasts .danger");
const form = refusal && [...document.forms].find((each) => nameOf(each) === draft?.name);
if (form) {
  refill(form, draft);
  reopen(form, refusal);
}
