// Reads a page into controls, lines of text and labelled facts. It sees what a person sees: nothing hidden, and no
// data-* attribute. Only an icon is named by its tooltip, or by its words for screen readers.
// Runs before the page's own scripts, to learn which bare elements listen for clicks.
const reader = (() => {
  const MOST_CONTROLS = 5000, MOST_CHARACTERS = 2e6, MOST_CELLS = 20000;
  const MESSAGES = "[role=alert], [role=status], [aria-live], [class*=success], [class*=toast], [class*=flash], [class*=alert], [class*=notif]";
  const ERRORS = "[class*=error], [class*=alert-danger], [class*=invalid-feedback]";
  const ARIA = {
    button: "button", link: "link", checkbox: "checkbox", switch: "checkbox", menuitemcheckbox: "checkbox",
    radio: "radio", menuitemradio: "radio", tab: "tab", option: "option", menuitem: "option", treeitem: "item",
    slider: "field",
  };
  const INPUTS = { submit: "button", button: "button", reset: "button", image: "button", checkbox: "checkbox", radio: "radio", file: "upload" };
  const FIELDS = new Set(["field", "select", "checkbox", "radio", "upload"]);
  const STATE = /active|hover|focus|selected|current|open|closed|collaps|expand|checked|clicked|default|corner|disabled|highlight|error|odd|even|first|last|today|week-end|^css-|^sc-/;
  const SHORTCUT = /(?<=\p{L}\W?) (?:(?:Ctrl|Alt|Shift|Cmd)\+|[⌘⌥⇧] ?)+\S+$/u;
  const listening = new WeakMap(), refs = new WeakMap(), elements = [];
  const adopted = new WeakSet();  // no controls, but a script has picked them out
  const inputs = new WeakMap();  // a code editor -> the unseen field that takes its keys

  const add = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    if (this instanceof Element && /^(click|dblclick|mousedown|mouseup|pointerdown|pointerup)$/.test(type)) {
      listening.set(this, listening.get(this) || type === "click");
    }
    return add.call(this ?? window, type, ...rest);
  };

  const tidy = (text, most = 200) => String(text ?? "").replace(/\s+/g, " ").trim().slice(0, most).toWellFormed();
  // A form's fields shadow its properties, and the document's pictures shadow the document's.
  const getter = (owner, key) => { const { get } = Object.getOwnPropertyDescriptor(owner.prototype, key); return it => get.call(it); };
  const kids = getter(Element, "children"), nodesIn = getter(Node, "childNodes"), titleOf = getter(Document, "title");
  const attempt = (work, otherwise) => { try { return work(); } catch { return otherwise; } };
  const classes = el => [...el.classList].filter(name => !STATE.test(name)).map(name => name.replace(/\d+/g, ""));
  const shape = el => [el.localName, ...classes(el).slice(0, 1)].join(".");
  const parentOf = node => node.parentElement ?? node.getRootNode().host ?? null;
  const childrenOf = el => el.shadowRoot?.childNodes ??
    (el.localName === "slot" && el.assignedNodes().length ? el.assignedNodes() : nodesIn(el));
  const overlay = (el, style) => el.matches("dialog, [role=dialog], [role=alertdialog], [role=listbox], [role=menu]") ||
    style.position === "fixed" || (style.position === "absolute" && el.offsetWidth > 60 && el.textContent.trim() !== "");

  // A link that is kept above the top of the page until the keyboard reaches it.
  const isParked = (el, style) => style.position === "absolute" && el.offsetParent === document.body && el.offsetTop < -500;
  // An element clips only what is laid out inside it.
  const escapes = (child, style) => ["fixed", ...(style.position === "static" ? ["absolute"] : [])].includes(getComputedStyle(child).position);
  const isSlider = el => el.localName !== "input" && el.tabIndex >= 0 && el.matches("[role=slider], [class*=slider]");

  function nativeRole(el) {
    switch (el.localName) {
      case "input": return INPUTS[el.type] ?? "field";
      case "textarea": return "field";
      case "select": return "select";
    }
    if (el.isContentEditable && !el.parentElement?.isContentEditable) return "field";
    if (isSlider(el) || inputs.has(el)) return "field";
    const aria = ARIA[el.getAttribute("role")];
    if (aria) return aria;
    if (el.localName === "a" && el.hasAttribute("href")) return "link";
    return el.localName === "button" || el.localName === "summary" ? "button" : null;
  }

  // Such an editor draws its text itself, and hears keys through a field that cannot be seen.
  function findEditors() {
    const isLarge = el => el.offsetWidth >= 50 && el.offsetHeight >= 12;
    for (const field of document.querySelectorAll("textarea")) {
      const unseen = !isLarge(field) || !isLarge(field.parentElement) || getComputedStyle(field).opacity === "0";
      if (!unseen || !field.checkVisibility({ visibilityProperty: true })) continue;
      const host = [field.parentElement, field.parentElement.parentElement].find(el => el && isLarge(el));
      const inside = host && host !== document.body ? [...host.querySelectorAll("*")] : [];
      if (inside.some(el => el !== field && el.matches("input, textarea, select"))) continue;
      if (inside.slice(0, 60).some(el => el !== field && getComputedStyle(el).cursor === "text")) inputs.set(host, field);
    }
  }

  // One walk gives every visible node its pieces of text and the controls inside it.
  function walk(el, above, page) {
    if (el.matches("script, style, noscript, template, head") || (el.inert === true && !page.inert)) return null;
    const style = getComputedStyle(el), boxless = style.display === "contents";
    const native = nativeRole(el);
    const standIn = native === "select" ? el.nextElementSibling?.querySelector("[role=combobox]")
      : ["checkbox", "radio", "upload"].includes(native) && el.labels?.[0];
    const restyled = standIn && standIn.checkVisibility();
    if (!restyled && !boxless && !el.checkVisibility()) return null;
    const box = el.getBoundingClientRect();
    const clipped = !restyled && !el.matches("html, body") && style.overflow !== "visible" && (box.width < 2 || box.height < 2);
    const shown = clipped ? [...kids(el)].filter(child => escapes(child, style)) : childrenOf(el);
    if ((clipped && !shown.length) || (!restyled && style.opacity === "0" && !native)) return null;
    const seen = restyled || (style.visibility === "visible" && (boxless || (box.right + scrollX > 0 && box.bottom > -1e4 && !isParked(el, style))));
    const node = {
      el, above, style, pieces: [], controls: [], layered: above?.layered || overlay(el, style),
      off: above?.off || el.matches(":disabled, [aria-disabled=true], .disabled, [class*=-disabled]"),
    };
    page.nodes.set(el, node);
    for (const [selector] of Object.values(window.jQuery?._data?.(el, "events") ?? {}).flatMap(handlers =>
      handlers.filter(one => one.selector && one.type === "click").map(one => [one.selector]))) {
      window.jQuery(el).find(selector).each((_, one) => { page.delegated.add(one); });
    }
    const block = !style.display.startsWith("inline") && !boxless || el.localName === "br";
    if (block) page.lines.push({ text: "" });
    for (const child of native === "field" || native === "select" ? [] : shown) {
      if (child.nodeType === Node.TEXT_NODE && seen && parseFloat(style.fontSize) > 1) {
        const line = page.lines.at(-1);
        line.text += child.data;
        if (child.data.trim()) {
          line.node ??= node;
          node.pieces.push({ text: tidy(child.data), node });
        }
      } else if (child.nodeType === Node.ELEMENT_NODE) {
        const inner = attempt(() => walk(child, node, page), null);
        if (inner) for (const key of ["pieces", "controls"]) for (const one of inner[key]) node[key].push(one);
      }
    }
    if (block) page.lines.push({ text: "" });
    const pictured = el.localName === "img" || style.content.startsWith("url");  // it has no size until it has loaded
    if (seen && !node.off && (restyled || pictured || (box.width && box.height))) admit(node, native, page);
    return node;
  }

  // The pointer is inherited, so inside something clickable it marks only the entries of a list.
  function isListed({ el, pieces }) {
    const siblings = [el.previousElementSibling, el.nextElementSibling].filter(one => one && shape(one) === shape(el));
    return pieces.length > 0 && siblings.length > 0 && (el.classList.length > 0 || el.localName === "li" || kids(el.parentElement).length > 4);
  }

  function admit(node, native, page) {
    const { el, style, controls, pieces } = node;
    const clicks = listening.get(el) || el.onclick || page.delegated.has(el);
    const pointer = style.cursor === "pointer" && (node.above?.style.cursor !== "pointer" || isListed(node));
    const labels = el.localName === "label" && el.control;
    if (!native) {
      const hinted = clicks || pointer || (!controls.length && (listening.has(el) || el.onmousedown));
      if (!hinted || labels || !node.above?.above) return;
      const own = pieces.filter(piece => !piece.owner);
      const children = [...kids(el)].map(child => page.nodes.get(child)).filter(Boolean);
      const isCrowded = (controls.length > 6 && !controls.every(one => one.layered)) || controls.some(one => one.role === "field");
      if (controls.length && (!own.length || (isCrowded && !el.matches("[role=combobox]")))) return;
      if (!controls.length && !pointer && children.length > 2 && new Set(children.map(one => shape(one.el))).size === 1) {
        return children.forEach(child => node.controls.push(claim(child, "item")));  // a list with one handler for all
      }
      const rows = pointer ? [] : [...el.querySelectorAll("li, tr")].map(row => page.nodes.get(row)).filter(row => row?.pieces.length);
      if (rows.length > 1) return adoptRows(node, rows);
      if (own.reduce((sum, piece) => sum + piece.text.length, 0) > 400) return;
    } else if (native === "item" && controls.length && pieces.every(piece => piece.owner)) {
      return;  // an entry of a tree, whose name is clickable itself
    } else if (!FIELDS.has(native) && controls.length === 1 && pieces.length && pieces.every(piece => piece.owner)) {
      controls.length = 0;  // a tab and the link inside it are one control
      pieces.forEach(piece => { piece.owner = null; });
    }
    controls.unshift(claim(node, native ?? "item"));
  }

  // One handler serves a whole list, so each of its rows that has no control of its own is one.
  function adoptRows(node, rows) {
    for (const row of rows.filter(one => !one.controls.length && !one.el.querySelector("li, tr"))) node.controls.push(claim(row, "item"));
  }

  function claim(node, role) {
    node.role = role;
    node.own = node.pieces.filter(piece => !piece.owner);
    node.own.forEach(piece => { piece.owner = node; });
    return node;
  }

  const textOf = (el, page) => tidy(page.nodes.get(el)?.pieces.map(piece => piece.text).join(" ") ?? el?.textContent);

  function hintOf({ el, style }) {
    const icon = el.querySelector("img, svg, i, [class*=icon]");
    const picture = [style.content, style.backgroundImage, el.src, icon?.src].join(" ").match(/([\w-]+)\.(png|svg|gif|jpe?g)/);
    return tidy([el.id, el.getAttribute("name"), ...classes(el), ...(icon ? classes(icon) : []), picture?.[1]].join(" "));
  }

  // The words next to a field that has no label of its own.
  function nearbyLabel(node, page) {
    const order = node.role === "checkbox" || node.role === "radio" ? ["nextSibling", "previousSibling"] : ["previousSibling"];
    for (let at = node, depth = 0; at?.above && depth < 4; at = at.above, depth++) {
      for (const direction of order) {
        for (let other = at.el[direction]; other; other = other[direction]) {
          const between = page.nodes.get(other)?.controls ?? [];
          if (between.length > 2 && node.el.isContentEditable && !between.some(one => one.role === "field")) continue;  // its toolbar
          if (between.length) break;
          const text = other.nodeType === Node.TEXT_NODE ? tidy(other.data) : page.nodes.has(other) ? textOf(other, page) : "";
          if (text.length > 40 || page.nodes.get(other)?.pieces.length > 2) break;
          if (text && (/\p{L}/u.test(text) || !node.el.isContentEditable)) return text;  // not its line numbers
        }
      }
      if (at.above.controls.filter(one => FIELDS.has(one.role)).length > 1) break;
    }
    const after = node.above?.controls.length === 1 && textOf(node.above.el, page);
    return after && after.length <= 40 ? after : "";
  }

  function columnOf(el, page) {
    const cell = el.type === "checkbox" || el.type === "radio" ? null : el.closest("td");
    return cell ? textOf(cell.closest("table").tHead?.rows[0]?.cells[cell.cellIndex], page) : "";
  }

  function nameOf(node, page) {
    const { el } = node, attribute = name => tidy(el.getAttribute(name));
    const by = attribute("aria-labelledby").split(" ").map(id => el.getRootNode().getElementById(id)).filter(Boolean);
    const stated = by.map(one => textOf(one, page)).join(" ") || attribute("aria-label");
    const own = tidy(node.own.map(piece => piece.text).join(" "));
    if (FIELDS.has(node.role)) {
      const standsFor = inputs.has(el) && el.previousElementSibling?.labels?.[0];  // the field that an editor replaces
      const frame = el.isContentEditable && el.matches("html, body") && attempt(() => tidy(frameElement.title), "");
      const label = el.labels?.[0] ?? (standsFor || null);
      return stated || textOf(label, page) || tidy(label?.querySelector("img")?.alt) || frame || own || attribute("placeholder") || attribute("title") ||
        columnOf(el, page) || nearbyLabel(node, page);
    }
    if (el.localName === "input") return stated || tidy(el.value) || attribute("alt") || el.type;
    const inner = el.querySelector("img[alt], svg title");
    const words = own.replace(SHORTCUT, "");
    return (/[\p{L}\p{N}]/u.test(own) ? words : stated || attribute("title") || own) || attribute("alt") || tidy(inner?.alt ?? inner?.textContent) || iconName(node);
  }

  function iconName({ el, controls }) {
    const unseen = controls.length > 1 || el.querySelector("style, script") ? "" : tidy(el.textContent);
    const tooltip = [...el.attributes].find(one => /^data-.*(title|tooltip|tooltip-content|tippy-content)$/.test(one.name))?.value;
    const icon = el.querySelector("[aria-label], [title]");
    return [unseen, tooltip, icon?.ariaLabel, icon?.title].map(text => tidy(text)).find(text => text && text.length <= 40) ?? "";
  }

  // The row, card or post that a control belongs to: the nearest thing around it that has a sibling built alike.
  function itemOf(node, page) {
    const build = el => shape(el) + [...kids(el)].slice(0, 2).map(child => child.localName);
    for (let at = node; at?.above; at = at.above) {
      if (at.pieces.length > 40) return null;
      if (at.pieces.length <= (at === node ? 1 : node.own.length)) continue;
      at.isItem ??= at.el.matches("tr, li, article, fieldset, [role=row], [role=listitem]") ||
        (kids(at.el).length > 1 && [at.el.previousElementSibling, at.el.nextElementSibling].some(other =>
          page.nodes.has(other) && build(other) === build(at.el)));
      if (at.isItem) return at;
    }
    return null;
  }

  // What a small control such as "+" or "Next" stands beside: the figure that it may be there to change.
  function besideOf(node) {
    for (let at = node.above, depth = 0; at && depth < 3 && at.pieces.filter(piece => !piece.owner).length < 12; at = at.above, depth++) {
      const values = at.controls.filter(one => one.role === "field" && one.el.type !== "password").map(one => one.el.value);
      const chosen = at.controls.filter(one => one.role === "select").map(one => one.el.selectedOptions[0]?.label);
      const text = tidy([...at.pieces.filter(piece => !piece.owner).map(piece => piece.text), ...chosen, ...values].join(" "), 80);
      if (/\d/.test(text)) return text;
    }
    return "";
  }

  function refOf(el) {
    if (!refs.has(el)) refs.set(el, elements.push(new WeakRef(el)) - 1);
    return refs.get(el);
  }

  function regionOf(el) {
    const form = el.form, named = form && ["id", "class"].map(name => Element.prototype.getAttribute.call(form, name));
    const asks = form && Element.prototype.querySelector.call(form, "input[type=search], input[name=q]");
    if (el.type === "search" || el.closest("search, [role=search]") || (asks && form.length < 8) || /search/i.test(named)) return "search";
    if (el.closest("nav, aside, [role=navigation], [role=menubar]")) return "navigation";
    const edge = el.closest("header, footer, [role=banner], [role=contentinfo]");
    return edge && !edge.parentElement?.closest("main, article, section, form, dialog, li") ? "navigation" : "";
  }

  function describe(node, page) {
    const { el, role } = node, aria = name => el.getAttribute(`aria-${name}`);
    const isEditor = role === "field" && (el.isContentEditable || inputs.has(el));
    const name = nameOf(node, page), href = el.localName === "a" && el.getAttribute("href");
    const target = el.getAttribute("formaction") ?? (el.form && Element.prototype.getAttribute.call(el.form, "action")) ?? "";
    const expanded = el.localName === "summary" ? String(el.parentElement.open) : aria("expanded");
    const value = role === "select" ? [...el.selectedOptions].map(one => tidy(one.label)).join("\n")
      : isSlider(el) ? aria("valuenow") ?? besideOf(node).match(/-?[\d.]+(?=\D*$)/)?.[0] ?? ""
      : role === "upload" ? [...el.files].map(file => file.name).join("\n")
      : role === "field" ? (isEditor ? el.innerText : el.value) : "";
    return {
      ref: refOf(el), role, name, hint: hintOf(node), kind: `${shape(parentOf(el))}>${shape(el)}`,
      type: isSlider(el) ? "slider" : role === "field" || role === "select" ? (isEditor ? "textarea" : el.type) : el.type === "submit" && el.form ? "submit" : "",
      value: String(value ?? "").slice(0, MOST_CHARACTERS).toWellFormed(),
      options: role === "select" ? [...el.options].filter(one => !one.disabled).map(one => tidy(one.label)) : [],
      on: el.checked === true || [aria("checked"), aria("selected"), aria("pressed"), expanded].includes("true") ||
        /(^|[\s-])(active|selected|checked|clicked)(\s|$)/.test(el.getAttribute("class") ?? ""),
      folded: expanded === "false" || (!expanded && (!!aria("haspopup") || /expandable|collapsed/.test(el.getAttribute("class")))),
      readonly: (inputs.get(el) ?? el).readOnly === true, editor: isEditor, layered: node.layered,
      context: itemOf(node, page)?.pieces.map(piece => piece.text) ?? [],
      beside: name.length < 20 && !FIELDS.has(role) ? besideOf(node) : "",
      href: href && !href.startsWith("#") && /^https?:/.test(el.href) && !el.hasAttribute("download") ? el.href : "",
      region: regionOf(el), form: el.form ? page.forms.indexOf(el.form) + 1 : 0,
      only_asks: !!el.form && /^get$/i.test(Element.prototype.getAttribute.call(el.form, "method")),
      required: el.required === true || aria("required") === "true",
      fault: FIELDS.has(role) && (aria("invalid") === "true" || el.matches(":user-invalid")) ? tidy(el.validationMessage) || "invalid" : "",
      sends_to: el.form ? attempt(() => new URL(target, document.baseURI).href, "http://invalid") : "",
    };
  }

  function factsOf(page) {
    const facts = [];
    for (const [el, node] of page.nodes) {
      const next = el.nextElementSibling;
      if (el.matches("th, td, dt") && next?.matches("td, dd") && page.nodes.has(next) && !node.controls.length) {
        facts.push([textOf(el, page), textOf(next, page)]);
      }
    }
    return facts.filter(([label, value]) => label && value).slice(0, 300);
  }

  // The texts of the innermost elements that a selector picks, if they are short enough to be a remark.
  function remarks(selector, page) {
    const found = [...document.querySelectorAll(selector)].filter(el => page.nodes.get(el)?.pieces.length < 8 && !page.nodes.get(el).controls.some(one => FIELDS.has(one.role)));
    return [...new Set(found.map(el => textOf(el, page)).filter(Boolean))].slice(0, 8);
  }

  function tablesOf(page) {
    let room = MOST_CELLS;
    return [...document.querySelectorAll("table")].filter(el => page.nodes.has(el) && !el.querySelector("table")).flatMap(el => {
      const [head, ...rows] = [...el.rows].filter(row => page.nodes.has(row) && (room -= row.cells.length) > 0);
      const texts = row => [...row.cells].map(cell => page.nodes.has(cell) ? textOf(cell, page) : "");
      const isHeaded = head && rows.length && (head.parentElement === el.tHead || [...head.cells].every(cell => cell.localName === "th"));
      return isHeaded ? [{ columns: texts(head), rows: rows.map(texts) }] : [];
    });
  }

  // A fixed layer over the whole window, with controls of its own, over others that can then not be reached.
  function veil(page, controls) {
    for (let at = page.nodes.get(document.elementFromPoint(innerWidth / 2, 2)); at; at = at.above) {
      const box = at.style.position === "fixed" && at.el.getBoundingClientRect();
      if (box && box.width * box.height > .9 * innerWidth * innerHeight && at.controls.length) {
        return controls.some(one => !one.layered) ? at.el : null;
      }
    }
    return null;
  }

  function survey({ inert = false } = {}) {
    const page = { nodes: new Map(), delegated: new Set(), lines: [{ text: "" }], inert }, root = document.documentElement;
    page.forms = [...document.querySelectorAll("form")];
    attempt(findEditors);
    page.controls = (root && walk(root, null, page)?.controls) || [];
    page.controls.forEach(node => adopted.delete(node.el));
    page.room = MOST_CHARACTERS;
    page.lines = page.lines.flatMap(({ text, node }) => {
      const kept = tidy(text, Math.max(page.room, 0));
      page.room -= node ? tidy(text, Infinity).length : 0;
      return kept && node ? [{ text: kept, node }] : [];
    });
    return page;
  }

  function read() {
    const page = survey(), root = document.documentElement;
    const modal = document.querySelector("dialog:modal") ?? veil(page, page.controls);
    const controls = page.controls.filter(node => !modal || modal.contains(node.el));
    return {
      url: location.href, title: tidy(titleOf(document)),
      controls: controls.slice(0, MOST_CONTROLS).flatMap(node => attempt(() => [describe(node, page)], [])),
      hidden: [...document.querySelectorAll("form input[type=hidden]")].slice(0, 50).map(el => [tidy(el.name), tidy(el.value)]),
      lines: page.lines.map(line => line.text), facts: factsOf(page), tables: tablesOf(page),
      headings: remarks("h1, h2", page), messages: remarks(MESSAGES, page), errors: remarks(ERRORS, page),
      cut: page.room < 0 ? `characters past the first ${MOST_CHARACTERS.toLocaleString("en")}`
        : controls.length > MOST_CONTROLS ? `controls past the first ${MOST_CONTROLS.toLocaleString("en")}` : "",
      has_modal: !!modal, more_below: !!root && root.scrollHeight > scrollY + innerHeight + 50,
    };
  }

  function refAround(el) {
    for (let at = el; at; at = parentOf(at)) {
      const control = at.localName === "label" && at.control ? at.control : at;
      if (refs.has(control) && !adopted.has(control)) return refs.get(control);
    }
    return null;
  }

  // Any elements at all, as controls. Of those that cannot be seen, only a field for files is any use.
  function pickedOut(all, itself) {
    const page = survey(), found = new Set();
    for (const el of all) {
      const own = page.nodes.get(el.localName === "label" && !itself && el.control || el);
      let node = own;
      while (node && !node.role && !itself) node = node.above;
      if (node?.role) found.add(node);
      else if (own || nativeRole(el) === "upload") {
        adopted.add(el);
        const bare = own ?? { el, style: getComputedStyle(el), pieces: [], controls: [], layered: false };
        found.add(Object.assign(bare, { role: own ? "item" : "upload", own: bare.pieces }));
      }
    }
    return { url: location.href, controls: [...found].filter(node => !node.off).map(node => describe(node, page)) };
  }

  return {
    read, survey, textOf, pickedOut, refAround,
    element: ref => elements[ref]?.deref(), isAdopted: el => adopted.has(el), inputOf: el => inputs.get(el) ?? el,
  };
})();
