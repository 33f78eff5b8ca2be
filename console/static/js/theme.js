// Loaded before the first paint, so that a chosen theme never flashes the other one.

(() => {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? "system";

  function showChoice() {
    for (const button of document.querySelectorAll("[data-set-theme]")) {
      button.setAttribute("aria-pressed", button.dataset.setTheme === root.dataset.theme);
    }
  }

  const announce = () => document.dispatchEvent(new Event("themechange"));

  document.addEventListener("DOMContentLoaded", showChoice);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", announce);
  document.addEventListener("click", ({ target }) => {
    const theme = target.closest("[data-set-theme]")?.dataset.setTheme;
    if (!theme) return;
    root.dataset.theme = theme;
    localStorage.setItem("theme", theme);
    showChoice();
    announce();
  });
})();
