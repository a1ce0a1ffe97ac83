// Puts a Copy button under each command. Without it, one tap selects the whole command.

for (const command of document.querySelectorAll(".command")) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "quiet copy", textContent: "Copy" });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      // Browsers open the clipboard only to pages that came over HTTPS.
      getSelection().selectAllChildren(command);
      button.textContent = "Selected: copy it yourself";
    }
  });
  command.after(button);
}
