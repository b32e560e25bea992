import type { Role } from '@trunkline/core';
import type { ProviderOf } from '../definition.ts';

function isolate<Args extends unknown[]>(callback: (...args: Args) => void): (...args: Args) => void {
  return (...args) => {
    try {
      callback(...args);
    } catch (error) {
      process.nextTick(() => {
        throw error;
      });
    }
  };
}

/** Each method is wrapped when it is first used, so a listener may have any methods and be of any class. */
function isolateMethods<Listener extends object>(listener: Listener): Listener {
  const wrapped = new Map<PropertyKey, unknown>();
  return new Proxy(listener, {
    get(target, name) {
      const member = wrapped.get(name) ?? Reflect.get(target, name);
      if (typeof member === 'function' && !wrapped.has(name)) wrapped.set(name, isolate(member.bind(target)));
      return wrapped.get(name) ?? member;
    },
  });
}

function isolateOpen<Options, Listener extends object>(provider: {
  open(options: Options, listener: Listener): unknown;
}): void {
  const open = provider.open.bind(provider);
  provider.open = (options, listener) => open(options, isolateMethods(listener));
}

const ISOLATE: { [R in Role]: (provider: ProviderOf[R]) => void } = {
  stt: isolateOpen,
  sts: isolateOpen,
  llm(provider) {
    const complete = provider.complete.bind(provider);
    provider.complete = (request, onText, signal) => complete(request, isolate(onText), signal);
  },
  tts(provider) {
    const open = provider.open.bind(provider);
    provider.open = (options) => {
      const voice = open(options);
      const speak = voice.speak.bind(voice);
      voice.speak = (text, listener, continues) => speak(text, isolateMethods(listener), continues);
      return voice;
    };
  },
};

/**
 * A provider calls its listeners while it reads its service's messages, and takes any exception there for a fault of
 * the service. This changes a newly made provider so that what a listener throws is thrown again outside it, as Node
 * does for an `EventTarget`. The worker logs the error with its stack, and the connection and its health are untouched.
 */
export function isolateListeners<R extends Role>(role: R, provider: ProviderOf[R]): ProviderOf[R] {
  ISOLATE[role](provider);
  return provider;
}
