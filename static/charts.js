// Hands each server-drawn chart over to plotly: by itself on a wide screen, on a tap on a phone.

const wide = matchMedia("(min-width: 56rem) and (hover: hover)");
const dark = matchMedia("(prefers-color-scheme: dark)");
const charts = [...document.querySelectorAll("[data-chart]")].filter((chart) => !chart.closest("[data-live], .previewed"));
let loading;

function load() {
  const script = Object.assign(document.createElement("script"), { src: document.body.dataset.plotly });
  const address = new URL(location);
  address.searchParams.set("plotly", "");
  return Promise.all([
    fetch(document.body.dataset.figures ?? address).then((reply) => reply.json()),
    new Promise((resolve, reject) => document.head.append(Object.assign(script, { onload: resolve, onerror: reject }))),
  ]);
}

function withColours(value) {
  const style = getComputedStyle(document.documentElement);
  const resolve = (_, text) => (/^var\(--[\w-]+\)$/.test(text) ? style.getPropertyValue(text.slice(4, -1)).trim() : text);
  return JSON.parse(JSON.stringify(value), (key, each) => (typeof each === "string" ? resolve(key, each) : each));
}

function layoutOf(figure) {
  const axis = { gridcolor: "var(--rule)", zeroline: false };
  const { xaxis, yaxis } = figure.layout;
  return {
    margin: { t: 10, r: 22, b: 28, l: 52, pad: 0 },
    font: { family: "var(--sans)", size: 12, color: "var(--muted)" },
    paper_bgcolor: "var(--paper)",
    plot_bgcolor: "var(--paper)",
    modebar: { bgcolor: "var(--paper)", color: "var(--muted)", activecolor: "var(--ink)" },
    showlegend: false,
    ...figure.layout,
    xaxis: { ...xaxis, ...axis, showline: true, linecolor: "var(--muted)", ticks: "outside", tickangle: 0 },
    yaxis: { ...yaxis, ...axis, ticklabelstandoff: 5 },
  };
}

// The server's picture has the chart's source, credits and address, which plotly's own would lack.
function download(chart) {
  const ending = chart.dataset.picture.endsWith(".svg") ? "svg" : "png";
  Object.assign(document.createElement("a"), { href: chart.dataset.picture, download: `${chart.dataset.chart}.${ending}` }).click();
}

function roundValuesBetween(low, high, log, most) {
  const power = (value) => 10 ** Math.floor(Math.log10(value));
  if (log && high / low > 8) {
    const decades = [];
    for (let decade = power(low); decade <= high; decade *= 10) decades.push(decade);
    const sets = [[1, 2, 5], [1, 3], [1]].map((times) => decades.flatMap((d) => times.map((t) => t * d)).filter((v) => v >= low && v <= high));
    return sets.find((set) => set.length <= most) ?? sets[2].filter((_, index) => index % 2 === 0);
  }
  const least = (high - low) / most;
  const step = [1, 2, 5, 10].map((times) => times * power(least)).find((each) => each >= least);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

function tickLabel(value, durations) {
  const [unit, size] = !durations || !value ? ["", 1] : value < 0.001 ? [" µs", 1e-6] : value < 1 ? [" ms", 1e-3] : [" s", 1];
  return (value / size).toLocaleString("en", { maximumSignificantDigits: 6 }) + unit;
}

// The server's ticks suit the whole range. Zoomed in, plotly's own would be bare digits on a log axis.
function followZoom(plot, figure, change) {
  for (const name of ["xaxis", "yaxis"]) {
    const start = change[`${name}.range[0]`] ?? change[`${name}.range`]?.[0];
    if (start === undefined || !figure.layout[name].tickvals) continue;
    let { tickvals, ticktext, type, durations, range } = figure.layout[name];
    if (String(plot.layout[name].range) !== String(range)) {
      const [low, high] = plot.layout[name].range.map((end) => (type === "log" ? 10 ** end : end));
      tickvals = roundValuesBetween(low, high, type === "log", name === "xaxis" && plot.clientWidth < 500 ? 4 : 6);
      ticktext = tickvals.map((value) => tickLabel(value, durations));
    }
    Plotly.relayout(plot, { [`${name}.tickvals`]: tickvals, [`${name}.ticktext`]: ticktext });
  }
}

async function explore(chart) {
  const button = chart.querySelector("[data-explore]");
  const canvas = chart.querySelector(".canvas");
  button.textContent = "Loading…";
  try {
    const [figures] = await (loading ??= load());
    const figure = figures[chart.dataset.chart];
    canvas.querySelector(":scope > div")?.remove();
    const plot = canvas.appendChild(document.createElement("div"));
    const save = { name: "save", title: "Download image", icon: Plotly.Icons.camera, click: () => download(chart) };
    await Plotly.newPlot(plot, withColours(figure.data), withColours(layoutOf(figure)), {
      responsive: true,
      displaylogo: false,
      showSendToCloud: false,
      showTips: false,
      doubleClick: "reset",
      // Bars have nothing to zoom, and the tools would cover the first.
      displayModeBar: canvas.classList.contains("lines") && (wide.matches ? "hover" : true),
      modeBarButtons: [[save, "zoom2d", "pan2d", "resetScale2d"]],
    });
    plot.on("plotly_relayout", (change) => followZoom(plot, figure, change));
    canvas.classList.add("explored");
    button.hidden = true;
  } catch {
    loading = undefined;
    button.textContent = "Could not load. Try again";
    button.hidden = false;
  }
}

const nearby = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    nearby.unobserve(target);
    explore(target);
  }
}, { rootMargin: "600px" });

for (const chart of charts) {
  const button = chart.querySelector("[data-explore]");
  if (wide.matches) {
    nearby.observe(chart);
    continue;
  }
  button.hidden = false;
  button.addEventListener("click", () => explore(chart));
  chart.querySelector(".canvas > svg").addEventListener("click", () => explore(chart));
}

// Not every browser unfolds the page by itself as far as the chart that an address names.
const named = document.getElementById(location.hash.slice(1));
const fold = named?.closest("details:not([open])");
if (fold) {
  fold.open = true;
  named.scrollIntoView();
}

dark.addEventListener("change", () => charts.filter((chart) => chart.querySelector(".explored")).forEach(explore));
