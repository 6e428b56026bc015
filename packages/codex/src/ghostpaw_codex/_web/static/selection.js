// "Select all", and the count of the selected beliefs. The list works without this file.

addEventListener("change", followTick);
addEventListener("pageshow", showSelection);
document.addEventListener("refreshed", showSelection);
addEventListener("formdata", sendOnlyTickedRows);

function rowBoxes() {
  return [...document.querySelectorAll("input.select-row")];
}

function followTick(event) {
  if (event.target.matches("#select-all")) {
    for (const box of rowBoxes()) box.checked = event.target.checked;
  }
  showSelection();
}

function showSelection() {
  const all = document.getElementById("select-all");
  if (!all) return;
  const boxes = rowBoxes();
  const count = boxes.filter((box) => box.checked).length;
  all.checked = count === boxes.length;
  all.indeterminate = count > 0 && !all.checked;
  document.getElementById("selected-count").textContent = `${count} selected`;
}

// With this script, the rows' own ticks say what is selected.
function sendOnlyTickedRows(event) {
  event.formData.delete("allRows,");
}
