// Carries the ticked drives along when the reader searches, sorts or turns the page.

const ticks = document.getElementById("ticks");

function withTicks(query) {
  query.delete("drive");
  for (const slug of new FormData(ticks).getAll("drive")) query.append("drive", slug);
  return query;
}

ticks?.addEventListener("change", () => {
  for (const link of document.querySelectorAll(".toggle a, .pages a")) link.search = withTicks(new URLSearchParams(link.search));
});
if (ticks) document.getElementById("find").addEventListener("formdata", ({ formData }) => withTicks(formData));
