// Do what a form's Preview button does, whenever the person pauses.

import { touchedFields } from "./fields.js";
import { guardPresses } from "./pointer.js";

const PREVIEW_DELAY_MS = 200;
const FORBIDDEN = 403;

let timer;
let latestRequest = 0;

export function hidePreviewButtons(page) {
  for (const button of page.querySelectorAll("form[data-live] [name=_preview]")) button.hidden = true;
}

export function previewWhileTyping() {
  hidePreviewButtons(document);
  addEventListener("input", (event) => schedulePreview(event.target.form));
  document.addEventListener("refreshed", renewPreviews);
  // A draft may be there already. A refused form comes with its preview.
  for (const form of document.querySelectorAll("form[data-live]:not([data-typed])")) {
    if (touchedFields(form).length) schedulePreview(form);
  }
}

function schedulePreview(form) {
  if (!form?.dataset.live) return;
  clearTimeout(timer);
  timer = setTimeout(updatePreview, PREVIEW_DELAY_MS, form);
}

async function updatePreview(form) {
  const preview = await fetchLatestPreview(form);
  if (preview) document.getElementById(form.dataset.live)?.replaceChildren(...preview.childNodes);
}

// A refresh leaves the preview of typed text alone, although it may show what is gone by now.
async function renewPreviews() {
  for (const form of document.querySelectorAll("form[data-live]")) {
    if (!touchedFields(form).length) continue;
    const preview = await fetchLatestPreview(form);
    const shown = document.getElementById(form.dataset.live);
    if (!preview || !shown || shown.innerHTML === preview.innerHTML) continue;
    guardPresses(() => shown.replaceChildren(...preview.childNodes));
  }
}

// Null if a later request was made meanwhile, as replies may arrive out of order.
async function fetchLatestPreview(form) {
  latestRequest += 1;
  const request = latestRequest;
  const preview = await fetchPreview(form);
  return request === latestRequest ? preview : null;
}

async function fetchPreview(form) {
  const body = new URLSearchParams([...new FormData(form), ["_preview", "1"]]);
  let reply;
  try {
    // Not form.action, which a field called "action" would hide.
    reply = await fetch(form.getAttribute("action"), { method: "POST", body });
  } catch {
    // The page says so when the server is gone.
    return null;
  }
  // The form is from before a restart, and gets no preview.
  if (reply.status === FORBIDDEN) return null;
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  return page.getElementById(form.dataset.live);
}
