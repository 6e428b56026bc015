// Every page works without this file.

// The cookie has the token now, so keep it out of bookmarks and screenshots.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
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
      const reply = await fetch(form.getAttribute("action"), { method: "POST", body });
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
