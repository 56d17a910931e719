const FIELD = ':is(.gd-approval, .gd-question, .gd-together) :is([name="reason"], [name^="field"]):is(input, textarea):not([type="checkbox"])';

// Any text has a box of several lines. Someone who writes a letter there expects a new line, and must not send it by that.
function wantsNewLine({ target, shiftKey, ctrlKey, metaKey }) {
  if (!target.matches("textarea") || ctrlKey || metaKey) return false;
  const isOneWord = [target.defaultValue, target.value].every((text) => /^[!-~]+$/.test(text));
  return shiftKey || !isOneWord || target.dataset.kind !== "long";
}

// Enter in a card's field presses the button that belongs to the field. The browser would press the first, which approves.
function submitFrom(event) {
  const { target, repeat, isComposing, keyCode } = event;
  const button = target.form.querySelector(target.name === "reason" ? 'button[value="reject"]' : 'button:is([value="edit"], [value="accept"])');
  if (!button || repeat || isComposing || keyCode === 229 || wantsNewLine(event)) return;
  event.preventDefault();
  button.click();
}

// Presses the button whose aria-keyshortcuts names the key: in a replay, or on step mode's card while that has the focus.
addEventListener("keydown", (event) => {
  const { target, key, repeat, ctrlKey, altKey, metaKey, shiftKey } = event;
  if (key === "Escape") return target.closest("form.editing")?.querySelector("[type=reset]").click();
  if (key === "Enter" && target.matches(FIELD)) return submitFrom(event);
  if (repeat || ctrlKey || altKey || metaKey || shiftKey || target.matches("input, textarea, select, [contenteditable], pre, .gd-table, gd-rows *")) return;
  const scope = target.closest("form") ?? document.querySelector(".player");
  const button = [...scope?.querySelectorAll("button[aria-keyshortcuts]:enabled") ?? []].find(
    (each) => each.checkVisibility() && !each.closest("[inert]") && each.ariaKeyShortcuts.toLowerCase().split(" ").includes(key.toLowerCase()));
  if (!button) return;
  event.preventDefault();
  // These keys also scroll, and nobody must decide on what is out of sight.
  const { x, y, width, height } = button.getBoundingClientRect();
  const isHidden = !scope.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  if (isHidden && scope.matches(".gd-approval")) button.scrollIntoView({ block: "center" });
  else button.click();
});
