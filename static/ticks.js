// Carries the ticked drives along when the reader sorts, turns the page, or leaves and comes back.

const form = document.getElementById("ticks");

function withTicks(address) {
  const url = new URL(address);
  url.searchParams.delete("drive");
  for (const slug of new FormData(form).getAll("drive")) url.searchParams.append("drive", slug);
  return url;
}

function noteTicks() {
  for (const link of document.querySelectorAll(".toggle a, .pages a, [data-keeps-ticks]")) link.href = withTicks(link.href);
}

form.addEventListener("change", (event) => {
  if (event.target.name !== "drive") return;
  history.replaceState(null, "", withTicks(location.href));
  noteTicks();
});
// Back may restore ticks without a change event.
addEventListener("pageshow", noteTicks);
