// The desk and the dispute page: sends their forms through htmx, shows errors, sets up each new
// case and renews its lease.
import { csrfToken } from "../csrf.js";
import { forgetDraft, noteFailedSave, restore } from "./drafts.js";
import { chooseGroup } from "./keys.js";

const LEASE_EVERY = 5 * 60 * 1000;
const KEPT = "Your work is still here.";
let activeAt = Date.now();

function arrive() {
  restore();
  chooseGroup();
  document.body.dataset.ready = "";
}

function showTrouble(text, offerSignIn = false) {
  const trouble = document.getElementById("trouble");
  document.querySelector("dialog[open]")?.close();
  document.getElementById("outcome").replaceChildren();
  trouble.hidden = false;
  trouble.querySelector("span").textContent = text;
  trouble.querySelector("a").hidden = !offerSignIn;
  trouble.scrollIntoView({ block: "nearest" });
}

function explain(xhr) {
  const { status, responseText } = xhr;
  if (status === 409) showTrouble(responseText);
  else if (status === 401 || status === 403) showTrouble(`Not saved: your sign-in has expired. ${KEPT}`, true);
  else if (status === 503 && xhr.getResponseHeader("Content-Type") === "text/plain") showTrouble(`${responseText} ${KEPT}`);
  else if (status === 404) showTrouble("Not saved: this case is no longer open to you.");
  else showTrouble(`The server did not confirm that. ${KEPT} Try again.`);
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "post") return;
  detail.parameters.page_token = detail.parameters.csrfmiddlewaretoken;
  detail.parameters.csrfmiddlewaretoken = csrfToken();
});
document.addEventListener("htmx:beforeRequest", () => delete document.body.dataset.ready);
for (const failure of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, ({ detail }) => {
    explain(detail.xhr);
    if (detail.requestConfig.verb === "post") noteFailedSave();
    document.body.dataset.ready = "";
  });
}
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.shouldSwap) return;
  const { verb, triggeringEvent } = detail.requestConfig;
  if (verb === "post" && !triggeringEvent.submitter?.hasAttribute("data-keeps-draft")) forgetDraft();
  history.replaceState(null, "", detail.xhr.responseURL);
});
document.addEventListener("htmx:afterSettle", () => {
  arrive();
  scrollTo(0, 0);
  document.getElementById("outcome")?.focus({ preventScroll: true });
});

document.addEventListener("click", ({ target }) => {
  document.getElementById(target.closest("[data-opens]")?.dataset.opens)?.showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
});

// Renew the lease only while the reviewer is active. They keep a long case as they read it, but a
// case in a forgotten tab goes to a colleague.
for (const sign of ["keydown", "pointerdown", "scroll"]) {
  addEventListener(sign, () => (activeAt = Date.now()), { passive: true });
}
setInterval(() => {
  const lease = document.querySelector("[data-lease]")?.dataset.lease;
  if (!lease || Date.now() - activeAt > LEASE_EVERY) return;
  fetch(lease, { method: "POST", headers: { "X-CSRFToken": csrfToken() } }).catch(() => {});
}, LEASE_EVERY);

arrive();
