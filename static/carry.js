// "Add a drive" takes along what its form holds, and gives it back afterwards.

for (const link of document.querySelectorAll("a[data-carry]")) {
  const form = document.getElementById(link.dataset.carry);
  // Notes are too long for an address, so they wait in this tab.
  for (const notes of form.querySelectorAll("textarea")) {
    const key = `${location.pathname} ${notes.name}`;
    notes.value = sessionStorage.getItem(key) ?? notes.value;
    sessionStorage.removeItem(key);
    link.addEventListener("click", () => sessionStorage.setItem(key, notes.value));
  }
  link.addEventListener("click", () => {
    const address = new URL(link.href);
    for (const input of form.querySelectorAll("select, input:not([type=hidden])")) {
      const initial = input.options ? input.querySelector("[selected]")?.value ?? "" : input.defaultValue;
      // Only what was changed, here or before an earlier trip, as an address has little room.
      if (input.value !== initial || location.search.includes(`${input.name}=`) || isJustAdded(input)) address.searchParams.set(input.name, input.value);
    }
    link.href = address;
  });
}

function isJustAdded(input) {
  return input.name === `${new URLSearchParams(location.search).get("for")}-drive`;
}
