// An MCP server of the 2025 protocol that ignores what it does not know, and whose results are as odd as it is told.
// It notes its process id in the file PIDS. With MUTE it never answers.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const outputSchema = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
const METHODS = {
  initialize: ({ protocolVersion }) =>
    JSON.stringify({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'plain', version: '1' } }),
  'tools/list': () => JSON.stringify({ tools: [{ name: 'act', inputSchema: { type: 'object' }, outputSchema }] }),
  async 'tools/call'({ arguments: { result, depth, afterMs = 0 } }) {
    await sleep(afterMs);
    if (!depth) return JSON.stringify(result ?? { content: [{ type: 'text', text: 'Done' }] });
    const deep = `${'['.repeat(depth)}${']'.repeat(depth)}`;
    return `{"content":[{"type":"text","text":"Done"}],"structuredContent":{"deep":${deep}}}`;
  },
};

if (process.env.PIDS) appendFileSync(process.env.PIDS, `${process.pid}\n`);
createInterface({ input: process.stdin })
  .on('close', () => process.exit(0))
  .on('line', async (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = process.env.MUTE ? undefined : await METHODS[method]?.(params);
    if (result) console.log(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${result}}`);
  });
