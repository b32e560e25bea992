import { RouteTable, Sealer } from '@trunkline/conversation';
import { FakeCall, fakeAudioWork, hum } from '@trunkline/conversation/testing';
import { applyRevisions } from '@trunkline/core';
import fc from 'fast-check';
import { digitRuns } from '../src/privacy/digit-runs.ts';
import { anyCard, anyStyle, digitsOfLength, STYLES } from './card-support.ts';

const GROUPS = ['4539', '1488', '0343', '6467'];
const CARD = GROUPS.join('');
const ANY_GROUP = new RegExp(GROUPS.join('|'));
const HANG_UP = { reason: 'caller_hung_up' } as const;

const lastSaid = ({ messages }) => messages.findLast(({ role }) => role === 'user').content;
const readBack = (request) => `I heard ${lastSaid(request)}`;
const toolOf = (run, more = {}) => ({ name: 'pay', description: '', parameters: {}, timeoutMs: 60_000, run, ...more });
const calling = (input = {}) => ({ toolCalls: [{ name: 'pay', arguments: input }] });

/** Every word and value that was stored at any time, without times, levels and ciphertext, whose digits are random. */
function stored({ events, checkpoints }) {
  const random =
    /^(?:atMs|speech|timings|usage|elapsedMs|silentMs|waitedMs|levels|sealed|provisional|id|toolCallId|fingerprint)$/;
  return JSON.stringify([events, checkpoints], (key, value) => (random.test(key) ? undefined : value));
}

const transcript = ({ events }, type = 'caller_said') =>
  applyRevisions(events).flatMap((event) => (event.type === type && 'text' in event ? event.text : []));

async function converse(lines, options = {}) {
  const call = new FakeCall({ answers: readBack, ...options });
  for (const line of lines) await call.ask(line);
  call.session.stop(HANG_UP);
  return call;
}

async function press(call, keys) {
  for (const key of keys) {
    call.session.pressed(key);
    await call.wait(200);
  }
}

describe('a card number', () => {
  test('is never stored, however it is written, cut into turns and moved, and the model still gets it', async () => {
    const turn = fc.record({
      style: anyStyle,
      ends: fc.boolean(),
      next: fc.constantFrom('', '', 'yes', 'move', 'crash'),
    });
    const turns = fc.array(turn, { minLength: 4, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(anyCard, turns, fc.constantFrom('', 'My card is ', 'It is '), async (groups, ways, lead) => {
        const call = new FakeCall({ answers: readBack });
        const lines = [];
        let line = lead;
        for (const [index, group] of groups.entries()) {
          const { style, ends, next } = ways[index];
          line += `${STYLES[style](group)}. `;
          if (!ends && index < groups.length - 1) continue;
          lines.push(line.trim());
          await call.ask(line.trim());
          line = '';
          if (next === 'yes') await call.ask('That is right.');
          else if (next) call[next]();
        }
        await call.ask('That is all.');
        const seen = call.llm.requests.at(-1).messages.map(({ content }) => content);
        call.session.stop(HANG_UP);
        expect(seen).toEqual(expect.arrayContaining(lines));
        expect(digitRuns(stored(call)).filter(({ digits }) => digits.length > 1)).toEqual([]);
        expect(transcript(call).join()).not.toContain('[digits]');
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  test.each([
    ['misheard by a digit', ['My card is 4539 1488 0343 6461.']],
    ['misheard in its first digit', ['Here is my card number.', '1539', '1488', '0343', '6467']],
    ['short of a digit', ['I will read my Visa.', '4539', '1488', '343', '6467']],
    ['misheard, with no word of a card', ['4539', '1488', '0343', '6461']],
    ['corrected', ['My card is 4539', '1489', 'No, sorry, 1488', '0343 6467']],
    ['broken off', ['My card is 4539', '1488']],
    ['followed by its expiry date', ['4539 1488 0343 6467 12 28']],
    ['given in Korean', ['카드 번호는 사오삼구', '일사팔팔에', '공삼사삼', '육사육칠이요']],
  ])('is masked when it is %s', async (_, lines) => {
    const call = await converse(lines);
    expect(stored(call)).not.toMatch(/539|148|343|646|사오|일사|공삼|육사/);
    expect(transcript(call).at(-1)).toMatch(/^\D*\[card\]\D*$/);
  });

  // The local STT model wrote these for the local voice, at 8 kHz.
  test.each([
    [['My card number is five, five, five, five, five, five, five, five, five, five, four, four, four, four.']],
    [[`My code number is four${', one'.repeat(16)}.`]],
    [['My card number is 5105105105100.']],
    [['Four, one, one, one.', 'One, one, one, what?', 'One one one one.', 'One, one, one, one.']],
    [['Four, two, four, two.', 'Four, two, four, two.', 'Four to four, two.', 'Four, two, four, two.']],
    [['Forty five, thirty nine.', 'Fourteen eighty eight.', 'Both three, forty three.', 'Sixty four, sixty seven.']],
  ])('is masked in what a real model made of it: %j', async (lines) => {
    const call = await converse(lines);
    expect(digitRuns(JSON.stringify([transcript(call), transcript(call, 'agent_said')]))).toEqual([]);
  });

  test('waits for a caller who takes a minute to go on', async () => {
    const call = new FakeCall({ answers: readBack, settings: { limits: { silenceMs: 120_000 } } });
    await call.ask('My card is 4539');
    await call.wait(60_000);
    await call.ask('1488 0343 6467');
    call.session.stop(HANG_UP);
    expect(stored(call)).not.toMatch(ANY_GROUP);
  });

  test('reaches a tool after a move, and is masked in its arguments, its result, its error and call.state', async () => {
    const given = [];
    const run = async (input, { call: { state } }) => {
      given.push(input.card, state.card);
      state.card = input.card;
      if (given.length === 2) return { charged: Number(input.card), last: input.card.slice(-4), amount: 4500 };
      throw new Error(`${input.card} was refused`);
    };
    const answers = ({ messages }) => {
      if (messages.at(-1).content !== 'Pay now.') return 'Go on.';
      const said = messages.filter(({ role }) => role === 'user').map(({ content }) => content);
      return calling({ card: said.join('').replace(/\D/g, '') });
    };
    const call = new FakeCall({ answers, agent: { tools: [toolOf(run)] } });
    for (const line of [...GROUPS, 'Pay now.', 'Pay now.']) {
      await call.ask(line);
      call.move();
    }
    await call.wait(100);
    call.session.stop(HANG_UP);
    expect(given).toEqual([CARD, undefined, CARD, CARD]);
    expect(stored(call)).not.toMatch(ANY_GROUP);
    expect(call.eventsOf('tool_finished')[0].result).toEqual({ charged: '[card]', last: '[card]', amount: 4500 });
    expect(JSON.stringify(call.checkpoints)).not.toMatch(/"fingerprint":"[^"]/);
  });

  test('keeps its idempotency key across a crash, though the hash of the arguments is not stored', async () => {
    const keys = [];
    const run = (_, { idempotencyKey }) => new Promise(() => keys.push(idempotencyKey));
    const call = new FakeCall({ answers: () => calling({ card: CARD }), agent: { tools: [toolOf(run)] } });
    await call.say(`Charge ${CARD}`);
    await call.until(() => keys.length === 1);
    call.crash();
    await call.until(() => keys.length === 2);
    expect(keys[1]).toBe(keys[0]);
  });

  test('that is keyed in groups is masked, and its tones are muted', async () => {
    const keyed = [];
    const run = async (_, { collectDigits }) => {
      keyed.push(await collectDigits({ length: 4 }));
      return { digits: keyed.at(-1) };
    };
    const answers = () => (keyed.length < 4 ? calling() : 'Thanks.');
    const call = new FakeCall({ answers, agent: { tools: [toolOf(run)] } });
    await call.say('Take a payment.');
    const pressedAt = [];
    for (const [index, group] of GROUPS.entries()) {
      await call.until(() => call.eventsOf('awaiting_keys').length > index);
      pressedAt.push(call.clock.now() - 100, call.clock.now() + 700);
      await press(call, group);
    }
    await call.untilQuiet();
    call.session.stop(HANG_UP);
    expect(keyed).toEqual(GROUPS);
    expect(stored(call)).not.toMatch(ANY_GROUP);
    const spans = call.session.mutedSpans().filter(({ decided }) => decided);
    expect(pressedAt.filter((at) => !spans.some(({ from, to }) => from <= at && at <= to))).toEqual([]);
  });

  test.each([['Your order number is 1234. Now read me the long one.'], ['Which card? The price is $40.']])(
    'is masked from its first group after the agent has said: %s',
    async (greeting) => {
      const call = new FakeCall({ settings: { greeting } });
      await call.untilQuiet();
      for (const group of GROUPS) await call.ask(group);
      expect(stored(call)).not.toMatch(ANY_GROUP);
    },
  );

  test('that is keyed unasked is masked in the turns that menu routes make of its keys', async () => {
    const routes = new RouteTable(
      [...'6789'].map((key) => ({ name: 'menu', key, say: { text: 'Yes?' } })),
      undefined,
    );
    const call = new FakeCall({ agent: { routes } });
    await call.untilQuiet();
    await press(call, CARD);
    call.session.stop(HANG_UP);
    expect(new Set(transcript(call))).toEqual(new Set(['(The caller pressed [card].)']));
    expect(stored(call)).not.toMatch(/pressed \d/);
  });

  test('is masked when it is said to a speech-to-speech model', async () => {
    let model;
    const open = (_, listener) => {
      model = listener;
      queueMicrotask(() => listener.ready());
      return { write: () => listener.alive(), interrupt() {}, respond() {}, add() {}, close() {} };
    };
    const call = new FakeCall({ agent: { sts: { name: 'model', formatsFor: (line) => line, open } } });
    await call.wait(100);
    for (const group of GROUPS) {
      model.callerStarted();
      await call.sound(1000);
      model.callerFinished(group);
      model.text(`${group}, go on.`);
      model.audio(hum(call.line.output, 1000, 0.2));
      model.responded([]);
      await call.wait(500);
      model.transcript(group, group, true);
      await call.untilQuiet();
    }
    call.session.stop(HANG_UP);
    expect(stored(call)).not.toMatch(ANY_GROUP);
    expect(transcript(call, 'agent_said')).toEqual(Array(4).fill('[card], go on.'));
    expect(call.session.mutedSpans().map(({ decided }) => decided)).toEqual(Array(8).fill(true));
  });

  test('that the agent keys is muted', async () => {
    const run = (_, { sendDigits }) => sendDigits(`${GROUPS.join('w')}#`);
    const call = await converse(['Enter it.'], { answers: [calling(), 'Done.'], agent: { tools: [toolOf(run)] } });
    const [{ from, to }] = call.session.mutedSpans();
    const tones = call.line.between(from, to).filter((byte) => byte !== 0xff);
    expect(tones.length / 8).toBeGreaterThan(1500);
    expect(to).toBeLessThan(call.clock.now() + 1000);
  });

  test('that only a tool knew is masked when the agent reads it out in pieces', async () => {
    const answers = [calling(), 'It starts 4539 1488.', 'It ends zero three four three, six four six seven.'];
    const call = await converse(['Which one?', 'Go on.'], { answers, agent: { tools: [toolOf(async () => CARD)] } });
    expect(transcript(call, 'agent_said')).toEqual(['It starts [card].', 'It ends [card].']);
    expect(stored(call)).not.toMatch(ANY_GROUP);
  });

  test('is stored as it was said if the agent turns masking off', async () => {
    const call = await converse(GROUPS, { settings: { maskCardNumbers: false } });
    expect(call.eventsOf('caller_said').map(({ text }) => text)).toEqual(GROUPS);
    expect(call.session.mutedSpans()).toEqual([]);
  });
});

describe('other numbers', () => {
  test.each([
    [['Call me on 415 555 0100.', 'Yes.']],
    [['four one five', 'five five five', 'zero one zero zero']],
    [['4821', '7730']],
    [['Can I pay by card?', 'It was $4,500 or 4800 dollars.', 'I am on 415 555 0100.']],
    [['My order number is 4539 1488 0343 6461.']],
    [['The barcode is 4006381333931.']],
    [['1234', '5678', '9012', '3456']],
    [['My card ends in 6467.']],
    [['전화번호는 공일공', '사오삼구', '일사팔팔이요']],
  ])('come out whole and in order: %j', async (lines) => {
    const call = await converse(lines);
    expect(transcript(call)).toEqual(lines);
    expect(transcript(call, 'agent_said')).toEqual(lines.map((line) => `I heard ${line}`));
    expect(call.session.mutedSpans()).toEqual([]);
  });

  test('of up to eleven digits come out whole, however they are written, cut and moved', async () => {
    const group = fc.tuple(
      fc.integer({ min: 2, max: 4 }).chain(digitsOfLength),
      anyStyle,
      fc.constantFrom('', 'move', 'crash'),
    );
    const groups = fc
      .array(group, { minLength: 1, maxLength: 4 })
      .filter((all) => all.map(([digits]) => digits).join('').length < 12);
    await fc.assert(
      fc.asyncProperty(groups, async (all) => {
        const call = new FakeCall({ answers: readBack });
        const lines = all.map(([digits, style]) => `${STYLES[style](digits)}.`);
        for (const [index, line] of lines.entries()) {
          await call.ask(line);
          call[all[index][2]]?.();
        }
        await call.wait(100);
        call.session.stop(HANG_UP);
        expect(transcript(call)).toEqual(lines);
        expect(transcript(call, 'agent_said').join()).not.toContain('[');
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  test('are masked only until the caller has plainly moved on', async () => {
    const call = new FakeCall({ settings: { limits: { silenceMs: 120_000 } } });
    await call.ask('It is 4821.');
    expect(transcript(call)).toEqual(['It is [digits].']);
    await call.wait(31_000);
    expect(transcript(call)).toEqual(['It is 4821.']);
    await call.ask('My phone number is 415 555 0100.');
    expect(call.eventsOf('caller_said').at(-1).text).toBe('My phone number is 415 555 0100.');
  });

  test('come out whole if the call ends just as it arrives from a move', async () => {
    const call = new FakeCall();
    await call.ask('It is 4821.');
    call.move();
    call.session.stop(HANG_UP);
    expect(transcript(call)).toEqual(['It is 4821.']);
  });

  test('and a call without any leave nothing sealed in its checkpoints', async () => {
    const call = await converse(['A table for four at seven, please.', 'Thanks.']);
    expect(call.checkpoints.filter(({ sealed }) => sealed)).toEqual([]);
  });
});

describe('a redact hook', () => {
  const settings = { maskCardNumbers: false };

  test.each([[/\d{13,19}/g], [/\b(?:\d[ -]?){13,19}\b/g], [/\d{4}(?: \d{4}){3}/g]])(
    'for %s works across turns and moves',
    async (pattern) => {
      const call = new FakeCall({
        answers: readBack,
        settings,
        agent: { hooks: { redact: (text) => text.replace(pattern, '#') } },
      });
      for (const group of ['1234', '5678', 'nine zero one two', '3456']) {
        await call.ask(group);
        call.move();
      }
      await call.wait(100);
      call.session.stop(HANG_UP);
      expect(stored(call)).not.toMatch(/1234|5678|nine|3456/);
      expect(transcript(call)).toEqual(Array(4).fill('[redacted]'));
    },
  );

  test('is not asked again about the history at each checkpoint', async () => {
    const asked = [];
    const redact = (text) => asked.push(text) && text;
    await converse(['First of all.', ...GROUPS, 'Last of all.'], { agent: { hooks: { redact } } });
    // Once each for the event, the interim words and the history.
    expect(asked.filter((text) => text === 'First of all.').length).toBeLessThanOrEqual(3);
  });
});

describe('secret digits', () => {
  async function keyedIn(options = {}) {
    const keyed = [];
    const tools = [
      toolOf(async (_, { secrets }) => void keyed.push(secrets.pin), { secretDigits: { pin: { length: 6 } } }),
      toolOf(async () => ({ onFile: keyed[0] }), { name: 'find' }),
    ];
    const answers = (request) => {
      if (request.messages.at(-1).role === 'tool') return 'Done.';
      return (
        { 'Pay.': calling(), 'Find.': { toolCalls: [{ name: 'find', arguments: {} }] } }[lastSaid(request)] ?? 'Fine.'
      );
    };
    const call = new FakeCall({ answers, agent: { tools }, ...options });
    await call.say('Pay.');
    await call.until(() => call.eventsOf('awaiting_keys').length > 0);
    await press(call, '186429');
    await call.untilQuiet();
    await call.wait(2500);
    return call;
  }

  test.each(['move', 'crash'])('stay secret after a %s, from the stores and from the model', async (how) => {
    const call = await keyedIn();
    call[how]();
    await call.wait(2500);
    for (const line of ['Find.', 'Was it 186429?', 'I said one eight six four two nine.']) await call.ask(line);
    expect(call.eventsOf('tool_finished').at(-1).result).toEqual({ onFile: '[secret]' });
    expect(transcript(call).slice(-2)).toEqual(['Was it [secret]?', 'I said [secret].']);
    expect(stored(call) + JSON.stringify(call.llm.requests.map(({ messages }) => messages))).not.toContain('186429');
    expect(call.session.mutedSpans().filter(({ decided }) => decided)).toHaveLength(2);
  });

  test('are not stored when they are said over two turns', async () => {
    const call = await keyedIn();
    for (const line of ['186', '429']) await call.ask(line);
    call.session.stop(HANG_UP);
    expect(stored(call)).not.toMatch(/186|429/);
  });

  test('cannot be read with another key, and the call then goes on and says so', async () => {
    const { snapshot } = (await keyedIn({ pipeline: { sealer: new Sealer(['one']) } })).session.suspend();
    const call = new FakeCall({ resume: snapshot, answers: ['Hello.'], pipeline: { sealer: new Sealer(['another']) } });
    await call.ask('Still there?');
    expect([call.eventsOf('error')[0].message, call.said]).toEqual([
      expect.stringMatching(/cannot be opened/),
      ['Hello.'],
    ]);
  });
});

test("the recording is told to hold the caller's words until they are judged, and to mute the card and its read-back", async () => {
  const call = new FakeCall({ answers: readBack });
  const stateAt = (speaker, at) => {
    const span = call.session.mutedSpans().find((each) => each.speaker === speaker && each.from <= at && at <= each.to);
    return span ? (span.decided ? 'muted' : 'held') : 'kept';
  };
  await call.ask('Good evening to you.');
  await call.wait(1000);
  const moments = [];
  for (const group of GROUPS) {
    const spokenAt = call.clock.now();
    await call.sound(3000);
    expect(stateAt('caller', spokenAt)).not.toBe('kept');
    await call.say(group);
    await call.until(() => call.line.playing);
    const readAt = call.clock.now();
    await call.wait(100);
    expect(stateAt('agent', readAt)).not.toBe('kept');
    await call.untilQuiet();
    moments.push(['caller', spokenAt], ['agent', readAt]);
  }
  await call.wait(2000);
  const laterAt = call.clock.now();
  await call.ask('That is all of it.');
  expect(moments.map(([speaker, at]) => stateAt(speaker, at))).toEqual(Array(8).fill('muted'));
  expect([stateAt('caller', 500), stateAt('caller', laterAt), stateAt('agent', call.clock.now() - 500)]).toEqual(
    Array(3).fill('kept'),
  );
});

test('a card that is said while the agent function runs is held back from the recording, and then muted', async () => {
  const call = new FakeCall({ agents: () => call.clock.sleep(5000).then(() => call.agent) });
  const spanAtStart = () => call.session.mutedSpans().find(({ speaker, from }) => speaker === 'caller' && from <= 0);
  await call.sound(2000);
  while (call.clock.now() < 5500) {
    await call.wait(20);
    expect(spanAtStart()?.decided).toBe(false);
  }
  call.stt.stream.final(CARD);
  await call.untilQuiet();
  expect(spanAtStart().decided).toBe(true);
});

test("a line's times, and what is muted of it, are those of its sound, however far the VAD has fallen behind", async () => {
  let stalled = [];
  let deliver;
  const audio = {
    ...fakeAudioWork,
    detectVoice(format, onWindow, onError) {
      deliver = onWindow;
      return fakeAudioWork.detectVoice(
        format,
        (...window) => (stalled ? stalled.push(window) : onWindow(...window)),
        onError,
      );
    },
  };
  const call = new FakeCall({ answers: () => 'Thank you.', audio });
  await call.wait(2000);
  await call.sound(600);
  await call.wait(800);
  for (const window of stalled) deliver(...window);
  stalled = undefined;
  call.stt.stream.final(CARD);
  await call.untilQuiet();

  const [{ atMs, speech }] = call.eventsOf('caller_said');
  expect(Math.abs(atMs - speech.startedAgoMs - 2000)).toBeLessThan(40);
  expect(Math.abs(speech.durationMs - 600)).toBeLessThan(70);
  expect(call.session.mutedSpans().find(({ speaker }) => speaker === 'caller').from).toBeLessThan(2000);
});
