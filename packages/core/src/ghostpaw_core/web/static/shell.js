// Comforts only: every page works without these scripts.

import { restoreDrafts, saveDrafts } from "./drafts.js";
import { isPostForm } from "./fields.js";
import { followChanges } from "./follow.js";
import { restorePosition, savePosition } from "./position.js";
import { previewWhileTyping } from "./previews.js";

restoreDrafts();
previewWhileTyping();
restorePosition();
followChanges();
addEventListener("submit", prepareSubmit);
addEventListener("pageshow", allowSubmitting);
window.navigation?.addEventListener("navigateerror", allowSubmitting);
addEventListener("keydown", focusSearchOnSlash);

function prepareSubmit(event) {
  const form = event.target;
  // A double click must not write twice.
  if (form.ariaBusy) event.preventDefault();
  if (event.defaultPrevented) return;
  if (!saveDrafts(form) && !confirm("The text in the other forms can't be kept. Go on?")) {
    event.preventDefault();
    return;
  }
  if (!isPostForm(form)) return;
  form.ariaBusy = "true";
  savePosition(form);
}

// After Back or Stop, the page is as it was left, with its form still marked as busy.
function allowSubmitting() {
  for (const form of document.forms) form.ariaBusy = null;
}

function focusSearchOnSlash(event) {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
}
