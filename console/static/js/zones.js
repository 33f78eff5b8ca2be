// Suggests time zones in the period menu, the reader's own first.

const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
const names = new Set([own, "UTC", ...Intl.supportedValuesOf("timeZone")]);
const list = Object.assign(document.createElement("datalist"), { id: "zones" });
list.append(...[...names].map((name) => new Option(name)));
document.body.append(list);

// A browser suggests only what matches the text that is there.
document.addEventListener("focusin", ({ target }) => {
  if (target.id === "period-zone") target.select();
});

// Times that were not edited stay the same instants in another zone.
document.addEventListener("formdata", ({ target, formData }) => {
  if (!target.closest("#period")) return;
  for (const input of target.querySelectorAll("[type=datetime-local]")) {
    const unedited = input.valueAsNumber === Date.parse(`${input.defaultValue}Z`);
    if (!input.value) formData.delete(input.name);
    else if (unedited) formData.set(input.name, input.dataset.instant);
  }
});
