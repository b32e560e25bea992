import fc from 'fast-check';

const AWKWARD = [
  '\r\n',
  '\r',
  '\n',
  '\r\n ',
  '\0',
  '"',
  '<',
  '>',
  ';',
  ',',
  ':',
  '\\',
  '%',
  '@',
  '[',
  '-1',
  '99999999999',
  'é',
];

const edit = fc.record({
  at: fc.nat(),
  removed: fc.nat(12),
  inserted: fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc.constantFrom(...AWKWARD).map((text) => Buffer.from(text)),
  ),
  times: fc.constantFrom(1, 1, 1, 1, 2, 3000),
});

/** One of the samples, with a few stretches removed, replaced or repeated. */
export function mutationsOf(...samples) {
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(fc.noBias(edit), { minLength: 1, maxLength: 4 }))
    .map(([sample, edits]) =>
      edits.reduce((bytes, { at, removed, inserted, times }) => {
        const from = at % (bytes.length + 1);
        return Buffer.concat([bytes.subarray(0, from), ...Array(times).fill(inserted), bytes.subarray(from + removed)]);
      }, Buffer.from(sample)),
    );
}
