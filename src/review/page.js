"use strict";
const byId = (id) => document.getElementById(id);
const { report } = JSON.parse(byId("data").textContent);
const { turns, size } = report;
const last = turns.length - 1;
const LETTERS = "ABCDEFGHJKLMNOPQRST";
const NAMES = { B: "Black", W: "White" };
const LEGENDS = {
  choices: "Blue is hayago's move and green its others, with the mover's win rate. The red ring is the move played.",
  policy: "What the network expects before any reading, in percent.",
  ownership: "Who is likely to own each point at the end.",
  plain: "Arrow keys step through the game; N and P go to the next and previous mistake.",
};
const state = { turn: 0, view: "choices", variation: null };

// Strings among the children become text nodes, so nothing from the game's file is ever parsed.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const score = (lead) => `${lead >= 0 ? "B" : "W"}+${Math.abs(lead).toFixed(1)}`;
const forMover = (turn, winrate) => (turn.mover === "B" ? winrate : 1 - winrate);
const stone = (color) => html("span", { class: `stone ${NAMES[color].toLowerCase()}`, title: NAMES[color] });
const place = (vertex) =>
  !vertex || vertex === "pass" ? null : [LETTERS.indexOf(vertex[0]), size - Number(vertex.slice(1))];
const placeOf = (index) => [index % size, Math.floor(index / size)];

const disc = ([cx, cy], r, paint) => svg("circle", { cx, cy, r, ...paint });
const ring = (at, r, stroke) => disc(at, r, { fill: "none", stroke, "stroke-width": 0.09 });
const square = ([x, y], side, fill, opacity) =>
  svg("rect", { x: x - side / 2, y: y - side / 2, width: side, height: side, fill, opacity });
const label = ([x, y], words, fill, height = 0.48) =>
  svg("text", { x, y: y + 0.35 * height, fill, "font-size": height, "pointer-events": "none" }, words);
const stoneAt = (at, isBlack) =>
  disc(at, 0.475, { class: "piece", fill: isBlack ? "#141414" : "#fafafa", stroke: "#333", "stroke-width": 0.03 });

function* grid() {
  const lines = [...Array(size).keys()];
  const d = lines.map((at) => `M0 ${at}H${size - 1}M${at} 0V${size - 1}`).join("");
  yield svg("path", { d, stroke: "#5a4520", "stroke-width": 0.035 });
  for (const at of lines) {
    yield label([at, -0.85], LETTERS[at], "#5a4520", 0.4);
    yield label([-0.85, at], size - at, "#5a4520", 0.4);
  }
  const edge = size > 12 ? 3 : 2;
  const stars = size < 7 ? [] : [edge, size - 1 - edge, ...(size > 13 && size % 2 ? [(size - 1) / 2] : [])];
  for (const x of stars) for (const y of stars) yield disc([x, y], 0.1, { fill: "#5a4520" });
}

const OVERLAYS = {
  *choices(turn) {
    for (const [order, choice] of turn.choices.entries()) {
      const at = place(choice.variation[0]);
      if (!at) continue;
      const opacity = 0.45 + 0.55 * Math.sqrt(choice.visits / turn.choices[0].visits);
      const mark = disc(at, 0.46, { fill: order ? "#1d8a55" : "var(--best)", opacity, cursor: "pointer" });
      mark.onclick = (event) => (event.stopPropagation(), show({ variation: choice.variation }));
      yield mark;
      yield label(at, Math.round(100 * forMover(turn, choice.winrate)), "#fff");
    }
    if (place(turn.played)) yield ring(place(turn.played), 0.47, "var(--bad)");
  },
  *policy(turn) {
    const top = Math.max(...turn.policy);
    for (const [index, share] of turn.policy.entries()) {
      const strength = Math.sqrt(share / top);
      if (share > 1) yield square(placeOf(index), 1, "#c81e3c", 0.85 * strength);
      if (share >= 10) yield label(placeOf(index), Math.round(share / 10), strength > 0.6 ? "#fff" : "#111");
    }
  },
  *ownership(turn) {
    for (const [index, owner] of turn.ownership.entries()) {
      yield square(placeOf(index), 0.055 * Math.abs(owner), owner > 0 ? "#141414" : "#fafafa", 0.9);
    }
  },
  *plain() {},
};

function* numbered(turn, variation) {
  for (const [index, vertex] of variation.entries()) {
    const isBlack = (turn.mover === "B") === (index % 2 === 0);
    if (!place(vertex) || variation.indexOf(vertex) < index) continue;
    yield stoneAt(place(vertex), isBlack);
    yield label(place(vertex), index + 1, isBlack ? "#fff" : "#111", 0.55);
  }
  if (place(turn.played) && turn.played !== variation[0]) yield ring(place(turn.played), 0.47, "var(--bad)");
}

function drawBoard(turn) {
  const stones = [...turn.board].flatMap((mark, index) => (mark === "." ? [] : stoneAt(placeOf(index), mark === "X")));
  const before = turns[state.turn - 1];
  const latest = place(before?.played) ? [ring(place(before.played), 0.24, before.mover === "B" ? "#fff" : "#111")] : [];
  const overlay = state.variation ? numbered(turn, state.variation) : OVERLAYS[state.view](turn);
  byId("board").replaceChildren(...grid(), ...stones, ...latest, ...overlay);
}

// Black's side is above the middle line, and White's below.
function drawGraph(id, height, [top, bottom], marks) {
  const { width, height: pixels } = byId(id).getBoundingClientRect();
  const x = (turn) => (turn / Math.max(last, 1)) * width;
  const y = (turn) => (pixels / 2) * (1 - height(turns[turn]));
  const area = (clamp) => {
    const points = turns.map((_, turn) => `${x(turn)} ${clamp(y(turn), pixels / 2)}`);
    return `M0 ${pixels / 2}L${points.join("L")}L${width} ${pixels / 2}`;
  };
  byId(id).replaceChildren(
    svg("path", { d: area(Math.min), fill: "#2a2a2c" }),
    svg("path", { d: area(Math.max), fill: "#fff" }),
    svg("text", { x: 4, y: 12, fill: "#555" }, top),
    svg("text", { x: 4, y: pixels - 4, fill: "#555" }, bottom),
    ...marks.map(([turn, fill]) => disc([x(turn), y(turn)], 3.5, { fill, stroke: "#fff" })),
    svg("path", { d: `M${x(state.turn)} 0V${pixels}`, stroke: "var(--best)", "stroke-width": 2 }),
  );
}

function drawTable(id, headings, rows) {
  const row = ({ cells, isLit, pick }) => {
    const element = html("tr", { tabindex: 0, class: isLit ? "lit" : "" }, ...cells.map((cell) => html("td", {}, ...[cell].flat())));
    element.onclick = pick;
    element.onkeydown = (event) => event.key === "Enter" && pick();
    return element;
  };
  const head = html("thead", {}, html("tr", {}, ...headings.map((words) => html("th", {}, words))));
  byId(id).replaceChildren(...(rows.length ? [head, html("tbody", {}, ...rows.map(row))] : [html("caption", { class: "quiet" }, "None.")]));
}

function drawGaps(id, gaps, headings, cells) {
  const row = (gap) => {
    const turn = turns[gap.turn];
    const pick = () => {
      show({ turn: gap.turn, variation: turn.choices[0].variation });
      byId("board").scrollIntoView({ block: "nearest" });
    };
    return { cells: [[stone(turn.mover), `${gap.turn + 1}`], ...cells(turn, gap)], isLit: gap.turn === state.turn, pick };
  };
  drawTable(id, ["Move", ...headings], gaps.map(row));
}

function verdict(turn) {
  if (!turn.played) return "The record ends here.";
  const played = `Move ${state.turn + 1}: ${NAMES[turn.mover]} ${turn.played === "pass" ? "passes" : `plays ${turn.played}`}`;
  const best = turn.choices[0]?.variation[0];
  if (!best || best === turn.played) return best ? `${played}, as hayago would.` : `${played}.`;
  const [before, after] = [turn, turns[state.turn + 1]].map(({ winrate }) => percent(forMover(turn, winrate), 0));
  return `${played}, going from ${before} to ${after}. hayago would play ${best}.`;
}

function show(change) {
  Object.assign(state, { variation: null }, change);
  state.turn = Math.min(Math.max(state.turn, 0), last);
  const turn = turns[state.turn];
  drawBoard(turn);
  const most = 10 * Math.ceil(Math.max(1, ...turns.map(({ lead }) => Math.abs(lead))) / 10);
  const mistakes = report.mistakes.map((gap) => [gap.turn + 1, "var(--bad)"]);
  const blindSpots = report.blind_spots.map((gap) => [gap.turn, "var(--blind)"]);
  drawGraph("winrate", ({ winrate }) => 2 * winrate - 1, ["Black", "White"], [...blindSpots, ...mistakes]);
  drawGraph("lead", ({ lead }) => lead / most, [`B+${most}`, `W+${most}`], mistakes);
  byId("number").value = `${state.turn} / ${last}`;
  byId("winrate-now").value = `Black ${percent(turn.winrate)}, White ${percent(1 - turn.winrate)}`;
  byId("lead-now").value = score(turn.lead);
  byId("verdict").replaceChildren(stone(turn.mover), verdict(turn));
  byId("legend").textContent = state.variation ? "hayago's variation; the red ring is the move played. Click the board to go back." : LEGENDS[state.view];
  byId("comment").textContent = report.comments.filter(([at]) => at === state.turn).map(([, words]) => words).join("\n");
  for (const button of document.querySelectorAll("[data-view]")) button.ariaPressed = button.dataset.view === state.view;
  drawTable("choices", ["Choice", `${NAMES[turn.mover]} wins`, "Score", "Visits", "Instinct"], turn.choices.map((choice) => ({
    cells: [
      choice.variation[0] + (choice.variation[0] === turn.played ? " (played)" : ""),
      percent(forMover(turn, choice.winrate)), score(choice.lead), `${choice.visits}`, percent(choice.prior),
    ],
    isLit: choice.variation === state.variation,
    pick: () => show({ variation: choice.variation === state.variation ? null : choice.variation }),
  })));
  drawGaps("mistakes", report.mistakes, ["Played", "Better", "Win rate lost", "Points"], (at, gap) =>
    [at.played, at.choices[0].variation[0], percent(gap.winrate), gap.points.toFixed(1)]);
  const guess = ({ variation, prior }) => `${variation[0]} (${percent(prior, 0)})`;
  drawGaps("blind-spots", report.blind_spots, ["Instinct", "Search", "Gain", "Played"], (at, gap) =>
    [guess(at.instinct), guess(at.choices[0]), percent(gap.winrate), at.played ?? ""]);
}

function jumpToMistake(direction) {
  const ahead = report.mistakes.map((gap) => direction * (gap.turn - state.turn)).filter((distance) => distance > 0);
  if (ahead.length) show({ turn: state.turn + direction * Math.min(...ahead) });
}

const STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -10, ArrowDown: 10, Home: -last, End: last };
addEventListener("keydown", (event) => {
  const view = Object.keys(OVERLAYS)[event.key - 1];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in STEPS) show({ turn: state.turn + STEPS[event.key] });
  else if (view) show({ view });
  else if (event.key === "n" || event.key === "p") jumpToMistake(event.key === "n" ? 1 : -1);
  else if (event.key === "Escape") show({});
  else return;
  event.preventDefault();
});
addEventListener("resize", () => show({ variation: state.variation }));
for (const button of document.querySelectorAll("nav button")) {
  const { step, view } = button.dataset;
  button.onclick = () => show(view ? { view } : { turn: state.turn + Number(step) });
}
for (const graph of document.querySelectorAll(".graph")) {
  graph.onpointerdown = graph.onpointermove = (event) => {
    const { left, width } = graph.getBoundingClientRect();
    if (event.buttons) show({ turn: Math.round(((event.clientX - left) / width) * last) });
  };
}
byId("board").onclick = () => show({});

const details = Object.fromEntries(report.details);
const player = (name, rank, otherwise) => `${name || otherwise} ${rank ?? ""}`.trim();
byId("black").textContent = player(report.black, details.BR, "Black");
byId("white").textContent = player(report.white, details.WR, "White");
document.title = `${byId("black").textContent} against ${byId("white").textContent}`;
byId("details").textContent = [details.EV, details.DT, `${details.RU} rules`, `komi ${details.KM}`, details.RE && `result ${details.RE}`]
  .filter(Boolean).join(" · ");
byId("method").textContent =
  `By hayago, at ${report.visits} visits a position. In the graphs, red marks a mistake and purple a blind spot. ` +
  "Its embedded network is far weaker than a professional: read a strong player's mistake as a move that it did not understand.";
byId("board").setAttribute("viewBox", `-1.3 -1.3 ${size + 1.1} ${size + 1.1}`);
show({ turn: Number(location.hash.slice(1)) || 0 });
