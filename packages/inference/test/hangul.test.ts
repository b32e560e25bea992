import fc from 'fast-check';
import { pronounce } from '../src/speech/hangul.ts';
import { koreanIpa } from '../src/speech/korean-ipa.ts';

test.each(
  Object.entries({
    저녁이: '저녀기',
    감사합니다: '감사함니다',
    연락: '열락',
    예약할까요: '예야칼까요',
    좋아요: '조아요',
    좋고: '조코',
    같이: '가치',
    읽어: '일거',
    닭: '닥',
    독립: '동닙',
    많이: '마니',
    못해요: '모태요',
    명이요: '명이요',
  }),
)('%s is said as %s', (written, said) => expect(pronounce(written)).toEqual([...said].flatMap(pronounce)));

test('gives IPA with its punctuation, and spells Latin letters', () => {
  expect(koreanIpa('네, 두 시 (B)?')).toBe('nˈe, tˈu ɕˈi pˈi ?');
});

test('every word has a sound for each of its parts', () => {
  const syllable = fc.integer({ min: 0xac00, max: 0xd7a3 }).map((code) => String.fromCharCode(code));
  fc.assert(
    fc.property(fc.string({ unit: syllable, minLength: 1 }), (word) => {
      for (const { coda } of pronounce(word)) expect('ㄱㄴㄷㄹㅁㅂㅇ').toContain(coda);
      expect(koreanIpa(word)).not.toMatch(/undefined|\p{sc=Hangul}/u);
    }),
    { seed: 1 },
  );
});
