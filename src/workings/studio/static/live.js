// Keeps a page fresh. A part is replaced only when the server's version of it has changed, so
// typing, focus and open sections elsewhere are left alone.

const PAUSE_MS = 1000;
const source = document.body.dataset.live;
const parts = (page) => [...page.querySelectorAll("[data-part]")];
const served = new Map(parts(document).map((part) => [part.id, part.outerHTML]));

function replace(part) {
  const old = document.getElementById(part.id);
  const focused = old.contains(document.activeElement) && document.activeElement.getAttribute("href");
  served.set(part.id, part.outerHTML);
  old.replaceWith(part);
  if (focused) part.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

async function refresh() {
  const response = await fetch(source === "this" ? location.href : source).catch(() => null);
  document.getElementById("offline").hidden = Boolean(response) && response.status !== 403;
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of parts(page)) if (served.get(part.id) !== part.outerHTML) replace(part);
}

async function follow() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(follow, PAUSE_MS);
  }
}

if (source) setTimeout(follow, PAUSE_MS);
