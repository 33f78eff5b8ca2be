// Sends each chosen file as a request's whole body, and shows what became of its records.

const MOST_LISTED = 50;
const form = document.getElementById("upload");
const copyOf = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
const sum = (counts) => Object.values(counts).reduce((total, count) => total + count, 0);
const spelt = (count) => count.toLocaleString("en");

function line(text, tone = "") {
  const item = tone === "fault" ? copyOf("fault") : document.createElement("li");
  item.className = tone;
  (item.querySelector("span") ?? item).textContent = text.replaceAll("`", "");
  return item;
}

function linesOf(report) {
  const rejected = sum(report.rejected_for);
  const counts = [
    `${spelt(report.accepted)} accepted`,
    `${spelt(report.duplicates)} duplicate`,
    `${spelt(sum(report.skipped_for))} skipped`,
    `${spelt(rejected)} rejected`,
  ];
  const causes = (by, outcome, tone) =>
    Object.entries(by).map(([cause, count]) => line(`${spelt(count)} ${outcome}: ${cause}`, tone));
  const place = (bad) => (bad.line ? `Line ${bad.line}` : `Record ${bad.index + 1}`);
  return [
    line(`Read as ${report.source}: ${counts.join(", ")}`),
    ...report.notes.map((note) => line(note, "muted")),
    ...causes(report.skipped_for, "skipped", "muted"),
    ...(rejected > MOST_LISTED ? causes(report.rejected_for, "rejected in all", "fault") : []),
    ...report.rejected.slice(0, MOST_LISTED).map((bad) => line(`${place(bad)}: ${bad.error}`, "fault")),
  ];
}

async function send(file) {
  if (file.size > Number(form.dataset.mostBytes)) {
    return { error: "The file is larger than 16 MiB. Load it with sandwatch import." };
  }
  try {
    const response = await fetch(`/api/v1/uploads?${new URLSearchParams(new FormData(form))}`, {
      method: "POST",
      headers: { "Content-Type": "application/octet-stream", "X-CSRFToken": form.dataset.token },
      body: file,
    });
    return await response.json();
  } catch {
    return { error: "The server did not answer. Upload the file again; nothing counts twice." };
  }
}

function linkToEvents(link, { earliest, latest }) {
  const to = new Date(Date.parse(latest) + 1000).toISOString();
  link.search += `&${new URLSearchParams({ from: earliest, to })}`;
  link.hidden = false;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  button.disabled = true;
  for (const file of document.getElementById("files").files) {
    const panel = copyOf("outcome");
    const list = panel.querySelector("ul");
    panel.querySelector("h2").textContent = file.name;
    list.append(line("Uploading…", "muted"));
    document.getElementById("outcomes").prepend(panel);
    const report = await send(file);
    list.replaceChildren(...(report.error ? [line(report.error, "fault")] : linesOf(report)));
    if (report.earliest) linkToEvents(panel.querySelector("a"), report);
  }
  button.disabled = false;
});
