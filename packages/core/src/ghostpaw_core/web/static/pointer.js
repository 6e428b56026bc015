// A press must land on what the person aimed at, although the page moves by itself.

import { showPageState } from "./page_state.js";

const CONTROLS = "a, button, summary, label, input, select, textarea";
const AIMING_MS = 1500;
const REACTION_MS = 700;
const NOTICE_MS = 4000;
const SLACK_PX = 4;

let pointer = null;
// Where the pointer rested when another control came under it.
let surprise = null;

export function watchPointer() {
  addEventListener("pointermove", notePointer);
  addEventListener("click", refuseSurprisedClick, { capture: true });
}

// Whether something is being pressed, or the pointer has just come to it.
export function isAiming() {
  if (document.querySelector(`:is(${CONTROLS}):active`)) return true;
  return pointer !== null && performance.now() - pointer.time < AIMING_MS && controlAtPointer() !== null;
}

// Run `change`. What it moves or adds can't be pressed until the person has had time to see that.
export function guardPresses(change, describe) {
  const placeOf = (control) => {
    const { left, top } = control.getBoundingClientRect();
    return `${Math.round(left / SLACK_PX)} ${Math.round(top / SLACK_PX)} ${describe(control)}`;
  };
  const places = new Set([...document.querySelectorAll(CONTROLS)].map(placeOf));
  const aimedAt = describe(controlAtPointer());
  change();
  if (describe(controlAtPointer()) !== aimedAt) surprise = pointer;
  const moved = [...document.querySelectorAll(CONTROLS)].filter((control) => !places.has(placeOf(control)));
  for (const control of moved) control.animate({ pointerEvents: ["none", "none"] }, REACTION_MS);
}

function notePointer(event) {
  if (event.pointerType === "touch") return;
  pointer = { x: event.clientX, y: event.clientY, time: performance.now() };
  if (surprise && Math.hypot(pointer.x - surprise.x, pointer.y - surprise.y) > SLACK_PX) surprise = null;
}

function controlAtPointer() {
  if (!pointer) return null;
  return document.elementFromPoint(pointer.x, pointer.y)?.closest(CONTROLS) ?? null;
}

function refuseSurprisedClick(event) {
  // A click by keyboard has no detail.
  if (!surprise || !event.detail || event.pointerType === "touch") return;
  surprise = null;
  event.preventDefault();
  event.stopPropagation();
  showPageState("pointer", "The page moved under the pointer, so nothing was pressed.");
  setTimeout(showPageState, NOTICE_MS, "pointer", "");
}
