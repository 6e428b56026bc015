// After a form was sent, the reader is back at the same place, with the focus on that form.

import { formKey, touchedFields } from "./fields.js";

// The position of the form that this page is the reply to.
let answered = null;

export function savePosition(form) {
  const ownPlace = { key: formKey(form), formIndex: postForms().indexOf(form) };
  // Undo leads back to the form whose work it undoes.
  const { key, formIndex } = form.closest("#reply") && answered ? answered : ownPlace;
  const position = { path: location.pathname, key, formIndex, top: contentTop() };
  sessionStorage.setItem("position", JSON.stringify(position));
}

export function restorePosition() {
  const position = JSON.parse(sessionStorage.getItem("position"));
  sessionStorage.removeItem("position");
  if (position?.path !== location.pathname) return;
  answered = position;
  // A refusal takes the focus itself, and an unsaved draft is shown at the top.
  if (document.querySelector("[role=alert], .unsaved")) return;
  // Typing may have begun before this script came.
  const focused = document.activeElement;
  if (focused.form && touchedFields(focused.form).includes(focused)) return;

  // The form may be gone with its record, and then the nearest one stands in.
  const forms = postForms();
  const sameForm = forms.find((form) => formKey(form) === position.key);
  const form = sameForm ?? forms[Math.min(position.formIndex, forms.length - 1)];
  const closedFold = form?.closest("details:not([open])");
  const control = closedFold?.querySelector("summary") ?? form?.querySelector("button");
  (control ?? document.getElementById("reply"))?.focus({ preventScroll: true });
  scrollBy(0, contentTop() - position.top);
  if (position.top > 0) uncoverContent();
}

// The start of the page was in view, and a long reply must not hide it, nor a warning there.
function uncoverContent() {
  const replyBottom = document.getElementById("reply")?.getBoundingClientRect().bottom ?? 0;
  if (replyBottom > contentTop()) scrollBy(0, contentTop() - replyBottom);
}

// In the window. A reply comes and goes above the content, which must not move with it.
function contentTop() {
  const content = document.querySelector("main > :not(#reply, #refused, .unsaved)");
  return content?.getBoundingClientRect().top ?? -scrollY;
}

// Without the Undo of the last reply, which comes and goes.
function postForms() {
  return [...document.querySelectorAll("main form[method=post]:not(#reply *)")];
}
