// Lists and calls every tool with the official MCP client. Prints each check's result as JSON.
const sdk = `${process.argv[2]}/dist/esm/client`;
const { Client } = await import(`${sdk}/index.js`);
const { StdioClientTransport } = await import(`${sdk}/stdio.js`);

const task = "SHOP-1";
/** @type {[tool: string, args: object, expected: string][]} */
const calls = [
  ["status", {}, "workflow finish SHOP-1"],
  ["context", { task }, "Give the cart a total"],
  ["board", { card: task }, "DOING"],
  ["map", { question: "find", subject: "Cart" }, "src/Cart.php"],
  ["note", { task, kind: "decision", title: "Sum in cents" }, "decisions.md"],
  ["validate", { task }, "passed"],
  ["record_finding", { task, observation: "A cent was lost", conclusion: "Floats lose cents", files: ["src/Cart.php:2"] }, "finding."],
  ["findings", {}, "A cent was lost"],
  ["finish", { task, learning: "findings_recorded" }, "SHOP-1 is done"],
  ["plan", { task: "SHOP-2", goal: "Add tax", scope: ["lib"], validation: ["true"] }, "revision 1 is a candidate"],
  ["amend", { task: "SHOP-2", add_scope: ["tests"] }, "revision 2 is a candidate"],
];

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: "agent-loop", args: ["mcp"] }));
const listed = (await client.listTools()).tools.map((tool) => tool.name);
const checks = { "the listed tools are those called": `${listed.sort()}` === `${calls.map(([name]) => name).sort()}` };
for (const [name, args, expected] of calls) {
  const { isError, content } = await client.callTool({ name, arguments: args });
  const passed = !isError && content[0].text.includes(expected);
  checks[passed ? name : `${name}: ${content[0].text}`] = passed;
}
await client.close();
console.log(JSON.stringify(checks));
