import { secretRedactor } from '../src/secret-redactor.ts';

const basic = (pair) => Buffer.from(pair).toString('base64');

test.each([
  ['a token without its scheme', { fields: { Authorization: 'Bearer abc123' } }, 'abc123'],
  ['the password within Basic', { fields: { authorization: `Basic ${basic('me:pass:word')}` } }, 'pass:word'],
  ['a variable', { fields: { CRM_API_KEY: 'abc123' } }, 'abc123'],
  ['a value as JSON quotes it', { fields: { 'x-api-key': 'ab"c\\123' } }, 'ab\\"c\\\\123'],
  ['a parameter as written', { url: 'http://127.0.0.1/?apiKey=a%2fb+123' }, 'a%2fb+123'],
  ['a parameter decoded', { url: 'http://127.0.0.1/?apiKey=a%2fb+123' }, 'a/b 123'],
  ["a URL's password decoded", { url: 'ws://me:p%40ss%word@127.0.0.1' }, 'p@ss%word'],
  ["a URL's password as sent", { url: 'ws://me:p%40ssword@127.0.0.1' }, basic('me:p@ssword')],
  ['a token given as the user', { url: 'ws://abc123@127.0.0.1' }, 'abc123'],
  ['one cookie of several', { fields: { cookie: 'lang=en; session=abc123' } }, 'abc123'],
  ['a slash as PHP quotes it', { fields: { key: 'abc/123' } }, 'abc\\/123'],
  ['a short key', { fields: { key: 'k3y' } }, 'k3y'],
  ...['tokenid', 'keyid', 'apikeys', 'authcode', 'passwd', 'pwd', 'X-Amz-Credential', 'sessionId', 'GITHUB_PAT'].map(
    (name) => [name, { url: `http://127.0.0.1/?${name}=abc123` }, 'abc123'],
  ),
])('hides %s', (_name, credentials, quoted) => {
  for (const kind of ['failure', 'result'])
    expect(secretRedactor(credentials)(`Got ${quoted}, and ${quoted}.`, kind)).toBe('Got …, and ….');
});

test.each([
  ['abc', 'failure', 'abc is wrong, unlike abcd and drabc', '… is wrong, unlike abcd and drabc'],
  ['1234', 'failure', '1234는 12345, ?key%3D1234', '…는 12345, ?key%3D…'],
  ['7', 'failure', 'Wrong key: 7. Retry in 7 s', 'Wrong key: …. Retry in 7 s'],
  ['1234', 'result', '{"price":1234,"apiKey":"1234"}', '{"price":1234,"apiKey":"…"}'],
  ['test', 'result', 'A test for Bearer test', 'A test for Bearer …'],
  ['none', 'failure', 'API key: none', 'API key: none'],
])('hides the short key %s in a %s, and no ordinary word', (key, kind, text, concealed) => {
  expect(secretRedactor({ fields: { key } })(text, kind)).toBe(concealed);
});

test('hides what only looks like a key from a failure, and leaves it in a result', () => {
  const [code, segment] = ['f00d'.repeat(6), '123e4567-e89b-12d3-a456-426614174000'];
  const conceal = secretRedactor({ url: `http://127.0.0.1/hooks/${segment}?code=${code}` });
  const text = `/hooks/${segment}?code=${code}`;
  expect([conceal(text), conceal(text, 'result')]).toEqual(['/hooks/…?code=…', text]);
});

test('leaves what is no secret', () => {
  const conceal = secretRedactor({
    url: 'http://127.0.0.1/completions?author=Austen&keyword=tables&key=1&max_tokens=100&design=modern&model=whisper-2024-12-17',
    fields: { accept: 'text/plain' },
  });
  const text = 'Austen: 1 of the 100 modern tables, text/plain, completions, whisper-2024-12-17';
  expect(conceal(text)).toBe(text);
});
