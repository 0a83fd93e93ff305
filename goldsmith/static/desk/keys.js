// Keyboard shortcuts. An element declares its key with data-key. When a case has several rubrics,
// the keys act on the current rubric.
const groups = () => [...document.querySelectorAll("[data-group]")];
const current = () => document.querySelector("[data-group].current");
const unanswered = () => groups().find((group) => !group.querySelector("[data-band-key]:checked"));

// The rubric whose band was chosen last. Choosing a band moves on to the next rubric, but W (note)
// and C (unclear) still apply to this one.
let justAnswered = null;

export function chooseGroup(chosen = unanswered() ?? groups()[0]) {
  justAnswered = null;
  for (const group of groups()) group.classList.toggle("current", group === chosen);
}

function moveTo(group) {
  if (!group || group === current()) return;
  chooseGroup(group);
  group.scrollIntoView({ block: "nearest" });
}

// Use the key's physical position on non-Latin layouts, and where digits need Shift (as on AZERTY).
function keyOf({ key, code }) {
  const place = code.match(/^(Digit|Key)(.)$/);
  const byPlace = place && (place[1] === "Digit" ? !"?+[]".includes(key) : !/^[ -~]$/.test(key));
  return (byPlace ? place[2] : key).toLowerCase();
}

function find(attribute, key, within) {
  return [...(within?.querySelectorAll(`[${attribute}]`) ?? [])].find((e) => e.getAttribute(attribute) === key);
}

function press(key) {
  const band = find("data-band-key", key, current());
  const field = find("data-key", key, justAnswered);
  const other = field?.name ? field : (find("data-key", key, current()) ?? find("data-key", key, document));
  if (band) {
    band.click();
    // Enter must save next, and not press whichever button was clicked last.
    band.focus({ preventScroll: true });
    band.scrollIntoView({ block: "nearest" });
    moveTo(unanswered());
    justAnswered = band.closest("[data-group]");
  } else if (key === "[" || key === "]") {
    moveTo(groups()[groups().indexOf(current()) + (key === "]" ? 1 : -1)]);
  } else if (other?.matches("textarea")) other.focus();
  else if (other?.matches("details")) other.open = !other.open;
  else if (other) other.click();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.isComposing || !event.key || document.querySelector("dialog[open]")) return;
  const typing = target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  // AltGr, which some layouts need for [ and ], arrives as Ctrl and Alt together.
  const command = event.metaKey || event.ctrlKey !== event.altKey;
  const off = document.getElementById("keys-off")?.checked;
  const idle = "ready" in document.body.dataset && !event.repeat;
  if (event.key === "Escape" && typing) {
    target.blur();
    const group = target.closest("[data-group]");
    if (group?.querySelector("[data-band-key]:checked")) moveTo(unanswered());
  } else if (event.key === "Enter") {
    if (!command && (target.matches("textarea, button, a, summary") || off)) return;
    event.preventDefault();
    if (idle) document.querySelector("[data-save]")?.click();
  } else if (idle && !typing && !command && !off && press(keyOf(event))) event.preventDefault();
});

function follow({ target }) {
  const group = target.closest("[data-group]");
  if (group) chooseGroup(group);
}

document.addEventListener("focusin", follow);
document.addEventListener("pointerdown", follow); // Safari gives a clicked band no focus
