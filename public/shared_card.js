// <gd-shared-card> is the card that several writes share: see glassdesk/web/templates/shared_card.html.
// A tick is kept by its approval, so it survives a reload, and a card that is drawn anew with more or fewer writes.
const keyOf = (box) => `gd-unticked-${box.value}`;

customElements.define("gd-shared-card", class extends HTMLElement {
  constructor() {
    super();
    this.addEventListener("change", ({ target }) => {
      if (target.name !== "ticked") return;
      if (target.checked) sessionStorage.removeItem(keyOf(target));
      else sessionStorage.setItem(keyOf(target), "true");
      this.draw();
    });
  }

  connectedCallback() {
    this.draw();
  }

  draw() {
    const boxes = [...this.querySelectorAll("[name=ticked]")];
    for (const box of boxes) box.checked = !sessionStorage.getItem(keyOf(box));
    const count = boxes.filter((box) => box.checked).length;
    const button = this.querySelector("[data-words]");
    button.textContent = button.dataset.words.replace("{n}", count);
    button.disabled = count === 0;
  }
});
