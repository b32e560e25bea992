import { loadFieldParser, parseFields } from '../src/fields/index.ts';

/** A Saturday. */
const now = new Date('2027-01-02T12:00:00Z');
const GB = { language: 'en-GB', now, timeZone: 'Europe/London' };
const BOOKING = { day: { type: 'date' }, time: { type: 'time' }, people: { type: 'integer' }, name: { type: 'name' } };

/** Checks what one field gives for each text, as the answer to its question. */
function answers(field, rows, options = {}) {
  test.each(rows)(`${field.type}: %j gives %j`, async (text, value) => {
    expect((await parseFields({ it: field }, text, { ...GB, asked: 'it', ...options })).it).toBe(value);
  });
}

describe('a sentence with several details', () => {
  test.each([
    ['four of us on Friday', 'day', { day: '2027-01-08', people: 4 }],
    [
      'a table for two at half past seven tomorrow, the name is Patel',
      undefined,
      { people: 2, time: '19:30', day: '2027-01-03', name: 'Patel' },
    ],
    ['seven thirty on the twenty-first of May for six', undefined, { time: '19:30', day: '2027-05-21', people: 6 }],
    ['for 2, May 5th', undefined, { people: 2, day: '2027-05-05' }],
    ['a table for two people, for eight', undefined, { time: '20:00', people: 2 }],
    ['not Friday, Saturday the 9th', undefined, { day: '2027-01-09' }],
    ['Sunday instead of Friday', undefined, { day: '2027-01-03' }],
    ["I can't do Friday", 'day', {}],
    ['Friday or Sunday', 'day', {}],
    ['four people, no, five', undefined, { people: 5 }],
    ['A half past. Six.', 'time', { time: '18:30' }],
    ['quarter past, um, seven', 'time', { time: '19:15' }],
    ['half past, four people', 'time', { people: 4 }],
    ['at seven, sorry, six', undefined, { time: '18:00' }],
    ['yes but make it five people', undefined, { people: 5 }],
    ['me, my wife and our three kids', undefined, { people: 5 }],
    ['two adults and two kids, no, three kids', undefined, { people: 5 }],
    ['six people, two of them children', undefined, { people: 6 }],
    ['four people and I would like a window', undefined, { people: 4 }],
    ['can I add two more people', undefined, {}],
    ['me and my friends', 'people', {}],
    ['Friday seven thirty two people', undefined, { day: '2027-01-08', time: '19:30', people: 2 }],
    ['For.', 'people', { people: 4 }],
    ['between seven and eight', 'time', {}],
    ["I'm vegan, and one of us needs a ramp", undefined, {}],
    ["at 9 pm I'll be there", undefined, { time: '21:00' }],
    ['at seven', 'people', { time: '19:00' }],
    ['for seven', 'time', { time: '19:00' }],
    ['one moment please', 'people', {}],
    ['give me a second', 'day', {}],
    ['for two hours', 'people', {}],
    ['in an hour', undefined, { day: '2027-01-02', time: '13:00' }],
    ['good evening, we sat in the sun on the second floor', undefined, {}],
    ['what time do you close', 'name', {}],
    ['tomorrow', 'name', { day: '2027-01-03' }],
    ['hi this is maria gonzalez i need a table for 3', undefined, { name: 'Maria Gonzalez', people: 3 }],
    ["I'm looking for Italian food", undefined, {}],
  ])('%j, asked for %s', async (text, asked, values) => {
    expect(await parseFields(BOOKING, text, { ...GB, asked })).toEqual(values);
  });

  test.each([
    [
      { checkIn: 'date', checkOut: 'date' },
      'from Friday to the 12th',
      { checkIn: '2027-01-08', checkOut: '2027-01-12' },
    ],
    [{ checkIn: 'date', checkOut: 'date' }, 'we check out on Monday', { checkOut: '2027-01-04' }],
    [
      { adults: 'integer', children: 'integer', nights: 'integer' },
      'one night for two adults and three kids',
      { adults: 2, children: 3, nights: 1 },
    ],
    [{ rooms: 'integer' }, 'it is for two people', {}],
    [
      { firstName: 'name', last_name: 'name' },
      'my name is Anna van Dijk',
      { firstName: 'Anna', last_name: 'van Dijk' },
    ],
    [{ firstName: 'name', last_name: 'name' }, 'my surname is Okafor', { last_name: 'Okafor' }],
    [
      { born: 'birthDate', day: 'date' },
      'I was born on 4 July 1985 and want to come on Monday',
      { born: '1985-07-04', day: '2027-01-04' },
    ],
    [
      { phone: 'phone', people: 'integer' },
      'my number is 0161 496 0000, 4 people',
      { phone: '+441614960000', people: 4 },
    ],
    [
      { address: 'address', postcode: 'postcode' },
      'I live at 10 Downing Street, London SW1A 2AA',
      { address: '10 Downing Street, London SW1A 2AA', postcode: 'SW1A 2AA' },
    ],
  ])('fields %j in %j', async (types, text, values) => {
    const fields = Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }]));
    expect(await parseFields(fields, text, GB)).toEqual(values);
  });
});

describe('an answer to a question', () => {
  answers({ type: 'date' }, [
    ['the day after tomorrow', '2027-01-04'],
    ['a week on Tuesday', '2027-01-12'],
    ['Tuesday next week', '2027-01-05'],
    ['in a fortnight', '2027-01-16'],
    ['three days from now', '2027-01-05'],
    ['the first', '2027-02-01'],
    ['3/4', '2027-04-03'],
    ['8/29/27', '2027-08-29'],
    ['2027-01-08', '2027-01-08'],
    ['March third twenty twenty-eight', '2028-03-03'],
    ['the 29th of February', '2028-02-29'],
    ['the 31st of February', undefined],
    ['the first Monday in March', '2027-03-01'],
    ['Christmas Eve', '2027-12-24'],
    ['next week', undefined],
  ]);
  answers({ type: 'date' }, [['3/4', '2027-03-04']], { language: 'en-US' });
  answers({ type: 'date' }, [['tomorrow', '2027-01-04']], { timeZone: 'Pacific/Auckland' });
  answers({ type: 'date', max: 'today' }, [['on Tuesday', '2026-12-29']]);
  answers({ type: 'birthDate' }, [
    ['the fourth of July nineteen eighty-five', '1985-07-04'],
    ['July 4th 85', '1985-07-04'],
    ['4th of the 7th two thousand and six', '2006-07-04'],
    ['first of May nineteen oh nine', '1909-05-01'],
    ['oh four oh seven eighty five', '1985-07-04'],
    ['0407 1985', '1985-07-04'],
    ['4 7 1985', '1985-07-04'],
    ['1985-07-04', '1985-07-04'],
    ['23rd of May 1930 2', '1932-05-23'],
    [['June 1925', '1st June 1925'], '1925-06-01'],
    ['4th of July', undefined],
    ['4th of July 2031', undefined],
  ]);
  answers({ type: 'time' }, [
    ['quarter to eight in the evening', '19:45'],
    ['quarter to one', '12:45'],
    ['half seven', '19:30'],
    ['ten past nine a.m.', '09:10'],
    ['five to eight pm', '19:55'],
    ['seven oh five', '19:05'],
    ['nineteen hundred', '19:00'],
    ['830pm', '20:30'],
    ['07:30', '07:30'],
    ['12 am', '00:00'],
    ['nine tonight', '21:00'],
    ['noon', '12:00'],
    ['25:00', undefined],
  ]);
  answers({ type: 'time', min: '17:00', max: '01:00' }, [
    ['nine', '21:00'],
    ['half twelve', '00:30'],
    ['3 pm', undefined],
  ]);
  answers({ type: 'integer', max: 300_000 }, [
    ['twenty-one', 21],
    ['a hundred and five', 105],
    ['two hundred and fifty thousand', 250_000],
    ['1,200', 1200],
    ['half a dozen', 6],
    ['minus five', -5],
    ['2.5', undefined],
    ['the big one', undefined],
    ['a million', undefined],
  ]);
  answers({ type: 'money', currency: 'GBP' }, [
    ['twelve pounds fifty', 12.5],
    ['£1,250.99', 1250.99],
    ['nineteen ninety-nine', 19.99],
    ['fifty pence', 0.5],
    ['two grand', 2000],
    ['three and a half thousand', 3500],
    ['twenty', 20],
    ['twenty dollars', undefined],
  ]);
  answers({ type: 'name' }, [
    ['Nguyen, N G U Y E N', 'Nguyen'],
    ['The name is Win, spelled N-G-U-Y-E-N', 'Nguyen'],
    ["it's Jon Smith, that's S M Y T H", 'Jon Smyth'],
    ['Kelly Alan, A double L E N', 'Kelly Allen'],
    ['B as in boy, R for Romeo, O, W, N', 'Brown'],
    ['M-A-R-Y S-M-I-T-H', 'Mary Smith'],
    ['Mike, M I K E', 'Mike'],
    ["um, it's mary o'brien, thanks", "Mary O'Brien"],
    ['Mrs. Green', 'Green'],
    ['Will Young', 'Will Young'],
    ['José García', 'José García'],
    ['José Muñoz, please. J, O, S, É. M, U, Ñ, O, Z.', 'José Muñoz'],
    ['Müller, M-Ü-L-L-E-R', 'Müller'],
    ['first name Ada, last name Lovelace', 'Ada Lovelace'],
    ['not Smith, Schmidt', 'Schmidt'],
    [['Jacob mystery', 'Jacob Mistry'], 'Jacob Mistry'],
    ['Catherine with a K', 'Katherine'],
    ['Stephen with a P H', 'Stephen'],
    ['d o n n a w i l s o n', 'Donna Wilson'],
    ['R O B E R T S O N', 'Robertson'],
    ['J. R. Smith', 'J R Smith'],
    ['L I', 'Li'],
    ['Nguyen, N G U Y E N, zip is 94103', 'Nguyen'],
    ['Nguyen N G U Y E N two people', 'Nguyen'],
    ['Nguyen, N G U Y E N, at seven pm', 'Nguyen'],
    ['Nguyen, N G U Y E N, a table for two', 'Nguyen'],
    ['Nguyen, N-G-U-Y-E-N. I need a table', 'Nguyen'],
    ['Nguyen, N G U Y E N, thank you', 'Nguyen'],
    ['Priya Tool', 'Priya Tool'],
    ['oluwaseun adebayo chukwuma okonkwo', 'Oluwaseun Adebayo Chukwuma Okonkwo'],
    ['Yes, as in sugar, and as in November, O, W', 'Snow'],
    ["it's con, K for king, H for hotel, before apple, and for November", 'Khan'],
    ['page for hotel, view for uncle, g for George, age for hotel, b for echo, s for sugar', 'Hughes'],
    ['Wilson, W for William, I for India. El Verlandin, F for shooter. So for lunch and for November', 'Wilson'],
    ['Smith, yes for sugar, am for mother, why for yellow, T for tango, age for hotel', 'Smyth'],
    ['and for mother, new front and pickle, H for hotel, Y for yellow', undefined],
    ['O, M, A, R, L, O, P, E, Z', 'Omar Lopez'],
    ['C, A, R, L, B, E, R, G', 'Carlberg'],
    ['Wilson, W-I-S-S-S-S', undefined],
    ['hold on', undefined],
    ["I don't know", undefined],
    ['can I speak to a person', undefined],
    ['the name is wrong', undefined],
    ['Cancel.', undefined],
  ]);
  answers({ type: 'phone' }, [
    ['oh seven seven double oh nine double oh one two three', '+447700900123'],
    ["it's 020 7946 0958 thanks", '+442079460958'],
    ['plus one four one five five five five oh one three two', '+14155550132'],
    ['0161 496, no sorry, 0113 496 0000', '+441134960000'],
    ['+447700900123', '+447700900123'],
    ['N G U Y E N, 07700 900123', '+447700900123'],
    ['07700 900', undefined],
    ['07700 900 123 4', undefined],
  ]);
  answers({ type: 'phone' }, [['(415) 555-0132', '+14155550132']], { language: 'en' });
  answers({ type: 'email' }, [
    ["it's mary dot smith at gmail dot com", 'mary.smith@gmail.com'],
    ['Mary.Smith@example.co.uk.', 'mary.smith@example.co.uk'],
    ['j o double n underscore eighty four at hot mail dot co dot u k please', 'jonn_84@hotmail.co.uk'],
    ['you can reach me at bob at example.com', 'bob@example.com'],
    ['mary dot smith@example.com', 'mary.smith@example.com'],
    ['B as in boy, E, N at example dot org', 'ben@example.org'],
    ['mary at gmail', undefined],
  ]);
  answers({ type: 'postcode' }, [
    ['sw1a 1aa', 'SW1A 1AA'],
    ["it's sierra whiskey one alpha, one double A", 'SW1A 1AA'],
    ['M for mother one, one A E', 'M1 1AE'],
    ['and 1 9 G you', 'N1 9GU'],
    ['E C one B, sorry, A, one B B', 'EC1A 1BB'],
    [['BB 1 1 I', 'B 1 1 B B'], 'B1 1BB'],
    [['M 1 4 9 D T', 'M 1 4 9 D P', 'M14 9DP'], undefined],
    ['S W 1 A', undefined],
    ['why do you want to know', undefined],
  ]);
  answers(
    { type: 'postcode' },
    [
      ['nine oh two one oh', '90210'],
      ['94103 1234', '94103-1234'],
      ['9410', undefined],
    ],
    { language: 'en-US' },
  );
  answers({ type: 'postcode', country: 'CA' }, [['k one a oh b one', 'K1A 0B1']]);
  answers({ type: 'code', pattern: '[A-Z]{2}-\\d{4}' }, [
    ['A B one two three four', 'AB-1234'],
    ['the code is oh kay twelve oh five', 'OK-1205'],
    ['A B one two three', undefined],
  ]);
  answers({ type: 'code' }, [
    ['X 7 double 4 B', 'X744B'],
    ['are you a robot', undefined],
  ]);
  answers({ type: 'address' }, [
    ["it's forty-two elm street in Leeds, thanks", '42 Elm Street, Leeds'],
    ['flat 3, two twenty-one b Baker Street', 'Flat 3, 221B Baker Street'],
    ['Rose Cottage, Mill Lane, Ambridge', 'Rose Cottage, Mill Lane, Ambridge'],
    ['350 fifth avenue, Leeds, L S 1 4 A P', '350 5th Avenue, Leeds, LS1 4AP'],
    ['I live at 42', undefined],
    ['what do you need it for', undefined],
  ]);
  answers({ type: 'choice', options: { inside: ['indoors'], 'roof terrace': [], bar: [] } }, [
    ['indoors please', 'inside'],
    ['the terrace', 'roof terrace'],
    ['not the bar, inside', 'inside'],
    ['the second one', 'roof terrace'],
    ['inside or the bar', undefined],
    ['barely matters', undefined],
  ]);
  answers({ type: 'yesNo' }, [
    ["yeah that's right", true],
    ['no problem', true],
    ["yes, I don't need parking", true],
    ["that's not right", false],
    ['yeah, no', false],
    ['absolutely not', false],
    ["no, that's fine", false],
    ["I'm not sure", undefined],
    ['okay so what does it cost', undefined],
  ]);
  answers({ type: 'text' }, [
    [' Two cakes, no nuts. ', 'Two cakes, no nuts.'],
    ['...', undefined],
  ]);
});

describe('what a form learns beyond the value', () => {
  const fields = {
    ...BOOKING,
    day: { type: 'date', min: 'today', max: 60 },
    people: { type: 'integer', max: 8 },
    phone: { type: 'phone' },
    postcode: { type: 'postcode' },
    email: { type: 'email' },
    born: { type: 'birthDate' },
    price: { type: 'money', currency: 'GBP' },
  };
  let parser;
  beforeAll(async () => {
    parser = await loadFieldParser(fields, 'en-GB');
  });

  test.each([
    ['people', 'twelve', { status: 'refused', reason: 'tooHigh', value: 12, limit: 8 }],
    ['day', 'yesterday', { status: 'refused', reason: 'past', value: '2027-01-01', limit: '2027-01-02' }],
    ['day', 'June 1st', { status: 'refused', reason: 'tooHigh', value: '2027-06-01', limit: '2027-03-03' }],
    ['day', '30 February', { status: 'refused', reason: 'invalid' }],
    ['day', 'Monday or Tuesday', { status: 'doubtful', options: ['2027-01-04', '2027-01-05'] }],
    ['time', 'seven', { status: 'doubtful', value: '19:00', options: ['19:00', '07:00'] }],
    ['phone', 'oh seven seven', { status: 'partial', text: 'oh seven seven' }],
  ])('%s: %j', (asked, text, reading) => {
    expect(parser.read(text, { ...GB, asked })).toEqual({ [asked]: reading });
  });

  test('a count is whole only if no number within its limit could begin with it', async () => {
    const counts = await loadFieldParser(
      { few: { type: 'integer', max: 8 }, many: { type: 'integer', max: 30 } },
      'en',
    );
    expect(counts.isComplete('few', 'There will be five of us', GB)).toBe(true);
    expect(counts.isComplete('many', 'twenty', GB)).toBeUndefined();
  });

  test.each([
    ['phone', '07700', '900 123', '+447700900123'],
    ['phone', '07700', '020 7946 0958', '+442079460958'],
    ['postcode', 'S W 1 A', '1 A A', 'SW1A 1AA'],
    ['email', 'mary dot', 'smith at example dot com', 'mary.smith@example.com'],
    ['born', 'the 4th of July', '1985', '1985-07-04'],
    ['time', 'seven', 'in the morning', '07:00'],
    ['name', 'Mary Win', 'N G U Y E N', 'Mary Nguyen'],
  ])('%s in two turns: %j, %j', (asked, earlier, text, value) => {
    expect(parser.isComplete(asked, earlier, GB)).not.toBe(true);
    expect(parser.read(text, { ...GB, asked, earlier })[asked]).toEqual({ status: 'found', value });
  });

  test.each([
    ['day', '0801', '2027-01-08', 'Friday the 8th of January'],
    ['born', '14031985', '1985-03-14', 'the 14th of March 1985'],
    ['time', '1930', '19:30', '7:30 PM'],
    ['price', '12*5#', 12.5, '12.50 British pounds'],
    ['phone', '02079460958', '+442079460958', '0 2 0, 7 9 4 6, 0 9 5 8'],
  ])('%s is keyed as %s, and said back', (name, keys, value, words) => {
    expect(parser.readKeys(name, keys, GB)).toEqual({ status: 'found', value });
    expect(parser.say(name, value, GB)).toBe(words);
    expect(parser.read(words, { ...GB, asked: name })[name]).toEqual({ status: 'found', value });
  });
});

test.each([
  [{ day: { type: 'weekday' } }, 'Friday', {}, /fields\.day\.type/],
  [{ code: { type: 'code', pattern: '(' } }, 'A 1', {}, /regular expression/],
  [BOOKING, 42, {}, /expected a string/],
  [BOOKING, 'Friday', { timeZone: 'Mars/Olympus' }, /Mars\/Olympus/],
  [BOOKING, 'Friday', { language: 'English' }, /en-GB/],
])('bad arguments are named: %#', async (fields, text, options, message) => {
  await expect(parseFields(fields, text, options)).rejects.toThrow(message);
});

describe('words that name a value without offering it', () => {
  const none = (...texts) => texts.map((text) => [text, undefined]);
  answers({ type: 'date' }, [
    ...none("I'm away until Friday", "I can't do Monday or Tuesday", 'any day after Tuesday', 'before the 20th'),
    ...none('the first available', 'the first one you have', 'whichever one', 'Easter Monday', 'how are you today'),
    ...none('Friday, I came last Monday', 'Monday to Friday', 'Tuesday the week after'),
    ["Sunday, because I'm working on Friday", '2027-01-03'],
    ['move it from Friday to Monday', '2027-01-04'],
    ['is the first available?', '2027-02-01'],
    ['the day after tomorrow', '2027-01-04'],
    ['since Monday', '2026-12-28'],
  ]);
  answers({ type: 'time' }, [
    ...none('my existing one', 'your earliest one please', 'a late one', 'I have a meeting at three', 'from 7 to 8'),
    ['I finish work at five so six', '18:00'],
    ['change the time from 7 to 8', '20:00'],
    ['one', '13:00'],
    ['this Friday at one', '13:00'],
  ]);
  answers({ type: 'integer' }, [
    ...none('five, it was six', 'my usual one', 'less than ten', 'four not including me', 'two and a half'),
    ['four, my son is 5', 4],
    ['six but two are kids', 6],
    ['four, I mean five', 5],
    ['a table for one', 1],
  ]);
  answers({ type: 'money' }, [...none('fifty, I owe 300'), ['half a million', 500_000]]);
  answers({ type: 'choice', options: ['morning', 'evening'] }, [
    ...none('good morning', 'mornings are bad', 'first of all, hello'),
    ['evening, I work in the morning', 'evening'],
  ]);
  answers({ type: 'yesNo' }, [
    ...none('never mind'),
    ["of course I don't", false],
    ["I don't see why not", true],
    ['I said yes last time but no', false],
  ]);
  answers({ type: 'code', pattern: '[A-Z]{2}\\d{4}' }, [
    ...none('it is 1234', 'I ordered it in 2026'),
    ['it is IN 2026', 'IN2026'],
  ]);
  answers({ type: 'address' }, none("it's 20 minutes down the road"));
  answers({ type: 'name' }, [
    ...none('Hughes, H U G H S', 'Johnson, J O H S O N'),
    ['Phillips, P H I L I P S', 'Philips'],
  ]);
});

test('a name in asked that is no field is refused', async () => {
  await expect(parseFields(BOOKING, 'four', { asked: 'peple' })).rejects.toThrow('"peple" is not one of the fields');
});
