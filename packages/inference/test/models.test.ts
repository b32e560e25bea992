import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { download } from '../src/models/hub.ts';
import { ensureModels, MODELS, modelPath } from '../src/models/index.ts';

const CONTENT = Buffer.alloc(300_000, 'weights');
const FILE = { path: 'model.onnx', bytes: CONTENT.length, sha256: createHash('sha256').update(CONTENT).digest('hex') };
const endpointBefore = process.env.HF_ENDPOINT ?? '';
let dir, hub, url, answer, asked;

beforeEach(async () => {
  dir = mkdtempSync(join(tmpdir(), 'models-'));
  asked = [];
  answer = (response) => response.end(CONTENT);
  hub = createServer((request, response) => answer(response, asked.push(request.url)));
  await once(hub.listen(0, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${hub.address().port}`;
  process.env.HF_ENDPOINT = `${url}/`;
});

afterEach(() => {
  process.env.HF_ENDPOINT = endpointBefore;
  hub.close();
  rmSync(dir, { recursive: true });
});

const fetchFile = (onBytes = () => {}) => download(url, FILE, join(dir, 'model.onnx'), onBytes);
const saved = () => readFileSync(join(dir, 'model.onnx')).equals(CONTENT);

test('follows a redirect, and reports progress up to the whole size', async () => {
  answer = (response, count) =>
    count === 1 ? response.writeHead(302, { location: '/cdn' }).end() : response.end(CONTENT);
  const counts = [];
  await fetchFile((bytes) => counts.push(bytes));
  expect(saved()).toBe(true);
  expect(counts.at(-1)).toBe(CONTENT.length);
});

test('tries again after a server error and after a broken connection', async () => {
  answer = (response, count) => {
    if (count === 1) response.writeHead(503).end();
    else if (count === 2) response.write(CONTENT.subarray(0, 1000), () => response.destroy());
    else response.end(CONTENT);
  };
  await fetchFile();
  expect(saved()).toBe(true);
});

test.each([
  ['other content', Buffer.alloc(CONTENT.length), /SHA-256/],
  ['an endless body', Buffer.alloc(CONTENT.length * 2), /longer/],
])('keeps nothing of %s', async (_, body, message) => {
  answer = (response) => response.end(body);
  await expect(fetchFile()).rejects.toThrow(message);
  expect(readdirSync(dir)).toEqual([]);
});

test('several downloads at once leave one whole file, and clear what a killed one left', async () => {
  writeFileSync(join(dir, 'model.onnx.old.partial'), 'half');
  utimesSync(join(dir, 'model.onnx.old.partial'), 0, 0);
  await Promise.all([fetchFile(), fetchFile(), fetchFile()]);
  expect(readdirSync(dir)).toEqual(['model.onnx']);
  expect(saved()).toBe(true);
});

test('a file in the folder is used as it is', async () => {
  mkdirSync(join(dir, 'minilm'));
  for (const { path } of MODELS.minilm.files) writeFileSync(modelPath(dir, 'minilm', path), 'my own');
  await ensureModels(['minilm'], { dir });
  expect(asked).toEqual([]);
});

test('a refused model is asked for once, at its pinned revision, and the error gives the cause and the fix', async () => {
  answer = (response) => response.writeHead(403).end();
  const error = await ensureModels(['minilm'], { dir }).catch((thrown) => thrown);
  expect(asked).toEqual([`/sentence-transformers/all-MiniLM-L6-v2/resolve/${MODELS.minilm.revision}/tokenizer.json`]);
  expect(error.message).toMatch(/minilm is missing.*answered 403/);
  expect(error.message).toContain(`Put that file at ${join(dir, 'minilm', 'tokenizer.json')}`);
});

test("a mirror's password is sent to it, and stays out of the error", async () => {
  process.env.HF_ENDPOINT = url.replace('//', '//me:hunter2@');
  answer = (response) =>
    response.writeHead(response.req.headers.authorization === `Basic ${btoa('me:hunter2')}` ? 404 : 401).end();
  const error = await ensureModels(['minilm'], { dir }).catch((thrown) => thrown);
  expect(error.message).toMatch(/minilm is missing.*answered 404/);
  expect(error.message).not.toContain('hunter2');
});
