// A quiet line at the foot of the window. An empty text removes it.
export function showPageState(subject, text) {
  const id = `${subject}-state`;
  const shown = document.getElementById(id);
  if ((shown?.textContent ?? "") === text) return;
  shown?.remove();
  if (!text) return;
  const line = Object.assign(document.createElement("p"), { id, className: "notice warn page-state" });
  line.ariaLive = "polite";
  line.dataset.keep = "always";
  document.body.append(line);
  line.textContent = text;
}
