// A refresh keeps some stored text, such as a reply. None of it may outlast an erasure.

import { idOf, isTouched } from "./fields.js";
import { ROW } from "./keep.js";

// The page can't tell which text was erased, so only the forms that the person has begun stay.
export function dropWhatMayBeErased(fresh) {
  const count = fresh.body.dataset.erasures;
  if (count === document.body.dataset.erasures) return;
  document.body.dataset.erasures = count;

  for (const element of document.querySelectorAll("[data-keep]:not([data-keep=always])")) {
    element.removeAttribute("data-keep");
  }
  for (const row of document.querySelectorAll(ROW)) {
    const isGone = idOf(row) && !fresh.getElementById(idOf(row));
    if (isGone) keepOnlyDrafts(row);
  }
}

function keepOnlyDrafts(row) {
  const drafts = [...row.querySelectorAll("form")].filter(isTouched);
  // Without a caption, a draft would seem to belong to the row above.
  const caption = Object.assign(document.createElement("b"), { textContent: "For a record that is no longer listed" });
  const column = Object.assign(document.createElement("div"), { className: "grow" });
  column.append(caption, ...drafts);
  row.replaceChildren(column);
}
