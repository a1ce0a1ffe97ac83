// Keeps the progress of an unfinished run up to date, and reloads the page when its state changes.

const PAUSE_MS = 2000;

async function refresh() {
  const shown = document.querySelector("[data-live]");
  try {
    const reply = await fetch(location);
    if (reply.status < 500) {
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const fresh = page.querySelector("[data-live]");
      if (fresh?.dataset.live !== shown.dataset.live) return location.reload();
      fresh.querySelector("noscript").remove();
      if (!shown.querySelector("details[open]")) shown.replaceWith(fresh);
    }
  } catch {
    // The site may be restarting. The run goes on, and so does this.
  }
  setTimeout(refresh, PAUSE_MS);
}

setTimeout(refresh, PAUSE_MS);
