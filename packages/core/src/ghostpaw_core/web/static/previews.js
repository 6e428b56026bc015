// Do what a form's Preview button does, whenever the person pauses.

import { touchedFields } from "./fields.js";

const PREVIEW_DELAY_MS = 200;

let timer;
let latestRequest = 0;

export function hidePreviewButtons(page) {
  for (const button of page.querySelectorAll("form[data-live] [name=_preview]")) button.hidden = true;
}

export function previewWhileTyping() {
  hidePreviewButtons(document);
  addEventListener("input", (event) => schedulePreview(event.target.form));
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
  latestRequest += 1;
  const request = latestRequest;
  const preview = await fetchPreview(form);
  // Replies may arrive out of order.
  if (preview && request === latestRequest) {
    document.getElementById(form.dataset.live)?.replaceChildren(...preview.childNodes);
  }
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
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  return page.getElementById(form.dataset.live);
}
