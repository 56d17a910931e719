// This runs in the app's frame, before the app's own scripts.
// No content policy covers WebRTC.
delete window.RTCPeerConnection;
delete window.webkitRTCPeerConnection;
// A plain link would take the frame off its page, which closes the app.
addEventListener("click", (event) => {
  const address = event.target.closest?.("a[href]")?.getAttribute("href");
  if (address == null || event.defaultPrevented || address.startsWith("javascript:")) return;
  event.preventDefault();
  if (address.startsWith("#")) location.hash = address;
  else parent.postMessage({ jsonrpc: "2.0", method: "ui/open-link", params: { url: address } }, "*");
});
