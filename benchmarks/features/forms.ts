import { dirname, join } from 'node:path';
import { CLI } from '../../test/support/cluster.ts';
import { expectCount, medianMs, type Report, timed } from './timing.ts';

const BOOKING = { day: { type: 'date' }, time: { type: 'time' }, people: { type: 'integer' }, name: { type: 'name' } };
const CONTACT = {
  phone: { type: 'phone' },
  email: { type: 'email' },
  postcode: { type: 'postcode' },
  address: { type: 'address' },
  born: { type: 'birthDate' },
  amount: { type: 'money' },
};
const BOOKS = 'A table for six people next Thursday at half past seven, and my name is Priya Raman.';
const GIVES_CONTACT = 'My number is 415 555 0123 and my email is p raman at example dot com.';
const RAMBLES = 'We came on the third of May with two friends, and paid forty dollars at about nine, I think. ';
const DICTATES = 'one two b as in bravo double seven ';

const branches = (count: number) => ({
  branch: { type: 'choice', options: Array.from({ length: count }, (_, at) => `branch ${at.toString(36)}x`) },
});

const CASES = [
  ['A booking', 'one sentence', BOOKING, BOOKS],
  ['A booking', '1,000 characters', BOOKING, RAMBLES.repeat(10) + BOOKS],
  ['A booking', '1 MB', BOOKING, RAMBLES.repeat(11_000) + BOOKS],
  ['Contact details', 'one sentence', CONTACT, GIVES_CONTACT],
  ['Contact details', '20 alternatives', CONTACT, Array.from({ length: 20 }, () => GIVES_CONTACT)],
  ['Contact details', '1 MB of dictation', CONTACT, `${DICTATES.repeat(30_000)}. ${GIVES_CONTACT}`],
  ['A choice', '10 options', branches(10), 'It is branch 7x, please.'],
  ['A choice', '500 options', branches(500), 'It is branch 7x, please.'],
] as const;

export async function timeForms(_own, report: Report): Promise<void> {
  const { parseFields } = await import(join(dirname(CLI), 'index.js'));
  report('The first parseFields', 'one sentence', await timed(() => parseFields(BOOKING, BOOKS)));
  for (const [what, input, fields, transcript] of CASES) {
    const [asked = ''] = Object.keys(fields);
    const parse = () => parseFields(fields, transcript, { asked });
    expectCount(`value of ${asked}`, Number(asked in (await parse())), 1);
    report(what, input, await medianMs(21, parse));
  }
}
