// Lists in the shortcuts dialog whichever keys the page offers at that moment.

const section = document.getElementById("page-keys");

function made(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

// `data-does` words a key whose control has no fitting text.
function words(offer) {
  const bare = offer.cloneNode(true);
  for (const hint of bare.querySelectorAll("kbd")) hint.remove();
  const text = offer.dataset.does || offer.ariaLabel || bare.textContent.trim();
  return text.replace(/…$/, "") + (offer.closest("[data-row]") ? " (selected row)" : "");
}

function list() {
  const offers = new Map();
  for (const offer of document.querySelectorAll("[data-key]:not([data-opens=shortcuts])")) {
    if (!offers.has(offer.dataset.key)) offers.set(offer.dataset.key, offer);
  }
  const lines = [...offers].flatMap(([key, offer]) => {
    const presses = /^[A-Z]$/.test(key) ? ["Shift", key] : [key];
    return [made("dt", words(offer)), made("dd", ...presses.map((press) => made("kbd", press)))];
  });
  section.querySelector("dl").replaceChildren(...lines);
  section.hidden = !lines.length;
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-opens=shortcuts]")) list();
});
