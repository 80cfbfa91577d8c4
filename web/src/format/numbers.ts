/** Stands for what is unknown or does not apply. It never stands for zero. */
export const unknown = "–";

export type Maybe = number | null | undefined;

const orUnknown = (format: (value: number) => string) => (value: Maybe) => (value == null ? unknown : format(value));

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const hundredths = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** Exact, also for GPUs, which are counted in hundredths. */
export const count = orUnknown((value) => hundredths.format(value));

export const brief = orUnknown((value) => compact.format(value));

export const amount = orUnknown((value) => {
  if (value > 0 && value < 0.05) return "<0.1";
  return (Math.abs(value) < 100 ? tenths : whole).format(value);
});

export const inHours = (seconds: Maybe) => (seconds == null ? null : seconds / 3600);

export const gpuHours = (gpuSeconds: Maybe) => amount(inHours(gpuSeconds));

/** Only nothing is 0%, and only everything is 100%. */
export const percent = orUnknown((part) => {
  if (part > 0 && part < 0.005) return "<1%";
  if (part >= 0.995 && part < 1 - 1e-9) return `${Math.floor(part * 1000) / 10}%`;
  return `${whole.format(part * 100)}%`;
});

export const ratio = (part: Maybe, all: Maybe) => (part == null || !all ? null : part / all);

export const bytes = orUnknown((value) =>
  value >= 2 ** 30 ? `${amount(value / 2 ** 30)} GiB` : `${whole.format(value / 2 ** 20)} MiB`,
);

export const plural = (value: number, noun: string) => `${amount(value)} ${noun}${amount(value) === "1" ? "" : "s"}`;

export const inGpus = (value: number) => `${count(value)} GPU${count(value) === "1" ? "" : "s"}`;

export const precisely = (digits: number) => {
  const format = new Intl.NumberFormat("en", { maximumFractionDigits: digits });
  return orUnknown((value) => format.format(value));
};

export function moneyIn(currency: string, decimals: number, mostDecimals = decimals) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: mostDecimals };
  const money = new Intl.NumberFormat("en", { style: "currency", currency, ...digits });
  return orUnknown((value) => money.format(value));
}

/** In its two largest units. */
export const duration = orUnknown((value) => {
  const seconds = Math.max(0, Math.round(value));
  const two = (large: number, unit: string, small: number, lesser: string) => {
    const rest = Math.floor((seconds % large) / small);
    return `${Math.floor(seconds / large)}${unit}${rest > 0 ? ` ${rest}${lesser}` : ""}`;
  };
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return two(60, "m", 1, "s");
  return seconds < 86400 ? two(3600, "h", 60, "m") : two(86400, "d", 3600, "h");
});
