// Copies the pinned browser libraries, with their licences, into the repository.
// Run `npm ci && npm run vendor` after changing a version or the list of icons.

import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

const ROOT = join(import.meta.dirname, "..");
const SHIPPED = join(ROOT, "console/static/vendor");
const FOR_TESTS = join(ROOT, "tests/console/pages/vendor");

const LIBRARIES = [
  ["htmx.org", `${SHIPPED}/htmx`, ["dist/htmx.min.js"]],
  ["idiomorph", `${SHIPPED}/idiomorph`, ["dist/idiomorph-ext.min.js"]],
  ["uplot", `${SHIPPED}/uplot`, ["dist/uPlot.iife.min.js", "dist/uPlot.min.css"]],
  ["@fontsource-variable/inter", `${SHIPPED}/inter`, ["files/inter-latin-wght-normal.woff2"]],
  [
    "@fontsource-variable/jetbrains-mono",
    `${SHIPPED}/jetbrains-mono`,
    ["files/jetbrains-mono-latin-wght-normal.woff2"],
  ],
  ["lucide-static", `${SHIPPED}/lucide`, []],
  ["axe-core", `${FOR_TESTS}/axe-core`, ["axe.min.js", "LICENSE-3RD-PARTY.txt"]],
];

const ICONS = `
  activity alarm-clock archive arrow-down arrow-up arrow-up-right bell-off book-marked calendar-check
  circle-help clipboard-list download eye-off git-merge globe link lock message-square pause play radar
  route send sliders-horizontal square square-check trash-2 user-plus wrench zap arrow-right ban bell book-open check chevron-down chevron-right circle-check
  circle-dashed circle-dot circle-minus circle-user circle-x clock copy eye file-check flag hammer
  hourglass info key-round keyboard layout-dashboard list log-out menu minus monitor moon pencil
  plus rocket scroll-text search server shield-check siren sun ticket toggle-left toggle-right
  triangle-alert undo-2 user-check users wifi-off x
`
  .trim()
  .split(/\s+/);

const installed = (name, file) => join(ROOT, "node_modules", name, file);

function iconSymbol(name) {
  const svg = readFileSync(installed("lucide-static", `icons/${name}.svg`), "utf8");
  const shapes = svg.match(/<svg[^>]*>(.*)<\/svg>/s)[1].replace(/\s*\n\s*/g, "");
  return `<symbol id="${name}" viewBox="0 0 24 24">${shapes}</symbol>`;
}

for (const folder of [SHIPPED, FOR_TESTS]) rmSync(folder, { recursive: true, force: true });
for (const [name, folder, files] of LIBRARIES) {
  mkdirSync(folder, { recursive: true });
  for (const file of [...files, "LICENSE"]) {
    copyFileSync(installed(name, file), join(folder, basename(file)));
  }
}
writeFileSync(
  `${SHIPPED}/lucide/icons.svg`,
  ['<svg xmlns="http://www.w3.org/2000/svg">', ...ICONS.map(iconSymbol), "</svg>\n"].join("\n"),
);
