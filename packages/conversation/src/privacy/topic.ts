import { matchesOf } from '../text/matches.ts';

/** What kind of number the conversation has just named: a payment card's, or one that is plainly something else. */
export type NumberTopic = 'card' | 'other';

const CARD =
  /(?<!(?:gift|loyalty|library|membership|id|sim|key|insurance) )\bcard\b|\b(?:visa|master ?card|amex|american express)\b|(?<!(?:기프트|멤버십|포인트|교통) ?)카드|\b(?:tarjeta|carte|(?:kredit|debit|bank)?karte(?:nnummer)?|cartão|carta)\b(?! (?:de )?(?:regalo|cadeau|fidélité|presente|d['’]identit))|(?<!गिफ्ट )कार्ड|(?<!ギフト|ポイント)カード/gi;
const OTHER =
  /\b(?:(?:tele|cell)?phone|mobile|contact|callback|order|booking|reservation|tracking|confirmation|reference|invoice|ticket|policy|serial|room|flight) (?:number|code|reference|id)\b|\b(?:zip|post(?:al )?code|price)\b|(?:전화|휴대폰|핸드폰|예약|주문|운송장|우편) ?번호|연락처|가격|\b(?:tel[eé]fon[oe]|téléphone|celular|cellulare|(?:telefon|handy|bestell|buchungs)nummer|c[oó]digo postal|code postal|postleitzahl)\b|फ़?ोन नंबर|मोबाइल नंबर|(?:電話|予約|注文|郵便)番号/gi;

function lastIndexOf(pattern: RegExp, text: string): number {
  return matchesOf(text, pattern).at(-1)?.index ?? -1;
}

/** `unclear` if the text names a card and then another kind of number, and undefined if it names neither. */
export function topicOf(text: string): NumberTopic | 'unclear' | undefined {
  if (text.search(CARD) < 0) return text.search(OTHER) < 0 ? undefined : 'other';
  return lastIndexOf(CARD, text) > lastIndexOf(OTHER, text) ? 'card' : 'unclear';
}
