// The picker of a chat's model. The server says what it shows (glassdesk/faces/chat/model_picker.py).
import { choose } from "./choices.js";

const select = Object.assign(document.createElement("select"), { id: "gd-model", hidden: true });
let picker, drawn;

function draw() {
  select.hidden = !picker;
  if (!picker) return;
  const options = JSON.stringify(picker.options);
  if (options !== drawn) select.replaceChildren(...picker.options.map((each) => Object.assign(new Option(), each)));
  drawn = options;
  select.ariaLabel = select.title = picker.label;
  select.value = picker.value;
}

// React builds the message box anew after the first message.
function keepAttached() {
  if (!select.isConnected) document.getElementById("gd-tools")?.after(select);
}

new MutationObserver(keepAttached).observe(document.body, { childList: true, subtree: true });
keepAttached();
select.addEventListener("change", async () => {
  if (!(await choose("/model", { name: select.value || null }))) draw();
});
glassdeskChat.onStatus((status) => {
  picker = status.model_picker;
  draw();
});
