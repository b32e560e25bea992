import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { createTar } from 'nanotar';
import { makeCertificate } from '../../../test/support/certificate.ts';
import { ensureModels, MODELS, missingFiles, modelPath } from '../src/models/index.ts';
import { readPackage } from '../src/models/packages.ts';

const WEIGHTS = new TextEncoder().encode('weights');
const WHEEL = zipSync({ 'my_model/model.onnx': WEIGHTS, 'my_model/other.py': WEIGHTS });
const TARBALL = gzipSync(createTar([{ name: 'package/voice.bin', data: WEIGHTS }]));
const sha256 = (content) => createHash('sha256').update(content).digest('hex');
const packageOf = (registry, archive, member) => ({
  ...{ registry, name: 'my-model', version: '1.0', bytes: archive.length, sha256: sha256(archive) },
  files: [{ path: 'model', member }],
});
const ON_PYPI = packageOf('PyPI', WHEEL, 'my_model/model.onnx');
const ON_NPM = packageOf('npm', TARBALL, 'package/voice.bin');
const WHEEL_PATH = '/files/my_model-1.0-py3-none-any.whl';
const TARBALL_PATH = '/npm/my-model/-/my-model-1.0.tgz';

const environment = process.env;
let dir, servers, asked, pages;

beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), 'models-'));
  [servers, asked] = [[], []];
  pages = {
    '/simple/my-model/': `<a href="../../files/my_model-1.0.tar.gz">a</a><a href="../..${WHEEL_PATH}#sha256=0">b</a>`,
    [WHEEL_PATH]: WHEEL,
    [TARBALL_PATH]: TARBALL,
  };
  process.env = { ...environment };
});

afterEach(() => {
  process.env = environment;
  for (const server of servers) server.close().closeAllConnections();
  rmSync(dir, { recursive: true });
});

function serve({ url, headers }, response) {
  asked.push([url, headers.authorization]);
  response.writeHead(pages[url] ? 200 : 404).end(pages[url]);
}

async function listen(server = createServer(serve)) {
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

/** Leaves these as the only settings of pip and npm in the environment. Each file is named by a variable. */
function configure(variables, files = {}) {
  for (const name of Object.keys(process.env)) if (/^(pip_|npm_config_)|_proxy$/i.test(name)) delete process.env[name];
  Object.assign(process.env, variables);
  for (const [name, content] of Object.entries(files)) {
    process.env[name] = join(dir, name);
    writeFileSync(process.env[name], content);
  }
}

const read = async (source) => Buffer.from((await readPackage(source, () => {}))[source.files[0].member]).toString();

test("a wheel comes from pip's index, whose password goes to no other host", async () => {
  const [index, elsewhere] = [await listen(), await listen()];
  configure({}, { PIP_CONFIG_FILE: `[global]\nindex-url = http://me:p%40ss@${index}/simple/\n` });
  const basic = `Basic ${btoa('me:p@ss')}`;
  expect(await read(ON_PYPI)).toBe('weights');
  pages['/simple/my-model/'] = `<a href="http://${elsewhere}${WHEEL_PATH}">b</a>`;
  expect(await read(ON_PYPI)).toBe('weights');
  expect(asked.map(([, authorization]) => authorization)).toEqual([basic, basic, basic, undefined]);
});

test("a tarball comes from npm's registry, with its token", async () => {
  const host = await listen();
  const tokens = `//${host}/:_authToken=wrong\n//${host}/npm/:_authToken=\${TOKEN}\n`;
  configure({ TOKEN: 'right', npm_config_registry: `http://${host}/npm/` }, { npm_config_userconfig: tokens });
  expect([await read(ON_NPM), asked]).toEqual(['weights', [[TARBALL_PATH, 'Bearer right']]]);
});

test.each([
  [
    'HTTPS_PROXY and PIP_CERT',
    ON_PYPI,
    (url, proxy, ca) => [{ PIP_INDEX_URL: `${url}/simple`, HTTPS_PROXY: proxy, PIP_CERT: ca }],
  ],
  [
    'pip.conf',
    ON_PYPI,
    (url, proxy, ca) => [
      {},
      { PIP_CONFIG_FILE: `[global]\nindex-url = ${url}/simple\nproxy = ${proxy}\ncert = ${ca}` },
    ],
  ],
  [
    '.npmrc',
    ON_NPM,
    (url, proxy, ca) => [
      { npm_config_registry: `${url}/npm` },
      { npm_config_userconfig: `https-proxy=${proxy}\ncafile=${ca}` },
    ],
  ],
])('the proxy and the certificate authority in %s are used', async (_, source, settings) => {
  const { certFile, keyFile, pem } = makeCertificate(dir);
  const host = await listen(createTlsServer({ key: readFileSync(keyFile), cert: pem }, serve));
  const tunnels = new Set();
  const proxy = createServer().on('connect', ({ url }, socket) => {
    tunnels.add(url);
    const onward = connect(servers[0].address().port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket
      .on('error', () => {})
      .pipe(onward.on('error', () => {}))
      .pipe(socket);
  });
  configure(...settings(`https://${host}`, `http://${await listen(proxy)}`, certFile));
  expect([await read(source), [...tunnels]]).toEqual(['weights', [host]]);
});

test.each([
  ['does not have the project', undefined, 'answered 404'],
  ['lacks the release', '<a href="silero_vad-5.1-py3-none-any.whl">a</a>', 'does not list silero_vad-6.3'],
  ['has another file under its name', '<a href="silero_vad-6.3-py3-none-any.whl">a</a>', 'SHA-256'],
])('an index that %s leaves nothing behind, and the error gives the cause and the fix', async (_, page, cause) => {
  configure({ PIP_INDEX_URL: `http://me:hunter2@${await listen()}/simple` });
  pages = { '/simple/silero-vad/': page, '/simple/silero-vad/silero_vad-6.3-py3-none-any.whl': WHEEL };
  const { message } = await ensureModels(['silero-vad'], { dir }).catch((error) => error);
  expect(message).toMatch(new RegExp(`silero-vad is missing.*${cause}.*PIP_INDEX_URL`));
  expect([message.includes('hunter2'), readdirSync(dir)]).toEqual([false, []]);
});

test("Kokoro's voices come from the real registry", async () => {
  const name = 'kokoro-korean';
  mkdirSync(join(dir, name));
  for (const { path } of MODELS[name].files) writeFileSync(modelPath(dir, name, path), 'my own');
  await ensureModels([name], { dir });
  expect(missingFiles(dir, name)).toEqual([]);
  expect(sha256(readFileSync(modelPath(dir, name, 'jf_alpha.bin')))).toBe(
    '56b479360aad9f367aeb8cef908f9201cf48b4555e488c5f4590c9dfcd978bb6',
  );
}, 120_000);
