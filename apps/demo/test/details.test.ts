import fc from 'fast-check';
import { detailsIn } from '../src/details.ts';

/** A Wednesday. */
const NOW = new Date('2027-03-03T12:00');

test.each([
  ['Can I reserve a table for four, to-morrow at seven?', undefined, { party: 4, day: '2027-03-04', time: '19:00' }],
  ['A table for two at eight.', undefined, { party: 2, time: '20:00' }],
  ['A table for too at ate.', undefined, { party: 2, time: '20:00' }],
  ['A table for 7.30 tonight', undefined, { time: '19:30', day: '2027-03-03' }],
  ['Saturday at seven thirty, two people', undefined, { party: 2, time: '19:30', day: '2027-03-06' }],
  [
    'Friday at 7:30 for 4, my name is Lee and I am hungry',
    undefined,
    { party: 4, time: '19:30', day: '2027-03-05', name: 'Lee' },
  ],
  ['Good evening, I am calling right now to book.', undefined, {}],
  ['One second.', 'party', {}],
  ['March the twenty-third.', 'day', { day: '2027-03-23' }],
  ['The twelfth of April.', 'day', { day: '2027-04-12' }],
  ['March 20 at 9', 'day', { day: '2027-03-20', time: '21:00' }],
  ['The second.', 'day', { day: '2027-04-02' }],
  ['Saturday the 13th', 'day', { day: '2027-03-13' }],
  ['The day after tomorrow.', 'day', { day: '2027-03-05' }],
  ['Not Friday, Saturday.', 'day', { day: '2027-03-06' }],
  ['Half-past six.', 'time', { time: '18:30' }],
  ['Quarter to nine.', 'time', { time: '20:45' }],
  ['Six forty five.', 'time', { time: '18:45' }],
  ['Eight fifteen p m.', 'time', { time: '20:15' }],
  ['Around seventy m..', 'time', { time: '19:00' }],
  ['For seven.', 'time', { time: '19:00' }],
  ['730', 'time', { time: '19:30' }],
  ['9am', 'time', { time: '09:00' }],
  ['Ate.', 'time', { time: '20:00' }],
  ['6.', 'party', { party: 6 }],
  ['Tree', 'party', { party: 3 }],
  ['For.', 'party', { party: 4 }],
  ['About five.', 'party', { party: 5 }],
  ['Just the two of us.', 'party', { party: 2 }],
  ['Just me.', 'party', { party: 1 }],
  ['Me and my wife.', 'party', { party: 2 }],
  ['Two adults and two children.', 'party', { party: 4 }],
  ["It's kim, please.", 'name', { name: 'Kim' }],
  ['Under Patel.', 'name', { name: 'Patel' }],
  ['Kevin.', 'name', { name: 'Kevin' }],
  ['April Jones.', 'name', { name: 'April Jones' }],
  ['Sorry, what was that?', 'name', {}],
  ['Yes.', 'name', {}],
  ['Actually, five people.', 'name', { party: 5 }],
])('"%s", asked for %s', (transcript, asked, details) => {
  expect(detailsIn(transcript, asked, NOW)).toEqual(details);
});

test('any run of words gives well-formed details or none', () => {
  const word = fc.constantFrom(
    ...'at for the to past half quarter 0 7 30 99 2027 31st february friday pm people under oh'.split(' '),
  );
  fc.assert(
    fc.property(fc.array(word, { maxLength: 8 }), fc.constantFrom('day', 'time', 'party', 'name'), (words, asked) => {
      const { day = '2027-01-01', time = '00:00' } = detailsIn(words.join(' '), asked, NOW);
      expect(`${day}T${time}`).toMatch(/^\d{4}-\d\d-\d\dT([01]\d|2[0-3]):[0-5]\d$/);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
