// "Select all", and the count of the selected beliefs. The list works without this file.

addEventListener("change", followTick);
addEventListener("formdata", sendOnlyTickedRows);

function followTick(event) {
  const all = document.getElementById("select-all");
  if (!all || event.target.form !== all.form) return;
  const boxes = [...document.querySelectorAll("input.select-row")];
  if (event.target === all) {
    for (const box of boxes) box.checked = all.checked;
  }
  const ticked = boxes.filter((box) => box.checked);
  all.checked = ticked.length === boxes.length;
  all.indeterminate = ticked.length > 0 && !all.checked;
  document.getElementById("selected-count").textContent = `${ticked.length} selected`;
}

// Otherwise "all" would take in a row that an agent has added since it was ticked.
function sendOnlyTickedRows(event) {
  event.formData.delete("allRows,");
}
