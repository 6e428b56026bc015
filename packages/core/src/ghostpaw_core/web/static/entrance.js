// The entrance is the random folder at the start of each address, and is new at each start.
// The browser keeps the latest in its storage, which no other port can read, so that a bookmark or
// a tab from before a restart finds its way in.

if (document.body.dataset.entrance) {
  localStorage.setItem("entrance", document.body.dataset.entrance);
  // The cookie has the token now, so keep it out of bookmarks and screenshots. This also makes a
  // refused form an ordinary page in the history, so that Back and Reload don't send it again.
  history.replaceState(null, "", document.body.dataset.address + location.hash);
} else {
  leadInside();
  addEventListener("storage", leadInside);
}

// For the page that a browser gets when it is turned away, or when a request has failed.
function leadInside() {
  const entrance = localStorage.getItem("entrance");
  if (!entrance) return;
  const address = new URL(location);
  address.pathname = entrance + address.pathname.replace(/^\/~[^/]*/, "");
  address.searchParams.delete("token");

  const unsentForm = document.forms[0];
  if (unsentForm) {
    unsentForm.setAttribute("action", address);
  } else if (address.pathname !== location.pathname) {
    location.replace(address);
  }
}
