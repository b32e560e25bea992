import type { BrowserCall } from '@trunkline/client';
import { useEffect, useRef } from 'preact/hooks';

const SHAPE = [0.35, 0.6, 0.85, 1, 0.8, 0.55, 0.3];
const FALL_PER_FRAME = 0.88;

/** The bars follow the louder speaker. Each frame sets one CSS variable, so nothing is rendered again. */
export function VoiceBars({ call }: { call: BrowserCall | undefined }) {
  const bars = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = bars.current;
    if (!call || !element) return;
    let shown = 0;
    let frame = requestAnimationFrame(function draw() {
      const { caller, agent } = call.levels;
      const level = Math.min(1, 2.4 * Math.sqrt(Math.max(caller, agent)));
      if (level > shown) element.dataset.speaker = caller > agent ? 'caller' : 'agent';
      shown = Math.max(level, shown * FALL_PER_FRAME);
      element.style.setProperty('--level', shown.toFixed(2));
      frame = requestAnimationFrame(draw);
    });
    return () => {
      cancelAnimationFrame(frame);
      element.style.removeProperty('--level');
      delete element.dataset.speaker;
    };
  }, [call]);

  return (
    <div class="voice-bars" ref={bars} aria-hidden="true">
      {SHAPE.map((share) => (
        <i key={share} style={{ '--share': share }} />
      ))}
    </div>
  );
}
