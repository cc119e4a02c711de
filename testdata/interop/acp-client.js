// Plays an editor with the official client, against the agt on PATH and the project in the working folder.
// TestInteropACP has the model's script. Every line that agt writes is checked against the protocol's schema.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { PassThrough, Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import Ajv from "ajv/dist/2020.js";

const schema = createRequire(import.meta.url)("@agentclientprotocol/sdk/schema/v1/schema.json");
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, "acp");
const { agent: toAgent, client: toClient } = acp.methods;
const cwd = process.cwd();
let checked = 0;

function conform(method, isResponse, value) {
  const describes = ([name, type]) => type["x-method"] === method && name.endsWith("Response") === isResponse;
  const [name] = Object.entries(schema.$defs).find(describes);
  assert(ajv.validate(`acp#/$defs/${name}`, value), `${name}: ${ajv.errorsText()}\n${JSON.stringify(value)}`);
  checked++;
}

// withAgt starts agt outside the project, as an editor may, and gives work an editor that is connected to it.
async function withAgt(work) {
  const args = ["serve", "acp", "--agent", "coder", "--allow", "workspace_write", "--trust"];
  const child = spawn("agt", args, { cwd: tmpdir(), stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const sent = new PassThrough();
  sent.pipe(child.stdin);
  const methods = new Map();
  createInterface({ input: sent }).on("line", (line) => {
    const { id, method } = JSON.parse(line);
    if (method) methods.set(id, method);
  });
  createInterface({ input: child.stdout }).on("line", (line) => {
    const { id, method, params, result } = JSON.parse(line);
    if (method) conform(method, false, params);
    if (result) conform(methods.get(id), true, result);
  });

  const editor = { child, updates: [] };
  editor.text = (kind) => editor.updates.filter((u) => u.sessionUpdate === kind).map((u) => u.content.text).join("|");
  const stream = acp.ndJsonStream(Writable.toWeb(sent), Readable.toWeb(child.stdout.pipe(new PassThrough())));
  await acp
    .client({ name: "interop" })
    .onNotification(toClient.session.update, ({ params }) => void editor.updates.push(params.update))
    .onRequest(toClient.session.requestPermission, ({ params }) => editor.onPermission(params))
    .onRequest(toClient.elicitation.create, ({ params }) => editor.onForm(params))
    .connectWith(stream, async (connection) => {
      editor.connection = connection;
      editor.say = async (sessionId, text) => {
        editor.updates = [];
        const { stopReason } = await connection.request(toAgent.session.prompt, { sessionId, prompt: [{ type: "text", text }] });
        return stopReason;
      };
      const clientCapabilities = { elicitation: { form: {} } };
      const hello = await connection.request(toAgent.initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities });
      assert.equal(hello.protocolVersion, acp.PROTOCOL_VERSION);
      await work(editor, connection);
    });
  child.stdin.end();
  return exited;
}

function pick(request, kind) {
  return { outcome: { outcome: "selected", optionId: request.options.find((option) => option.kind === kind).optionId } };
}

let sessionId;
const killed = withAgt(async (editor, connection) => {
  const mcpServers = [{ name: "files", command: "/no/such/server", args: [], env: [] }];
  ({ sessionId } = await connection.request(toAgent.session.new, { cwd, mcpServers }));

  editor.onPermission = (request) => {
    assert.deepEqual(request.toolCall.content, [{ type: "diff", path: `${cwd}/a.txt`, oldText: "one\n", newText: "two\n" }]);
    return pick(request, "allow_once");
  };
  editor.onForm = (form) => ({ action: "accept", content: { choice: form.requestedSchema.properties.choice.enum[1] } });
  assert.equal(await editor.say(sessionId, "edit"), "end_turn");
  assert.match(editor.text("agent_message_chunk"), /MCP servers are not started.*\|blue$/s);
  assert.equal(readFileSync("a.txt", "utf8"), "two\n");

  editor.onPermission = async () => {
    await connection.notify(toAgent.session.cancel, { sessionId });
    return { outcome: { outcome: "cancelled" } };
  };
  assert.equal(await editor.say(sessionId, "cancel"), "cancelled");

  editor.onPermission = () => {
    editor.child.kill("SIGKILL");
    return new Promise(() => {});
  };
  await editor.say(sessionId, "kill");
});
await assert.rejects(killed, /connection closed/i);

const [status] = await withAgt(async (editor, connection) => {
  const { sessions } = await connection.request(toAgent.session.list, { cwd });
  assert.deepEqual(sessions.map((session) => [session.sessionId, session.title]), [[sessionId, "edit"]]);
  await connection.request(toAgent.session.load, { sessionId, cwd, mcpServers: [] });
  assert.equal(editor.text("user_message_chunk"), "edit|cancel|kill");
  const calls = new Map(editor.updates.filter((u) => u.toolCallId).map((u) => [u.toolCallId, u.status]));
  assert.deepEqual([...calls.values()], ["completed", "completed", "failed", "failed"]);

  assert.equal(await editor.say(sessionId, "go on"), "end_turn");
  assert.equal(editor.text("agent_message_chunk"), "Back.");
  assert.equal(readFileSync("a.txt", "utf8"), "two\n");
  await connection.request(toAgent.session.close, { sessionId });
});
assert.equal(status, 0);
console.log(`${checked} messages fit the schema`);
