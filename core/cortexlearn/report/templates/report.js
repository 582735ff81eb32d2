// A region's <title> is its tip without scripts. While ours shows, it is emptied, or both would.
const tip = document.getElementById("tip");
let hovered = null;

function showTip(event) {
  if (hovered) hovered.textContent = tip.textContent;
  hovered = event.target.closest(".region")?.querySelector("title");
  tip.hidden = !hovered;
  if (!hovered) return;
  tip.textContent = hovered.textContent;
  hovered.textContent = "";
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${Math.min(event.clientX + 12, room)}px`;
  tip.style.top = `${event.clientY - tip.offsetHeight - 8}px`;
}
addEventListener("pointermove", showTip);
addEventListener("pointerdown", showTip);

// Paper cannot be clicked, so folded tables open for printing.
let folded = [];
addEventListener("beforeprint", () => {
  folded = document.querySelectorAll("details:not([open])");
  for (const table of folded) table.open = true;
});
addEventListener("afterprint", () => {
  for (const table of folded) table.open = false;
});
