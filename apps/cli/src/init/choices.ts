import { PROVIDERS, type ProviderDefinition } from '@trunkline/providers';

/** What a new project starts with, for each gateway and provider. */
export interface InitChoice {
  /** Settings beside `provider`, as TypeScript. */
  readonly settings?: string;
  /** The secrets that it reads. */
  readonly variables?: readonly string[];
}

/** The local provider comes first, which makes it the default. */
function providerChoices(definitions: readonly ProviderDefinition[]): Record<string, InitChoice> {
  const choices: Record<string, InitChoice> = { local: {} };
  for (const { config, vendor, template = {} } of definitions) {
    if (template === false) continue;
    const variables = [...(vendor?.keyVariable ? [vendor.keyVariable] : []), ...(template.variables ?? [])];
    choices[config.shape.provider.value] = { ...template, variables };
  }
  return choices;
}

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
  stt: providerChoices(PROVIDERS.stt),
  llm: providerChoices(PROVIDERS.llm),
  tts: providerChoices(PROVIDERS.tts),
} satisfies Record<string, Record<string, InitChoice>>;

export type Kind = keyof typeof CHOICES;
export type Chosen = Record<Kind, string>;

export function choiceOf(kind: Kind, chosen: Chosen): InitChoice {
  return (CHOICES[kind] as Record<string, InitChoice>)[chosen[kind]] ?? {};
}
