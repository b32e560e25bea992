import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const KEY_BYTES = 32;
const IV_BYTES = 12;
const TAG_BYTES = 16;

function encrypt(key: Buffer, plain: Buffer): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(CIPHER, key, iv);
  const encrypted = Buffer.concat([cipher.update(plain), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), encrypted]).toString('base64url');
}

function decrypt(key: Buffer, text: string): Buffer | undefined {
  const bytes = Buffer.from(text, 'base64url');
  try {
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]);
  } catch {
    return undefined;
  }
}

/**
 * Envelope encryption for the data that a call needs after a move and that no store may hold in clear. Each value has
 * its own key, which is stored encrypted under each secret, so a sealer that shares any one secret can open the value.
 */
export class Sealer {
  readonly #keys: Buffer[];

  /** Without secrets, only this sealer can open what it seals. */
  constructor(secrets: readonly string[] = [randomBytes(KEY_BYTES).toString('hex')]) {
    const derive = (secret: string) => Buffer.from(hkdfSync('sha256', secret, '', 'trunkline checkpoint 1', KEY_BYTES));
    this.#keys = [...new Set(secrets)].map(derive);
  }

  seal(value: unknown): string {
    const key = randomBytes(KEY_BYTES);
    const wrapped = this.#keys.map((own) => encrypt(own, key));
    return [encrypt(key, Buffer.from(JSON.stringify(value))), ...wrapped].join('.');
  }

  /** Undefined if the text is damaged, or was sealed with other secrets. */
  open<Value>(sealed: string): Value | undefined {
    const [body = '', ...wrapped] = sealed.split('.');
    const [key] = wrapped.flatMap((text) => this.#keys.flatMap((own) => decrypt(own, text) ?? []));
    const plain = key && decrypt(key, body);
    return plain && JSON.parse(plain.toString());
  }
}

/** For calls that never leave this process. */
export const processSealer = new Sealer();
