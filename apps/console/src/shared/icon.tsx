const HANDSET =
  'M5 4h3.5l1.7 4.4-2.2 1.6a11.5 11.5 0 0 0 6 6l1.6-2.2 4.4 1.7v3.5a1.5 1.5 0 0 1-1.6 1.5A16 16 0 0 1 3.5 5.6 1.5 1.5 0 0 1 5 4z';
const MICROPHONE = 'M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21';

const PATHS = {
  phone: HANDSET,
  microphone: MICROPHONE,
  muted: `${MICROPHONE}M4 3l16 18`,
  servers: 'M4 4h16v7H4zM4 13h16v7H4zM7.5 7.5h.5M7.5 16.5h.5',
  pulse: 'M3 12h4l3-7 4 14 3-7h4',
  clock: 'M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17zM12 7.5V12l3 2',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5 20 20',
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
