import { TextModel } from '../../turns/text-model.ts';
import type { TurnVocabulary } from '../../turns/vocabulary.ts';
import { endingIn, setOf } from '../language.ts';
import { WEIGHTS } from './turn-weights.ts';

const anyOf = (list: string) => `(?:${[...setOf(list)].join('|')})`;
const pattern = (...alternatives: string[]) => new RegExp(alternatives.join('|'));

const HELLO = anyOf(`hello, hallo, hullo, hi, hey, hiya, yes, yeah, oh, um, uh, there,
  (?:good )?(?:morning|afternoon|evening|day), speaking, who(?:'s| is) (?:this|that|calling|speaking),
  (?:is )?any(?:one|body) there, can you hear me, how (?:can|may) i help(?: you)?(?: today)?`);
/** Any word may be a name, except those with which a caller begins to object or to state their business. */
const NAME = `(?!${anyOf(`a, an, the, my, your, our, i, i'm, you, we, is, are, am, not, no, about, for, so, too, very,
  stop, wait, please, urgent, important, wrong, ridiculous, help, come, quit`)}\\b)[\\p{L}']+`;
const INTRODUCTION = `(?:this is|it's) ${NAME}(?: ${NAME})?(?: speaking| here)?|(?:${NAME} ){1,5}speaking|(?:${NAME} ){1,2}here`;

const PRAISE = [
  ...setOf(`great, good, nice, perfect, lovely, brilliant, excellent, wonderful, fantastic, awesome, fine, very good,
    sounds good, sounds great, that's great, that's good, that's fine, that's perfect`),
];

const MOMENT = '(?:a|one|1|two|2|a few|a couple of) (?:quick )?(?:sec|second|moment|minute|min|mo|tick|bit)s?';

/** "A second" is a length of time only if no noun follows it. */
const THEN_NOTHING = '(?:$| (?:please|let|i|while|to|and|ok|okay|sorry|thanks|here|then|my|it)\\b)';

/** What a caller leaves the phone to look for. */
const AT_HAND = anyOf(`it, them, that, a pen(?:cil)?, some paper,
  (?:my|the) (?:\\S+ )?(?:card|wallet|purse|bag|glasses|calendar|diary|letter|paperwork)`);

/** The ways to ask for something that is then named. */
const REQUEST = anyOf(`what(?:'s| is| was| are| would be), which, what,
  (?:can|could|may|would|will) (?:i|you)(?: please| just| also| kindly)* (?:have|get|take|give|tell|provide|share|read|repeat|say|confirm|ask),
  (?:^|please |just |now |and )(?:give|tell|say|provide|read|share|repeat|state|confirm|let me know),
  i(?:'ll| will| just| also| still)* need, do you (?:have|know), start with, how about`);

/** Matches a request for one of the things, or the thing named alone, as in "And your email?" */
function requestFor(things: string): RegExp {
  // "Can you confirm that your number is 555 0134?" asks for a yes.
  const thing = `${anyOf(things)}\\b(?! (?:address |number )?is (?!(?:it|that|this|the|best)\\b))`;
  return pattern(`\\b${REQUEST} (?:\\S+ ){0,6}${thing}`, `^(?:and )?(?:your |the )(?:\\S+ ){0,2}${thing}(?: please)?$`);
}

const AUXILIARY = anyOf(`shall, should, do, does, did, is, are, was, were, would, will, can, could, may, have, has,
  don't, doesn't, didn't, isn't, aren't, won't, wouldn't`);
const SUBJECT = anyOf(`i, you, we, he, she, they, it, that, this, there, these, those, the, your, everything, all,
  any\\w*, \\d+\\w*, \\w+day, to(?:night|morrow), one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve`);

export const englishTurnTaking: TurnVocabulary = {
  backChannels: [
    ...setOf(`mm, mmm, hm, hmm, mhm, mhmm, mmhmm, uh huh, uh, um, ah, aha, oh, ok, okay, yeah, yep, yup, yes, right,
      sure, alright, all right, i see, got it, cool, wow, true, exactly, thanks, thank you, thanks a lot,
      thanks so much, thanks very much, thank you so much, thank you very much, cheers, gotcha, understood, of course,
      makes sense`),
    ...PRAISE,
  ],
  praise: PRAISE,
  shortAnswers:
    setOf(`yes, yeah, yep, no, nope, sure, ok, okay, correct, right, hello, hi, bye, goodbye, good bye, good by, bye bye, thanks,
    thank you, yes please, no thanks, no thank you, that's right, that's all, that's it, i think so, stop`),
  unfinished: pattern(
    endingIn(`a, an, the, my, your, our, their, and, or, but, because, if, than, um, uh, er, erm, hmm, i, i'm, i'd,
      i'll, i've, we're, we'd, it's, to, of, for, with, at, from, into, name is, number is, address is, email is,
      i want, i need, i'd like, i would like, let me see, let me think, let's see`),
    // Minutes await their hour.
    '\\b(?:half|quarter|five|ten|twenty|\\d\\d?|minutes) past$',
    // A house number awaits its street.
    '\\b(?:live at|lives at|living at|address is) (?:number )?(?:\\d+\\w?|(?:\\w+ty )?\\w+)$',
  ),
  textModel: new TextModel(WEIGHTS),
  hesitations: setOf('um, uh, er, erm'),
  openers: [...setOf('ok, okay, right, alright, all right, so, well, now, oh, ah, um, uh')],
  question: pattern(
    `\\b${AUXILIARY} (?:you|your|it|that|there)\\b`,
    '\\b(?:how (?:long|often|much|many|about)|what about|any)\\b',
  ),
  yes: [
    ...setOf(`yes, yeah, yep, yup, sure, ok, okay, alright, all right, correct, right, exactly, absolutely, definitely,
      certainly, of course, perfect, great, fine, lovely, please, yes please, please do, go ahead, do it, sounds good,
      sounds great, that's right, that's correct, that's fine, that's good, that's great, that's perfect, that's it,
      that is right, that is correct, that is fine, that is good, that is great, that is perfect, that is it,
      that works, it is, i do, i am, i would, i have`),
  ],
  no: [
    ...setOf(`no, nope, nah, no thanks, no thank you, not really, not yet, not at all, that's wrong, that's all,
      i don't, i'm not, i haven't, it isn't, it's not`),
  ],
  hello: new RegExp(`^(?:${HELLO}(?: |$))+$`),
  introduction: new RegExp(`^(?:${HELLO} )*(?:${INTRODUCTION})(?: ${HELLO})*$`, 'u'),
  holdOn: pattern(
    "(?<!(?:can't|cannot|won't|don't|not|to|a|the) )\\b(?:hold|hang) on\\b(?! to\\b)",
    '\\b(?:please hold|hold please|hold the line|stay on the line|bear with me|be right back|be right with you)\\b',
    `\\b(?:just|give me|give us|gimme|wait|hold|need) ${MOMENT}${THEN_NOTHING}`,
    `(?:^|\\b(?:ok|okay|sorry|um|uh|oh|sure|yes|yeah) )${MOMENT}${THEN_NOTHING}`,
    '\\b(?:can|could|will|would) you (?:please |just )?(?:hold|wait)(?: please)?$',
    '^(?:(?:please|ok|okay|yes|yeah|no|oh|um|uh|sorry) )*wait(?: wait| please)*$',
    '\\blet me (?:just |quickly |go |and )*(?:find|grab|fetch|look|check)\\b',
    // "I need to check my balance" and "I need to find a dentist" say why the caller rang.
    `\\b(?:i'll|i need to|i have to|i've got to) (?:just |quickly |go |and )*(?:grab|fetch|(?:find|check|look(?: for)?)(?: ${AT_HAND}|$))\\b`,
    "\\b(?:let me|i'll) (?:just |go |and )*(?:get (?:my|a|the|it|him|her|them)|ask (?:my|him|her|them)|see if)\\b",
    "\\bi'm (?:just|still) (?:looking for (?:it|my)|looking$|checking|getting|finding)",
  ),
  asksFor: [
    [
      'spelling',
      pattern(
        '\\b(?:(?:can|could|would|will|do|did) you|please|mind)(?: \\S+){0,3} spell(?:ing)?\\b',
        "\\bhow(?:'s| is| are)(?: \\S+){1,4} spel(?:led|t)\\b|^spell\\b|\\b(?:letter by letter|the spelling)\\b",
      ),
    ],
    ['email', requestFor('e ?mail(?: address)?')],
    ['birthDate', pattern(requestFor('date of birth, birth ?date').source, '\\bwhen were you born\\b')],
    [
      'phone',
      requestFor(
        '(?:phone|telephone|mobile|cell|contact|callback|best|good) number, number (?:to|can|should) (?:\\S+ )?(?:reach|call|text)',
      ),
    ],
    ['address', pattern(requestFor('address').source, '\\bwhere do you live\\b')],
    [
      'code',
      requestFor(
        'post ?code, postal code, (?<!zip |security |digit )code, reference(?: number)?, registration, plate, id',
      ),
    ],
    ['number', requestFor('number(?! of), digits, pin, code, zip, cvv')],
    ['name', requestFor('name, surname')],
    [
      'value',
      pattern(
        '\\b(?:(?:what|which) (?:day|date|time|month|year|size)|how (?:many|much|old))\\b|^(?:and )?(?:for )?when\\b',
      ),
    ],
    [
      'yesNo',
      pattern(
        // A question with "or" offers a choice, and "Can you tell me" asks for more than a yes.
        `^(?:(?:and|so|now|ok|okay|also|then|just) )*${AUXILIARY} ${SUBJECT}\\b(?!.* or (?!not$))(?! (?:please )?(?:tell|describe|explain|repeat|say)\\b)`,
        '\\byes or no\\b|^(?:and )?anything else\\b|^sound good$',
      ),
    ],
  ],
  digitCount: /\b(\w+) digits?\b/,
  declines: pattern(
    "\\b(?:don't|do not|can't|cannot|haven't|rather not|not sure|no idea|never mind|nevermind|pardon|excuse me)\\b",
    '\\b(?:why|what|which|how|where|can|could|do|is|are) (?:i|you|we|it|that|do|does|is|was|did|for|one)\\b',
    "^(?:no|sorry|what|hello)$|^no [a-z]{2}|\\b(?:that's (?:it|all)|thanks|thank you|bye|goodbye|same|operator|human)$",
  ),
  email: { at: ['at', 'at sign'], dot: ['dot', 'period', 'full stop'], joiners: ['underscore', 'dash', 'hyphen'] },
  asIn: ['as in', 'for', 'like'],
  spellingAlphabet: setOf(`alpha, alfa, bravo, charlie, delta, echo, foxtrot, golf, hotel, india, juliet, juliett, kilo,
    lima, mike, november, oscar, papa, quebec, romeo, sierra, tango, uniform, victor, whiskey, whisky, xray, yankee, zulu`),
  street: new RegExp(
    `^${anyOf(`street, st, road, rd, avenue, ave, lane, drive, way, boulevard, blvd, court, place, close, crescent,
      terrace, square, gardens, grove, hill, park, parkway, highway, circle, row, mews, walk, broadway`)}$`,
  ),
};
