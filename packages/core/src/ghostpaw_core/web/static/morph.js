// Turn the open page into a fresh copy of itself, with the person's place in it unchanged.

import { dropWhatMayBeErased } from "./erasures.js";
import { describeControl, nearestId } from "./fields.js";
import { keepWork } from "./keep.js";
import { guardPresses } from "./pointer.js";
import { hidePreviewButtons } from "./previews.js";
import { Idiomorph } from "./vendor/idiomorph-0.8.0/idiomorph.esm.js";

export function morphPage(fresh) {
  hidePreviewButtons(fresh);
  copyFolds(fresh);
  for (const element of fresh.querySelectorAll("[autofocus]")) element.autofocus = false;
  guardPresses(() => keepFocus(() => morphBody(fresh)));
  document.title = fresh.title;
  document.body.dataset.version = fresh.body.dataset.version;
}

function morphBody(fresh) {
  dropWhatMayBeErased(fresh);
  const kept = keepWork(fresh);
  Idiomorph.morph(document.body, [...fresh.body.childNodes], {
    morphStyle: "innerHTML",
    restoreFocus: false,
    callbacks: { beforeNodeMorphed: (node) => !kept.has(node) },
  });
}

function copyFolds(fresh) {
  const isOpen = new Map();
  for (const fold of document.querySelectorAll("details")) isOpen.set(foldKey(fold), fold.open);
  for (const fold of fresh.querySelectorAll("details")) fold.open = isOpen.get(foldKey(fold)) ?? fold.open;
}

// Without digits, as a summary may count what is in its fold.
function foldKey(fold) {
  const words = fold.querySelector("summary")?.textContent.replace(/\d+/g, "");
  return fold.id || `${nearestId(fold)} ${words}`;
}

// The focus stays on the control that does the same to the same record, or else on none.
function keepFocus(change) {
  const focused = document.activeElement;
  const description = describeControl(focused);
  const { top, bottom } = focused.getBoundingClientRect();
  const isTyping = focused.matches("input:not([type=checkbox], [type=radio]), textarea");
  change();
  if (focused === document.body) return;

  const candidates = [focused, ...document.querySelectorAll(focused.localName)];
  const same = candidates.find((one) => one.isConnected && describeControl(one) === description);
  if (!same) {
    document.activeElement.blur();
    return;
  }
  same.focus({ preventScroll: true });
  if (isTyping && bottom > 0 && top < innerHeight) scrollBy(0, same.getBoundingClientRect().top - top);
}
