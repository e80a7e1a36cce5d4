// Draws the profile. Whatever comes from it is set as text, never as markup.
"use strict";
const byId = (id) => document.getElementById(id);
const [report, summary, functions, hot, packedNodes, focusEntries, areas, timeline, moments, duration] =
  JSON.parse(byId("data").textContent);
const details = new Map(focusEntries);
const COLOURS = ["#4a5", "#ec3", "#8cd", "#48d", "#a7d", "#f93", "#e55", "#a98", "#4a5", "#48d"];
const MOMENT_COLOURS = { optimized: "#4a5", deopt: "#e55", invalidated: "#a7d", collection: "#f93" };
const MOST_ROWS = 300;
const DEEPEST = 500;
const ROW_HEIGHT = 18;

// Each node is followed by its subtrees.
const nodes = packedNodes.map(([id, parent, own, total]) => ({ id, parent, own, total, children: [] }));
nodes.forEach((node, index) => {
  node.parent = index ? nodes[node.parent] : null;
  node.parent?.children.push(node);
});

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) made.append(child);
  return made;
}

const percent = (count) => `${((100 * count) / (report.samples || 1)).toFixed(1)}%`;
const share = (count) => (count ? percent(count) : "");
const place = (it) => (it.line ? `${it.file.split("/").pop()}:${it.line}` : "");
const label = (id) => `${functions[id].name} ${place(functions[id])}`.trim();
const link = (id) => element("button", { className: "link", onclick: () => showFocus(id) }, functions[id].name);
const matches = (id) => label(id).toLowerCase().includes(byId("search").value.toLowerCase());

// The first `numbers` columns are aligned right. A row's `heat` tints it.
function table(titles, numbers, rows) {
  if (!rows.length) return element("div", { className: "dim" }, "None.");
  const cells = (tag, texts) => texts.map((text, at) => element(tag, { className: at < numbers ? "number" : "" }, text));
  const hottest = rows.reduce((most, row) => Math.max(most, row.heat ?? 0), 1);
  const body = rows.map(({ texts, heat = 0, gap }) => {
    const row = element("tr", { className: gap ? "gap" : "" }, cells("td", texts));
    row.style.background = `rgba(255, 90, 40, ${(0.45 * heat) / hottest})`;
    return row;
  });
  return element("table", {}, element("tr", {}, cells("th", titles)), body);
}

function showFindings() {
  const findings = report.findings.map((it) =>
    element(
      "div",
      { className: "finding" },
      element("b", {}, `About ${percent(it.cost)}: ${it.kind} at ${place(it)}:${it.column}`),
      element("code", {}, it.text),
      element("div", {}, it.cause),
      it.details.map((text) => element("code", { className: "dim" }, text)),
      element("div", {}, `Change: ${it.advice}`),
    ),
  );
  byId("findings").append(...(findings.length ? findings : ["None."]));
}

function showTimeline() {
  const millis = (micros) => `${(micros / 1000).toFixed(1)} ms`;
  const tallest = Math.max(1, ...timeline.map((part) => part.reduce((a, b) => a + b)));
  timeline.forEach((part, at) => {
    const bars = part.map((count, area) =>
      element("div", { style: `height: ${(100 * count) / tallest}%; background: ${COLOURS[area]}` }),
    );
    byId("timeline").append(element("div", { title: millis((duration * at) / timeline.length) }, bars));
  });
  for (const [kind, colour] of Object.entries(MOMENT_COLOURS)) {
    const ofKind = moments.filter((moment) => moment.kind === kind);
    // Those that would be drawn on top of each other share a mark.
    const marks = new Map();
    for (const moment of ofKind) {
      const left = Math.floor((399 * moment.time) / duration) / 4;
      if (!marks.has(left)) marks.set(left, []);
      marks.get(left).push(`${millis(moment.time)} ${kind} ${moment.text}`);
    }
    const mark = ([left, texts]) =>
      element("i", { title: texts.slice(0, 20).join("\n"), style: `left: ${left}%; background: ${colour}` });
    if (ofKind.length) byId("moments").append(element("div", {}, [...marks].map(mark), `${kind} (${ofKind.length})`));
  }
  const keys = areas.map((name, area) => element("span", { style: `border-color: ${COLOURS[area]}` }, name));
  const isUsed = (_, area) => timeline.some((part) => part[area]);
  byId("legend").append(...keys.filter(isUsed), `0 to ${millis(duration)}`);
}

let zoomed = nodes[0];

function showFlames() {
  const callers = [];
  for (let node = zoomed.parent; node && callers.length < 20; node = node.parent) callers.unshift(node);
  const pending = callers.map((node, row) => ({ node, row, left: 0, width: 100, isCaller: true }));
  pending.push({ node: zoomed, row: callers.length, left: 0, width: 100 });
  const flames = document.createDocumentFragment();
  let rows = 0;
  for (const { node, row, left, width, isCaller } of pending) {
    const { name, line } = functions[node.id];
    const hue = (line ? 15 : 195) + ((node.id * 17) % 35);
    const properties = {
      className: byId("search").value && matches(node.id) ? "match" : "",
      title: `${label(node.id)}\n${node.total} samples, ${percent(node.total)}`,
      style: `top: ${row * ROW_HEIGHT}px; left: ${left}%; width: ${width}%; background: hsl(${hue} 85% ${isCaller ? 86 : 70}%)`,
      onclick: () => zoom(node),
    };
    flames.append(element("div", properties, name));
    rows = Math.max(rows, row + 1);
    let next = left;
    for (const child of isCaller || row >= DEEPEST ? [] : node.children) {
      const width = (100 * child.total) / zoomed.total;
      if (width >= 0.1) pending.push({ node: child, row: row + 1, left: next, width });
      next += width;
    }
  }
  byId("flame").style.height = `${rows * ROW_HEIGHT}px`;
  byId("flame").replaceChildren(flames);
}

function zoom(node) {
  zoomed = node;
  showFlames();
  if (node.parent) showFocus(node.id);
}

// Children are made when a branch is opened. The heaviest path starts open.
function branch(node, depth) {
  const counts = `${percent(node.total).padStart(6)} ${share(node.own).padStart(6)} `;
  const heading = element("summary", { title: "total, self" }, counts, link(node.id), ` ${place(functions[node.id])}`);
  const made = element("details", { className: node.children.length ? "" : "leaf" }, heading);
  made.ontoggle = () => {
    made.ontoggle = null;
    for (const child of node.children) made.append(branch(child, depth + 1));
  };
  made.open = depth < 16 && node.total > report.samples / 4;
  return made;
}

function showFocus(id) {
  const parts = [element("h2", {}, label(id))];
  const add = (title, content) => parts.push(element("h3", {}, title), element("div", { className: "scroll" }, content));
  const detail = details.get(id);
  if (detail) {
    const call = ([id, total]) => ({ texts: [percent(total), link(id), place(functions[id])] });
    add("Callers", table(["total", "function", "where"], 1, detail.callers.map(call)));
    add("Callees", table(["total", "function", "where"], 1, detail.callees.map(call)));
    const lines = detail.source.map((it, at) => ({
      texts: [share(it.self), share(it.total), it.line, it.text],
      heat: it.total,
      gap: at > 0 && detail.source[at - 1].line !== it.line - 1,
    }));
    add("Source", table(["self", "total", "line", "source"], 3, lines));
    for (const code of detail.code) {
      const rows = code.instructions.map((it) => ({
        texts: [share(it.self), it.offset.toString(16), it.text, it.comment],
        heat: it.self,
        gap: it.gap,
      }));
      add(`${percent(code.self)} in ${code.name}`, table(["self", "offset", "instruction", "source"], 2, rows));
    }
  } else {
    parts.push("Only the hottest functions are in this page. `hotstep report --function` shows any other.");
  }
  byId("focus").replaceChildren(...parts);
}

function search() {
  const rows = hot.filter(([id]) => matches(id)).slice(0, MOST_ROWS);
  const row = ([id, own, total]) => ({ texts: [percent(own), percent(total), link(id), place(functions[id])], heat: own });
  byId("hot").replaceChildren(table(["self", "total", "function", "where"], 2, rows.map(row)));
  const found = functions.map((_, id) => matches(id));
  let matched = 0;
  for (const node of nodes) {
    node.inMatch = node.parent?.inMatch || found[node.id];
    if (node.inMatch) matched += node.own;
  }
  byId("matched").textContent = byId("search").value ? `${percent(matched)} of samples` : "";
  showFlames();
}

byId("command").textContent = document.title = `Profile of ${report.command.join(" ")}`;
byId("summary").append(...summary.map((text) => element("div", {}, text)));
byId("tree").append(branch(nodes[0], 0));
const expressionRow = (it) => ({ texts: [percent(it.self), `${place(it)}:${it.column}`, it.text], heat: it.self });
byId("expressions").append(table(["self", "where", "expression"], 1, report.expressions.slice(0, MOST_ROWS).map(expressionRow)));
const deoptRow = (it) => ({ texts: [it.count, it.reason, it.function, `${place(it)}:${it.column}`] });
byId("deopts").append(table(["count", "reason", "function", "where"], 1, report.deopts.slice(0, MOST_ROWS).map(deoptRow)));
byId("search").oninput = search;
byId("reset").onclick = () => zoom(nodes[0]);
showFindings();
showTimeline();
search();
if (hot.length) showFocus((hot.find(([id]) => functions[id].line && details.has(id)) ?? hot[0])[0]);
