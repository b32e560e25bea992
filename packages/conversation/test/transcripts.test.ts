import { FakeCall } from '@trunkline/conversation/testing';
import { withoutAnnotations } from '../src/input/annotations.ts';
import { callerSaid, intoReply, LONG_REPLY } from './support.ts';

describe('an annotation', () => {
  test.each(['[BLANK_AUDIO]', '(coughs)', '*laughs*', '♪'])('%s lets the reply go on, and is no turn', async (text) => {
    const call = new FakeCall({ answers: [LONG_REPLY] });
    await intoReply(call, 500);
    await call.say(text);
    await call.untilQuiet();
    expect(call.said).toEqual([LONG_REPLY]);
    expect(callerSaid(call)).toEqual(['Tell me everything.']);
  });

  test.each([
    ['[ Silence ] (door closes).', ''],
    ['* Musik *', ''],
    ['♪ Happy birthday to you ♪', ''],
    ['（拍手）【音楽】', ''],
    ['(기침 소리)', ''],
    ['<noise> <|nospeech|>', ''],
    ['(dog bark', ''],
    ['(clears throat) Yes, [inaudible] at five *sighs* please.', 'Yes, at five please.'],
    ['Yes [BLANK', 'Yes'],
  ])('is taken out of %j', (text, words) => expect(withoutAnnotations(text)).toBe(words));

  test.each([
    '(415) 555-0134',
    '(415',
    'My 401(k) form(s)',
    'It is Jon (J-O-N), from Kings (Springfield).',
    '(주)한빛입니다',
    'I dialled *72 and *73',
    'What the f*** is 2 * 3 * 4?',
  ])('is not found in %j', (text) => expect(withoutAnnotations(text)).toBe(text));
});

describe('a service that ends turns', () => {
  /** Says words that the service holds open for up to 5 s, and returns the means to send more transcripts. */
  async function holdOpen(call, text) {
    const send = (transcript) => call.stt.listener.transcript({ audioEndMs: call.stt.stream.audioMs, ...transcript });
    const update = (words) => send({ text: words, final: false, endOfSpeech: false, endsTurnWithinMs: 5000 });
    await call.sound(600);
    update(text);
    return { update, end: (words) => send({ text: words, final: true, endOfSpeech: true }) };
  }

  function callWithListener(options) {
    const call = new FakeCall(options);
    const open = call.stt.open.bind(call.stt);
    call.stt.open = (format, listener) => {
      call.stt.listener = listener;
      return open(format, listener);
    };
    return call;
  }

  test('is waited for through a long pause, and its verdict stands', async () => {
    const call = callWithListener();
    const service = await holdOpen(call, 'I would like a table.');
    await call.wait(4500);
    expect(call.line.played).toEqual([]);
    await holdOpen(call, 'I would like a table. Call me on 415');
    await call.wait(100);
    service.end('I would like a table. Call me on 415');
    service.update('');
    await call.wait(200);
    expect(callerSaid(call)).toEqual(['I would like a table. Call me on 415']);
  });

  test('is not waited for beyond its own time-out', async () => {
    const call = callWithListener();
    await holdOpen(call, 'I would like a table.');
    await call.wait(5000);
    expect(callerSaid(call)).toEqual([]);
    await call.wait(600);
    expect(callerSaid(call)).toEqual(['I would like a table.']);
  });

  test.each(['', 'Mm.'])('does not keep a reply paused for %j', async (text) => {
    const call = callWithListener({ answers: [LONG_REPLY] });
    await intoReply(call, 500);
    await holdOpen(call, text);
    await call.until(() => call.line.playing, 1200);
    await call.untilQuiet();
    expect(call.said).toEqual([LONG_REPLY]);
  });
});

test.each([
  [() => ({ encoding: 'pcm16', sampleRate: '16000' }), "sampleRate: '16000'"],
  [() => ({ encoding: 'opus', sampleRate: 16000 }), "encoding: 'opus'"],
  [() => ({ encoding: 'pcm16', sampleRate: Number.NaN }), 'sampleRate: NaN'],
  [() => undefined, 'encoding: undefined'],
  [() => JSON.parse('{'), 'JSON'],
])('a bad format from an STT or a voice ends its call with the cause (%#)', async (formatFor, cause) => {
  for (const stage of ['stt', 'tts']) {
    const call = new FakeCall({ settings: { greeting: `Hello from ${stage}.` } });
    call[stage].formatFor = formatFor;
    await call.until(() => call.ending);
    expect(call.ending).toEqual({ reason: 'provider_failed' });
    const [{ source, message }] = call.eventsOf('error');
    expect(source).toBe(stage);
    expect(message).toContain(`formatFor of "fake-${stage}"`);
    expect(message).toContain(cause);
    if (stage === 'stt') expect(call.said.at(-1)).toMatch(/technical problem/);
  }
});
