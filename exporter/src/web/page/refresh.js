// Refreshes the page in place. A reload would lose the last picture when the program is gone, and could not say so.

/** How long a reply may be overdue before the page counts as stale. */
const GRACE_MS = 10_000;
const GIVE_UP_MS = 60_000;

const live = /** @type {HTMLElement} */ (document.getElementById("live"));
const banner = /** @type {HTMLElement} */ (document.getElementById("stale"));
const period = () => Number(live.dataset.seconds) * 1000;

let title = document.title;
let updated = new Date();
let failure = "";

/**
 * Touches only what has changed, which keeps the scroll positions, the focus and the selection.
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
  patch(live, fresh);
  title = page.title;
}

function showStaleness() {
  // A hidden tab's timers are slowed down, so there a late refresh means nothing.
  const isOverdue = !document.hidden && Date.now() - updated.getTime() > period() + GRACE_MS;
  const cause = failure || (isOverdue ? "no answer has come yet" : "");
  const since = updated.toISOString().slice(0, 19).replace("T", " ");
  const text = cause && `Stale: ${cause}. This is how it was at ${since} UTC. Still trying.`;
  // A screen reader announces every write.
  if (banner.textContent !== text) banner.textContent = text;
  document.title = cause ? `Stale · ${title}` : title;
}

async function refresh() {
  try {
    await load();
    updated = new Date();
    failure = "";
  } catch (error) {
    failure = error instanceof Error ? error.message : String(error);
  }
  showStaleness();
  setTimeout(refresh, period());
}

setTimeout(refresh, period());
setInterval(showStaleness, 1000);
