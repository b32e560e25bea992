import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import { createRequire } from 'node:module';
import { gatewayControls, gatewaysConfig, signJambonz, signJwt, signPlivo } from '@trunkline/gateways';
import { verifySignature } from '@vonage/jwt';
import fc from 'fast-check';

const require = createRequire(import.meta.url);
const { TelnyxWebhook } = require('telnyx/lib/webhooks');
const { validateV3Signature } = require('plivo/dist/utils/v3Security');
const { Response: PlivoResponse } = require('plivo/dist/utils/plivoxml');
const JambonzResponse = require('@jambonz/node-client/lib/jambonz/webhook-response');

const SECRET = 'a-signing-secret';
const NODE = { publicUrl: 'https://voice.example.com', exposed: true, nodeSecret: 'n' };
const STREAM = { kind: 'stream', url: 'wss://a.example/s', resumeUrl: 'https://a.example/r' };
const controlOf = (name, config) => gatewayControls(gatewaysConfig.parse({ [name]: config }), NODE).get(name);
const now = () => Math.floor(Date.now() / 1000);
const passes = async (check) =>
  check().then(
    () => true,
    () => false,
  );

describe('Telnyx', () => {
  const keys = generateKeyPairSync('ed25519');
  const publicKey = Buffer.from(keys.publicKey.export({ format: 'jwk' }).x, 'base64url').toString('base64');
  const control = controlOf('telnyx', { publicKey, apiKey: SECRET });
  const body = 'From=%2B12025550100&To=%2B12025550199&CallerName=Zo%C3%AB';
  const headersFor = (signed, timestamp = now(), key = keys.privateKey) => ({
    'telnyx-timestamp': String(timestamp),
    'telnyx-signature-ed25519': sign(null, Buffer.from(`${timestamp}|${signed}`), key).toString('base64'),
  });

  test.each([
    ['a signed webhook', true, () => headersFor(body)],
    ['another body', false, () => headersFor(`${body}1`)],
    ['another key', false, () => headersFor(body, now(), generateKeyPairSync('ed25519').privateKey)],
    ['an old one', false, () => headersFor(body, now() - 400)],
    ['a short signature', false, () => ({ ...headersFor(body), 'telnyx-signature-ed25519': 'AAAA' })],
    ['no signature', false, () => ({})],
  ])('%s gets the same verdict as from the SDK', async (_name, verdict, headers) => {
    const ours =
      control.readWebhook({ url: `${NODE.publicUrl}/telnyx/answer`, headers: headers(), body }) !== undefined;
    expect([ours, await passes(() => new TelnyxWebhook(publicKey).verify(body, headers()))]).toEqual([
      verdict,
      verdict,
    ]);
  });
});

describe('Plivo', () => {
  const control = controlOf('plivo', { authToken: SECRET });
  const formOf = (fields) =>
    new URLSearchParams(Object.entries(fields).flatMap(([name, values]) => values.map((one) => [name, one])));

  test('the SDK accepts our signature for any query and form', () => {
    const values = fc.array(fc.string({ unit: 'grapheme' }), { minLength: 1, maxLength: 2 });
    const fields = fc.dictionary(fc.stringMatching(/^[A-Z][a-z]{0,6}$/), values, { maxKeys: 4 });
    // Inside Jest, the SDK does not recognise the arrays of Node's query parser, so a query's names do not repeat.
    const queries = fields.map((all) => Object.fromEntries(Object.entries(all).map(([name, [one]]) => [name, [one]])));
    const base = fc.constantFrom(`${NODE.publicUrl}/plivo/answer`, 'http://127.0.0.1:8080/plivo/resume/a_b-C');
    fc.assert(
      fc.property(base, queries, fields, (path, query, form) => {
        const url = `${path}?${formOf(query)}`.replace(/\?$/, '');
        expect(validateV3Signature('POST', url, '42', SECRET, signPlivo(SECRET, url, '42', formOf(form)), form)).toBe(
          true,
        );
      }),
      { seed: 1 },
    );
  });

  test('any signature in the list will do, and numbers get their plus', () => {
    const [url, body] = [`${NODE.publicUrl}/plivo/answer?agent=a&shop=7`, 'From=12025550100&To=sip%3Aa%40b&CallUUID=c'];
    const read = (secret) => {
      const signatures = `other,${signPlivo(secret, url, '1', new URLSearchParams(body))}`;
      return control.readWebhook({
        url,
        body,
        headers: { 'x-plivo-signature-v3': signatures, 'x-plivo-signature-v3-nonce': '1' },
      });
    };
    expect(read(SECRET)).toEqual({ from: '+12025550100', to: 'sip:a@b', parameters: { shop: '7', CallUUID: 'c' } });
    expect(read('other')).toBeUndefined();
  });

  test("our XML is the SDK's", () => {
    const build = (add) => {
      const response = new PlivoResponse();
      add(response);
      return `<?xml version="1.0" encoding="UTF-8"?>${response.toXML()}`;
    };
    const stream = { bidirectional: true, keepCallAlive: true, contentType: 'audio/x-mulaw;rate=8000' };
    const answers = [
      STREAM,
      { kind: 'dial', number: '+1202' },
      { kind: 'dial', number: 'sip:a@b' },
      { kind: 'refuse', why: 'busy' },
    ];
    expect(answers.map((answer) => control.reply(answer, { body: '' }).body)).toEqual([
      build((response) => [
        response.addStream(STREAM.url, stream),
        response.addRedirect(STREAM.resumeUrl, { method: 'POST' }),
      ]),
      build((response) => response.addDial().addNumber('+1202')),
      build((response) => response.addDial().addUser('sip:a@b')),
      build((response) => response.addHangup({ reason: 'busy' })),
    ]);
  });
});

describe('Vonage', () => {
  const control = controlOf('vonage', { signatureSecret: SECRET });
  const url = `${NODE.publicUrl}/vonage/answer`;
  const body = '{"from":"12025550100","to":"12025550199","uuid":"u"}';
  const payload_hash = createHash('sha256').update(body).digest('hex');
  const read = (token) => control.readWebhook({ url, body, headers: { authorization: `Bearer ${token}` } });
  const unsigned = (token) => `${Buffer.from('{"alg":"none"}').toString('base64url')}.${token.split('.')[1]}.`;

  test.each([
    ['a signed webhook', true, () => signJwt(SECRET, { iat: now(), payload_hash })],
    ['another secret', false, () => signJwt('other', { iat: now(), payload_hash })],
    ['a token that claims to need no signature', false, () => unsigned(signJwt(SECRET, { iat: now(), payload_hash }))],
  ])('%s gets the same verdict as from the SDK', (_name, verdict, token) => {
    expect([read(token()) !== undefined, verifySignature(token(), SECRET)]).toEqual([verdict, verdict]);
  });

  test('beyond the SDK, the token must be recent and for this body', () => {
    const claims = [{ iat: now() - 400, payload_hash }, { iat: now() }, { iat: now(), payload_hash: '00' }];
    expect(claims.map((claim) => read(signJwt(SECRET, claim)))).toEqual([undefined, undefined, undefined]);
  });

  test("only the loss of the socket's leg asks for a new NCCO", () => {
    const isNotice = (status) =>
      control.isNotice({ url: `${NODE.publicUrl}/vonage/resume/t`, body: JSON.stringify({ status }) });
    const statuses = ['started', 'ringing', 'answered', 'completed', 'disconnected', 'failed', 'unanswered'];
    expect(statuses.filter((status) => !isNotice(status))).toEqual(['disconnected', 'failed', 'unanswered']);
  });
});

describe('jambonz', () => {
  const control = controlOf('jambonz', { webhookSecret: SECRET });
  const body = JSON.stringify({ from: '+12025550100', to: '500', caller_name: 'Zoë', sip: { headers: {} } });

  test.each([
    ['a signed webhook', true, () => signJambonz(SECRET, body, now())],
    ['one signature of two', true, () => signJambonz(SECRET, body, now()).replace(',', ',v1=00,')],
    ['another secret', false, () => signJambonz('other', body, now())],
    ['another body', false, () => signJambonz(SECRET, '{}', now())],
    ['an old one', false, () => signJambonz(SECRET, body, now() - 400)],
    ['no signature', false, () => undefined],
  ])('%s gets the same verdict as from the SDK', async (_name, verdict, signature) => {
    const webhook = { url: `${NODE.publicUrl}/jambonz/answer`, headers: { 'jambonz-signature': signature() }, body };
    const request = { get: signature, body: JSON.parse(body) };
    const theirs = await passes(async () => JambonzResponse.verifyJambonzSignature(SECRET)(request, {}, () => {}));
    expect([control.readWebhook(webhook) !== undefined, theirs]).toEqual([verdict, verdict]);
  });

  test.each([
    STREAM,
    { kind: 'redirect', url: 'https://b.example/' },
    { kind: 'dial', number: '+1202' },
    { kind: 'dial', number: 'sip:a@b' },
    { kind: 'hang_up' },
    { kind: 'refuse', why: 'busy' },
  ])("the verb for $kind passes the SDK's schema", (answer) => {
    const [{ verb, ...payload }] = JSON.parse(control.reply(answer, { body: '' }).body);
    expect(new JambonzResponse().addVerb(verb, payload).length).toBe(1);
  });
});
