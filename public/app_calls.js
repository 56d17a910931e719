// Takes an app's calls to the server, one at a time, since each is a run of its chat. public/apps.js uses it.
const READ_RESOURCE = ".read_resource";
const MAX_WAITING = 20;
// After so many calls in a row that no click or key in the app has led to, the person is asked.
const MAX_UNPROMPTED = 10;
const BUSY_MS = 500;
const { askTab } = window.glassdeskChat;

export class RpcError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export async function readJson(reply) {
  const body = await reply.json();
  if (!reply.ok) throw new RpcError(-32000, body.detail);
  return body;
}

export class AppCalls {
  constructor(root, step, frame, askToGoOn) {
    Object.assign(this, { root, step, frame, askToGoOn, waiting: 0, unprompted: 0, last: Promise.resolve() });
  }

  async callTool({ name, arguments: given }) {
    const { reply, text, is_error } = await this.enqueue(name, given ?? {});
    if (reply) return { content: [], ...JSON.parse(reply) };
    return { content: [{ type: "text", text }], isError: is_error };
  }

  async readResource({ uri }) {
    const { reply, text } = await this.enqueue(READ_RESOURCE, { uri });
    if (!reply) throw new RpcError(-32000, text);
    return JSON.parse(reply);
  }

  enqueue(name, given) {
    if (this.waiting >= MAX_WAITING) throw new RpcError(-32000, `More than ${MAX_WAITING} calls are waiting.`);
    const body = JSON.stringify({ name, arguments: given });
    const isPrompted = document.activeElement === this.frame && navigator.userActivation.isActive;
    this.waiting++;
    const call = this.last.then(() => this.call(body, isPrompted)).finally(() => this.waiting--);
    this.last = call.catch(() => {});
    return call;
  }

  async call(body, isPrompted) {
    this.unprompted = isPrompted ? 0 : this.unprompted + 1;
    if (this.unprompted > MAX_UNPROMPTED) {
      await this.askToGoOn();
      this.unprompted = 0;
    }
    const { run_id } = await this.start(body);
    while (true) {
      const ended = await readJson(await fetch(`${this.root}/apps/calls/${run_id}`));
      if (ended) return ended;
    }
  }

  // A chat does one thing at a time, and answers 409 until it is free.
  async start(body) {
    while (this.frame.isConnected) {
      const reply = await askTab(`/apps/${this.step}/calls`, { method: "POST", headers: { "Content-Type": "application/json" }, body });
      if (reply.status !== 409) return readJson(reply);
      do await new Promise((later) => setTimeout(later, BUSY_MS));
      while (document.getElementById("stop-button"));
    }
    throw new RpcError(-32000, "The app was closed.");
  }
}
