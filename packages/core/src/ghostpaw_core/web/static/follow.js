// An open page follows what others write. After each refresh, the document gets the event `refreshed`.

import { morphPage } from "./morph.js";
import { showPageState } from "./page_state.js";
import { isAiming, watchPointer } from "./pointer.js";
import { adoptLatestEntrance } from "./restart.js";

const POLL_MS = 1500;
const LONGEST_WAIT_MS = 2500;
const TIMEOUT_MS = 30_000;
const FORBIDDEN = 403;
const FIRST_SERVER_ERROR = 500;
const NO_ANSWER = "The server doesn't answer, so this page may be out of date. What you typed is kept.";
const RESTARTED = "The server was restarted. Open the address that it printed in another tab. What you typed is kept.";

let isChecking = false;
let isComposing = false;
let waitingSince = null;

export function followChanges() {
  if (!document.body.dataset.changes) return;
  watchPointer();
  addEventListener("compositionstart", () => (isComposing = true));
  addEventListener("compositionend", () => (isComposing = false));
  document.addEventListener("visibilitychange", check);
  setInterval(check, POLL_MS);
}

async function check() {
  if (document.hidden || isChecking) return;
  isChecking = true;
  try {
    await refreshIfChanged();
  } finally {
    isChecking = false;
  }
}

async function refreshIfChanged() {
  const version = await fetchText(document.body.dataset.changes);
  if (version === null) {
    adoptLatestEntrance();
    return;
  }
  if (version === document.body.dataset.version || shouldWait()) {
    showPageState("connection", "");
    return;
  }
  const html = await fetchText(location.href);
  if (html === null) return;
  showPageState("connection", "");
  if (shouldWait()) return;
  waitingSince = null;
  morphPage(new DOMParser().parseFromString(html, "text/html"));
  document.dispatchEvent(new Event("refreshed"));
}

function shouldWait() {
  if (document.querySelector("form[aria-busy]")) return true;
  if (!isComposing && getSelection().isCollapsed && !isAiming()) return false;
  // People leave text selected, and a phone's keyboard composes for as long as the caret is in a word.
  waitingSince ??= performance.now();
  return performance.now() - waitingSince < LONGEST_WAIT_MS;
}

// Null if there is trouble, which the page then says. "Not found" is a page like any other.
async function fetchText(address) {
  let trouble = NO_ANSWER;
  try {
    const reply = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (reply.status === FORBIDDEN) trouble = RESTARTED;
    else if (reply.status >= FIRST_SERVER_ERROR) trouble = "This page can't be refreshed. Reloading it shows why.";
    else return await reply.text();
  } catch {
    // No answer.
  }
  showPageState("connection", trouble);
  return null;
}
