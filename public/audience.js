// Typing the name of a group takes the choice from "Everyone", so that the two do not contradict each other.
addEventListener("input", ({ target }) => {
  if (target.name !== "groups" || !target.value.trim()) return;
  const { who, everyone } = target.form.elements;
  if (who) who.value = "groups";
  if (everyone) everyone.checked = false;
});
