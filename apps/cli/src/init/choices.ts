import { DEFAULT_HOSTED_MODELS } from '@trunkline/providers/default-models';

/** What a new project starts with, for each gateway and provider. */
export interface InitChoice {
  /** Settings beside `provider`, as TypeScript. */
  readonly settings?: string;
  /** The secrets that it reads. */
  readonly variables?: readonly string[];
}

const deepgram = { variables: ['DEEPGRAM_API_KEY'] };
const openai = { variables: ['OPENAI_API_KEY'] };
const model = (provider: keyof typeof DEFAULT_HOSTED_MODELS.llm) => `model: '${DEFAULT_HOSTED_MODELS.llm[provider]}'`;

export const CHOICES = {
  gateway: {
    twilio: { variables: ['TWILIO_AUTH_TOKEN'] },
    telnyx: { variables: ['TELNYX_PUBLIC_KEY', 'TELNYX_API_KEY'] },
    plivo: { variables: ['PLIVO_AUTH_TOKEN'] },
    vonage: { variables: ['VONAGE_SIGNATURE_SECRET'] },
    exotel: { variables: ['EXOTEL_PASSWORD'] },
    jambonz: { variables: ['JAMBONZ_WEBHOOK_SECRET'] },
    asterisk: { variables: ['ASTERISK_PASSWORD'] },
    freeswitch: { variables: ['FREESWITCH_PASSWORD'] },
    sip: { settings: "allow: ['127.0.0.1']" },
    audiosocket: {},
    browser: {},
  },
  stt: { local: {}, deepgram, flux: deepgram, assemblyai: { variables: ['ASSEMBLYAI_API_KEY'] }, openai },
  llm: {
    local: {},
    openai: { ...openai, settings: model('openai') },
    anthropic: { settings: model('anthropic'), variables: ['ANTHROPIC_API_KEY'] },
    groq: { settings: model('groq'), variables: ['GROQ_API_KEY'] },
    gemini: { settings: model('gemini'), variables: ['GEMINI_API_KEY'] },
    ollama: { settings: model('ollama') },
  },
  tts: {
    local: {},
    cartesia: {
      settings: "voice: process.env.CARTESIA_VOICE ?? ''",
      variables: ['CARTESIA_API_KEY', 'CARTESIA_VOICE'],
    },
    elevenlabs: {
      settings: "voice: process.env.ELEVENLABS_VOICE ?? ''",
      variables: ['ELEVENLABS_API_KEY', 'ELEVENLABS_VOICE'],
    },
    aura: deepgram,
  },
} satisfies Record<string, Record<string, InitChoice>>;

export type Kind = keyof typeof CHOICES;
export type Chosen = Record<Kind, string>;

export function choiceOf(kind: Kind, chosen: Chosen): InitChoice {
  return (CHOICES[kind] as Record<string, InitChoice>)[chosen[kind]] ?? {};
}
