// Chainlit shows a refused request as "Unprocessable Entity: what we said". This leaves only what we said.
const send = fetch;

window.fetch = async (url, options) => {
  const reply = await send(url, options);
  if (reply.ok || !String(url).includes("/project/")) return reply;
  const { detail } = await reply.clone().json().catch(() => ({}));
  if (typeof detail !== "string") return reply;
  // A response cannot be made with a status text that is not Latin.
  return Object.defineProperties(reply, { statusText: { value: detail }, json: { value: async () => ({}) } });
};
