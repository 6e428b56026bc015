// A restarted server has another entrance, which its first tab leaves in the storage. See entrance.js.

export function withoutEntrance(path) {
  return path.replace(/^\/~[^/]*/, "");
}

// A form that is kept still has the old server's token, so the new one asks to check it once.
export function adoptLatestEntrance() {
  const old = document.body.dataset.entrance;
  const latest = localStorage.getItem("entrance");
  if (!latest || latest === old) return;
  for (const name of ["href", "action", "data-entrance", "data-root", "data-address", "data-changes"]) {
    for (const element of document.querySelectorAll(`body[${name}^="${old}"], body [${name}^="${old}"]`)) {
      element.setAttribute(name, element.getAttribute(name).replace(old, latest));
    }
  }
  history.replaceState(null, "", location.href.replace(old, latest));
  // The next check then refreshes the page.
  document.body.dataset.version = "";
}
