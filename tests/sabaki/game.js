// Plays and analyses as Sabaki does, through its own GTP library, and prints what it saw.
import { Controller, ControllerStateTracker } from "@sabaki/gtp";

const controller = new Controller(process.argv[2], ["gtp", "--visits", "8", "--seed", "1"]);
const tracker = new ControllerStateTracker(controller);
const send = async (name, args = [], listen) => {
  const response = await controller.sendCommand({ name, args }, listen);
  if (response.error) throw new Error(`${name}: ${response.content}`);
  return response.content;
};
controller.start();
for (const name of ["name", "version", "protocol_version", "list_commands"]) await send(name);
const history = [{ name: "set_free_handicap", args: ["D4", "Q16"] }, { name: "play", args: ["W", "Q4"] }];
await tracker.sync({ komi: 0.5, boardsize: [19, 19], history });

const reports = [];
for (const name of ["lz-analyze", "kata-analyze"]) {
  let interruption;
  await send(name, ["B", "5"], ({ line }) => {
    if (!line.startsWith("info") || interruption) return;
    reports.push(line);
    interruption = send("protocol_version");
  });
  await interruption;
}

const moves = [];
while (!/resign$|pass,pass$/.test(moves.join())) {
  const name = moves.length % 2 ? "lz-genmove_analyze" : "kata-genmove_analyze";
  moves.push((await send(name, ["BW"[moves.length % 2], "50"])).match(/^play (\S+)$/m)[1]);
}
console.log(JSON.stringify({ reports, moves, sgf: await send("printsgf"), tracked: tracker.state.history.length }));
await controller.stop();
