// Sends each <form data-api="METHOD /path"> to the JSON API.
//
// On a form:  data-confirm  a question to ask first
//             data-changes  send only the fields that were changed, so that two editors do not undo each other
//             data-then     where to go afterwards, instead of reloading; {name} is filled from the reply
//             data-say      a message to show afterwards, filled in the same way; a reply's `remarks` show too
//             data-empty    a message to show instead of going on, if the reply names nothing to go to
//             data-save     the file name under which to save the reply
// On a field: data-many     one item of a list
//             data-split    a list, separated by commas
//             data-key      its key in an object

import { parsePage, root } from "./site.js";

function collect(form, submitter) {
  const body = {};
  const fields = [...form.elements].filter((f) => f.name && (f.type !== "submit" || f === submitter));
  const isChanged = (f) => (f.type === "checkbox" ? f.checked !== f.defaultChecked : f.value !== f.defaultValue);
  const place = (f) => JSON.stringify([f.name, f.dataset.key]);
  const changed = new Set(fields.filter(isChanged).map(place));
  for (const field of fields) {
    if (field.type === "file" || ("changes" in form.dataset && !changed.has(place(field)))) continue;
    const isGiven = field.type !== "checkbox" || field.checked;
    const [holder, key] =
      "key" in field.dataset ? [(body[field.name] ??= Object.create(null)), field.dataset.key] : [body, field.name];
    if ("many" in field.dataset) (holder[key] ??= []).push(...(isGiven && field.value ? [field.value] : []));
    else if ("split" in field.dataset) holder[key] = field.value.split(",").map((part) => part.trim()).filter(Boolean);
    else if (isGiven) holder[key] = field.value;
  }
  return body;
}

function send(form, submitter) {
  const [method, path] = form.dataset.api.split(" ");
  const body = collect(form, submitter);
  const file = form.querySelector("[type=file]")?.files[0];
  if (!file) return fetch(root + path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  const fields = Object.entries({ name: file.name.replace(/[#\\]/g, "_"), ...body });
  const query = new URLSearchParams(fields.flatMap(([name, value]) => [value].flat().map((item) => [name, item])));
  return fetch(`${root}${path}?${query}`, { method, body: file });
}

function say(form, text, kind) {
  form.querySelector(".said")?.remove();
  const note = Object.assign(document.createElement("p"), { className: `notice said ${kind}`, role: "alert" });
  note.textContent = text[0].toUpperCase() + text.slice(1);
  form.append(note);
  note.scrollIntoView({ block: "nearest" });
}

// Shows the page as it is after a change, and returns the form's successor. A reload would lose the form's message.
async function renew(form) {
  const page = await fetch(location.href).then(parsePage).catch(() => null);
  const successor = [...(page?.forms ?? [])].find((other) => other.dataset.api === form.dataset.api);
  if (!successor) return form;
  document.querySelector("main").replaceWith(page.querySelector("main"));
  return successor;
}

async function finish(form, response) {
  if (response.ok && form.dataset.save) {
    const href = URL.createObjectURL(await response.blob());
    return Object.assign(document.createElement("a"), { href, download: form.dataset.save }).click();
  }
  const reply = [await response.json().catch(() => ({}))].flat()[0] ?? {};
  const fill = (text) => text.replace(/{(\w+)}/g, (whole, name) => reply[name] ?? whole);
  if (!response.ok) say(form, reply.detail ?? response.statusText, "bad");
  else if (reply.remarks?.length) say(await renew(form), reply.remarks.join(" "), "warn");
  else if (form.dataset.say) say(await renew(form), fill(form.dataset.say), "good");
  else if (form.dataset.empty && !reply.id) say(form, form.dataset.empty, "warn");
  else if (form.dataset.then) location.assign(root + fill(form.dataset.then));
  else location.reload();
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  form.ariaBusy = "true";
  try {
    await finish(form, await send(form, event.submitter));
  } catch {
    say(form, "The server did not answer. Try again.", "bad");
  } finally {
    form.ariaBusy = null;
  }
});

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-another]")) {
    const field = Object.assign(target.previousElementSibling.cloneNode(), { value: "" });
    target.before(field);
    field.focus();
  } else if (target.matches("[data-copy]")) {
    getSelection().selectAllChildren(target.previousElementSibling); // over plain HTTP, all that a page may do
    await navigator.clipboard?.writeText(target.previousElementSibling.textContent);
  }
});

async function suggestPaths({ target }) {
  if (target.list?.id !== "paths") return;
  const q = target.value;
  const response = await fetch(`${root}/api/paths?${new URLSearchParams({ q, folders: target.list.dataset.folders })}`);
  const paths = response.ok ? await response.json() : [];
  if (q === target.value) target.list.replaceChildren(...paths.map((path) => new Option("", path)));
}
document.addEventListener("focusin", suggestPaths);
document.addEventListener("input", suggestPaths);

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.insert || ![...target.list.options].some((option) => option.value === target.value)) return;
  const editor = document.getElementById(target.dataset.insert);
  const name = `"${target.value.replaceAll('"', '""')}"`;
  editor.setRangeText(editor.value ? name : `SELECT * FROM ${name}`, editor.selectionStart, editor.selectionEnd, "end");
  target.value = "";
  editor.focus();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) target.form?.requestSubmit();
  if (key === "Escape") target.closest(".menu[open]")?.querySelector("summary").click();
  if (key === "/" && !target.matches("input, textarea, select")) {
    event.preventDefault();
    document.querySelector("[type=search]")?.focus();
  }
});

// An upload's page reloads itself once a run has published it.
const awaited = document.querySelector("[data-awaits]")?.dataset.awaits;
if (awaited) {
  setInterval(async () => {
    const response = await fetch(root + awaited).catch(() => null);
    if (response?.ok && !(await response.json()).awaits_run) location.reload();
  }, 3000);
}
