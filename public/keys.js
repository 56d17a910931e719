// Presses the button whose aria-keyshortcuts names the key: on step mode's card, and in a replay.
addEventListener("keydown", (event) => {
  const { target, key, repeat, ctrlKey, altKey, metaKey, shiftKey } = event;
  if (repeat || ctrlKey || altKey || metaKey || shiftKey || target.matches("input, textarea, select, [contenteditable], pre, .gd-table")) return;
  const button = [...(target.closest("form") ?? document).querySelectorAll("button[aria-keyshortcuts]:enabled")].find(
    (each) => each.checkVisibility() && !each.closest("[inert]") && each.ariaKeyShortcuts.toLowerCase().split(" ").includes(key.toLowerCase()));
  if (!button) return;
  event.preventDefault();
  button.click();
});
