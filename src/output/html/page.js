"use strict";
// All that comes from the report enters the page as a text node, never as markup.

const PAGE_SIZE = 50;
const CHART_ROWS = 10;
const PRIORITIES = ["high", "normal", "low"];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const text = (index) => data.texts[index];
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const rules = new Map(data.rules.map((rule) => [rule.name, rule]));
const placeText = ([path, line]) => `${text(path)}:${line}`;
const searchable = (words) => words.replaceAll("`", "").toLowerCase();

const findings = [];
const namesakes = new Map();
for (const group of data.groups) {
  const shared = [group.rule, text(group.cause) ?? "", group.definition ? placeText(group.definition) : ""];
  for (const finding of group.findings) {
    const [path, , message] = finding.source;
    Object.assign(finding, { rule: group.rule, path: text(path), message: text(message) });
    finding.fixable = finding.fixed ? "with a fix" : "without a fix";
    const place = placeText(finding.source);
    const own = [place, text(finding.function), finding.message, finding.level, `${finding.priority} priority`, finding.origin];
    finding.words = searchable([...shared, ...own].join("\n"));
    // By place, so that a link still leads to the finding in the page of a later run.
    const name = `${place}:${group.rule}`;
    namesakes.set(name, (namesakes.get(name) ?? 0) + 1);
    finding.id = namesakes.get(name) > 1 ? `${name}:${namesakes.get(name)}` : name;
    findings.push(finding);
  }
  group.id = group.findings.length > 1 ? `${group.findings[0].id}:group` : group.findings[0].id;
}

const CHOICES = { priority: "Any priority", rule: "Any rule", origin: "Any origin", level: "Any level", fixable: "Fix or none" };

// The view is kept in the address: `search`, the choices, `path` (a file, or a directory with its last slash), and an
// `open` for each group or finding that is.
let view;
const chosen = (key) => view.get(key) ?? "";
const isOpen = (id) => view.getAll("open").includes(id);
// Whether the last entry of the history was made by typing, so that more typing replaces it.
let isTyping = false;

function remember(byTyping = false) {
  const address = `#${String(view).replaceAll("%2F", "/").replaceAll("%3A", ":")}`;
  history[isTyping && byTyping ? "replaceState" : "pushState"](null, "", address);
  isTyping = byTyping;
}

function choose(key, value) {
  if (value) view.set(key, value);
  else view.delete(key);
  render();
  remember(key === "search");
}

function followAddress() {
  view = new URLSearchParams(location.hash.slice(1));
  isTyping = false;
  render();
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(className, onClick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick: onClick });
}

// Messages put code between backticks.
function prose(message) {
  return message.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));
}

// A <details> whose body is built when it is first opened.
function folded(id, className, summary, body) {
  const details = element("details", className, element("summary", "", ...summary));
  const fill = () => details.children.length > 1 || details.append(element("div", "", ...body()));
  if (isOpen(id)) fill();
  details.open = isOpen(id);
  details.ontoggle = () => {
    if (!details.isConnected || details.open === isOpen(id)) return;
    const others = view.getAll("open").filter((other) => other !== id);
    view.delete("open");
    for (const open of details.open ? [...others, id] : others) view.append("open", open);
    fill();
    remember();
  };
  return details;
}

// Whole pages of `items`, as far as the last one that is open.
function paged(items, render, start = 0) {
  const open = new Set(view.getAll("open"));
  const last = Math.max(start, items.findLastIndex(({ id }) => open.has(id)));
  const end = (Math.floor(last / PAGE_SIZE) + 1) * PAGE_SIZE;
  const nodes = items.slice(start, end).map(render);
  const showMore = (event) => event.currentTarget.replaceWith(...paged(items, render, end));
  return end < items.length ? [...nodes, button("more", showMore, `Show more (${items.length - end} left)`)] : nodes;
}

const placeOf = (snippet) => element("span", "place", placeText(snippet));

function code([, line, , above, marked, below]) {
  const [before, mark, after] = marked.map(text);
  const whole = (index) => [text(index)];
  const lines = [...above.map(whole), [before, element("mark", "", mark), after], ...below.map(whole)];
  const numbered = (parts, index) => [element("span", "number", line - above.length + index), ...parts, "\n"];
  return element("pre", "code", ...lines.flatMap(numbered));
}

function findingBody(finding) {
  const body = [code(finding.source)];
  if (finding.trace.length === 1) body.push(element("p", "label", ...prose(text(finding.trace[0][2]))));
  body.push(element("p", "about", ...prose(`${finding.level}, ${finding.priority} priority: ${text(finding.reason)}`)));
  if (finding.trace.length > 1) {
    const step = (snippet) => element("li", "", ...prose(text(snippet[2])), " ", element("span", "about", placeOf(snippet)), code(snippet));
    body.push(element("h3", "", "The failing path"), element("ol", "", ...finding.trace.map(step)));
  }
  body.push(element("h3", "", "Why it hurts"), element("p", "harm", ...prose(rules.get(finding.rule).harm)));
  body.push(element("h3", "", "What to do"), element("p", "", ...prose(text(finding.help))));
  body.push(element("h3", "", finding.fixed ? "Fix" : "No fix"), element("p", "", ...prose(text(finding.fix))));
  if (finding.fixed) body.push(element("pre", "code added", finding.fixed.map(text).join("\n")));
  return body;
}

function tally(shown, keyOf) {
  const counts = new Map();
  for (const finding of shown) counts.set(keyOf(finding), (counts.get(keyOf(finding)) ?? 0) + 1);
  return counts;
}

// The value that all have, or else how many have each.
function fact(shown, key) {
  const counts = [...tally(shown, (finding) => finding[key])];
  return counts.map(([value, count]) => (counts.length > 1 ? `${count} ${value}` : value)).join(", ");
}

function groupView({ id, group, shown }) {
  const first = shown[0];
  const functions = tally(shown, (finding) => (text(finding.function) ? `${finding.path} ${finding.function}` : "")).size;
  const where = functions > 1 ? `in ${functions} functions` : text(first.function) && `in \`${text(first.function)}\``;
  const facts = [where, group.rule, fact(shown, "level"), `${fact(shown, "priority")} priority`];
  if (shown.some(({ origin }) => origin !== "source")) facts.push(fact(shown, "origin"));
  if (shown.length > 1) facts.push(counted(shown.length, "finding"));
  const others = shown.some(({ message }) => message !== first.message) ? `, and ${shown.length - 1} more in its function` : "";
  const title = text(group.cause) ?? first.message + others;
  const about = element("span", "about", placeOf(group.definition ?? first.source), ...prose(` · ${facts.filter(Boolean).join(" · ")}`));
  const member = (finding) => {
    const name = functions > 1 && text(finding.function) ? prose(` in \`${text(finding.function)}\``) : [];
    const summary = [...prose(finding.message), element("span", "about", placeOf(finding.source), ...name)];
    return folded(finding.id, "finding", summary, () => findingBody(finding));
  };
  return folded(id, `group ${first.priority}`, [...prose(title), about], () => {
    if (group.definition) return [code(group.definition), ...paged(shown, member)];
    return shown.length === 1 ? findingBody(first) : paged(shown, member);
  });
}

function chart(id, shown, nameOf, onChoice, mostRows = CHART_ROWS) {
  const tallies = new Map();
  for (const finding of shown) {
    const name = nameOf(finding);
    if (!tallies.has(name)) tallies.set(name, { name, total: 0, high: 0, normal: 0, low: 0 });
    tallies.get(name).total += 1;
    tallies.get(name)[finding.priority] += 1;
  }
  const rows = [...tallies.values()].sort((left, right) => right.total - left.total);
  if (rows.length > mostRows) {
    const rest = rows.splice(mostRows - 1);
    const sum = (key) => [key, rest.reduce((total, row) => total + row[key], 0)];
    rows.push({ name: `${rest.length} others`, isRest: true, ...Object.fromEntries(["total", ...PRIORITIES].map(sum)) });
  }
  const longest = rows.reduce((most, row) => Math.max(most, row.total), 0);
  byId(id).replaceChildren(...rows.map((row) => {
    const present = PRIORITIES.filter((priority) => row[priority] > 0);
    const parts = present.map((priority) => {
      const part = element("i", priority);
      part.style.width = `${(100 * row[priority]) / longest}%`;
      return part;
    });
    const cells = [element("span", "name", row.name), element("span", "bar", ...parts), element("span", "number", row.total)];
    const title = `${row.name}: ${present.map((priority) => `${row[priority]} ${priority}`).join(", ")}`;
    const onClick = () => (row.isRest ? chart(id, shown, nameOf, onChoice, Infinity) : onChoice(row.name));
    return Object.assign(button(row.isRest ? "row rest" : "row", onClick, ...cells), { title });
  }));
}

// The directory that holds all of these findings.
function commonDirectory(shown) {
  let common = shown[0]?.path.replace(/[^/]*$/, "") ?? chosen("path");
  for (const { path } of shown) {
    while (!path.startsWith(common)) common = common.replace(/[^/]*\/$/, "");
  }
  return common;
}

// The order of the report, also where a filter leaves only the lesser findings of a group.
function byUrgency(left, right) {
  const rank = ({ shown }) => PRIORITIES.indexOf(shown[0].priority);
  const points = ({ group, shown }) => shown[0].points - group.discount;
  return rank(left) - rank(right) || points(right) - points(left);
}

function render() {
  for (const key of ["search", ...Object.keys(CHOICES)]) {
    const field = byId(key);
    // A link may ask for what this run does not have.
    if (field.options && ![...field.options].some(({ value }) => value === chosen(key))) field.add(new Option(chosen(key), chosen(key)));
    if (field.value !== chosen(key)) field.value = chosen(key);
  }
  const place = chosen("path");
  const words = searchable(chosen("search")).split(" ").filter(Boolean);
  const choices = Object.keys(CHOICES).map((key) => [key, chosen(key)]).filter(([, value]) => value);
  const isShown = (finding) =>
    (/[^/]$/.test(place) ? finding.path === place : finding.path.startsWith(place)) &&
    choices.every(([key, value]) => finding[key] === value) &&
    words.every((word) => finding.words.includes(word));
  const filtered = data.groups.map((group) => ({ id: group.id, group, shown: group.findings.filter(isShown) }));
  const groups = filtered.filter((it) => it.shown.length).sort(byUrgency);
  const shown = groups.flatMap((it) => it.shown);

  const goTo = (path) => choose("path", path);
  const base = commonDirectory(shown);
  const steps = (place.length > base.length ? place : base).match(/[^/]+\/?/g) ?? [];
  const crumb = (step, index) => button("", () => goTo(steps.slice(0, index + 1).join("")), step);
  byId("crumbs").replaceChildren(button("", () => goTo(""), "all/"), ...steps.map(crumb));
  chart("directories", shown, ({ path }) => path.slice(base.length).match(/[^/]*\/?/)[0], (name) => goTo(base + name));
  chart("rules", shown, ({ rule }) => rule, (name) => choose("rule", name));
  const heading = `${counted(shown.length, "finding")} in ${counted(groups.length, "group")}, most urgent first`;
  byId("count").textContent = shown.length ? heading : findings.length ? "No finding matches" : "No findings";
  byId("groups").replaceChildren(...paged(groups, groupView));
}

document.title = `cudacheck: ${data.project}`;
byId("project").textContent = data.project;
byId("totals").textContent = data.totals;
const ran = data.rules.filter((rule) => rule.has_run);
const howMany = ran.length === data.rules.length ? `all ${ran.length}` : `${ran.length} of ${data.rules.length}`;
const paths = data.paths.map((path) => (path === "." ? "the whole tree" : path)).join(", ");
byId("run").querySelector("summary").textContent = `Version ${data.version} ran ${howMany} rules on ${paths}`;
const ruleItem = (rule) => element("li", "", element("b", "", rule.name), " ", ...prose(rule.summary));
byId("run").querySelector("ul").append(...ran.map(ruleItem));
byId("problems").hidden = data.problems.length === 0;
byId("problems").querySelector("summary").textContent = `Not analysed: ${counted(data.problems.length, "place")}`;
byId("problems").querySelector("pre").textContent = data.problems.join("\n");
for (const [key, any] of Object.entries(CHOICES)) {
  const values = key === "priority" ? PRIORITIES : [...new Set(findings.map((finding) => finding[key]))].sort();
  byId(key).append(new Option(any, ""), ...values.map((value) => new Option(value, value)));
}
byId("filters").oninput = ({ target }) => choose(target.id, target.value);
byId("filters").onsubmit = (event) => event.preventDefault();
byId("clear").onclick = () => {
  view = new URLSearchParams();
  render();
  remember();
};
window.onpopstate = followAddress;
followAddress();
[...document.querySelectorAll("#groups details[open]")].at(-1)?.scrollIntoView({ block: "nearest" });
