import { useMemo } from "preact/hooks";
import { now } from "../format/time";
import { route, setQuery } from "../shell/route";
import { oneOf, optionsOf, Segments } from "./controls";

const days = { "1d": 1, "7d": 7, "30d": 30, "90d": 90 };
const choices = { "1d": "24 hours", "7d": "7 days", "30d": "30 days", "90d": "90 days", dates: "Dates" };
type Recent = keyof typeof days;

export const lastDays = (count: number) => ({ from: Math.floor(now.peek() - count * 86400) });

/** The last day is part of the period, which so ends as the next one begins. */
function dayAfter(day: string): string {
  const next = new Date(Date.parse(day) + 86_400_000);
  return Number.isNaN(next.valueOf()) ? day : next.toISOString().slice(0, 10);
}

/** The period in the address: a picker for it, and a function that gives its `from` and `until` as of now. */
export function usePeriod(fallback: Recent) {
  const { period, first, last } = route.value.query;
  const choice = oneOf(choices, period, fallback);
  const bounds = useMemo<() => { from?: string | number; until?: string }>(
    () => () => (choice === "dates" ? { from: first, until: last && dayAfter(last) } : lastDays(days[choice])),
    [choice, first, last],
  );
  const dayInput = (label: string, key: string, value?: string) => (
    <input
      type="date"
      aria-label={label}
      defaultValue={value}
      onChange={(e) => setQuery({ [key]: e.currentTarget.value })}
    />
  );
  const picker = (
    <>
      <Segments
        label="Period"
        options={optionsOf(choices)}
        value={choice}
        choose={(key) => setQuery({ period: key })}
      />
      {choice === "dates" && dayInput("First day", "first", first)}
      {choice === "dates" && dayInput("Last day", "last", last)}
    </>
  );
  return { bounds, picker };
}
