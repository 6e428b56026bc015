// A press must land on what the person aimed at, although the page moves by itself.

import { describeControl } from "./fields.js";
import { showPageState } from "./page_state.js";

// A stray click on a link or a fold changes no record, and one in a text field does nothing.
const BUTTONS_AND_TICKS = "button, [type=checkbox], [type=radio], label:has([type=checkbox], [type=radio])";
const CONTROLS = `a, summary, ${BUTTONS_AND_TICKS}`;
const AIMING_MS = 1500;
const REACTION_MS = 700;
const NOTICE_MS = 4000;
const SLACK_PX = 4;

let pointer = null;
// The control that came under the resting pointer, and where that was.
let surprise = null;
// The buttons and ticks that have only just come to their place.
let locked = [];

export function watchPointer() {
  addEventListener("pointermove", notePointer);
  addEventListener("click", refuseStrayClick, { capture: true });
}

// Whether something is being pressed, or the pointer has just come to it.
export function isAiming() {
  if (document.querySelector(`:is(${CONTROLS}):active`)) return true;
  return pointer !== null && performance.now() - pointer.time < AIMING_MS && controlAtPointer() !== null;
}

// Run `change`. What it moves or adds can't be pressed until the person has had time to see that.
export function guardPresses(change) {
  const oldPlaces = listPlaces();
  const aimedAt = describeControl(controlAtPointer());
  change();
  const control = controlAtPointer();
  if (describeControl(control) !== aimedAt) surprise = { control, at: pointer };

  const hasStayed = ({ description, box }) =>
    oldPlaces.some((old) => old.description === description && isInside(centreOf(box), old.box));
  const newPlaces = listPlaces().filter((place) => !hasStayed(place));
  lock(newPlaces.map((place) => place.button));
}

function listPlaces() {
  const buttons = [...document.querySelectorAll(BUTTONS_AND_TICKS)];
  return buttons.map((button) => ({ button, description: describeControl(button), box: button.getBoundingClientRect() }));
}

function lock(buttons) {
  locked = buttons;
  for (const button of buttons) button.animate({ pointerEvents: ["none", "none"] }, REACTION_MS);
  setTimeout(() => (locked = []), REACTION_MS);
}

function notePointer(event) {
  if (event.pointerType === "touch") return;
  pointer = { x: event.clientX, y: event.clientY, time: performance.now() };
  if (surprise && Math.hypot(pointer.x - surprise.at.x, pointer.y - surprise.at.y) > SLACK_PX) surprise = null;
}

function controlAtPointer() {
  if (!pointer) return null;
  return document.elementFromPoint(pointer.x, pointer.y)?.closest(CONTROLS) ?? null;
}

function refuseStrayClick(event) {
  // A click by keyboard has no detail.
  if (!event.detail) return;
  const control = event.target.closest(CONTROLS);
  const isSurprise = event.pointerType !== "touch" && surprise?.control?.contains(event.target);
  // A click goes through what is locked.
  const isOnLocked = !control && locked.some((button) => isInside(event, button.getBoundingClientRect()));
  surprise = null;
  if (!isSurprise && !isOnLocked) return;
  event.preventDefault();
  event.stopPropagation();
  showPageState("pointer", "The page had just moved, so nothing was pressed.");
  setTimeout(showPageState, NOTICE_MS, "pointer", "");
}

function centreOf({ x, y, width, height }) {
  return { x: x + width / 2, y: y + height / 2 };
}

function isInside({ x, y }, box) {
  return x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
}
