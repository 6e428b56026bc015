// The key "u" presses the reply's Undo, which is many tab stops away from a row.

addEventListener("keydown", undoOnKey);

function undoOnKey(event) {
  if (event.key !== "u" || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) return;
  document.querySelector(".undo button")?.click();
}
