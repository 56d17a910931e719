// Copies, regenerates and rates an answer, for the buttons of elements/Receipt.jsx.
const root = new URL("..", import.meta.url);

async function checked(request) {
  const reply = await request;
  if (reply.ok) return reply;
  const text = await reply.text();
  const isJson = reply.headers.get("Content-Type")?.includes("json");
  throw new Error(isJson ? JSON.parse(text).detail : new DOMParser().parseFromString(text, "text/html").querySelector("[role=alert]")?.textContent);
}

// The answer is the nearest message with text above its receipt. A notice has an icon instead of the assistant's picture.
function findAnswerAbove(button) {
  let step = button.closest(".step").previousElementSibling;
  while (step && !step.matches('[data-step-type="assistant_message"]:has([role="article"], table, li):not(:has(.lucide-info, .inline-custom, [role="alert"]))')) {
    step = step.previousElementSibling;
  }
  return step?.querySelector(".prose");
}

// It goes as Markdown and as HTML, so that a mail keeps its tables. The newer clipboard API is missing on plain HTTP.
function copy(markdown, button) {
  const shown = findAnswerAbove(button)?.cloneNode(true);
  for (const mark of shown?.querySelectorAll('a[href^="#gd-"], button') ?? []) mark.remove();
  addEventListener("copy", (event) => {
    event.preventDefault();
    event.clipboardData.setData("text/plain", markdown);
    if (shown) event.clipboardData.setData("text/html", shown.innerHTML);
  }, { once: true });
  return document.execCommand("copy");
}

function regenerate(run) {
  return checked(glassdeskChat.askTab(`/runs/${run}/regenerate`, { method: "POST" }));
}

function storeRating(run, verdict, form, choice) {
  const address = new URL(`api/runs/${run}/rating`, root);
  if (choice === "remove") return checked(fetch(address, { method: "DELETE" }));
  const { comment, with_earlier } = form.elements;
  const rating = { verdict, comment: comment.value, send: choice === "send", with_earlier: with_earlier?.checked ?? false };
  return checked(fetch(address, { method: "PUT", headers: { "Content-Type": "application/json" }, body: JSON.stringify(rating) }));
}

// Opens the dialog. `onStored` is given true for a good answer, false for a bad one, and null once the rating is removed.
async function rate(run, verdict, onStored) {
  const reply = await checked(fetch(new URL(`runs/${run}/rating?verdict=${verdict}`, root), { redirect: "error" }));
  const dialog = Object.assign(document.createElement("dialog"), { id: "gd-rating", innerHTML: await reply.text() });
  dialog.setAttribute("aria-labelledby", "gd-rating-title");
  dialog.onclose = () => dialog.remove();
  dialog.onsubmit = async (event) => {
    const choice = event.submitter.value;
    if (!choice) return;
    event.preventDefault();
    try {
      await storeRating(run, verdict, event.target, choice);
      onStored(choice === "remove" ? null : verdict === "good");
      dialog.close();
    } catch (error) {
      Object.assign(dialog.querySelector("[role=alert]"), { textContent: error.message, hidden: false });
    }
  };
  document.getElementById("gd-rating")?.remove(); // after a double click
  document.body.append(dialog);
  dialog.showModal();
}

window.glassdeskAnswers = { copy, regenerate, rate };
