import { Agent } from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';

let context: SecureContext | undefined;
let agent: Agent | undefined;

/** Node would otherwise build a context for each connection. */
export function sharedSecureContext(): SecureContext {
  context ??= createSecureContext();
  return context;
}

/** Resumes each host's last TLS session, which saves checking its certificates again: most of a handshake's CPU. */
export function resumingAgent(): Agent {
  agent ??= new Agent({ secureContext: sharedSecureContext() });
  return agent;
}
