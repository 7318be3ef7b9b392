// Runs queries without leaving the page. The history holds each query, so Back shows its result again, while the
// query stays out of addresses, which proxies log.

import { parsePage, root } from "./site.js";

const editor = document.getElementById("query"), result = document.getElementById("result");
const unanswered = `dlorg query of ${editor.dataset.user}`; // it outlasts a login
let latest;

async function run(query) {
  const request = (latest = fetch(editor.form.action, { method: "POST", body: new URLSearchParams({ query }) }));
  editor.value = query;
  editor.form.ariaBusy = "true";
  try {
    const response = await request, page = await parsePage(response);
    if (request !== latest) return;
    if (response.redirected) return location.assign(`${root}/login?next=/sql`);
    sessionStorage.removeItem(unanswered);
    result.replaceChildren(...(page.getElementById("result") ?? page.querySelector("main")).childNodes);
  } catch {
    const properties = { className: "notice bad", role: "alert", textContent: "The server did not answer. Try again." };
    result.replaceChildren(Object.assign(document.createElement("p"), properties));
  } finally {
    if (request === latest) editor.form.ariaBusy = null;
  }
}

editor.form.addEventListener("submit", (event) => {
  event.preventDefault();
  const query = editor.value;
  sessionStorage.setItem(unanswered, query);
  if (history.state?.query !== query) history[history.state ? "pushState" : "replaceState"]({ query }, "", `${root}/sql`);
  run(query);
});
addEventListener("popstate", ({ state }) => state?.query && run(state.query));

const resumed = history.state?.query ?? (editor.value ? null : sessionStorage.getItem(unanswered));
if (resumed) {
  history.replaceState({ query: resumed }, "");
  run(resumed);
}
