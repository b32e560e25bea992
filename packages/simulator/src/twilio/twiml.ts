import { parseXml, XmlElement } from '@rgrove/parse-xml';

export type Verb =
  | { readonly name: 'Stream'; readonly url: string; readonly parameters: Record<string, string> }
  | { readonly name: 'Redirect'; readonly url: string; readonly method: 'GET' | 'POST' }
  | { readonly name: 'Pause'; readonly lengthMs: number }
  | { readonly name: 'Dial'; readonly target: string }
  | { readonly name: 'Reject'; readonly reason: string }
  | { readonly name: 'Say' | 'Play'; readonly text: string }
  | { readonly name: 'Hangup' };

function childrenOf(element: XmlElement, name?: string): XmlElement[] {
  const elements = element.children.filter((child) => child instanceof XmlElement);
  return name ? elements.filter((child) => child.name === name) : elements;
}

function readStream(connect: XmlElement): Verb {
  const [stream] = childrenOf(connect, 'Stream');
  const url = stream?.attributes.url;
  if (!stream || !url) throw new Error('<Connect> has no <Stream url>');
  if (!/^wss?:\/\/[^?]+$/.test(url)) throw new Error('a <Stream> needs a WebSocket URL with no query string');
  const parameters = childrenOf(stream, 'Parameter').map(({ attributes }) => [attributes.name, attributes.value ?? '']);
  return { name: 'Stream', url, parameters: Object.fromEntries(parameters) };
}

function readVerb(element: XmlElement, documentUrl: string): Verb {
  const { name, attributes } = element;
  const text = element.text.trim();
  switch (name) {
    case 'Connect':
      return readStream(element);
    case 'Redirect':
      return { name, url: new URL(text, documentUrl).href, method: attributes.method === 'GET' ? 'GET' : 'POST' };
    case 'Pause':
      return { name, lengthMs: 1000 * Number(attributes.length ?? 1) };
    case 'Dial':
      return { name, target: text };
    case 'Reject':
      return { name, reason: attributes.reason ?? 'rejected' };
    case 'Say':
    case 'Play':
      return { name, text };
    case 'Hangup':
      return { name };
    default:
      throw new Error(`the simulated gateway cannot run <${name}>`);
  }
}

export function readTwiml(xml: string, documentUrl: string): Verb[] {
  const { root } = parseXml(xml.trim());
  if (root?.name !== 'Response') throw new Error('the answer is not a TwiML <Response>');
  return childrenOf(root).map((element) => readVerb(element, documentUrl));
}
