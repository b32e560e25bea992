import fc from 'fast-check';
import { languageOf } from '../src/languages/index.ts';
import { Chunker, sentencesOf } from '../src/text/chunker.ts';
import { stream, tokensOf } from './text-support.ts';

const numRuns = Number(process.env.PROPERTY_RUNS ?? 400);

function expectStreamed(language, text, expected) {
  for (const tokens of [[text], tokensOf(text), text.split('')]) expect(stream(tokens, language)).toEqual(expected);
}

describe('what carries meaning stays whole, streamed or in a fixed line', () => {
  test.each([
    ['en', 'Your code is 4. 7. 1. 9. Please note it.', ['Your code is 4. 7. 1. 9.', 'Please note it.']],
    ['en', 'How many are left? 12. Shall I book one?', ['How many are left?', '12. Shall I book one?']],
    ['en', '12.', ['12.']],
    ['en', 'Press:\n1. Sales\n2) Support\n- Other', ['Press:', '1. Sales', '2) Support', 'Other']],
    ['en', 'Options: 1. Soup 2. Fish. Which?', ['Options: 1. Soup 2. Fish.', 'Which?']],
    ['en', 'Write to mary.lee@example.com for that.', ['Write to mary.lee@example.com for that.']],
    ['en', 'Our address is today.news@example.com.', ['Our address is today.news@example.com.']],
    ['en', 'We are at welcome.desk@example.com.', ['We are at welcome.desk@example.com.']],
    ['en', '5 copies * $20 = $100\n* * *\n*\nO(log(n))\n* * *', ['5 copies × $20 = $100', 'O(log(n))']],
    ['en', 'Ask <john> or text("YES"), _id is __5__.', ['Ask <john> or text("YES"),', '_id is 5.'], 'streamed'],
    ['en', 'A 5⭐ stay is 2**3 days.', ['A 5⭐ stay is 2^3 days.']],
    ['en', 'Amazon.com has it. Node.js too.', ['Amazon.com has it.', 'Node.js too.']],
    ['en', 'See https://a.example/menu?day=2&x=1. Thanks.', ['See a.example/menu?day=2&x=1.', 'Thanks.']],
    ['en', 'Mail <mary_lee@example.com> or see <https://a.example>.', ['Mail mary_lee@example.com or see a.example.']],
    ['en', 'Dial *72 to forward.', ['Dial star 7 2 to forward.']],
    ['en', '*72 forwards and *73 stops.', ['star 7 2 forwards and star 7 3 stops.']],
    ['en', 'Dial **\\*72** or `*#06#` or *123*1#.', ['Dial star 7 2 or star hash 0 6 hash or star 1 2 3 star 1 hash.']],
    ['en', 'Key 1234# or ##002#.', ['Key 1 2 3 4 hash or hash hash 0 0 2 hash.']],
    ['en', 'Which key? #.', ['Which key?', 'hash.']],
    ['en', 'It takes *72 hours* or **3** days.', ['It takes 72 hours or 3 days.']],
    ['en', '2*3 is 6 and 2 * 4 = 8.', ['2 × 3 is 6 and 2 × 4 = 8.']],
    ['en', 'We teach C# and F#. Order #12 is a*b.', ['We teach C# and F#.', 'Order #12 is a*b.']],
    ['en', 'Then a < b and b > c, or x<y and y>z.', ['Then a < b and b > c,', 'or x<y and y>z.'], 'streamed'],
    ['en', '> 5 kg is extra.\n-5 is cold.\n+ 44 is Britain.', ['> 5 kg is extra.', '-5 is cold.', '+ 44 is Britain.']],
    ['en', 'Use _my_ user_name_2 or __init__.', ['Use my user_name_2 or init.']],
    ['en', 'Press [1] (or <Enter>) for form(s) {a}.', ['Press [1] (or <Enter>) for form(s) {a}.']],
    ['en', 'Your reference is A, 7, B, 9 today.', ['Your reference is A, 7, B, 9 today.']],
    ['en', 'Your new PIN code is four, seven, one.', ['Your new PIN code is four, seven, one.']],
    ['en', 'Your code is ```4719```.', ['Your code is 4719.']],
    ['en', 'It is:\n```\nXK-47\n```', ['It is:', 'XK-47']],
    ['en', 'It is .5 or 1e-3 at 10:30:15 for £4.50.', ['It is .5 or 1e-3 at 10:30:15 for £4.50.']],
    ['en', 'Room 4🙂7 is 1️⃣ floor up in CORP\\kim.', ['Room 4 7 is 1 floor up in CORP\\kim.']],
    ['de', 'Am 3. Mai um 14.30 Uhr. Passt das?', ['Am 3. Mai um 14.30 Uhr.', 'Passt das?']],
    ['de', '3. Stock bzw. Zi. 12 z. B. für 1.250,50 €.', ['3. Stock bzw. Zi. 12 z. B. für 1.250,50 €.']],
    ['de', 'Wählen Sie *21#.', ['Wählen Sie Stern 2 1 Raute.']],
    ['es', 'Hable con la Sra. García. ¿Vale?', ['Hable con la Sra. García.', '¿Vale?']],
    ['sv', 'Slå *21# nu.', ['Slå *21# nu.']],
    ['ru', 'Сайт почта.рф работает. Да.', ['Сайт почта.рф работает.', 'Да.']],
    [
      'zh',
      '您的验证码我再给您重复一遍是4、7、1、9。请拨*72。',
      ['您的验证码我再给您重复一遍是4、7、1、9。', '请拨星号 7 2。'],
    ],
    ['zh', '请发到mary.lee@example.com。共3.5元。', ['请发到mary.lee@example.com。', '共3.5元。']],
    ['ja', '「はい。」と**3.5**キロです。1，000円。', ['「はい。」', 'と3.5キロです。', '1，000円。']],
    ['ko', '코드는 4. 7. 1. 9. 입니다. *72를 누르세요.', ['코드는 4. 7. 1. 9.', '입니다.', '별표 7 2를 누르세요.']],
    ['ar', 'الرمز ٤. ٧. ١. مع د. أحمد.', ['الرمز ٤. ٧. ١.', 'مع د. أحمد.']],
    ['hi', 'डॉ. शर्मा रु. ५०० लेंगे। ठीक?', ['डॉ. शर्मा रु. ५०० लेंगे।', 'ठीक?']],
    ['th', 'วันที่ 3 ก.พ. เวลา 14.30 น. ค่ะ', ['วันที่ 3 ก.พ. เวลา 14.30 น. ค่ะ']],
  ])('%s: %j', (language, text, expected, only = undefined) => {
    expectStreamed(language, text, expected);
    expect(sentencesOf(text, languageOf(language))).toEqual(only ? [expected.join(' ')] : expected);
  });

  test.each([
    ['en', 'word '.repeat(57), '415 555 0134 and $ 20'],
    ['zh', '字'.repeat(296), '12345678元'],
    ['th', 'สวัสดี'.repeat(49), '12345678'],
  ])('a long %s run is not cut in a number', (language, run, number) => {
    const pieces = stream([...`${run}${number}`], language);
    expect(pieces).toHaveLength(2);
    expect(pieces[1]).toContain(number);
  });

  test.each([
    ['en', 'Mail mary.lee_2@example.com.', 'Mail mary dot lee underscore 2 at example dot com.'],
    ['en', 'It is -5°C, or -$3, from 9-5.', 'It is minus 5 degrees Celsius, or minus $3, from 9-5.'],
    ['en', '2 × 3 + 1 = 7', '2 times 3 plus 1 equals 7'],
    [
      'en',
      'a < b, x >= 2, age > 65, 3<4',
      'a less than b, x greater than or equal to 2, age greater than 65, 3 less than 4',
    ],
    ['en', 'Settings > Account, <Enter>, <4719>', 'Settings > Account, <Enter>, <4719>'],
    ['en', 'Type Xy*9#2 for A*.', 'Type Xy star 9 hash 2 for A star.'],
    ['en', 'C# is #1', 'C sharp is number 1'],
    ['ko', '-5점, 2×3, 코드 05', '마이너스 오점, 이 곱하기 삼, 코드 공오'],
    ['ko', '7:30:15, 1.2.3', '일곱 시 삼십분 십오초, 일 점 이 점 삼'],
  ])('%s reads %j aloud', (language, text, spoken) => {
    expect(languageOf(language).spellOut(text)).toBe(spoken);
  });
});

const HIDDEN = [
  '<think>The caller seems confused. Hm.</think>',
  '<thinking>One. <reflection>Two.</reflection> Three.</thinking>',
  '<Reasoning type="x">Hm.</Reasoning>',
  '<seed:think>Hm.</seed:think>',
  '[THINK]Hm.[/THINK]',
  '◁think▷Hm.◁/think▷',
  '<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>',
  '<|channel>thought\nHm.<channel|>',
  '<|channel|>analysis<|message|>Hm. Yes.<|end|><|start|>assistant<|channel|>final<|message|>',
  '<|start|>assistant<|channel|>commentary to=functions.book <|constrain|>json<|message|>{"a":1}<|call|>',
  'analysisThe user asks. Answer.assistantfinal',
  '<|im_start|>assistant\n',
  '<|eot_id|><|start_header_id|>assistant<|end_header_id|>',
  '<｜end▁of▁sentence｜></s><end_of_turn>',
  'save_answer({"day":"Friday"})',
  'save_answer(day="Fri (late). Or Sat.", note=it\'s)',
  'functions.saveAnswer({ day: "Friday" })',
  'print(default_api.book(day="Friday"))',
  'book(Friday, 7)',
  'escalate()',
  'saveAnswer("Friday")',
  'save_answer\n{"day": "Friday"}',
  '[get_hours(day="Friday"), book()]',
  '{"name": "book", "arguments": {"note": "a } and a \\" too. Yes."}}',
  "{'day': 'Friday'}",
  '[\n  {"name": "book"}\n]',
  '```json\n{"day": "Friday"}\n```',
  '```\n{"day": "Friday"}\n```',
  '<function=save_answer>{"day":"Friday"}</function>',
  '<function=save_answer>{"day":"Friday"}',
  '<function=save_answer{"day":"Friday"}</function>',
  '<tool_call>\n{"name": "book", "arguments": {"day": "Friday"}\n</tool_call>',
  '<tool_call>\n<function=book>\n<parameter=day>\nFriday\n</parameter>\n</function>\n</tool_call>',
  '<function_calls><invoke name="book"><parameter name="day">Friday</parameter></invoke></function_calls>',
  '[TOOL_CALLS][{"name": "book", "arguments": {}}]',
  '[TOOL_CALLS]book[ARGS]{"day": "Friday"}',
  '[TOOL_REQUEST]{"name": "book"}[END_TOOL_REQUEST]',
  '<|python_tag|>search.call(query="hours")<|eom_id|>',
  '<|tool_call>call:book{day:<|"|>Friday<|"|>}<tool_call|>',
  '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>book<｜tool▁sep｜>{"a":1}<｜tool▁call▁end｜><｜tool▁calls▁end｜>',
  '<!-- Hm. -->',
];

describe('what a model writes for itself', () => {
  test.each(HIDDEN)('is not spoken: %j', (hidden) => {
    expectStreamed('en', hidden, []);
    expectStreamed('en', `Yes. ${hidden} We open at five.`, ['Yes.', 'We open at five.']);
  });

  test.each([
    ['Yes. <think>Hm. Never closed.', ['Yes.']],
    ['Yes. {"day": "Fri', ['Yes.']],
    ['The caller is confused. Hm.</think>We open at five.', ['We open at five.']],
    ['<think>Hm.</think>We open at five.</think>', ['We open at five.']],
    ['Yes.<|im_end|>\n<|im_start|>user\nAnd on Sunday?', ['Yes.']],
    ['<answer>We <b>open</b> at five【4:0†hours】.<break time="1s"/></answer>', ['We open at five.']],
    ['<greeting>Good day.</greeting>', ['Good day.']],
    ['You can book (or not) the book(s) if f(x=2).', ['You can book (or not) the book(s) if f(x=2).']],
  ])('leaves of %j only %j', (text, expected) => expectStreamed('en', text, expected));

  test("is not looked for in a fixed line, whose braces are its author's", () => {
    expect(sentencesOf('You chose {"size": 4}.', languageOf('en'))).toEqual(['You chose {"size": 4}.']);
  });
});

test.each([
  ['en', 'I have a table for all of you.'],
  ['en', 'Which day suits Mary?'],
  ['en', 'Welcome to Elm Street Dental,'],
  ['de', 'Guten Tag!'],
  ['ko', '예약했습니다.'],
  ['zh', '好的。'],
  ['hi', 'नमस्ते।'],
])('the first piece does not wait for the token after it: %s %j', (language, text) => {
  const pieces = [];
  new Chunker(languageOf(language), (piece) => pieces.push(piece)).write(text);
  expect(pieces).toEqual([text]);
});

describe('for every way of cutting the stream', () => {
  const languages = fc.constantFrom('en', 'ko', 'de', 'zh', 'th', 'sv');
  const cuts = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 12 });
  const WORDS = [
    ...'We|open|you|nine|Dr|No|a.m|J|A|mary.lee@example.com|a.example/x?y=1|mary_2|C#|für|Mai'.split('|'),
    ...'4|12|3.50|1,250|7:30|-5|*72|#31#|2*3|٤|५|예약|字|はい|مرحبا|नमस्ते|สวัสดี|𠮷'.split('|'),
    'x'.repeat(90),
  ];
  const MARKS = [' ', ' ', ' ', '\n', '\n- ', ' < ', ' > ', ...'.,?!:;。、，।؟…—"()*_|#🙂`'].flatMap((mark) =>
    /[(`]/.test(mark) ? ` ${mark} ` : [mark, `${mark} `],
  );

  function cut(text, lengths) {
    const tokens = [];
    for (let at = 0; at < text.length; at += tokens.at(-1).length)
      tokens.push(text.slice(at, at + lengths[tokens.length % lengths.length]));
    return tokens;
  }

  test('apart from markup, the letters and digits that go in come out', () => {
    const spoken = fc.tuple(fc.constantFrom(...WORDS), fc.constantFrom(...MARKS)).map((pair) => pair.join(''));
    const part = fc.oneof(
      { weight: 12, arbitrary: spoken.map((text) => ({ text, meant: text })) },
      { weight: 1, arbitrary: fc.constantFrom(...HIDDEN).map((hidden) => ({ text: ` ${hidden} `, meant: '' })) },
    );
    fc.assert(
      fc.property(fc.array(part, { maxLength: 40, size: 'max' }), languages, cuts, (parts, language, lengths) => {
        const names = Object.values(languageOf(language).keyNames ?? {});
        const content = (text) =>
          names.reduce((rest, name) => rest.replaceAll(name, ''), text).replace(/[^\p{L}\p{M}\p{N}]/gu, '');
        const pieces = stream(cut(parts.map(({ text }) => text).join(''), lengths), language);
        expect(content(pieces.join(' '))).toBe(content(parts.map(({ meant }) => meant).join(' ')));
      }),
      { seed: 1, numRuns },
    );
  });

  test('the same pieces come out, even of broken markup', () => {
    const fragments = HIDDEN.flatMap((hidden) => hidden.match(/[\w▁]+|<[|/]?|\|>|```|[^\w▁]/g));
    const unit = fc.oneof(...[WORDS, MARKS, HIDDEN, fragments].map((list) => fc.constantFrom(...list)));
    fc.assert(
      fc.property(fc.string({ unit, maxLength: 40, size: 'max' }), languages, cuts, (text, language, lengths) => {
        expect(stream(cut(text, lengths), language)).toEqual(stream([text], language));
      }),
      { seed: 1, numRuns },
    );
  });
});
