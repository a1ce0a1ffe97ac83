// Keeps each part of the page that has `data-live` up to date. If that value changes, or the part
// is gone, the rest of the page is out of date too, and it reloads.

// Quick at first, or a short run would end before its curve showed.
const OPENING_MS = 15000;
const OPENING_PAUSE_MS = 500;
const PAUSE_MS = 2000;
const IDLE_PAUSE_MS = 5000;
const CONTROLS = "a, button, summary";

const lastHtml = new Map();

// Once a form is sent, a fetch would use up its reply's message, and a reload would cut it off.
let leaving = false;
addEventListener("submit", () => (leaving = true));
addEventListener("pageshow", () => (leaving = false));

// Whatever the reader has opened stays open, and the keyboard keeps its place.
function replace(shown, fresh) {
  fresh.querySelector("noscript")?.remove();
  // A part that has not changed is left alone, so that no click on it is lost.
  if (fresh.innerHTML === lastHtml.get(fresh.id)) return;
  lastHtml.set(fresh.id, fresh.innerHTML);
  const opened = [...shown.querySelectorAll("details")].map((details) => details.open);
  fresh.querySelectorAll("details").forEach((details, index) => (details.open = Boolean(opened[index])));
  const focused = shown.contains(document.activeElement) && document.activeElement;
  shown.replaceWith(fresh);
  // Never by position: the next button down may cancel another run.
  if (focused) [...fresh.querySelectorAll(CONTROLS)].find((each) => each.isEqualNode(focused))?.focus({ preventScroll: true });
}

async function refresh() {
  if (leaving || document.hidden) return;
  const reply = await fetch(location);
  if (reply.status >= 500) return;
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (leaving) return;
  for (const shown of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(shown.id);
    if (fresh?.dataset.live !== shown.dataset.live) return "out of date";
    replace(shown, fresh);
  }
}

function pauseMs() {
  if (!document.getElementById("progress")) return IDLE_PAUSE_MS;
  return performance.now() < OPENING_MS ? OPENING_PAUSE_MS : PAUSE_MS;
}

async function keepUp() {
  // If the site is restarting, the run goes on, and so does this.
  if (await refresh().catch(() => {})) location.reload();
  else setTimeout(keepUp, pauseMs());
}

setTimeout(keepUp, pauseMs());
