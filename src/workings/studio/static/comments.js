// Comments on passages of the result at a gate.

const [result, offer, list] = ["result", "on-selection", "comments"].map((id) =>
  document.getElementById(id),
);

function selected() {
  const selection = getSelection();
  const inside = result.contains(selection.anchorNode) && result.contains(selection.focusNode);
  if (!inside) return "";
  const formulas = [...result.querySelectorAll("math")];
  const range = selection.getRangeAt(0);
  const chosen = formulas.filter((formula) => range.intersectsNode(formula));
  return (chosen.length ? withTex(range.cloneRange(), chosen) : selection.toString()).trim();
}

// A passage is looked up in the source, where a formula is TeX. Part of one stands for the whole.
function withTex(range, formulas) {
  if (formulas[0].contains(range.startContainer)) range.setStartBefore(formulas[0]);
  if (formulas.at(-1).contains(range.endContainer)) range.setEndAfter(formulas.at(-1));
  const copy = range.cloneContents();
  for (const each of copy.querySelectorAll("math")) each.replaceWith(each.getAttribute("alttext"));
  return copy.textContent;
}

function addComment() {
  const comment = document.getElementById("comment").content.firstElementChild.cloneNode(true);
  const [quote, remark] = comment.querySelectorAll("textarea");
  quote.value = selected();
  comment.querySelector("button").addEventListener("click", () => comment.remove());
  list.append(comment);
  offer.hidden = true;
  (quote.value ? remark : quote).focus();
}

document.addEventListener("selectionchange", () => {
  offer.hidden = !selected();
  if (offer.hidden) return;
  const box = getSelection().getRangeAt(0).getBoundingClientRect();
  offer.style.left = `${scrollX + Math.min(box.left, innerWidth - offer.offsetWidth - 8)}px`;
  offer.style.top = `${scrollY + box.bottom + 6}px`;
});

for (const button of [offer, document.getElementById("add-comment")]) {
  button.addEventListener("mousedown", (event) => event.preventDefault()); // Keeps the selection.
  button.addEventListener("click", addComment);
}

const written = () =>
  [...document.querySelectorAll("#revise textarea")].some((box) => box.value.trim());

// Approving would drop whatever was written for a revision.
document.querySelector("form[action$='/approve']").addEventListener("submit", (event) => {
  if (written() && !confirm("Approve, and drop the feedback that you wrote?")) {
    event.preventDefault();
    event.stopPropagation();
  }
});

// So would following a link, so links open beside the gate.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([href^='#'])");
  if (link && written()) link.target = "_blank";
});
