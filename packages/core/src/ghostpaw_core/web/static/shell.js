// Every page works without this file.

// The cookie has the token now, so keep it out of bookmarks and screenshots. This also makes a
// refused form an ordinary page in the history, so that Back and Reload don't send it again.
const address = new URL(location);
address.searchParams.delete("token");
address.searchParams.delete("project");
history.replaceState(null, "", address);

// After a button, the reader is where they were: at that height, and by keyboard at that form.
const posting = () => [...document.querySelectorAll("main form[method=post]")];
const place = JSON.parse(sessionStorage.getItem("place"));
sessionStorage.removeItem("place");
if (place?.path === address.pathname && !document.querySelector("[role=alert]")) {
  const forms = posting();
  const form = forms[Math.min(place.form, forms.length - 1)];
  const stop = form?.closest("details:not([open])")?.querySelector("summary");
  (stop ?? form?.querySelector("button"))?.focus({ preventScroll: true });
  scrollTo(0, place.top);
}

// A form with data-live presses its own Preview button as the user types.
for (const form of document.querySelectorAll("form[data-live]")) {
  let timer;
  let latest = 0;
  form.elements._preview.hidden = true;
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const turn = ++latest;
      const body = new URLSearchParams([...new FormData(form), ["_preview", "1"]]);
      const sent = fetch(form.getAttribute("action"), { method: "POST", body });
      const reply = await sent.catch(() => new Response()); // Saving says what is wrong.
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const preview = page.getElementById(form.dataset.live);
      if (preview && turn === latest) {
        document.getElementById(form.dataset.live).replaceChildren(...preview.childNodes);
      }
    }, 200);
  });
}

// A double click must not write twice.
addEventListener("submit", (event) => {
  if (event.target.getAttribute("method") !== "post") return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
  const form = posting().indexOf(event.target);
  sessionStorage.setItem("place", JSON.stringify({ path: address.pathname, form, top: scrollY }));
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});
