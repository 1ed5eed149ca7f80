// Keeps a page live, and sends its forms. The server draws everything: this only
// asks for the same page again, with the token if the tab has one.

const main = document.querySelector("main");
const notice = document.querySelector("#notice");
const forget = document.querySelector("#forget");
const unreachable = "perfbot does not answer, so this page may be out of date.";
let timer;

function say(message = "") {
  notice.textContent = message;
  notice.hidden = !message;
}

function keepToken(token) {
  if (token) sessionStorage.setItem("token", token);
  else sessionStorage.removeItem("token");
  forget.hidden = !token;
}

function send(url, options = {}) {
  const token = sessionStorage.getItem("token");
  return fetch(url, { ...options, headers: token ? { Authorization: `Bearer ${token}` } : {} });
}

async function post(url, body) {
  const response = await send(url, { method: "POST", body: JSON.stringify(body) });
  if (response.status === 401) {
    keepToken("");
    if (main.dataset.trusted === "true") await refresh();
    throw new Error("That token is wrong.");
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function refresh() {
  try {
    const response = await send(location.href);
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (notice.textContent === unreachable) say();
    document.title = page.title;
    redraw(page.querySelector("main"));
  } catch {
    say(unreachable);
  }
  schedule();
}

// redraw replaces only the blocks that changed, which keeps what is being typed
// or selected in the others.
function redraw(fresh) {
  main.dataset.trusted = fresh.dataset.trusted;
  if (fresh.dataset.trusted !== "true" && sessionStorage.getItem("token")) {
    keepToken("");
    say("That token is wrong.");
  }
  const focused = document.activeElement.id;
  const log = main.querySelector(".log");
  const following = !log || log.scrollHeight - log.scrollTop - log.clientHeight < 20;
  const scrolled = log?.scrollTop;

  const old = [...main.children];
  const blocks = [...fresh.children].map((block) => {
    const at = old.findIndex((other) => other.isEqualNode(block));
    return at < 0 ? block : old.splice(at, 1)[0];
  });
  old.forEach((block) => block.remove());
  blocks.forEach((block, i) => main.children[i] === block || main.insertBefore(block, main.children[i] ?? null));

  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  main.querySelector(".log")?.scrollTo(0, following ? Number.MAX_SAFE_INTEGER : scrolled);
}

function schedule() {
  clearTimeout(timer);
  const seconds = main.querySelector("[data-refresh]")?.dataset.refresh;
  if (seconds) timer = setTimeout(() => (document.hidden ? schedule() : refresh()), 1000 * seconds);
}

const actions = {
  unlock: refresh,
  async cancel() {
    await post(`/api${location.pathname}/cancel`);
    await refresh();
  },
  async start({ elements }) {
    const answer = await post("/api/runs", { suite: elements.suite.value, ref: elements.ref.value.trim() });
    location.assign(answer.runs.length > 1 ? "/runs" : `/runs/${answer.id}`);
  },
};

document.addEventListener("submit", async (event) => {
  const action = actions[event.target.dataset.action];
  if (!action) return;
  event.preventDefault();
  say();
  const token = event.target.querySelector(".token")?.value.trim();
  if (/[^ -~]/.test(token ?? "")) return say("That token is wrong.");
  if (token) keepToken(token);
  const button = event.target.querySelector("button");
  button.disabled = true;
  await action(event.target).catch((error) => say(error.message));
  button.disabled = false;
});

forget.addEventListener("click", () => {
  keepToken("");
  location.reload();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  document.querySelector("#search").focus();
});

forget.hidden = !sessionStorage.getItem("token");
if (!forget.hidden && main.querySelector("[data-private]")) refresh();
else schedule();
