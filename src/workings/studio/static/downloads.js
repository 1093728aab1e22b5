// Fetches an export, so that what it left out, or why it failed, can be shown beside its button.

const notes = document.getElementById("export-notes");

function say(tone, lines) {
  const note = (line) =>
    Object.assign(document.createElement("p"), { className: `notice said ${tone}`, textContent: line });
  notes.replaceChildren(...lines.map(note));
}

async function save(link) {
  const response = await fetch(link.href, { headers: { Accept: "text/plain" } });
  if (!response.ok) return say("bad", [await response.text()]);
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''").pop());
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  say("due", JSON.parse(response.headers.get("Export-Warnings")));
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest(".downloads a");
  if (!link) return;
  event.preventDefault();
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  say("", [`Preparing the ${link.textContent}…`]);
  try {
    await save(link);
  } catch {
    say("bad", ["The studio did not answer."]);
  } finally {
    link.ariaBusy = null;
  }
});
