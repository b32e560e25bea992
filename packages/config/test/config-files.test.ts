import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openSnapshot } from '../src/snapshot.ts';
import { takeSnapshot } from '../src/take-snapshot.ts';
import { readYaml } from '../src/text-file.ts';

const folder = mkdtempSync(join(tmpdir(), 'trunkline-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

const SAVED = {
  plainly: (text) => text,
  'with a byte-order mark': (text) => `\ufeff${text}`,
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'with CR': (text) => text.replaceAll('\n', '\r'),
  'with lines of spaces': (text) => text.replaceAll('\n', '\n  \n'),
};

test.each(Object.keys(SAVED))('a config and its .env read the same when saved %s', async (way) => {
  const file = join(folder, 'trunkline.config.yaml');
  writeFileSync(file, SAVED[way]('# The desk\nport: 8081\nhost: café\n'));
  writeFileSync(join(folder, '.env'), SAVED[way]('# Keys\nFIRST=abc==\nexport SECOND="a b"\n'));
  expect(await readYaml(file)).toEqual({ port: 8081, host: 'café' });
  expect((await takeSnapshot({ file, overrides: {} })).env).toEqual({ FIRST: 'abc==', SECOND: 'a b' });
});

test.each([
  ['a colon with no space', 'yaml', 'admin: { token:hush }', /admin\.token…: unknown key/],
  ['a secret that reads as an alias', 'yaml', 'admin:\n  token: *hush', /alias.*in quotes/],
  ['a secret that reads as a tag', 'yaml', 'admin:\n  token: !hush', /line 2.*in quotes/],
  ['a secret that reads as a block', 'yaml', 'admin:\n  token: |hush', /line 2/],
  ['a missing colon', 'ts', `export default { token 'hush' };`, /:1: .*found a string/],
  ['a missing comma', 'ts', 'export default ["a" "hush"];', /:1: .*found a string/],
])('%s is reported without the secret', async (_name, type, content, expected) => {
  const file = join(folder, `mistaken.${type}`);
  writeFileSync(file, content);
  const { message } = await takeSnapshot({ file, overrides: {} })
    .then(openSnapshot)
    .catch((error) => error);
  expect(message).toMatch(expected);
  expect(message).not.toContain('hush');
});

test.each([
  ['a no-break space after a colon', 'port:\u00a08081\nhost: here\n', 'line 1: expected "key: value"'],
  ['a comment after //', '// The desk\n{ "port": 8081 }\n', 'line 1: expected "key: value"'],
  ['two documents', 'port: 8081\n---\nport: 8082\n', 'line 2: expected one document'],
])('%s is refused with the line and the fix', async (_name, text, message) => {
  const file = join(folder, 'mistaken.yaml');
  writeFileSync(file, text);
  await expect(readYaml(file)).rejects.toThrow(message);
});
