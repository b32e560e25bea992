import type { BrowserCall } from '@trunkline/client';
import { useEffect, useState } from 'preact/hooks';

const KEYS = [...'123456789*0#'];
const SHOWN_DIGITS = 20;

/** The keyboard's digits work even while the pad is put away. */
export function DialPad({ call, open }: { call: BrowserCall; open: boolean }) {
  const [pressed, setPressed] = useState('');

  function press(key: string): void {
    if (call.status !== 'live') return;
    call.press(key);
    setPressed((old) => (old + key).slice(-SHOWN_DIGITS));
  }

  useEffect(() => {
    const onKey = ({ key, repeat, ctrlKey, metaKey }: KeyboardEvent) => {
      if (KEYS.includes(key) && !repeat && !ctrlKey && !metaKey) press(key);
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [call]);

  return (
    <div class="keypad">
      {(open || pressed) && <output aria-label="Keys pressed">{pressed}</output>}
      {open &&
        KEYS.map((key) => (
          <button type="button" key={key} onClick={() => press(key)}>
            {key}
          </button>
        ))}
    </div>
  );
}
