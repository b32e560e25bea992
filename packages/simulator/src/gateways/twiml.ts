import { parseXml, XmlElement } from '@rgrove/parse-xml';
import {
  FORM,
  type Instruction,
  type StreamInstruction,
  type WebhookFields,
  type WebhookInstruction,
  type WebhookRequest,
  withQuery,
} from './gateway-simulator.ts';

/** Reads a `<Stream>`, given its parent's name. Throws if the gateway would not stream both ways. */
export type StreamReader = (stream: XmlElement, parent: string) => StreamInstruction;

export function childrenOf(element: XmlElement, name?: string): XmlElement[] {
  const elements = element.children.filter((child) => child instanceof XmlElement);
  return name ? elements.filter((child) => child.name === name) : elements;
}

function readVerb(element: XmlElement, documentUrl: string, readStream: StreamReader): Instruction {
  const { name, attributes } = element;
  const text = element.text.trim();
  switch (name) {
    case 'Stream':
      return readStream(element, 'Response');
    case 'Connect': {
      const [stream] = childrenOf(element, 'Stream');
      if (!stream) throw new Error('<Connect> has no <Stream url>');
      return readStream(stream, name);
    }
    case 'Redirect':
      return {
        name: 'Webhook',
        url: new URL(text, documentUrl).href,
        method: attributes.method === 'GET' ? 'GET' : 'POST',
      };
    case 'Pause':
      return { name, lengthMs: 1000 * Number(attributes.length ?? 1) };
    case 'Dial':
      if (childrenOf(element, 'Conference').length > 0) return { name, target: `conference ${text}` };
      return { name, target: text, passesCallerId: !attributes.callerId && !/^sips?:/.test(text) };
    case 'Reject':
      return { name, reason: attributes.reason ?? 'rejected' };
    case 'Say':
    case 'Play':
      return { name: 'Say', text };
    case 'Hangup':
      return attributes.reason ? { name: 'Reject', reason: attributes.reason } : { name };
    default:
      throw new Error(`the simulated gateway cannot run <${name}>`);
  }
}

/** Reads TwiML, or a near copy of it. */
export function readTwiml(xml: string, documentUrl: string, readStream: StreamReader): Instruction[] {
  const { root } = parseXml(xml.trim());
  if (root?.name !== 'Response') throw new Error('the answer is not an XML <Response>');
  return childrenOf(root).map((element) => readVerb(element, documentUrl, readStream));
}

/** `sign` is given the URL and the posted form, which for a GET is empty. */
export function formRequest(
  webhook: WebhookInstruction,
  usual: WebhookFields,
  sign: (url: string, form: URLSearchParams) => WebhookFields,
): WebhookRequest {
  const fields = { ...usual, ...webhook.fields };
  if (webhook.method === 'GET') {
    const url = withQuery(webhook.url, fields);
    return { url, headers: sign(url, new URLSearchParams()) };
  }
  const form = new URLSearchParams(fields);
  return { url: webhook.url, headers: { ...FORM, ...sign(webhook.url, form) }, body: form.toString() };
}
