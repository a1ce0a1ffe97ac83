// "Add a drive" takes along what its form holds, and gives it back afterwards.

for (const link of document.querySelectorAll("a[data-carry]")) {
  link.addEventListener("click", () => {
    const address = new URL(link.href);
    for (const input of document.getElementById(link.dataset.carry).querySelectorAll("select, input:not([type=hidden])")) {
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
