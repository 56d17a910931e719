// Typing the name of a group chooses "Only these groups", so that it is not saved beside "Everyone" and ignored.
addEventListener("input", ({ target }) => {
  if (target.dataset.chooses) target.form.elements.who.value = target.dataset.chooses;
});
