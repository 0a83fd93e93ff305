// Unsaved work and the page's switches, kept in this browser across reloads and sign-ins.
const PREFIX = "goldsmith:";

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
    // As above.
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
  for (const field of draft ? typedIn(form) : []) {
    if (nameOf(field) in draft) field[stateOf(field)] = draft[nameOf(field)];
  }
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
