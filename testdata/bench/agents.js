// The loop benchmark in @openai/agents. Usage: node agents.js BASE_URL
import { Agent, MCPServerStdio, OpenAIProvider, Runner, setTracingDisabled } from "@openai/agents";

setTracingDisabled(true);
const server = new MCPServerStdio({ command: "mcptest", cacheToolsList: true });
await server.connect();
const runner = new Runner({ modelProvider: new OpenAIProvider({ apiKey: "none", baseURL: process.argv[2] }) });
const agent = new Agent({ name: "a", instructions: "Echo.", model: "m", mcpServers: [server] });
const result = await runner.run(agent, "Go.", { maxTurns: 30 });
console.log(result.finalOutput);
await server.close();
