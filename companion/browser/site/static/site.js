// What the applications share. `?episode=N` starts afresh, and seeds whatever a page lays out by chance.
const episode = new URLSearchParams(location.search).get("episode");
if (episode !== null) localStorage.clear();
const state = JSON.parse(localStorage.getItem("state") ?? "{}");
const save = () => localStorage.setItem("state", JSON.stringify(state));
const $ = selector => document.querySelector(selector);

let seed = Number(episode ?? 0) + 1;
const chance = below => Math.floor((seed = (seed * 48271 + 11) % 2147483647) / 7) % below;
const shuffled = list => list.map(item => [chance(1e6), item]).sort((a, b) => a[0] - b[0]).map(pair => pair[1]);

// Children that are strings become text, never markup.
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function counter(name, counts) {
  const shown = make("span", {}, String(counts[name]));
  const step = (sign, by) => make("button", { className: "small", type: "button", onclick() {
    shown.textContent = counts[name] = Math.max(0, counts[name] + by);
  } }, sign);
  return make("div", { className: "card line" }, make("span", {}, name), step("−", -1), shown, step("+", 1));
}

function onSubmit(selector, handle) {
  $(selector).addEventListener("submit", event => {
    event.preventDefault();
    handle(Object.fromEntries(new FormData(event.target)), event.target);
    save();
  });
}
