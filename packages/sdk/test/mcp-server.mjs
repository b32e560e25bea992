// A real MCP server for the tests: on standard input and output or, given a port, on HTTP.
import { serve } from '@hono/node-server';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const text = (value) => ({ content: [{ type: 'text', text: value }] });

function diary() {
  const server = new McpServer({ name: 'diary', version: '1.0.0' });
  const inputSchema = z.object({ day: z.string() });
  server.registerTool('free', { description: 'Lists free times', inputSchema }, ({ day }) =>
    day === 'Sunday' ? { ...text('Closed'), isError: true } : text(`${day} at ${process.env.FREE_AT ?? 'seven'}`),
  );
  server.registerTool('die', { description: 'Dies' }, () => process.exit(1));
  return server;
}

const port = process.argv[2];
if (port) {
  const handler = createMcpHandler(diary);
  const fetch = (request) =>
    request.headers.get('authorization') === 'Bearer key' ? handler.fetch(request) : new Response('', { status: 403 });
  serve({ fetch, hostname: '127.0.0.1', port: Number(port) }, () => console.log('ready'));
} else serveStdio(diary, { legacy: process.env.OLD_CLIENTS ?? 'serve' });
