// What a refresh must leave alone. It is copied into the fresh page, so that morphing finds it there.

import {
  LENT_ID, findForm, formKey, hiddenField, idOf, isTouched, nearestId, readSeen, touchedFields, writeSeen,
} from "./fields.js";

export const ROW = "li, tr, article";
const GUARD = "_guard";
const HAS_CHANGED = "Outdated: this has changed since you opened the page.";
const IS_GONE = "Outdated: this form is no longer offered here, and was not saved.";

let lastNumber = 0;

// Returns the elements of the open page that must not be morphed.
export function keepWork(fresh) {
  const kept = new Set();
  const keep = (element) => {
    kept.add(element);
    copyInto(fresh, element);
  };

  for (const form of document.forms) {
    if (form.closest("[data-keep]")) continue;
    if (isTouched(form) || isOpenAndOutdated(fresh, form)) keepTouchedForm(fresh, form, keep);
    else keepGuard(fresh, form);
  }
  for (const element of document.querySelectorAll("[data-keep]")) keep(element);
  return kept;
}

// Whoever has opened a guarded form's fold has read what its button says.
function isOpenAndOutdated(fresh, form) {
  const guard = readSeen(form).get(GUARD);
  if (!guard || !form.closest("details[open]")) return false;
  const freshForm = findForm(fresh, formKey(form));
  return !freshForm || readSeen(freshForm).get(GUARD) !== guard;
}

// It stays whole: its hidden fields say what the person has read.
function keepTouchedForm(fresh, form, keep) {
  const freshForm = findForm(fresh, formKey(form));
  if (!freshForm) markOutdated(form, IS_GONE);
  else if (describeTerms(form) !== describeTerms(freshForm)) markOutdated(form, HAS_CHANGED);
  else markOutdated(form, "");

  const outerFields = touchedFields(form).filter((field) => !form.contains(field));
  const preview = document.getElementById(form.dataset.live);
  keep(form);
  if (preview) keep(preview);
  for (const field of outerFields) keepOuterField(fresh, field, keep);
}

// What must still be the same when the form is sent: its guard, and its boxes from consent.html.
function describeTerms(form) {
  const consents = [...form.querySelectorAll("[name^=_consent-]")].map((box) => box.name);
  return [readSeen(form).get(GUARD), ...consents].join(" ");
}

// Such as a row's tick, which belongs to a form by `form=`.
function keepOuterField(fresh, field, keep) {
  const holderOf = (one) => one.closest(ROW) ?? one.closest("label") ?? one;
  const isSame = (one) => one.name === field.name && one.getAttribute("value") === field.getAttribute("value");
  const freshField = [...(findForm(fresh, formKey(field.form))?.elements ?? [])].find(isSame);
  const holder = holderOf(field);
  if (freshField) holderOf(freshField).id = ensureId(holder);
  markOutdated(holder, freshField ? "" : HAS_CHANGED);
  keep(holder);
}

// A button must not come to do more than it said. It keeps its guard, so the server refuses it once.
function keepGuard(fresh, form) {
  const guard = readSeen(form).get(GUARD);
  if (!guard && !form.querySelector("button.danger")) return;
  const sameForm = findForm(fresh, formKey(form));
  const freshForm = sameForm ?? findSuccessor(fresh, form);
  if (!freshForm) return;
  const seen = readSeen(freshForm);
  if (sameForm && (!guard || seen.get(GUARD) === guard)) return;
  // A successor has another input, even if its guard is the same.
  seen.set(GUARD, sameForm ? guard : "outdated");
  writeSeen(freshForm, seen);
  markOutdated(freshForm, HAS_CHANGED);
}

// A new form in the place of this one, with the same tool and action but another input.
function findSuccessor(fresh, form) {
  const purposeOf = (one) => {
    const input = JSON.parse(hiddenField(one, "_input")?.value ?? "{}");
    const place = nearestId((one.closest(".fold") ?? one).parentElement);
    return [place, hiddenField(one, "_tool")?.value, input.action].join(" ");
  };
  const isNew = (one) => !findForm(document, formKey(one));
  return [...fresh.forms].find((one) => purposeOf(one) === purposeOf(form) && isNew(one));
}

function markOutdated(element, text) {
  element.querySelector(":scope > .outdated")?.remove();
  if (!text) return;
  element.append(Object.assign(document.createElement("small"), { className: "outdated", textContent: text }));
}

// Put a copy where the fresh page has the element, or else where it was.
function copyInto(fresh, element) {
  const twin = findTwin(fresh, element);
  ensureId(element);
  if (twin) {
    twin.replaceWith(element.cloneNode(true));
    return;
  }
  const row = element.closest(ROW);
  const whole = row && !findTwin(fresh, row) ? row : element;
  const copy = whole.cloneNode(true);
  // Nothing in a row that is gone can be pressed, except for what the person has begun.
  const originals = whole.querySelectorAll("form");
  for (const [index, form] of copy.querySelectorAll("form").entries()) {
    const original = originals[index];
    if (!isTouched(original) && !element.contains(original)) (form.closest(".fold") ?? form).remove();
  }
  insertCopy(fresh, whole, copy);
}

// The library matches by id, so an element without one gets one that only its copy shares.
function ensureId(element) {
  if (!element.hasAttribute("id")) {
    lastNumber += 1;
    element.setAttribute("id", LENT_ID + lastNumber);
  }
  return element.getAttribute("id");
}

function insertCopy(fresh, element, copy) {
  const parent = element.parentElement;
  let freshParent = findTwin(fresh, parent);
  if (!freshParent) {
    freshParent = parent.cloneNode(false);
    if (parent.matches("details")) freshParent.append(parent.querySelector("summary").cloneNode(true));
    insertCopy(fresh, parent, freshParent);
  }
  const index = [...parent.children].indexOf(element);
  freshParent.insertBefore(copy, freshParent.children[index] ?? null);
}

// The element of the fresh page that stands for this one, if any.
function findTwin(fresh, element) {
  if (element === document.body) return fresh.body;
  const id = element.getAttribute("id");
  const twin = id && fresh.getElementById(id);
  if (twin) return twin;
  // Without an id, a row's place says nothing about its record.
  if (idOf(element) || element.matches(ROW)) return null;

  const kindOf = (one) => [one.localName, one.className, one.ariaLabel].join(" ");
  const alikeIn = (parent) => [...(parent?.children ?? [])].filter((one) => kindOf(one) === kindOf(element));
  const parent = element.parentElement;
  return alikeIn(findTwin(fresh, parent))[alikeIn(parent).indexOf(element)] ?? null;
}
