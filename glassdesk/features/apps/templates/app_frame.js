// This runs in the outer frame, and passes messages between the chat and the app.
let loads = 0;
// A second page in the app's frame is not the one that was pinned.
function noteLoad(frame) {
  if (++loads === 1) return;
  frame.remove();
  parent.postMessage({ jsonrpc: "2.0", method: "ui/notifications/sandbox-left" }, "*");
}
addEventListener("message", ({ source, data }) => {
  const app = frames[0];
  if (!app) return;
  if (source === app) parent.postMessage(data, "*");
  if (source === parent) app.postMessage(data, "*");
});
