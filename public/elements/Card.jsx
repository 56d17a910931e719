// An approval, or a question from a running call. Props come from glassdesk/faces/chat/details.py.
// The server takes the card away once the step goes on.
import { useLayoutEffect, useRef } from "react";

// Chainlit makes this component anew at any change of the chat. The form is kept apart, with what was typed.
// The card that several writes share stands in the place of a form, and holds one for each of them.
const forms = (window.glassdeskForms ??= new Map());

function makeForm() {
  const form = Object.assign(document.createElement("div"), { innerHTML: props.html }).firstElementChild;
  form.addEventListener("focusin", ({ target }) => { form.lastFocused = target; });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const body = { action: event.submitter.value, entries: [...new FormData(event.target)] };
    const path = event.target.getAttribute("action") || props.path;
    form.inert = true;
    // apiClient shows a failure as a toast.
    apiClient.post(path, body).then(() => forms.delete(props.id), () => { form.inert = false; });
  });
  return form;
}

// A chart above it takes its height later. So it is kept in view until the person does something.
function keepInView(form) {
  const growing = new ResizeObserver(() =>
    form.isConnected ? form.parentElement.scrollIntoView({ block: "nearest" }) : forms.has(props.id) || growing.disconnect());
  growing.observe(form.closest(".step").parentElement);
  for (const name of ["wheel", "pointerdown", "keydown"]) addEventListener(name, () => growing.disconnect(), { once: true, capture: true });
}

// What the card warns of can change while it waits: an admin may freeze all changes.
async function refreshNotes(form) {
  for (const notes of form.querySelectorAll(".gd-notes")) {
    if (form.inert || document.hidden) return;
    const reply = await fetch(apiClient.buildEndpoint(notes.dataset.path), { redirect: "error" }).catch(() => null);
    const html = reply?.ok ? await reply.text() : notes.lastHtml;
    if (html !== notes.lastHtml) notes.innerHTML = notes.lastHtml = html;
  }
}

export default function Card() {
  const card = useRef();
  useLayoutEffect(() => {
    const isNew = !forms.has(props.id);
    if (isNew) forms.set(props.id, makeForm());
    const form = forms.get(props.id);
    card.current.replaceChildren(form);
    if (isNew) keepInView(form);
    // A pause takes the keys, unless a message is being typed.
    const takesKeys = isNew && form.matches(".gd-pause") && !document.activeElement.value && !document.activeElement.closest(".gd-card");
    if (takesKeys) form.focus({ preventScroll: true });
    if (document.activeElement === document.body) form.lastFocused?.focus({ preventScroll: true });
    refreshNotes(form);
    const timer = setInterval(refreshNotes, 3000, form);
    return () => clearInterval(timer);
  }, []);
  return <section ref={card} className="gd-card" aria-label={props.heading} />;
}
