export { isLoopback } from './browser/site-policy.ts';
export { type BrowserTokenOptions, createBrowserToken } from './browser/token.ts';
export * from './catalogue.ts';
export * from './direct.ts';
export * from './gateway.ts';
export { DialError } from './rest.ts';
export { signTwilio } from './twilio/signature.ts';
export { escapeXml } from './xml.ts';
