import { expect, test } from '@jest/globals';
import { encode, TELEPHONE } from '@trunkline/audio';
import { FakeCall, fakeAudioWork } from '../src/testing/index.ts';

const GREETING = 'Hello, this is the clinic. This call is recorded.';
const MESSAGE = 'Please call us back.';
const TONE = encode(
  TELEPHONE,
  Float32Array.from({ length: 160 }, (_, i) => 0.2 * Math.sin((Math.PI * i) / 4)),
);

function dialled(voicemail = { message: MESSAGE }) {
  return new FakeCall({
    settings: { greeting: GREETING, voicemail },
    call: { direction: 'outbound' },
    answers: () => 'It is about an appointment.',
  });
}

async function beep(call, ms = 260) {
  const { microphone } = call;
  call.microphone = () => TONE;
  await call.wait(ms);
  call.microphone = microphone;
}

const verdicts = (call) => call.eventsOf('answered').map(({ by }) => by);

async function mailboxThatPauses(call, during = () => {}) {
  await call.sound(1000);
  await call.wait(900);
  await call.say('I cannot come to the phone');
  during();
  await call.say('so please leave a message.');
  await call.wait(500);
  await beep(call);
  await call.until(() => call.ending);
}

test.each([
  ['in one worker', () => {}],
  ['across a move', (call) => call.move()],
  ['across a crash', (call) => call.crash()],
])('the beep of a mailbox that paused corrects the verdict, %s', async (_, during) => {
  const call = dialled();
  await mailboxThatPauses(call, () => during(call));
  expect(verdicts(call)).toEqual(['person', 'voicemail']);
  expect([call.said.at(-1), call.ending]).toEqual([MESSAGE, { reason: 'voicemail' }]);
});

test('without a message, a late beep ends the call', async () => {
  const call = dialled({});
  await mailboxThatPauses(call);
  expect(call.ending).toEqual({ reason: 'voicemail' });
});

async function screener(call, gapMs) {
  await call.wait(200);
  await beep(call);
  await call.wait(gapMs);
  await call.sound(3000);
  await call.until(() => call.stt.stream);
  await call.wait(300);
  call.stt.stream.final('Who is calling, and why?');
  await call.untilQuiet();
}

test.each([0, 400, 1500])("a screener's question, %i ms after its chime, is answered", async (gapMs) => {
  const call = dialled();
  await screener(call, gapMs);
  expect(verdicts(call)).toEqual(['screener']);
  expect([call.said, call.ending]).toEqual([[GREETING, 'It is about an appointment.'], undefined]);
  expect(call.stt.stream.audioMs).toBeGreaterThan(3000);
});

test('the mailbox behind a screener gets the message', async () => {
  const call = dialled();
  await screener(call, 400);
  await call.ask('Thanks, I will see if they are free.');
  await call.wait(5000);
  await call.say('They are not available. Please leave a message.');
  await beep(call);
  await call.until(() => call.ending);
  expect(verdicts(call)).toEqual(['screener', 'voicemail']);
  expect(call.said.at(-1)).toBe(MESSAGE);
});

test('a beep in the room of a person who has answered the agent changes nothing', async () => {
  const call = dialled();
  await call.sound(500);
  await call.until(() => call.said.length > 0);
  await call.say('What is it about?');
  await call.wait(500);
  await beep(call);
  await call.wait(6000);
  expect([verdicts(call), call.ending]).toEqual([['person'], undefined]);
});

test('a person who says hello after a tone is greeted', async () => {
  const call = dialled();
  await beep(call);
  await call.wait(600);
  await call.sound(500);
  await call.until(() => call.said.length > 0);
  expect([verdicts(call), call.said]).toEqual([['person'], [GREETING]]);
});

/** A call whose VAD gives no result between `stall` and `catchUp`. */
function dialledWithSlowVad() {
  let held;
  const audio = {
    ...fakeAudioWork,
    detectVoice: (format, onWindow, onError) =>
      fakeAudioWork.detectVoice(
        format,
        (...window) => (held ? held.push(() => onWindow(...window)) : onWindow(...window)),
        onError,
      ),
  };
  const settings = { greeting: GREETING, voicemail: { message: MESSAGE } };
  return Object.assign(new FakeCall({ settings, call: { direction: 'outbound' }, audio }), {
    stall: () => (held = []),
    catchUp() {
      for (const deliver of held) deliver();
      held = undefined;
    },
  });
}

test('a mailbox is not taken for a person when the VAD starts late', async () => {
  const call = dialledWithSlowVad();
  call.stall();
  await call.sound(900);
  call.catchUp();
  await call.sound(1400);
  await call.wait(1000);
  await beep(call);
  await call.until(() => call.ending);
  expect(verdicts(call)).toEqual(['voicemail']);
});

test('a beep is not taken for speech when the VAD reports it late', async () => {
  const call = dialledWithSlowVad();
  await call.sound(3000);
  await call.wait(500);
  call.stall();
  await beep(call);
  await call.wait(400);
  call.catchUp();
  await call.until(() => verdicts(call).length > 0);
  expect(verdicts(call)).toEqual(['voicemail']);
});

test('a late beep corrects the verdict even if the VAD reports it late', async () => {
  const call = dialledWithSlowVad();
  await call.sound(1000);
  await call.wait(900);
  await call.say('I cannot come to the phone, so please leave a message.');
  await call.wait(500);
  call.stall();
  await beep(call);
  await call.wait(500);
  call.catchUp();
  await call.wait(1000);
  expect(verdicts(call)).toEqual(['person', 'voicemail']);
});

test.each([
  ['first', (call) => call.sound(3000)],
  ['late', (call) => call.sound(1000).then(() => call.wait(900).then(() => call.say('I will just look.')))],
])('someone who speaks after a %s beep is not hung up on while the VAD is behind', async (_, speak) => {
  const call = dialledWithSlowVad();
  await speak(call);
  await call.wait(500);
  call.stall();
  await beep(call);
  await call.wait(300);
  await call.sound(700);
  call.catchUp();
  await call.wait(3000);
  expect(verdicts(call)).toEqual(['person']);
});
