// Comforts only: every page works without this file.

const PREVIEW_DELAY_MS = 200;

cleanAddress();
restorePosition();
for (const form of document.querySelectorAll("form[data-live]")) previewWhileTyping(form);
addEventListener("submit", submitOnce);
addEventListener("pageshow", allowSubmitting);
addEventListener("keydown", focusSearchOnSlash);

// The cookie has the token now, so keep it out of bookmarks and screenshots. This also makes a
// refused form an ordinary page in the history, so that Back and Reload don't send it again.
function cleanAddress() {
  const address = new URL(location);
  address.searchParams.delete("token");
  address.searchParams.delete("project");
  history.replaceState(null, "", address);
}

function postForms() {
  return [...document.querySelectorAll("main form[method=post]")];
}

function savePosition(form) {
  const position = { path: location.pathname, formIndex: postForms().indexOf(form), top: scrollY };
  sessionStorage.setItem("position", JSON.stringify(position));
}

// After a form was sent, scroll back to where the reader was, and focus that form.
function restorePosition() {
  const position = JSON.parse(sessionStorage.getItem("position"));
  sessionStorage.removeItem("position");
  if (position?.path !== location.pathname) return;
  // A refusal takes the focus itself.
  if (document.querySelector("[role=alert]")) return;

  // The form may be gone with its record, and then the nearest one stands in.
  const forms = postForms();
  const form = forms[Math.min(position.formIndex, forms.length - 1)];
  const closedFold = form?.closest("details:not([open])");
  const control = closedFold?.querySelector("summary") ?? form?.querySelector("button");
  control?.focus({ preventScroll: true });
  scrollTo(0, position.top);
}

// Do what the form's Preview button does, whenever the user pauses.
function previewWhileTyping(form) {
  let timer;
  let latestRequest = 0;

  async function updatePreview() {
    latestRequest += 1;
    const request = latestRequest;
    const preview = await fetchPreview(form);
    // Replies may arrive out of order.
    if (preview && request === latestRequest) {
      document.getElementById(form.dataset.live).replaceChildren(...preview.childNodes);
    }
  }

  form.elements._preview.hidden = true;
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(updatePreview, PREVIEW_DELAY_MS);
  });
}

async function fetchPreview(form) {
  const body = new URLSearchParams([...new FormData(form), ["_preview", "1"]]);
  let reply;
  try {
    // Not form.action, which a field called "action" would hide.
    reply = await fetch(form.getAttribute("action"), { method: "POST", body });
  } catch {
    // The user hears of a server that is gone when they save.
    return null;
  }
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  return page.getElementById(form.dataset.live);
}

// A double click must not write twice.
function submitOnce(event) {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  savePosition(form);
}

// Back may show a page as it was left, with its form still marked as busy.
function allowSubmitting() {
  for (const form of document.forms) form.ariaBusy = null;
}

function focusSearchOnSlash(event) {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
}
