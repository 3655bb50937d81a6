"use strict";
// All that comes from the report enters the page as a text node, never as markup.

const PAGE_SIZE = 50;
const CHART_ROWS = 10;
const PRIORITIES = ["high", "normal", "low"];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const text = (index) => data.texts[index];
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const findings = [];
for (const group of data.groups) {
  for (const finding of group.findings) {
    const [path, line, message] = finding.source;
    Object.assign(finding, { rule: group.rule, path: text(path), line, message: text(message) });
    finding.fixable = finding.fixed ? "with a fix" : "without a fix";
    finding.words = [finding.path, text(finding.function), finding.message, text(group.title)].join("\n").toLowerCase();
    findings.push(finding);
  }
}

// The chosen directory, with its last slash, or file.
let place = "";
const CHOICES = { priority: "Any priority", rule: "Any rule", origin: "Any origin", level: "Any level", fixable: "Fix or none" };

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
function folded(className, summary, body) {
  const details = element("details", className, element("summary", "", ...summary));
  details.addEventListener("toggle", () => details.append(element("div", "", ...body())), { once: true });
  return details;
}

function paged(items, render, start = 0) {
  const nodes = items.slice(start, start + PAGE_SIZE).map(render);
  const left = items.length - start - nodes.length;
  const showMore = (event) => event.currentTarget.replaceWith(...paged(items, render, start + PAGE_SIZE));
  return left > 0 ? [...nodes, button("more", showMore, `Show more (${left} left)`)] : nodes;
}

const placeOf = ([path, line]) => element("span", "place", `${text(path)}:${line}`);

function code([, line, , above, marked, below]) {
  const [before, mark, after] = marked.map(text);
  const whole = (index) => [text(index)];
  const lines = [...above.map(whole), [before, element("mark", "", mark), after], ...below.map(whole)];
  const numbered = (parts, index) => [element("span", "number", line - above.length + index), ...parts, "\n"];
  return element("pre", "code", ...lines.flatMap(numbered));
}

function findingBody(finding) {
  const body = [code(finding.source)];
  body.push(element("p", "about", `${finding.level}, ${finding.priority} priority: ${text(finding.reason)}`));
  if (finding.trace.length > 1) {
    const step = (snippet) => element("li", "", ...prose(text(snippet[2])), " ", element("span", "about", placeOf(snippet)), code(snippet));
    body.push(element("h3", "", "The failing path"), element("ol", "", ...finding.trace.map(step)));
  }
  body.push(element("h3", "", "What to do"), element("p", "", ...prose(text(finding.help))));
  body.push(element("h3", "", finding.fixed ? "Fix" : "No fix"), element("p", "", ...prose(text(finding.fix))));
  if (finding.fixed) body.push(element("pre", "code added", finding.fixed.map(text).join("\n")));
  return body;
}

function groupView({ group, shown }) {
  const first = shown[0];
  const facts = [group.rule, `${first.priority} priority`];
  if (first.origin !== "source") facts.push(first.origin);
  if (shown.length > 1) facts.push(counted(shown.length, "finding"));
  const title = group.cause ? text(group.title) : first.message;
  const about = element("span", "about", placeOf(group.cause ?? first.source), ` · ${facts.join(" · ")}`);
  const member = (finding) => folded("finding", [placeOf(finding.source), " ", ...prose(finding.message)], () => findingBody(finding));
  return folded(`group ${first.priority}`, [...prose(title), about], () => {
    if (group.cause) return [code(group.cause), ...paged(shown, member)];
    return shown.length === 1 ? findingBody(first) : paged(shown, member);
  });
}

function chart(id, shown, nameOf, choose) {
  const tallies = new Map();
  for (const finding of shown) {
    const name = nameOf(finding);
    if (!tallies.has(name)) tallies.set(name, { name, total: 0, high: 0, normal: 0, low: 0 });
    tallies.get(name).total += 1;
    tallies.get(name)[finding.priority] += 1;
  }
  const rows = [...tallies.values()].sort((left, right) => right.total - left.total);
  if (rows.length > CHART_ROWS) {
    const rest = rows.splice(CHART_ROWS - 1);
    const sum = (key) => [key, rest.reduce((total, row) => total + row[key], 0)];
    rows.push({ name: `${rest.length} others`, isRest: true, ...Object.fromEntries(["total", ...PRIORITIES].map(sum)) });
  }
  const longest = Math.max(...rows.map((row) => row.total));
  byId(id).replaceChildren(...rows.map((row) => {
    const present = PRIORITIES.filter((priority) => row[priority] > 0);
    const parts = present.map((priority) => {
      const part = element("i", priority);
      part.style.width = `${(100 * row[priority]) / longest}%`;
      return part;
    });
    const cells = [element("span", "name", row.name), element("span", "bar", ...parts), element("span", "number", row.total)];
    const title = `${row.name}: ${present.map((priority) => `${row[priority]} ${priority}`).join(", ")}`;
    return Object.assign(button("row", () => choose(row.name), ...cells), { title, disabled: Boolean(row.isRest) });
  }));
}

// The directory that holds all of these findings.
function commonDirectory(shown) {
  let common = shown[0]?.path.replace(/[^/]*$/, "") ?? place;
  for (const { path } of shown) {
    while (!path.startsWith(common)) common = common.replace(/[^/]*\/$/, "");
  }
  return common;
}

function goTo(path) {
  place = path;
  render();
}

function render() {
  const words = byId("search").value.toLowerCase().split(" ").filter(Boolean);
  const chosen = Object.keys(CHOICES).map((key) => [key, byId(key).value]).filter(([, value]) => value);
  const isShown = (finding) =>
    (/[^/]$/.test(place) ? finding.path === place : finding.path.startsWith(place)) &&
    chosen.every(([key, value]) => finding[key] === value) &&
    words.every((word) => finding.words.includes(word));
  const groups = data.groups.map((group) => ({ group, shown: group.findings.filter(isShown) })).filter((it) => it.shown.length);
  const shown = groups.flatMap((it) => it.shown);

  const base = commonDirectory(shown);
  const steps = (place.length > base.length ? place : base).match(/[^/]+\/?/g) ?? [];
  const crumb = (step, index) => button("", () => goTo(steps.slice(0, index + 1).join("")), step);
  byId("crumbs").replaceChildren(button("", () => goTo(""), "all/"), ...steps.map(crumb));
  chart("directories", shown, ({ path }) => path.slice(base.length).match(/[^/]*\/?/)[0], (name) => goTo(base + name));
  chart("rules", shown, ({ rule }) => rule, (name) => {
    byId("rule").value = name;
    render();
  });
  const heading = `${counted(shown.length, "finding")} in ${counted(groups.length, "group")}, most urgent first`;
  byId("count").textContent = shown.length ? heading : findings.length ? "No finding matches" : "No findings";
  byId("groups").replaceChildren(...paged(groups, groupView));
}

document.title = `cudacheck: ${data.project}`;
byId("project").textContent = data.project;
byId("totals").textContent = data.totals;
byId("problems").hidden = data.problems.length === 0;
byId("problems").querySelector("summary").textContent = `Not analysed: ${counted(data.problems.length, "place")}`;
byId("problems").querySelector("pre").textContent = data.problems.join("\n");
for (const [key, any] of Object.entries(CHOICES)) {
  const values = key === "priority" ? PRIORITIES : [...new Set(findings.map((finding) => finding[key]))].sort();
  byId(key).append(new Option(any, ""), ...values.map((value) => new Option(value, value)));
}
byId("filters").oninput = render;
byId("filters").onsubmit = (event) => event.preventDefault();
// The fields are reset only after this event.
byId("filters").onreset = () => setTimeout(goTo, 0, "");
render();
