// Adds an attempt to a postmortem's review, quoting whatever is selected in the original text.
const original = document.getElementById("original");
let quote = "";

// Pressing a button can clear the selection, so it is remembered as it is made.
document.addEventListener("selectionchange", () => {
  const selection = document.getSelection();
  if (selection.rangeCount && original.contains(selection.getRangeAt(0).commonAncestorContainer)) {
    quote = selection.getRangeAt(0).toString().trim();
  }
});

document.getElementById("add-attempt").addEventListener("click", () => {
  const attempts = document.getElementById("attempts");
  const row = `added-${attempts.children.length}`;
  const attempt = document.getElementById("blank-attempt").content.firstElementChild.cloneNode(true);
  attempt.id = `attempt-${row}`;
  attempt.querySelector("[name=row]").value = row;
  attempt.querySelector("[name='NEW.quote']").value = quote;
  for (const control of attempt.querySelectorAll("[name^='NEW.']")) {
    control.name = control.name.replace("NEW", row);
  }
  Object.assign(attempt.querySelector("blockquote"), { textContent: quote, hidden: !quote });
  attempts.append(attempt);
  attempt.querySelector("select").focus();
  quote = "";
});
