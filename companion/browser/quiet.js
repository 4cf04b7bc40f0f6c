// Runs before a page's own scripts. Tells when the work that an action set off has ended, so that nothing has to sleep.
const quiet = (() => {
  const SHORT_MS = 1000;
  const later = setTimeout.bind(window), now = performance.now.bind(performance);
  const pending = new Map();  // timer or request -> the action that it stems from
  let action = 0, inherited = null, leaving = false, opened = false;

  function watch(start, stop, repeats, longest) {
    const begin = window[start], end = window[stop], family = stop === "cancelAnimationFrame" ? "frame" : "timer";
    window[start] = function (callback, delay, ...rest) {
      if (typeof callback !== "function") return begin.call(window, callback, delay, ...rest);
      // A loop that was running before the action keeps its old cause, and is not waited for.
      const cause = inherited ?? action;
      const id = begin.call(window, function (...values) {
        if (!repeats) pending.delete(family + id);
        inherited = cause;
        try { return callback.apply(this, values); } finally { inherited = null; }
      }, delay, ...rest);
      if (!(delay > longest)) pending.set(family + id, cause);
      return id;
    };
    window[stop] = id => { pending.delete(family + id); return end.call(window, id); };
  }
  watch("setTimeout", "clearTimeout", false, SHORT_MS);
  watch("setInterval", "clearInterval", true, 50);
  watch("requestAnimationFrame", "cancelAnimationFrame", false, SHORT_MS);

  function request() {
    const key = {};
    pending.set(key, inherited ?? action);
    return () => later(() => pending.delete(key), 20);  // time to read the body
  }
  const fetching = fetch, sending = XMLHttpRequest.prototype.send, opening = open;
  window.fetch = (...values) => fetching.apply(window, values).finally(request());
  XMLHttpRequest.prototype.send = function (body) {
    this.addEventListener("loadend", request());
    return sending.call(this, body);
  };
  window.open = (...values) => { opened = true; return opening.apply(window, values); };

  const unlessPrevented = (event, then) => later(() => event.defaultPrevented || then());
  addEventListener("click", event => {
    if (event.target.closest?.("a[href]:is([target=_blank], [download])")) unlessPrevented(event, () => { opened = true; });
  }, true);
  addEventListener("submit", event => {
    if (event.target.method !== "dialog" && !event.target.target) unlessPrevented(event, () => { leaving = true; });
  }, true);
  window.navigation?.addEventListener("navigate", event => {
    leaving = !event.destination.sameDocument && event.downloadRequest === null;
    opened ||= event.downloadRequest !== null;
  });
  for (const end of ["navigateerror", "navigatesuccess"]) {
    window.navigation?.addEventListener(end, () => { leaving = false; });
  }

  const moving = () => document.getAnimations().some(one =>
    one.playState === "running" && one.effect.getComputedTiming().endTime <= SHORT_MS &&
    !/color|shadow/.test(one.transitionProperty ?? ""));

  const pause = ms => new Promise(resolve => later(resolve, ms));

  return {
    pause,
    begin() { action += 1; leaving = opened = false; },
    // Resolves to whether a new window or a download is on its way.
    async settled(limit) {
      const start = now();
      for (let ms = 0; ; ms = 8) {
        await pause(ms);
        const mine = [...pending].filter(([, cause]) => cause === action);
        const slow = leaving || document.readyState === "loading" || mine.some(([key]) => typeof key === "object");
        if (!(slow || mine.length || document.readyState !== "complete" || moving()) || now() - start > (slow ? 5 * limit : limit)) return opened;
      }
    },
  };
})();
