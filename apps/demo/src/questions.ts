interface Question {
  /** Words that leave no doubt. */
  readonly pattern?: RegExp;
  /** The classifier finds other ways of asking the same. */
  readonly examples: string[];
  readonly answer: string;
}

export const QUESTIONS: Record<string, Question> = {
  hours: {
    pattern: /\b(?:open|opening|closed?|closing|your hours)\b(?! to\b)/i,
    examples: ['What are your hours?', 'How late do you serve?', 'When does the kitchen stop?', 'Do you serve lunch?'],
    answer: 'We are open Tuesday to Sunday, from five until eleven in the evening. The last seating is at nine thirty.',
  },
  parking: {
    pattern: /\b(?:parking|car park|to park|i park|we park)\b/i,
    examples: ['Do you have parking?', 'Where can I leave my car?', 'Is there a garage nearby?'],
    answer: 'There is free parking behind the building.',
  },
  address: {
    pattern: /\b(?:address|located|directions)\b/i,
    examples: ['Where are you?', 'Where is the restaurant?', 'How do I get there?', 'What street are you on?'],
    answer: 'We are at twelve Harbour Street, next to the station.',
  },
  diets: {
    pattern: /\b(?:vegan|vegetarian|gluten|allerg)/i,
    examples: [
      'Do you have vegan food?',
      'Are there dishes without meat?',
      'I cannot eat nuts',
      'Do you cater for special diets?',
    ],
    answer: 'We have vegetarian, vegan and gluten free dishes. Please tell your waiter about any allergy.',
  },
  menu: {
    pattern: /\bmenu\b/i,
    examples: [
      'What kind of food do you serve?',
      'What can I eat there?',
      'What do you recommend?',
      'Do you have pizza?',
    ],
    answer: 'We serve Italian food: fresh pasta, pizza, and grilled fish.',
  },
  prices: {
    examples: ['How much does it cost?', 'Is it expensive?', 'What are your prices?', 'How much is dinner?'],
    answer: 'Main courses cost between fifteen and thirty dollars.',
  },
  children: {
    examples: ['Can I bring children?', 'Do you have a high chair?', 'Is it good for kids?'],
    answer: 'Children are welcome, and we have high chairs.',
  },
  dogs: {
    examples: ['Can I bring my dog?', 'Are pets allowed?'],
    answer: 'Dogs are welcome on the terrace.',
  },
  access: {
    pattern: /\bwheel ?chair/i,
    examples: ['Is there wheelchair access?', 'Are there any steps?', 'Is it accessible for disabled guests?'],
    answer: 'The whole restaurant is on one level, with no steps.',
  },
  person: {
    examples: ['Can I speak to a person?', 'Put me through to the manager', 'Are you a robot?', 'Who am I talking to?'],
    answer: 'I am an automatic assistant, and this is a demo, so there is nobody to put you through to.',
  },
  earlierBooking: {
    pattern: /\b(?:cancel|change|move) (?:my|our|an?) (?:booking|reservation)\b/i,
    examples: ['I need to cancel my table', 'Can I move my reservation?'],
    answer: 'In this demo I can only make new bookings.',
  },
};
