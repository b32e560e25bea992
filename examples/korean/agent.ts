import { defineAgent, type LlmProvider, type Turn } from 'trunkline';
import { detailsIn } from './details.ts';
import { type Booking, book } from './diary.ts';

type Draft = Partial<Booking>;

const QUESTIONS = {
  day: '어느 날로 예약해 드릴까요?',
  time: '몇 시에 오시나요?',
  party: '몇 분이 오시나요?',
  phone: '휴대폰 번호를 말씀해 주세요.',
};
const SLOTS = ['day', 'time', 'party', 'phone'] as const;
/** Only a turn that is nothing but agreement books: "네, 그런데 시간이…" does not. */
const YES =
  /^(?:(?:네|예|넵|응|맞아요|맞습니다|좋아요|그래요|그렇게|(?:예약 ?)?해 ?주세요|부탁(?:해요|드려요|드립니다)|감사합니다)[\s,.!]*)+$/;
const NO = /아니|아뇨|틀|잘못/;

/** The routes answer every turn. Name a real LLM here to hand it some with `turn.askLlm()`. */
const noLlm: LlmProvider = {
  name: 'none',
  local: true,
  complete: () => Promise.reject(new Error('This agent has no LLM')),
};

function objectionTo({ day, time, party = 1 }: Draft, now: Date): [keyof Draft, string] | undefined {
  if (day && new Date(`${day}T21:00`) < now) return ['day', '그날은 예약이 마감되었습니다.'];
  if (time && (time < '11:00' || time > '21:00')) return ['time', '예약은 오전 11시부터 밤 9시까지 가능합니다.'];
  if (day && time && new Date(`${day}T${time}`) < now) return ['time', '이미 지난 시간입니다.'];
  return party > 8 ? ['party', '예약은 8명까지 가능합니다.'] : undefined;
}

/** Digits are enough: Trunkline reads each number as its counter requires. */
function readBack({ day, time, party, phone }: Booking): string {
  const date = new Date(`${day}T${time}`);
  const hour = `${date.getHours() < 12 ? '오전' : '오후'} ${date.getHours() % 12 || 12}시`;
  const minutes = date.getMinutes() ? ` ${date.getMinutes()}분` : '';
  const number = phone.replace(/(\d{3})(\d{4})/, '$1-$2-');
  return `${date.getMonth() + 1}월 ${date.getDate()}일 ${hour}${minutes}, ${party}명, 연락처는 ${number}입니다.`;
}

async function takeBooking({ call, text, say, tool, hangUp }: Turn): Promise<void> {
  const now = new Date(call.startedAt);
  const before = call.state.booking as Draft | undefined;
  // The booking is kept in `call.state`, so it survives a move to another worker.
  if (before && call.state.readBack && YES.test(text)) {
    await tool('book', before);
    say('예약되었습니다. 감사합니다.', { cache: true });
    hangUp();
    return;
  }
  const heard = detailsIn(text, now);
  const understood = Object.keys(heard).length > 0;
  const refused = call.state.readBack && NO.test(text);
  call.state.readBack = false;
  if (refused && !understood) return say('바꾸실 날짜, 시간, 인원이나 번호를 말씀해 주세요.', { cache: true });
  if (before && !understood) say('죄송합니다, 잘 못 들었습니다.', { cache: true });

  const draft = { ...before, ...heard };
  for (let objection = objectionTo(draft, now); objection; objection = objectionTo(draft, now)) {
    delete draft[objection[0]];
    say(objection[1], { cache: true });
  }
  call.state.booking = draft;
  const missing = SLOTS.find((slot) => draft[slot] === undefined);
  if (missing) return say(QUESTIONS[missing], { cache: true });
  say(readBack(draft as Booking));
  say('이대로 예약할까요?', { cache: true });
  call.state.readBack = true;
}

export const restaurant = defineAgent({
  language: 'ko',
  greeting: '안녕하세요, 한식당입니다. 예약을 도와드릴까요?',
  // After the read-back a bare 네 books, so the idle prompt must ask the same thing.
  phrases: { idle: '예약을 진행할까요?' },
  llm: noLlm,
  tools: { book },
  defaultRoute: 'booking',
  routes: {
    giveUp: {
      pattern: /취소|안 할게요/,
      say: '알겠습니다. 새 예약은 하지 않았습니다. 감사합니다.',
      hangUp: true,
    },
    booking: { run: takeBooking },
  },
});
