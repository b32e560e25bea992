import { openToken, sealToken } from '../src/ingress/tokens.ts';

const claims = {
  call: { id: 'c1', from: '+14155550100' },
  issuedAt: 1000,
  baseUrl: 'https://a',
  begun: false,
  attempt: 0,
};
const token = sealToken(claims, 'secret', 'stream');

test('any node with the secret can open a token, and nobody else can read it', () => {
  expect(openToken(token, 'secret', 'stream', 2000)).toMatchObject(claims);
  expect(openToken(token, 'other', 'stream', 2000)).toBeUndefined();
  expect(Buffer.from(token, 'base64url').toString('latin1')).not.toContain('4155550100');
});

test('a token expires, and serves one purpose', () => {
  expect(openToken(token, 'secret', 'stream', 61_000)).toBeUndefined();
  expect(openToken(token, 'secret', 'resume', 2000)).toBeUndefined();
});

test('no change to a token makes a second valid one', () => {
  const { tokenId } = openToken(token, 'secret', 'stream', 2000);
  const changed = [...token].flatMap((_, at) => [token.slice(0, at), `${token.slice(0, at)}A${token.slice(at + 1)}`]);
  const ids = [...changed, `${token}A`].map((text) => openToken(text, 'secret', 'stream', 2000)?.tokenId ?? tokenId);
  expect(new Set(ids)).toEqual(new Set([tokenId]));
});
