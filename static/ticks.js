// Notes the ticked drives in the address, so that they are still ticked when the reader comes back.

const form = document.getElementById("ticks");

form.addEventListener("change", (event) => {
  if (event.target.name !== "drive") return;
  const url = new URL(location);
  url.searchParams.delete("drive");
  for (const slug of new FormData(form).getAll("drive")) url.searchParams.append("drive", slug);
  history.replaceState(null, "", url);
});
