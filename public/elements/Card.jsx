// An approval, or a question from a running call. Props come from glassdesk/faces/chat/details.py.
// The server takes the card away once the step goes on.
import { useLayoutEffect, useRef } from "react";

// Chainlit makes this component anew at any change of the chat. The form is kept apart, with what was typed.
// The card that several writes share stands in the place of a form, and holds one for each of them.
const forms = (window.glassdeskForms ??= new Map());

function makeForm() {
  const form = Object.assign(document.createElement("div"), { innerHTML: props.html }).firstElementChild;
  form.addEventListener("focusin", ({ target }) => {
    for (const other of forms.values()) other.lastFocused = null;
    form.lastFocused = target;
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const body = { action: event.submitter.value, entries: [...new FormData(event.target)] };
    const path = event.target.getAttribute("action") || props.path;
    form.inert = true;
    passKeys();
    // apiClient shows a failure as a toast.
    apiClient.post(path, body).then(() => forms.delete(props.id), () => { form.inert = false; });
  });
  return form;
}

// A chart above it takes its height later. So it is kept in view until the person does something.
function keepInView(form) {
  const growing = new ResizeObserver(() => {
    const hasKeys = document.activeElement.closest(".gd-pause") ?? form;
    if (form.inert) growing.disconnect();
    else if (form.isConnected && hasKeys === form) form.parentElement.scrollIntoView({ block: "nearest" });
  });
  growing.observe(form.closest(".step").parentElement);
  for (const name of ["wheel", "pointerdown", "keydown"]) addEventListener(name, () => growing.disconnect(), { once: true, capture: true });
}

// Of the calls that have paused, the first takes the keys, unless the person is typing or is at work on another card.
function passKeys() {
  const next = document.querySelector(".gd-pause:not([inert])");
  const active = document.activeElement;
  const isBusy = !active.closest("[inert]") && !active.matches(".gd-pause") && (active.value || active.closest(".gd-card"));
  if (!next || isBusy) return;
  next.focus({ preventScroll: true });
  keepInView(next);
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
    if (document.activeElement === document.body) form.lastFocused?.focus({ preventScroll: true });
    if (isNew && form.matches(".gd-pause")) passKeys();
    refreshNotes(form);
    const timer = setInterval(refreshNotes, 3000, form);
    return () => clearInterval(timer);
  }, []);
  return <section ref={card} className="gd-card" aria-label={props.heading} />;
}
