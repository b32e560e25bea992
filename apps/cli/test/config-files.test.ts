import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { takeSnapshot } from '../src/config/take-snapshot.ts';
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
