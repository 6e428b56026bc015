// Sending one form keeps what was typed in the others. The next page takes it out of the storage.

import {
  addHiddenField, findForm, formKey, hiddenField, isPostForm, isTick, labelOf, readSeen,
  touchedFields, visibleFields, writeSeen,
} from "./fields.js";
import { withoutEntrance } from "./restart.js";

// Returns false if the browser has no room for them.
export function saveDrafts(sentForm) {
  const others = [...document.forms].filter((form) => form !== sentForm && touchedFields(form).length);
  const drafts = others.map(readDraft);
  if (!drafts.length) return true;
  try {
    sessionStorage.setItem("drafts", JSON.stringify(drafts));
  } catch {
    return false;
  }
  if (isPostForm(sentForm) && drafts.some((draft) => draft.seen)) askForOwnChanges(sentForm);
  return true;
}

export function restoreDrafts() {
  const drafts = JSON.parse(sessionStorage.getItem("drafts")) ?? [];
  sessionStorage.removeItem("drafts");
  for (const draft of drafts) {
    // Another page may have the same form for another project.
    const form = draft.path === withoutEntrance(location.pathname) && findForm(document, draft.key);
    if (form) restoreDraft(form, draft);
    else showUnsaved(draft.title, draft.entries);
  }
}

function readDraft(form) {
  const touched = touchedFields(form);
  const hidden = [...form.querySelectorAll("input[type=hidden]")];
  const title = form.closest("details")?.querySelector("summary") ?? form.querySelector("button");
  return {
    path: withoutEntrance(location.pathname),
    key: formKey(form),
    title: title?.textContent.trim(),
    hidden: hidden.map((field) => [field.name, field.value]),
    seen: readSeen(form).toString(),
    entries: visibleFields(form).map((field) => readEntry(field, touched.includes(field))),
  };
}

function readEntry(field, isTouched) {
  const entry = { name: field.name, label: labelOf(field), value: field.value, isTouched };
  if (isTick(field)) return { ...entry, checked: field.checked, text: field.checked ? "Yes" : "" };
  return { ...entry, text: field.selectedOptions?.[0]?.text ?? field.value };
}

// The server then says which digests this save changed, as against an agent. See forms/own_changes.py.
function askForOwnChanges(form) {
  if (hiddenField(form, "_drafts")) return;
  addHiddenField(form, "_drafts", "1");
}

function restoreDraft(form, draft) {
  const seenBefore = new URLSearchParams(draft.seen);
  const seenNow = readSeen(form);
  const touchedNames = draft.entries.filter((entry) => entry.isTouched).map((entry) => entry.name);
  // What somebody else has changed stays as it was drawn, so that the server notices a clash.
  const outdatedNames = findChangesByOthers(form, seenBefore, seenNow);
  for (const name of outdatedNames) seenNow.set(name, seenBefore.get(name));
  restoreHiddenFields(form, draft.hidden);
  writeSeen(form, seenNow);

  const names = [...touchedNames, ...outdatedNames];
  const homeless = [];
  for (const entry of draft.entries.filter((one) => names.includes(one.name))) {
    const field = visibleFields(form).find((one) => canTake(one, entry));
    if (field) fill(field, entry);
    else if (entry.checked === undefined) homeless.push(entry);
  }
  showUnsaved(draft.title, homeless);
}

function findChangesByOthers(form, seenBefore, seenNow) {
  const ownChanges = JSON.parse(document.getElementById("reply")?.dataset.ownChanges ?? "{}");
  const changes = ownChanges[hiddenField(form, "_form")?.value] ?? {};
  return [...seenBefore.keys()].filter((name) => {
    const [before, after] = [seenBefore.get(name), seenNow.get(name)];
    const isOwnChange = changes[name]?.[0] === before && changes[name]?.[1] === after;
    return before !== after && !isOwnChange;
  });
}

function restoreHiddenFields(form, hidden) {
  for (const field of form.querySelectorAll("input[type=hidden]")) field.remove();
  for (const [name, value] of hidden) addHiddenField(form, name, value);
}

function canTake(field, entry) {
  if (field.name !== entry.name) return false;
  // A tick agrees to the words that stood beside it.
  if (isTick(field)) return field.value === entry.value && labelOf(field) === entry.label;
  if (field.matches("select")) return [...field.options].some((option) => option.value === entry.value);
  return true;
}

function fill(field, entry) {
  if (isTick(field)) field.checked = entry.checked;
  else field.value = entry.value;
  if (!entry.isTouched) return;
  for (let fold = field.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

function showUnsaved(title, entries) {
  const typed = entries.filter((entry) => entry.isTouched && entry.text.trim());
  if (!typed.length) return;
  const list = createElement("dl", { className: "card typed" });
  for (const { label, text } of typed) {
    const value = createElement("dd", { className: "prose" }, text);
    list.append(createElement("div", {}, createElement("dt", {}, label), value));
  }
  const words = `You had also typed this under “${title}”. It was not saved, and has no place on this page.`;
  const id = `unsaved-${document.querySelectorAll(".unsaved").length}`;
  const notice = createElement("p", { className: "notice warn" }, words);
  const section = createElement("section", { id, className: "stack unsaved" }, notice, list);
  section.dataset.keep = "always";
  const reply = document.getElementById("reply");
  if (reply) reply.after(section);
  else document.querySelector("main").prepend(section);
}

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
