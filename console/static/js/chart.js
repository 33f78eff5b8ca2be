// <time-chart data-chart="…">: draws what console/pages/charts.py describes.

// A count's axis has no tick at 2.5.
const WHOLE_STEPS = [...Array(16).keys()].flatMap((n) => [1, 2, 5].map((step) => step * 10 ** n));
const MARK_SPACE = 24;
const ZONE = document.documentElement.dataset.zone;
const ICONS = new URL("../vendor/lucide/icons.svg", import.meta.url);
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const percent = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const dates = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: ZONE });
const times = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium", timeZone: ZONE });

const iso = (seconds) => new Date(seconds * 1000).toISOString().replace(".000", "");
const clock = (seconds, step) => times.format(seconds * 1000).slice(0, step < 60 ? 8 : 5);
const tick = (seconds, step) =>
  clock(seconds, 1) === "00:00:00" ? dates.format(seconds * 1000) : clock(seconds, step);

function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 5);
  return `${+(bytes / 1000 ** power).toPrecision(3)} ${["B", "kB", "MB", "GB", "TB", "PB"][power]}`;
}

// By kind of chart: how a value is written on the axis, and in full.
const FORMATS = {
  bars: [compact.format, (value) => value.toLocaleString("en")],
  bytes: [size, size],
  rate: [percent.format, percent.format],
};

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function visit(address, start, end) {
  const url = new URL(address, location.href);
  for (const name of ["range", "cursor"]) url.searchParams.delete(name);
  url.searchParams.set("from", iso(start));
  url.searchParams.set("to", iso(end));
  location.assign(url);
}

function markLink({ url, label, tone, icon }) {
  const link = element("a", `chart-mark ${tone}`);
  Object.assign(link, { href: url, title: label, ariaLabel: label });
  link.innerHTML = '<svg class="icon" aria-hidden="true"><use/></svg>';
  link.querySelector("use").setAttribute("href", `${ICONS}#${icon}`);
  return link;
}

class TimeChart extends HTMLElement {
  static observedAttributes = ["data-chart"];
  #resizes = new ResizeObserver(() => this.plot?.setSize(this.#size()));
  #repaint = () => this.plot?.redraw(true, true);

  async connectedCallback() {
    // A canvas does not redraw its text when a font arrives.
    await document.fonts.load("11px Inter");
    if (!this.isConnected || this.plot) return;
    this.tip = Object.assign(element("div", "sheet chart-tip"), { hidden: true });
    this.marks = element("div", "");
    this.blank = element("div", "blank");
    this.#show();
    this.#resizes.observe(this);
    document.addEventListener("themechange", this.#repaint);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    document.removeEventListener("themechange", this.#repaint);
    this.plot?.destroy();
    this.plot = null;
  }

  attributeChangedCallback(_name, before, after) {
    if (this.plot && before !== after) this.#show();
  }

  // uPlot takes new values in place, but not a new set of series.
  #show() {
    const names = () => this.spec && this.#lines().map(({ name }) => name).join();
    const before = names();
    this.spec = JSON.parse(this.dataset.chart);
    if (this.plot && names() === before) return this.plot.setData(this.#data());
    this.plot?.destroy();
    this.plot = new uPlot(this.#options(), this.#data(), this);
    this.plot.over.append(this.tip, this.marks, this.blank);
    this.plot.over.addEventListener("click", (event) => this.#openBucket(event));
  }

  #lines() {
    const { series, previous } = this.spec;
    const before = { name: "previous", label: "Previous period", values: previous };
    return previous.length ? [...series, before] : series;
  }

  #size() {
    return { width: this.clientWidth, height: this.clientHeight };
  }

  // Tokens hold both themes' values, which only an element can resolve.
  #colour(token, opacity = 1) {
    this.style.outlineColor = `var(--${token})`;
    return getComputedStyle(this).outlineColor.replace(")", `, ${opacity})`);
  }

  // Bars are stacked by drawing running totals, the tallest first.
  #data() {
    const { edges, step, series, previous } = this.spec;
    const totals = series.map((_, upTo) =>
      series[0].values.map((first, i) =>
        series.slice(1, upTo + 1).reduce((sum, { values }) => sum + values[i], first),
      ),
    );
    const middles = edges.slice(0, -1).map((edge) => edge - (edge % step) + step / 2);
    return [middles, ...(previous.length ? [previous] : []), ...totals.reverse()];
  }

  #options() {
    const isRate = this.spec.kind === "rate";
    const axis = {
      font: "11px Inter",
      stroke: () => this.#colour("muted"),
      ticks: { show: false },
    };
    const shape = (token) =>
      isRate
        ? {
            stroke: () => this.#colour(token),
            fill: () => this.#colour(token, token === "series-previous" ? 0 : 0.09),
            width: 1.5,
            points: {
              show: false,
              size: 4,
              width: 0,
              fill: () => this.#colour(token),
              filter: lonePoints,
            },
          }
        : {
            fill: () => this.#colour(token),
            width: 0,
            paths: uPlot.paths.bars({ size: [0.76, 28] }),
            points: { show: false },
          };
    return {
      ...this.#size(),
      padding: [MARK_SPACE, 14, 0, 0],
      legend: { show: false },
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), ZONE),
      cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: 8 } },
      scales: {
        x: { range: ({ data: [x] }) => [x[0] - this.spec.step / 2, x.at(-1) + this.spec.step / 2] },
        y: { range: (_, _min, max) => [0, this.#top(Math.max(max ?? 0, this.spec.usual ?? 0))] },
      },
      axes: [
        {
          ...axis,
          size: 28,
          space: 80,
          grid: { show: false },
          values: (_, ticks, _axis, _space, step) => ticks.map((t) => tick(t, step)),
        },
        {
          ...axis,
          size: this.spec.kind === "bytes" ? 56 : 46,
          space: 22,
          ...(isRate ? {} : { incrs: WHOLE_STEPS }),
          grid: { width: 1, stroke: () => this.#colour("line") },
          values: (_, ticks) => ticks.map((value) => FORMATS[this.spec.kind][0](value)),
        },
      ],
      series: [{}, ...this.#lines().map(({ name }) => shape(`series-${name}`)).reverse()],
      hooks: {
        draw: [(plot) => this.#annotate(plot)],
        setCursor: [(plot) => this.#showTip(plot)],
        setSelect: [(plot) => this.#zoom(plot)],
      },
    };
  }

  // The floor keeps a calm rate low on the chart, instead of magnifying its noise.
  #top(max) {
    const isRate = this.spec.kind === "rate";
    return isRate ? Math.min(1, Math.max(0.2, max * 1.15)) : Math.max(5, max * 1.1);
  }

  #annotate(plot) {
    const { ctx, bbox } = plot;
    const { marks, usual, series, blank } = this.spec;
    const dash = (token, ...[x1, y1, x2, y2]) => {
      ctx.strokeStyle = this.#colour(token);
      ctx.beginPath();
      ctx.moveTo(x1, y1);
      ctx.lineTo(x2, y2);
      ctx.stroke();
    };
    ctx.save();
    ctx.lineWidth = devicePixelRatio;
    ctx.setLineDash([3 * devicePixelRatio, 3 * devicePixelRatio]);
    if (usual !== null) {
      const y = plot.valToPos(usual, "y", true);
      dash("muted", bbox.left, y, bbox.left + bbox.width, y);
    }
    let taken = Infinity;
    // Marks that would overlap step aside to the left; their lines stay true.
    const links = marks
      .toSorted((a, b) => b.time - a.time)
      .flatMap((mark) => {
        const x = plot.valToPos(mark.time, "x", true);
        dash(mark.tone === "neutral" ? "muted" : mark.tone, x, bbox.top, x, bbox.top + bbox.height);
        taken = Math.min(plot.valToPos(mark.time, "x"), taken - MARK_SPACE);
        const link = markLink(mark);
        link.style.left = `${taken}px`;
        return taken < -MARK_SPACE ? [] : [link];
      });
    ctx.restore();
    const focused = [...this.marks.children].indexOf(document.activeElement);
    this.marks.replaceChildren(...links);
    links[focused]?.focus({ preventScroll: true });
    const drawn = series.some(({ values }) =>
      values.some((value) => (this.spec.kind === "rate" ? value !== null : value)),
    );
    this.blank.textContent = drawn ? "" : blank;
  }

  #showTip({ cursor: { idx, left }, over }) {
    this.tip.hidden = idx === null || left < 0;
    if (this.tip.hidden) return;
    const { edges, step, kind } = this.spec;
    const format = FORMATS[kind][1];
    const period = `${dates.format(edges[idx] * 1000)}, ${clock(edges[idx], step)} to ${clock(edges[idx + 1], step)} ${ZONE}`;
    this.tip.replaceChildren(
      element("div", "muted", period),
      ...this.#lines().map(({ name, label, values }) =>
        element(
          "div",
          "",
          element("span", `swatch series-${name}`),
          label,
          element("strong", "", values[idx] === null ? "not measured" : format(values[idx])),
        ),
      ),
    );
    const flipped = left > over.clientWidth / 2;
    this.tip.style.left = `${flipped ? left - this.tip.offsetWidth - 12 : left + 12}px`;
  }

  // Opens the part of the bar under the pointer, or the whole bucket from above the bar.
  #openBucket({ target, clientX, clientY }) {
    if (target.closest("a") || this.zooming) return;
    const { edges, series, url } = this.spec;
    const box = this.plot.over.getBoundingClientRect();
    const index = this.plot.posToIdx(clientX - box.left);
    let height = this.plot.posToVal(clientY - box.top, "y");
    const hit = series.find(({ values }) => (height -= values[index]) < 0);
    visit(hit?.url ?? url, edges[index], edges[index + 1]);
  }

  #zoom(plot) {
    const { left, width } = plot.select;
    if (!width) return;
    this.zooming = true;
    setTimeout(() => (this.zooming = false));
    const { edges } = this.spec;
    visit(location.href, edges[plot.posToIdx(left)], edges[plot.posToIdx(left + width) + 1]);
  }
}

// A line cannot show a value that has a gap on both sides.
function lonePoints(plot, series) {
  const values = plot.data[series];
  return values.flatMap((value, i) =>
    value !== null && values[i - 1] == null && values[i + 1] == null ? [i] : [],
  );
}

customElements.define("time-chart", TimeChart);
