// Adds dropping, folder paths and a progress bar to the upload form, which also works without.

const [form, drop, chosen, problems, progress] = ["upload", "drop", "chosen", "problems", "progress"].map((id) => document.getElementById(id));
const submit = form.querySelector(":scope > button");
let picked = [];

const totalBytes = () => picked.reduce((sum, { file }) => sum + file.size, 0);
const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en", { maximumSignificantDigits: 3 })} MB`;

function pick(files, keptInput) {
  picked = files;
  for (const input of drop.querySelectorAll("input")) if (input !== keptInput) input.value = "";
  chosen.textContent = `${files.length.toLocaleString("en")} file${files.length === 1 ? "" : "s"}, ${megabytes(totalBytes())}`;
}

async function filesUnder(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) }];
  const reader = entry.createReader();
  const found = [];
  // A folder is listed in batches, until an empty one.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
    found.push(...(await Promise.all(batch.map(filesUnder))).flat());
  }
  return found;
}

function fail(message) {
  problems.textContent = message;
  problems.hidden = submit.disabled = false;
  progress.hidden = true;
}

function finish(request) {
  if (!request.getResponseHeader("Content-Type")?.includes("json")) {
    const page = new DOMParser().parseFromString(request.responseText, "text/html");
    return fail(page.getElementById("error")?.textContent ?? "The upload was refused. Log in again in another tab, then retry.");
  }
  const { url, errors } = JSON.parse(request.responseText);
  if (url) location.assign(url);
  else fail(errors.join("\n"));
}

drop.addEventListener("change", ({ target }) => pick([...target.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })), target));
drop.addEventListener("dragleave", () => drop.classList.remove("over"));
drop.addEventListener("dragover", (event) => {
  event.preventDefault();
  drop.classList.add("over");
});
drop.addEventListener("drop", async (event) => {
  event.preventDefault();
  drop.classList.remove("over");
  const found = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesUnder(entry) : [{ file, path: file.name }];
  });
  pick((await Promise.all(found)).flat());
});

form.addEventListener("submit", (event) => {
  if (!picked.length) return;
  event.preventDefault();
  if (totalBytes() > Number(form.dataset.maxBytes)) return fail(`An upload may be at most ${megabytes(form.dataset.maxBytes)}. Try a compressed archive.`);
  if (picked.length > Number(form.dataset.maxFiles)) return fail(`An upload may have at most ${form.dataset.maxFiles} files.`);
  const body = new FormData(form);
  body.delete("files");
  body.set("paths", JSON.stringify(picked.map(({ path }) => path)));
  for (const { file, path } of picked) body.append("files", file, path);

  const request = new XMLHttpRequest();
  request.open("POST", location);
  request.setRequestHeader("Accept", "application/json");
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.onload = () => finish(request);
  request.onerror = () => fail("The connection broke. Try again: the same files are never stored twice.");
  problems.hidden = submit.disabled = true;
  progress.hidden = false;
  request.send(body);
});
