// Unsaved work and the page's switches, kept in this browser across reloads and sign-ins.
const PREFIX = "goldsmith:";
const SAVE_FAILED = "save failed"; // a key of a draft, beside the names of its fields

function read(name) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name));
  } catch {
    return null; // Storage is switched off. The desk works without it.
  }
}

function write(name, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + name);
    else localStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    // Storage is switched off or full. The desk works without it.
  }
}

const draftForm = () => document.querySelector("[data-draft]");
const typedIn = (form) => [...form.querySelectorAll("textarea[name], input[name]:not([type=hidden])")];
const isChoice = (field) => field.type === "radio" || field.type === "checkbox";
const nameOf = (field) => (isChoice(field) ? `${field.name}=${field.value}` : field.name);
const stateOf = (element) => (element.matches("details") ? "open" : isChoice(element) ? "checked" : "value");

export function restore() {
  for (const element of document.querySelectorAll("[data-remember]")) {
    element[stateOf(element)] = read(element.id) ?? false;
  }
  const form = draftForm();
  const draft = form && read(`draft:${form.dataset.draft}`);
  const changed = draft ? typedIn(form).filter((f) => nameOf(f) in draft && f[stateOf(f)] !== draft[nameOf(f)]) : [];
  if (!changed.length) return;
  // If the case already has a saved label, a restored draft could be mistaken for it. So show a
  // notice, and fill in the draft only on request or after a failed save.
  const notice = form.querySelector("[data-unsaved]");
  const button = notice?.querySelector("button");
  const fill = () => {
    for (const field of changed) field[stateOf(field)] = draft[nameOf(field)];
    button?.remove();
  };
  notice?.removeAttribute("hidden");
  button?.addEventListener("click", fill);
  if (!notice || draft[SAVE_FAILED]) fill();
  write(`draft:${form.dataset.draft}`, { ...draft, [SAVE_FAILED]: false });
}

export function noteFailedSave() {
  const name = `draft:${draftForm()?.dataset.draft}`;
  if (read(name)) write(name, { ...read(name), [SAVE_FAILED]: true });
}

export function forgetDraft() {
  const form = draftForm();
  if (form) write(`draft:${form.dataset.draft}`, null);
}

function keep({ target }) {
  if (target.matches("[data-remember]")) return write(target.id, target[stateOf(target)]);
  const form = draftForm();
  if (!target.name || !form?.contains(target)) return;
  const entries = typedIn(form).map((field) => [nameOf(field), field[stateOf(field)]]);
  write(`draft:${form.dataset.draft}`, Object.fromEntries(entries));
}

document.addEventListener("input", keep);
document.addEventListener("toggle", keep, true);
