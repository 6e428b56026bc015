// The keys of the page of lessons. Each does what a button does.

const STEP_BY_KEY = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
const EARLY_KEY = "early-lesson-key";
const PAUSE_MS = 700;

// Where Next and Previous go on from, as pressing them takes the focus off the lesson.
let lastLessonId = null;
let ignoreKeysUntil = 0;

document.addEventListener("focusin", rememberLesson);
document.addEventListener("keydown", handleLessonKey);
document.addEventListener("click", handleStepButton);
// At once, as the shell has just focused the form that slid into the place of the one that was sent.
focusStartingLesson();
reportEarlyKeys();

function listLessons() {
  return [...document.querySelectorAll(".lesson")];
}

function focusLesson(lesson) {
  lesson?.focus({ preventScroll: true });
  lesson?.scrollIntoView({ block: "nearest" });
}

// After a decision, the address names the next lesson. If that is gone, no other takes its place.
function focusStartingLesson() {
  // A refusal takes the focus itself.
  if (document.querySelector("[role=alert]")) return;
  const lessons = listLessons();
  if (!location.hash) {
    if (document.activeElement === document.body) focusLesson(lessons[0]);
    return;
  }
  const named = lessons.find((lesson) => `#${lesson.id}` === location.hash);
  if (named) focusLesson(named);
  else document.activeElement.blur();
}

function rememberLesson(event) {
  lastLessonId = event.target.closest(".lesson")?.id ?? lastLessonId;
}

// Returns whether there was a lesson to move to.
function moveFocus(step) {
  const lessons = listLessons();
  const index = lessons.findIndex((lesson) => lesson.id === lastLessonId);
  const target = index < 0 ? lessons[0] : lessons[index + step];
  focusLesson(target ?? lessons[index]);
  return Boolean(target);
}

function handleStepButton(event) {
  const button = event.target.closest("[data-step]");
  if (button) moveFocus(Number(button.dataset.step));
}

function handleLessonKey(event) {
  const hasModifier = event.altKey || event.ctrlKey || event.metaKey;
  if (hasModifier || event.repeat || event.isComposing) return;
  const lesson = event.target.closest(".lesson");
  if (event.key === "Escape") {
    closeFold(event.target, lesson);
    return;
  }
  if (event.target.matches("input, textarea, select")) return;
  if (ignoreEarlyKey(event) || event.shiftKey) return;
  if (Object.hasOwn(STEP_BY_KEY, event.key)) {
    // At the list's ends, an arrow scrolls.
    if (moveFocus(STEP_BY_KEY[event.key])) event.preventDefault();
    return;
  }
  // The key isn't meant for the lesson while its own form has the focus.
  if (event.target.closest("form.fields")) return;
  const control = findControl(lesson, event.key) ?? findControl(lastDecision(), event.key);
  if (!control) return;
  event.preventDefault();
  // Whoever has scrolled away from the marked lesson is reading another.
  if (lesson?.contains(control) && !isInView(lesson)) focusLesson(lesson);
  else useControl(control);
}

// A key is lost while a decision is on its way, and those after it would then hit another lesson
// than they were meant for. So none counts until the next page has seen a pause.
function ignoreEarlyKey(event) {
  if (event.key.length > 1 && !Object.hasOwn(STEP_BY_KEY, event.key)) return false;
  if (document.querySelector("form[aria-busy=true]")) {
    sessionStorage.setItem(EARLY_KEY, "true");
    return true;
  }
  if (performance.now() >= ignoreKeysUntil) return false;
  ignoreKeysUntil = performance.now() + PAUSE_MS;
  return true;
}

function reportEarlyKeys() {
  if (!sessionStorage.getItem(EARLY_KEY)) return;
  sessionStorage.removeItem(EARLY_KEY);
  ignoreKeysUntil = performance.now() + PAUSE_MS;
  // The reply stays in view, and through a refresh.
  const notice = document.getElementById("keys-ignored").content;
  (document.getElementById("reply") ?? document.querySelector("main")).append(notice);
}

function isInView(lesson) {
  const { top, bottom } = lesson.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function lastDecision() {
  return document.getElementById("last-decision");
}

function findControl(within, key) {
  const controls = [...(within?.querySelectorAll("[data-key]") ?? [])];
  return controls.find((control) => control.dataset.key === key);
}

function useControl(control) {
  const fold = control.querySelector("details");
  if (!fold) {
    // A lesson that was settled meanwhile stays for its typed text, without its buttons.
    control.querySelector("button")?.click();
    return;
  }
  fold.open = true;
  const field = fold.querySelector("textarea, input:not([type=hidden])");
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
  fold.scrollIntoView({ block: "nearest" });
}

// What was typed stays in it.
function closeFold(target, lesson) {
  const fold = target.closest("details[open]");
  if (!fold || !lesson) return;
  fold.open = false;
  focusLesson(lesson);
}
