// Conveniences only: every screen works without this script. Templates ask for each with an attribute.
//
//   data-load="URL"    Replace the element's content with that of the element of the same id at URL.
//   data-refresh="2"   With data-load: wait so many seconds first, and go on while the new element has both too.
//   data-submit        Send the form when this field changes.
//   data-back          Go back in the history, so that what was typed is still there.
//   data-key="a"       Press or focus this element when the key is pressed outside a text field.
//   data-all="NAME"    Tick or clear every checkbox of this name.
//   data-download      On a form whose answer is a file, so that the page does not wait for it.

const BUSY_AFTER_MILLISECONDS = 300;
const busy = document.getElementById("busy");
let busyTimer;

async function load(element) {
  try {
    const response = await fetch(element.dataset.load);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const loaded = page.getElementById(element.id);
    element.replaceChildren(...loaded.childNodes);
    if (loaded.dataset.refresh) loadSoon(element);
  } catch {
    element.textContent = document.body.dataset.loadFailed;
  }
}

function loadSoon(element) {
  setTimeout(load, 1000 * Number(element.dataset.refresh ?? 0), element);
}

document.querySelectorAll("[data-load]").forEach(loadSoon);

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
  if (target.matches("[data-all]")) {
    for (const box of document.getElementsByName(target.dataset.all)) box.checked = target.checked;
  }
});

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-back]") && history.length > 1) {
    event.preventDefault();
    history.back();
  }
});

document.addEventListener("submit", ({ target }) => {
  if (target.matches("[data-download]")) return;
  busyTimer = setTimeout(() => (busy.hidden = false), BUSY_AFTER_MILLISECONDS);
});

window.addEventListener("pageshow", () => {
  clearTimeout(busyTimer);
  busy.hidden = true;
});

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("textarea, select, input:not([type=checkbox])");
  if (field) return keyInField(event, field);
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const element = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!element) return;
  event.preventDefault();
  element.focus();
  if (element.matches("a, button, summary, [type=checkbox]")) element.click();
});

function keyInField(event, field) {
  if (event.isComposing) return; // The key belongs to the input method, as when typing Chinese.
  if (event.key === "Escape") field.blur();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form?.requestSubmit();
}
