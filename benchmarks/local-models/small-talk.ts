export const INSTRUCTIONS = 'You are a friendly assistant on a phone call. Answer in one or two short sentences.';

export const QUESTIONS = [
  'What should I cook for dinner tonight?',
  'Can you tell me something about the moon?',
  'How do I make a good cup of tea?',
  'What is a good present for my mother?',
  'Why is the sky blue during the day?',
  'Where should I go on holiday this year?',
  'How can I sleep better at night?',
  'What is the best way to learn a language?',
  'Can you recommend a good book to read?',
  'What can I do on a rainy afternoon?',
  'How do I get a stain out of a shirt?',
  'What is the tallest mountain in the world?',
];
