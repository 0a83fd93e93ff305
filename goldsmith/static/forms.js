// Every form keeps what was typed until the server has accepted it. The copy stays in this tab,
// and goes back into the form after an expired sign-in, a refusal or an outage.
// The desk and the dispute page send their forms through htmx; see desk/.
import { cookie, csrfToken } from "./csrf.js";

const PREFIX = "goldsmith:sent:";
const ACCEPTED = "goldsmith_accepted"; // set by accounts/submissions.py
const NOT_TYPED = ["hidden", "password", "file"];
const { user, answersPost } = document.body.dataset;
const address = location.pathname + location.search;
const here = `${PREFIX}${user} ${address}`;

const isPlainPost = (form) => form?.matches("[method=post]:not([hx-post])");
const isChoice = (field) => field.type === "radio" || field.type === "checkbox";
const typedIn = (form) =>
  [...form.querySelectorAll(":is(input, select, textarea)[name]")].filter((field) => !NOT_TYPED.includes(field.type));
const nameOf = (form) => `${form.getAttribute("action")} ${typedIn(form)[0]?.name}`;

function addHidden(form, name, value) {
  form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
}

// Storage can be switched off or full. Forms work without it.
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

function forget(storage, isDone) {
  for (const key of Object.keys(storage)) {
    if (key.startsWith(PREFIX) && isDone(JSON.parse(storage[key]))) storage.removeItem(key);
  }
}

// Returns whether that changed the field.
function refill(field, values) {
  const state = isChoice(field) ? "checked" : "value";
  const wanted = isChoice(field) ? values.includes(field.value) : (values[0] ?? field.value);
  if (field[state] === wanted) return false;
  field[state] = wanted;
  for (let fold = field.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  return true;
}

function putBack(form, sent) {
  const values = new URLSearchParams(sent.values);
  const changed = typedIn(form).filter((field) => refill(field, values.getAll(field.name)));
  // A preview may have added rows that this page lacks. Their values go back as hidden fields, and
  // the next preview shows the rows again.
  for (const [name, value] of values) if (!form.elements.namedItem(name)) addHidden(form, name, value);
  // The server may have acted already, with only its response lost. The first page's token lets it
  // recognise the form, so that it does not act twice.
  addHidden(form, "page_token", sent.token);
  if (!changed.length) return;
  const notice = Object.assign(document.createElement("p"), { className: "notice warn", role: "status" });
  notice.textContent = "This form did not go through. What you typed is back in it.";
  document.getElementById("main").prepend(notice);
}

withStorage((storage) => {
  forget(storage, ({ token }) => token === cookie(ACCEPTED));
  // A preview, another editor or a form with its errors comes from the server with the values in it.
  if (answersPost !== undefined) return forget(storage, ({ from, to }) => [from, to].includes(address));
  const sent = JSON.parse(storage.getItem(here));
  const form = sent && [...document.forms].find((one) => isPlainPost(one) && nameOf(one) === sent.form);
  if (!form) return;
  storage.removeItem(here);
  putBack(form, sent);
});

document.addEventListener("submit", ({ target: form, submitter }) => {
  if (!isPlainPost(form)) return;
  const csrf = form.elements.csrfmiddlewaretoken;
  if (!form.elements.page_token) addHidden(form, "page_token", csrf.value);
  csrf.value = csrfToken() || csrf.value;
  withStorage((storage) => {
    if (form.matches("[data-signs-out]")) return forget(storage, () => true);
    if (!user || !typedIn(form).length) return;
    const given = typedIn(form).filter((field) => !isChoice(field) || field.checked);
    const values = given.map((field) => [field.name, field.value]);
    const to = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
    const token = form.elements.page_token.value;
    storage.setItem(here, JSON.stringify({ form: nameOf(form), from: address, to, token, values }));
  });
});

// Ignore the second click of a double click: on a fast server it would hit a button of the next page.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form?.matches("[method=post]")) event.preventDefault();
});
