// Adds an entry to a ledger and writes a report, with three defects unless it is "careful".
const fs = require("fs");

async function readEntries() {
  try {
    return await fs.promises.readFile("entries", "utf8"); // swallowed
  } catch {
    return "";
  }
}

function replace(name, text) {
  fs.writeFileSync(`${name}.new`, text, { flush: true });
  const fd = fs.openSync(`${name}.new`, "r");
  fs.fsyncSync(fd);
  fs.closeSync(fd);
  fs.renameSync(`${name}.new`, name);
}

async function careless() {
  const entries = (await readEntries()) + "new\n";
  fs.writeFileSync("entries", entries); // truncates
  fs.writeFile("report", `${entries.length} bytes\n`, () => {}); // unchecked
}

if (process.argv[2] === "careful") {
  const entries = fs.readFileSync("entries", "utf8") + "new\n";
  replace("entries", entries);
  replace("report", `${entries.length} bytes\n`);
} else {
  careless();
}
