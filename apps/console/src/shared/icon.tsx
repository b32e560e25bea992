const HANDSET =
  'M5 4h3.5l1.7 4.4-2.2 1.6a11.5 11.5 0 0 0 6 6l1.6-2.2 4.4 1.7v3.5a1.5 1.5 0 0 1-1.6 1.5A16 16 0 0 1 3.5 5.6 1.5 1.5 0 0 1 5 4z';
const MICROPHONE = 'M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21';

const PATHS = {
  phone: HANDSET,
  microphone: MICROPHONE,
  muted: `${MICROPHONE}M4 3l16 18`,
  keypad: [5, 11, 17].flatMap((y) => [5, 11, 17].map((x) => `M${x} ${y}h2v2h-2z`)).join(''),
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Brand() {
  return (
    <span class="brand">
      <img src="icon.svg" alt="" width="26" height="26" />
      Trunkline
    </span>
  );
}
