// What Python calls in a page, and the recorder for demonstrations. Clicks and keys are real input events.
const stringify = JSON.stringify;

function live(ref) {
  const el = reader.element(ref);
  return el?.isConnected ? el : null;
}

function reaches(hit, ref) {
  const around = reader.refAround(hit), el = reader.element(ref);
  if (reader.isAdopted(el)) return el.contains(hit);
  return around === ref || (el?.contains(hit) && live(around)?.textContent === el.textContent);
}

// Things move under the pointer. A click that would land on something else is swallowed, and tried again.
let shot = null;
for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
  addEventListener(type, event => {
    if (!shot || !event.isTrusted) return;
    const hit = reaches(event.composedPath()[0], shot.ref);
    if (type === "pointerdown") shot.missed = !hit;
    if (type === "click" && !hit && live(shot.ref)?.checkVisibility()) shot.missed = true;
    if (shot.missed) { event.preventDefault(); event.stopImmediatePropagation(); }
    else if (type === "click") shot = null;
  }, true);
}

// A point at which a click would reach this control, and not one inside it or on top of it.
function pointOn(ref) {
  const control = live(ref);
  for (const el of control ? [control, ...(control.labels ?? [])] : []) {
    for (const scroll of window === top ? [false, true] : [true]) {  // a frame may itself be out of view
      if (scroll) el.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
      for (const box of el.getClientRects()) {
        for (const [across, down] of [[.5, .5], [.2, .5], [.8, .5], [.1, .2], [.9, .8], [.5, .1], [.5, .9]]) {
          const x = box.left + box.width * across, y = box.top + box.height * down;
          if (reaches(el.getRootNode().elementFromPoint(x, y), ref)) return [x, y];
        }
      }
    }
  }
  return null;
}

// A page may change case and punctuation, add a prefix, spread a code over boxes, or turn the words into tags.
function wentIn(el, text) {
  const bare = words => words.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  // An editor draws only the lines that are in view.
  if (el.value === undefined || el.isContentEditable) return bare(el.innerText).includes(bare(text.trimEnd().split("\n").at(-1)).slice(-200));
  if (bare(el.value).includes(bare(text))) return true;
  const fields = [...el.getRootNode().querySelectorAll("input")], boxes = fields.slice(fields.indexOf(el));
  if (el.value && bare(boxes.map(box => box.value).join("")).startsWith(bare(text))) return true;
  const around = bare((el.form ?? document.body).innerText + el.value);
  return /[,;]/.test(text) && text.split(/[,;]/).every(tag => around.includes(bare(tag)));
}

function announce(el) {
  for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, { bubbles: true }));
  return true;
}

const hands = {
  read: () => stringify(reader.read()),
  begin: () => quiet.begin(),
  settled: limit => quiet.settled(limit),
  settleAndRead: async limit => await quiet.settled(limit) ? null : stringify(reader.read()),
  prose: () => stringify(prose()),
  describe: (all, itself) => stringify(reader.pickedOut(all, itself)),
  raiseGuard: () => guard.raise(),
  lowerGuard: () => guard.lower(),
  element: ref => { quiet.begin(); return live(ref); },
  point: ref => { quiet.begin(); return pointOn(ref); },
  middle(ref) {
    live(ref)?.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    const box = live(ref)?.getBoundingClientRect();
    return box && [box.left + box.width / 2, (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2];
  },
  // What a field holds in place of the text that was typed, or null if that went in.
  async heldInstead([ref, text, limit]) {
    await quiet.settled(limit);
    const el = live(ref);
    return el?.checkVisibility() && !wentIn(el, text) ? el.value ?? el.innerText : null;
  },
  // A picture that is still loading, perhaps for the hover, can move a control or shrink it to nothing.
  async aim(ref) {
    quiet.begin();
    for (let tries = 0; ; tries++) {
      const point = pointOn(ref);
      shot = point && { ref, missed: true };
      if (point || tries > 15 || !live(ref)) return point;
      await quiet.pause(15);
    }
  },
  landed() {
    const missed = shot?.missed;
    shot = null;
    return !missed;
  },
  focus(ref) {
    quiet.begin();
    const el = live(ref) && reader.inputOf(live(ref));
    el?.focus();
    if (!el || el.disabled || !(el.getRootNode().activeElement === el || el === document.documentElement)) return false;
    if (el.select) el.select();
    else if (el.isContentEditable) getSelection().selectAllChildren(el);
    return true;
  },
  blur: () => document.activeElement?.blur(),
  // Dates, times and ranges take no typed text.
  set([ref, value]) {
    quiet.begin();
    const el = live(ref);
    if (!el) return false;
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(el, value);
    return el.value === value && announce(el);
  },
  select([ref, label]) {
    quiet.begin();
    const el = live(ref), option = [...(el?.options ?? [])].find(one => one.label.replace(/\s+/g, " ").trim() === label);
    if (!option) return false;
    el.focus();
    option.selected = true;
    return announce(el);
  },
  scroll(direction) {
    quiet.begin();
    for (const el of document.querySelectorAll("*")) {
      const scrolls = el === document.scrollingElement || /auto|scroll/.test(getComputedStyle(el).overflowY);
      if (scrolls) el.scrollBy({ top: direction === "up" ? -el.scrollHeight : el.scrollHeight, behavior: "instant" });
    }
  },
};
Object.defineProperty(window, Symbol.for("hands"), { value: Object.freeze(hands) });

// Once Python has exposed `companionSaw`, each thing that a person does is reported with the page as it was before.
for (const type of ["pointerdown", "beforeinput", "input", "keydown"]) {
  addEventListener(type, event => {
    if (!window.companionSaw || !event.isTrusted || (type === "keydown" && event.key !== "Enter")) return;
    const page = reader.read();
    window.companionSaw(type, reader.refAround(event.composedPath()[0]), stringify(page));
  }, true);
}
