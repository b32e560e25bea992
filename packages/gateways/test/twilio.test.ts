import { gatewayControls, gatewayMedia, MalformedMessage, signTwilio } from '@trunkline/gateways';
import fc from 'fast-check';
import twilio from 'twilio';

const TOKEN = 'twilio-auth-token';
const config = { twilio: { authToken: TOKEN } };
const control = gatewayControls(config, { publicUrl: 'https://voice.example.com', exposed: true, nodeSecret: 'n' }).get(
  'twilio',
);
const URL = 'https://voice.example.com/twilio/answer?agent=sales&campaign=spring';
const FIELDS = {
  CallSid: 'CA1',
  From: '+14155550100',
  To: '+14155550101',
  CallerName: 'Zoë & Söhne',
  AccountSid: 'AC1',
};

function webhook({ signedUrl = URL, token = TOKEN, fields = FIELDS } = {}) {
  const signature = twilio.getExpectedTwilioSignature(token, signedUrl, FIELDS);
  return { url: URL, headers: { 'x-twilio-signature': signature }, body: new URLSearchParams(fields).toString() };
}

describe('signatures', () => {
  test("equal the twilio package's, for any fields, repeated ones included", () => {
    const value = fc.string({ unit: 'grapheme' });
    const fields = fc.dictionary(fc.stringMatching(/^[A-Za-z]{1,8}$/), fc.array(value, { minLength: 1, maxLength: 3 }));
    fc.assert(
      fc.property(fields, (params) => {
        const form = new URLSearchParams(
          Object.entries(params).flatMap(([name, values]) => values.map((one) => [name, one])),
        );
        expect(signTwilio(TOKEN, URL, form)).toBe(twilio.getExpectedTwilioSignature(TOKEN, URL, params));
      }),
      { seed: 1 },
    );
  });

  test('a signed webhook gives the caller and the parameters', () => {
    expect(control.readWebhook(webhook(), false)).toEqual({
      from: '+14155550100',
      to: '+14155550101',
      parameters: { campaign: 'spring', CallSid: 'CA1', CallerName: 'Zoë & Söhne' },
    });
  });

  test('the URL may have been signed with its port', () => {
    expect(control.readWebhook(webhook({ signedUrl: URL.replace('.com/', '.com:443/') }), false)).toBeDefined();
  });

  test.each([
    ['another token', webhook({ token: 'other' })],
    ['another URL', webhook({ signedUrl: URL.replace('sales', 'support') })],
    ['a changed field', webhook({ fields: { ...FIELDS, From: '+1' } })],
    ['no signature', { ...webhook(), headers: {} }],
  ])('%s is refused', (_name, request) => {
    expect(control.readWebhook(request, false)).toBeUndefined();
  });

  test('an upgrade may be signed with or without a trailing slash', () => {
    const url = 'wss://voice.example.com/twilio/stream/abc';
    const allows = (signed) =>
      control.allowsStream({
        url,
        headers: { 'x-twilio-signature': twilio.getExpectedTwilioSignature(TOKEN, signed, {}) },
      });
    expect([allows(url), allows(`${url}/`), allows(`${url}d`)]).toEqual([true, true, false]);
  });
});

describe('TwiML', () => {
  const build = (add) => {
    const response = new twilio.twiml.VoiceResponse();
    add(response);
    return response.toString();
  };

  test("a stream, a transfer and a refusal read as the twilio package's do", () => {
    const stream = { kind: 'stream', url: 'wss://a/s', resumeUrl: 'https://a/r' };
    expect(control.reply(stream).body).toBe(
      build((response) => {
        response.connect().stream({ url: stream.url });
        response.redirect({ method: 'POST' }, stream.resumeUrl);
      }),
    );
    expect(control.reply({ kind: 'dial', number: 'sip:desk@example.com' }, { body: '' }).body).toBe(
      build((response) => response.dial().sip('sip:desk@example.com')),
    );
    expect(control.reply({ kind: 'refuse', why: 'busy' }).body).toBe(
      build((response) => response.reject({ reason: 'busy' })),
    );
  });

  test('a number stays text', () => {
    expect(control.reply({ kind: 'dial', number: '1</Dial><Hangup/>' }, { body: '' }).body).not.toContain('<Hangup');
  });
});

describe('the media stream', () => {
  function connect(state = null) {
    const seen = [];
    const sent = [];
    const note = (name) => (value) => seen.push([name, value instanceof Uint8Array ? [...value] : value]);
    const events = Object.fromEntries(['started', 'audio', 'digit', 'mark', 'ended'].map((name) => [name, note(name)]));
    const stream = gatewayMedia(config)
      .get('twilio')
      .connect({ sendText: (text) => sent.push(JSON.parse(text)) }, events, state);
    return { stream, seen, sent, receive: (text) => stream.receive(Buffer.from(text), false) };
  }
  const START = JSON.stringify({ event: 'start', start: { streamSid: 'MZ1' }, streamSid: 'MZ1' });

  test('audio is the same however its JSON is written', () => {
    const spellings = [
      (media) => JSON.stringify({ event: 'media', sequenceNumber: '2', media, streamSid: 'MZ1' }),
      (media) => JSON.stringify({ streamSid: 'MZ1', media, event: 'media' }, null, 1),
      (media) => JSON.stringify({ event: 'media', media }).replaceAll('/', '\\/'),
    ];
    fc.assert(
      fc.property(fc.uint8Array({ maxLength: 400, size: 'max' }), fc.constantFrom(...spellings), (audio, spell) => {
        const { seen, receive } = connect();
        receive(START);
        receive(spell({ track: 'inbound', payload: Buffer.from(audio).toString('base64') }));
        expect(seen.at(-1)).toEqual(['audio', [...audio]]);
      }),
      { seed: 1 },
    );
  });

  test('an adopted stream starts from any message, and answers to the stream that it names', () => {
    const { stream, seen, sent, receive } = connect({ streamId: 'MZ-old', sampleRate: 8000 });
    receive(JSON.stringify({ event: 'dtmf', streamSid: 'MZ2', dtmf: { digit: '#' } }));
    stream.clear();
    expect(seen).toEqual([
      ['started', undefined],
      ['digit', '#'],
    ]);
    expect(sent).toEqual([{ event: 'clear', streamSid: 'MZ2' }]);
  });

  test.each([
    'not json',
    '[]',
    '{"event":"media","media":{"payload":5}}',
    `${'['.repeat(30_000)}`,
    '{"event":"start","start":{"streamSid":"x","mediaFormat":{"encoding":"audio/opus","sampleRate":8000}}}',
  ])('refuses malformed message %#', (text) => {
    const { receive } = connect();
    receive(START);
    expect(() => receive(text)).toThrow(MalformedMessage);
  });

  test('ignores an event that it does not know', () => {
    const { seen, receive } = connect();
    receive(START);
    receive('{"event":"added-next-year"}');
    expect(seen).toHaveLength(1);
  });
});
