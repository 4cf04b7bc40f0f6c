// A link is clicked with no approval, so while that click plays out the page may fetch but not send.
const guard = (() => {
  let raised = false, held = false;
  const methods = new WeakMap();

  function holds(method = "GET") {
    const sends = raised && !/^(GET|HEAD|DIALOG)$/i.test(method);
    held ||= sends;
    return sends;
  }

  function wrap(owner, name, methodOf, instead = () => undefined) {
    const original = owner[name];
    owner[name] = function (...values) { return holds(methodOf(this, ...values)) ? instead() : original.apply(this, values); };
  }

  const methodOfForm = form => Element.prototype.getAttribute.call(form, "method") || "GET";
  wrap(window, "fetch", (_, what, options) => options?.method ?? what?.method, () => Promise.reject(new TypeError("Failed to fetch")));
  wrap(XMLHttpRequest.prototype, "open", (request, method) => void methods.set(request, method));
  wrap(XMLHttpRequest.prototype, "send", request => methods.get(request));
  wrap(Navigator.prototype, "sendBeacon", () => "POST", () => false);
  wrap(WebSocket.prototype, "send", () => "POST");
  wrap(HTMLFormElement.prototype, "submit", methodOfForm);
  addEventListener("submit", event => {
    if (holds(event.submitter?.getAttribute("formmethod") ?? methodOfForm(event.target))) event.preventDefault();
  }, true);

  return {
    raise() { raised = true; held = false; },
    // Returns whether anything was held back.
    lower() { raised = false; return held; },
  };
})();
