// What a person has entered in the forms, and what a form was drawn with.

import { withoutEntrance } from "./restart.js";

// Starts an id that a script has lent to an element, and that no fresh page has.
export const LENT_ID = "lent-";

// Not element.id, which a form's field of that name would hide.
export function idOf(element) {
  const id = element.getAttribute("id");
  if (id?.startsWith(LENT_ID)) return null;
  return id;
}

// The id of the element, or of the row or the section that it is in.
export function nearestId(element) {
  if (!element) return null;
  return idOf(element) ?? nearestId(element.parentElement);
}

export function isPostForm(form) {
  return form.getAttribute("method") === "post";
}

// The same for a form each time that its page is drawn.
export function formKey(form) {
  if (idOf(form)) return `${idOf(form)} ${hiddenField(form, "_form")?.value}`;
  const action = withoutEntrance(form.getAttribute("action") ?? "");
  return `${nearestId(form)} ${form.className} ${action}`;
}

// What a control does, and to which record.
export function describeControl(control) {
  if (!control) return "";
  const owner = control.form ? formKey(control.form) : nearestId(control);
  const value = control.matches("button, [type=checkbox], [type=radio]") ? control.value : "";
  return [control.localName, owner, control.name, control.getAttribute("href"), value].join(" ");
}

export function findForm(page, key) {
  return [...page.forms].find((form) => formKey(form) === key);
}

export function hiddenField(form, name) {
  return form.querySelector(`input[type=hidden][name="${name}"]`);
}

export function addHiddenField(form, name, value) {
  form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
}

// With those that belong to the form by `form=`.
export function visibleFields(form) {
  return [...form.elements].filter((field) => field.matches("input:not([type=hidden]), textarea, select"));
}

export function isTick(field) {
  return field.type === "checkbox" || field.type === "radio";
}

// The fields that the person has changed, here or before the form was refused.
export function touchedFields(form) {
  const postedNames = JSON.parse(form.getAttribute("data-typed") ?? "[]");
  // The ticks of a list's rows share one name.
  const isOuterBlank = (field) => !form.contains(field) && isTick(field) && !field.checked;
  const wasPosted = (field) => postedNames.includes(field.name) && !isOuterBlank(field);
  return visibleFields(form).filter((field) => wasPosted(field) || isChanged(field));
}

export function isTouched(form) {
  return form.hasAttribute("data-typed") || touchedFields(form).length > 0;
}

function isChanged(field) {
  if (isTick(field)) return field.checked !== field.defaultChecked;
  if (field.matches("select")) {
    const options = [...field.options];
    return field.selectedOptions[0] !== (options.findLast((one) => one.defaultSelected) ?? options[0]);
  }
  // Half of a date is bad input, and has no value yet.
  return field.value !== field.defaultValue || field.validity.badInput;
}

export function labelOf(field) {
  const label = field.labels[0];
  const caption = label?.querySelector("span")?.firstChild ?? label;
  return field.ariaLabel ?? caption?.textContent.trim() ?? field.name;
}

// The digests of what a form's fields and its guard were when it was drawn. See forms/state.py.
export function readSeen(form) {
  return new URLSearchParams(hiddenField(form, "_seen")?.value);
}

export function writeSeen(form, seen) {
  hiddenField(form, "_seen")?.remove();
  if (seen.size) addHiddenField(form, "_seen", seen.toString());
}
