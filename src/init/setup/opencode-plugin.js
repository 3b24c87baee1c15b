// Lets agent-loop brief the agent and check each tool call. `agent-loop init setup` wrote this.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

// The launcher is there if Composer installs agent-loop.
const launcher = fileURLToPath(new URL("../../.agent-loop/bin/agent-loop", import.meta.url));
const program = existsSync(launcher) ? launcher : "agent-loop";

export const AgentLoop = async ({ directory }) => {
  const ask = (event, payload) => {
    const input = JSON.stringify({ cwd: directory, ...payload });
    const run = spawnSync(program, ["hook", "opencode", event], { input, encoding: "utf8" });
    if (run.status !== 0) return { failure: `agent-loop: ${run.error?.message ?? run.stderr}` };
    return run.stdout ? JSON.parse(run.stdout) : {};
  };
  const contexts = new Map();
  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!contexts.has(sessionID)) contexts.set(sessionID, ask("session-start", {}));
      const { additionalContext } = contexts.get(sessionID);
      if (additionalContext) output.system.push(additionalContext);
    },
    "tool.execute.before": async (input, output) => {
      const { failure, reason } = ask("pre-tool", { input, output });
      if (failure ?? reason) throw new Error(failure ?? reason);
    },
  };
};
