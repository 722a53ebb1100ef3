// Refreshes the page in place. A reload would lose the last picture when the program is gone, and could not say so.

/** How long a reply may be overdue before the page counts as stale. */
const GRACE_MS = 10_000;
const GIVE_UP_MS = 60_000;
/** Each refresh of the exporter's page probes every member, which a tab that nobody looks at is seldom worth. */
const HIDDEN_MS = 30_000;

const live = /** @type {HTMLElement} */ (document.getElementById("live"));
const banner = /** @type {HTMLElement} */ (document.getElementById("stale"));
const period = () => Number(live.dataset.seconds) * 1000;

let title = document.title;
let updated = new Date();
let failure = "";
/** When the request began that is under way. */
let asked = Infinity;

/**
 * Touches only what has changed, which keeps the scroll positions and the selection.
 * @param {Element} shown
 * @param {Element} fresh
 */
function patch(shown, fresh) {
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
  const before = [...shown.childNodes];
  const after = [...fresh.childNodes];
  for (const [index, node] of after.entries()) {
    const old = before[index];
    if (!old) shown.append(node);
    else if (old.isEqualNode(node)) continue;
    else if (old instanceof Element && node instanceof Element && old.tagName === node.tagName) patch(old, node);
    else old.replaceWith(node);
  }
  for (const old of before.slice(after.length)) old.remove();
}

/**
 * What an element that can have the focus is, wherever a refresh puts it: a link's target, or a region's section.
 * @param {Element} element
 */
function identity(element) {
  return element.getAttribute("href") ?? element.closest("section")?.id;
}

/**
 * Rows come and go, so the element that had the focus may now be another link, or be gone.
 * @param {Element} fresh
 */
function patchKeepingFocus(fresh) {
  const focused = document.activeElement;
  const wanted = focused && live.contains(focused) ? identity(focused) : undefined;
  patch(live, fresh);
  if (wanted === undefined) return;
  const target = [...live.querySelectorAll("a, [tabindex]")].find((element) => identity(element) === wanted);
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
  else if (focused instanceof HTMLElement) focused.blur();
}

async function load() {
  // fetch refuses an address with a password in it, which location.href may have.
  const address = location.origin + location.pathname + location.search;
  const options = { headers: { Accept: "text/html" }, signal: AbortSignal.timeout(GIVE_UP_MS) };
  const reply = await fetch(address, options).catch(() => null);
  if (!reply) throw new Error("the program does not answer");
  if (reply.status === 404) throw new Error("this ensemble is no longer watched");
  if (!reply.ok) throw new Error(`the answer was HTTP ${reply.status}`);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const fresh = page.getElementById("live");
  if (!fresh) throw new Error("the answer was another page");
  patchKeepingFocus(fresh);
  title = page.title;
}

function showStaleness() {
  const cause = failure || (Date.now() - asked > GRACE_MS ? "no answer has come yet" : "");
  const since = updated.toISOString().slice(0, 19).replace("T", " ");
  const text = cause && `Stale: ${cause}. This is how it was at ${since} UTC. Still trying.`;
  // A screen reader announces every write.
  if (banner.textContent !== text) banner.textContent = text;
  document.title = cause ? `Stale · ${title}` : title;
}

async function refresh() {
  try {
    if (!document.hidden || Date.now() - updated.getTime() >= HIDDEN_MS) {
      asked = Date.now();
      await load();
      updated = new Date();
      failure = "";
    }
  } catch (error) {
    failure = error instanceof Error ? error.message : String(error);
  }
  asked = Infinity;
  showStaleness();
  setTimeout(refresh, period());
}

setTimeout(refresh, period());
setInterval(showStaleness, 1000);
