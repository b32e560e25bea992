import { FakeCall } from '@trunkline/conversation/testing';
import { agent, bookingTool } from './support.ts';
import { tokensOf } from './text-support.ts';

const answer = (text, more) => ({ text: tokensOf(text), ...more });
const REASONING = 'The caller seems confused. They want the hours. I should look at the list and then answer. ';

test('reasoning is not spoken, kept or counted against the length of a reply', async () => {
  const call = new FakeCall({
    answers: [{ text: ['<thinking>', REASONING.repeat(60), '</thinking>', 'We open at five.'] }],
  });
  await call.ask('When do you open?');
  expect(call.said).toEqual(['We open at five.']);
  expect(call.history.at(-1)).toEqual(agent('We open at five.'));
});

test('the text of a tool call is silent beside the real call', async () => {
  const toolCalls = [{ name: 'book', arguments: { day: 'Friday' } }];
  const call = new FakeCall({ answers: [answer('book({"day":"Friday"})', { toolCalls }), 'It is booked.'] });
  const runs = bookingTool(call, 20);
  await call.ask('Friday, please.');
  expect(runs).toHaveLength(1);
  expect(call.said).toEqual(['It is booked.']);
});

test.each(['<think>Hm. Let me see.', '{"name": "book"}', 'Hm</think>'])(
  'a reply of only %j says nothing',
  async (text) => {
    const call = new FakeCall({ answers: [answer(text)] });
    await call.ask('When do you open?');
    expect(call.said).toEqual([expect.stringMatching(/Could you say that again\?$/)]);
  },
);

test('reasoning with only a closing tag is cut off at that tag, and not begun again in later replies', async () => {
  const reasoned = answer(`${REASONING}</think>We open at five.`);
  const call = new FakeCall({ answers: [reasoned, reasoned, 'Yes. We do.', answer('Yes. We do.', { tokenMs: 200 })] });
  await call.ask('When do you open?');
  expect(call.said).toEqual([expect.stringMatching(/^(The )?We open at five\.$/)]);
  const requests = call.tts.texts.length;
  await call.ask('When was that?');
  expect(call.tts.texts.slice(requests)).toEqual(['We open at five.']);

  // A model that stops reasoning loses no word, and is streamed again from its next reply.
  await call.ask('Do you?');
  expect(call.said.at(-1)).toBe('Yes. We do.');
  await call.say('Really?');
  await call.until(() => call.line.playing);
  expect(call.llm.running).toBe(1);
});

test('a sentence that might go on as an address is spoken once its writer pauses', async () => {
  const call = new FakeCall({ answers: [{ text: ['I will ask the chef.', ' Yes.'], tokenMs: 2000 }] });
  await call.say('Is it fresh?');
  await call.until(() => call.llm.running);
  await call.until(() => call.tts.texts.includes('I will ask the chef.'), 900);
});

test("a slow writer's address is not cut while its tokens keep coming", async () => {
  const call = new FakeCall({ answers: [answer('mary.anne.lee.smith@mail.example.co.uk works.', { tokenMs: 200 })] });
  await call.ask('Where do I write?');
  expect(call.tts.texts.find((text) => text.startsWith('mary'))).toMatch(/^mary dot anne .* co dot uk/);
});

test("a slow model's first phrase does not wait for the token after the word that ends it", async () => {
  const call = new FakeCall({ answers: [{ text: 'The sky appears blue during the day.', tokenMs: 100 }] });
  call.llm.slow = true;
  let writtenAt;
  const complete = call.llm.complete.bind(call.llm);
  call.llm.complete = (request, onText, signal) => {
    const write = (token) => {
      onText(token);
      if (call.tts.texts.includes('The sky appears blue')) writtenAt ??= token;
    };
    return complete(request, write, signal);
  };
  await call.ask('Why?');
  expect(writtenAt).toBe(' during');
});
