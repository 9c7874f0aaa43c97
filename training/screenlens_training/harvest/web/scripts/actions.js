// Changes the state of a page between screenshots.
const OPENER_SELECTOR =
  "[aria-haspopup]:not([aria-haspopup=false]), [aria-expanded=false], [role=tab][aria-selected=false], [role=combobox], summary, " +
  ":is([data-toggle], [data-bs-toggle]):not([data-toggle=tooltip], [data-bs-toggle=tooltip]), [popovertarget]";
const DESTRUCTIVE_PATTERN =
  /delet|remov|destroy|eras|clear|reset|revok|cancel|subscri|(log|sign)[ -]?(out|off)|buy|pay|order|send|submit|confirm|publish|archiv|deactiv|disabl/i;
const TYPED_VALUES = {
  email: ["maria.lopez@example.com", "j.chen@example.org"],
  number: ["3", "42", "1250"],
  date: ["2025-03-14"],
  text: ["Quarterly report", "Amara Okafor", "12 Station Road", "invoice 2041", "Lisbon", "hello"],
};
const activatedElements = new WeakSet();

function isReachable(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  if (width < 4 || height < 4 || !touchesViewport([x, y, x + width, y + height])) return false;
  return element.contains(element.getRootNode().elementFromPoint(x + width / 2, y + height / 2));
}

// Whether activating `element` can only disclose more of the interface.
function isSafeOpener(element) {
  const description = [element.textContent, element.ariaLabel, element.title].join(" ");
  const submitsForm = element.form && /^(submit|reset|image)$/.test(element.type);
  const href = element.closest("a[href]")?.getAttribute("href") ?? "#";
  const isToggle = element.matches(
    "[aria-pressed], [aria-checked], [data-toggle^=button], [data-bs-toggle^=button], [data-toggle=toggle]",
  );
  return (
    !submitsForm && !isToggle && href.startsWith("#") && !DESTRUCTIVE_PATTERN.test(description)
  );
}

// Returns the centre of a control to click, or null. A real site allows only safe openers.
function pickClickTarget(isDisposable) {
  const findCandidates = (selector) =>
    queryAll(selector).filter(
      (element) => !activatedElements.has(element) && !element.disabled && isReachable(element),
    );
  let candidates = findCandidates(OPENER_SELECTOR).filter(
    (element) => isDisposable || isSafeOpener(element),
  );
  if (isDisposable && sampleUniform() < 0.2) {
    candidates = findCandidates(
      "button, [role=button], a[href^='#'], [class*=select], ion-button, ion-item",
    );
  }
  // The controls of the page's header repeat on every page of a site, so they are picked less often.
  const inContent = candidates.filter((element) => element.getBoundingClientRect().top > 80);
  const target = sampleItem(inContent.length && sampleUniform() < 0.65 ? inContent : candidates);
  if (!target) return null;
  activatedElements.add(target);
  const { x, y, width, height } = target.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

// Scrolls the largest scrollable region down by about a viewport.
function scrollPage() {
  const canScroll = (element) =>
    element.scrollHeight - element.clientHeight - element.scrollTop > 150 &&
    element.clientHeight > 0.4 * innerHeight;
  const scroller = canScroll(document.scrollingElement)
    ? document.scrollingElement
    : queryAll("*")
        .filter(
          (element) =>
            canScroll(element) &&
            element.clientWidth > 0.4 * innerWidth &&
            /auto|scroll/.test(getComputedStyle(element).overflowY),
        )
        .sort((a, b) => b.clientWidth - a.clientWidth)[0];
  if (!scroller) return false;
  const start = scroller.scrollTop;
  const maxStep = Math.max(innerHeight, (scroller.scrollHeight - start) / 3);
  scroller.scrollBy({
    top: Math.round(0.6 * innerHeight + sampleUniform() * (maxStep - 0.4 * innerHeight)),
    behavior: "instant",
  });
  return scroller.scrollTop !== start;
}

// Fills, toggles and disables some form controls. It fires no events, so no page script reacts.
function varyFormControls() {
  for (const element of queryAll("input, textarea, select, button").slice(0, 400)) {
    const isToggle = /^(checkbox|radio)$/.test(element.type);
    // A kit that draws a toggle from its own state would not show a change to the hidden input.
    const isShown = () => getComputedStyle(element).opacity > 0 && element.offsetWidth > 8;
    if (isToggle && sampleUniform() < 0.4 && isShown()) element.checked = !element.checked;
    const isEmptyField =
      /^(text|search|email|password|number|date|textarea)$/.test(element.type) && !element.value;
    if (
      isEmptyField &&
      element.placeholder.trim() &&
      getComputedStyle(element, "::placeholder").opacity > 0 &&
      sampleUniform() < 0.4
    )
      element.value = sampleItem(TYPED_VALUES[element.type] ?? TYPED_VALUES.text);
    if (sampleUniform() < 0.08 && !element.disabled && isShown())
      disableIfVisible(element, isToggle);
  }
}

function disableIfVisible(element, isToggle) {
  const describeStyle = () => {
    for (const animation of element.getAnimations()) animation.cancel();
    const { color, backgroundColor, opacity } = getComputedStyle(element);
    return color + backgroundColor + opacity;
  };
  const enabledStyle = describeStyle();
  element.disabled = true;
  element.disabled = isToggle || describeStyle() !== enabledStyle;
}
