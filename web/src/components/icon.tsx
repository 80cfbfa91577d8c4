/** Strokes on a grid of 16. */
const strokes = {
  cluster: "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
  teams: "M6 2h4v3.5H6zM1.5 10.5h4V14h-4zM10.5 10.5h4V14h-4zM8 5.5V8M3.5 10.5V8h9v2.5",
  line: "M2 4h12M2 8h8.5M2 12h5",
  jobs: "M2 3h12v10H2zM4.8 6.2 6.8 8l-2 1.8M8.8 10h2.4",
  requests: "M2 2.8h12v8.2H7.5l-3 2.7V11H2zM8 5v3.8M6.1 6.9h3.8",
  inventory: "M8 1.8 14 4.8v6.4l-6 3-6-3V4.8zM2 4.8l6 3 6-3M8 7.8v6.4",
  plans: "M2 2v12h12M5 4.5h4M7 7.5h6M5 10.5h3",
  report: "M3 13.5V9M6.3 13.5V3M9.7 13.5V6M13 13.5V8",
  bills: "M3.5 2h9v12l-2.25-1.3L8 14l-2.25-1.3L3.5 14zM6 5.5h4M6 8.5h4",
  policy: "M8 1.8 13.3 3.6v4.2c0 3-2.1 5.2-5.3 6.4-3.2-1.2-5.3-3.4-5.3-6.4V3.6zM5.8 8l1.6 1.6 2.9-3.1",
  dark: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  light:
    "M8 5.3a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  leave: "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3",
  download: "M8 2v8M4.8 7 8 10.2 11.2 7M2.5 13.5h11",
  add: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
};

export type IconName = keyof typeof strokes;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={strokes[name]} />
    </svg>
  );
}

export function Logo() {
  return (
    <svg class="logo" viewBox="0 0 20 20" aria-hidden="true">
      <rect width="9" height="20" rx="2" fill="#4c7fe0" />
      <rect x="11" width="9" height="11" rx="2" fill="#2fa898" />
      <rect x="11" y="13" width="9" height="7" rx="2" fill="#ee9437" />
    </svg>
  );
}
