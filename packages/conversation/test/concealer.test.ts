import { concealer } from '../src/concealer.ts';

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
])('hides %s', (_name, credentials, quoted) => {
  expect(concealer(credentials)(`Got ${quoted}, and ${quoted}.`)).toBe('Got …, and ….');
});

test('leaves what is no secret', () => {
  const conceal = concealer({
    url: 'http://127.0.0.1/?author=Austen&keyword=tables&key=1',
    fields: { accept: 'text/plain' },
  });
  expect(conceal('Austen: 1 of the tables, text/plain')).toBe('Austen: 1 of the tables, text/plain');
});
