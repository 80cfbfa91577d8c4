import { useState } from "preact/hooks";
import { answer, api } from "../../api/client";
import { Action } from "../../components/dialog";
import { Field, OptionsField } from "../../components/fields";
import type { Entries } from "../../components/form";
import { count, plural } from "../../format/numbers";

/** What may be said of how a sheet is written. */
const readings = {
  dates: {
    "day-first": "The day comes first: 4/1/2027 is 4 January",
    "month-first": "The month comes first: 4/1/2027 is 1 April",
    "day-numbers": "They are a spreadsheet's day numbers, such as 46478",
  },
  decimal: {
    point: "5,000 is five thousand, and 1.5 is one and a half",
    comma: "5.000 is five thousand, and 1,5 is one and a half",
  },
};
type Question = keyof typeof readings;

const questions = { dates: "How are its dates written?", decimal: "How are its numbers written?" };

/** The server decodes it, as it does for the command. */
function bytesOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,?/, ""));
    reader.onerror = () => reject(new Error(`file: ${file.name} has changed since you chose it; choose it again`));
    reader.readAsDataURL(file);
  });
}

/** A refusal whose remedy is a flag of the command, as the question that the flag answers. */
function questionIn(refusal: unknown) {
  const pattern = /^(.*?)(; [^;]*| does not fit )--(dates|decimal) /s;
  const [, cell = "", remedy = "", question] = pattern.exec(refusal instanceof Error ? refusal.message : "") ?? [];
  const problem = remedy.startsWith(";") ? `${cell}; say above which is meant` : `${cell} does not fit your answer`;
  return question ? { question: question as Question, problem } : undefined;
}

/** The form has a field where the command has --encoding. */
function withoutEncodingFlag(refusal: unknown) {
  if (!(refusal instanceof Error) || !refusal.message.includes("--encoding")) return refusal;
  const message = refusal.message.replace("with --encoding NAME", "above");
  return new Error(message.replace(/leave out --encoding.*$/, "leave the encoding empty"));
}

export function ImportNeeds() {
  const [asked, setAsked] = useState<Question[]>([]);
  // A browser reads a file only as it was when it was chosen, and takes the same name again for no choice.
  const [choice, setChoice] = useState(0);
  async function send(entries: Entries) {
    const file = entries.file("file");
    if (!file) throw new Error("file: choose one");
    const bytes = await bytesOf(file).catch((error: unknown) => {
      setChoice(choice + 1);
      throw error;
    });
    const body = {
      bytes,
      encoding: entries.text("encoding"),
      file: file.name,
      dates: entries.text("dates") as keyof typeof readings.dates | undefined,
      decimal: entries.text("decimal") as keyof typeof readings.decimal | undefined,
    };
    try {
      const { stated, replaced, notes } = await answer(api.PUT("/api/v1/inventory", { body }));
      return [`Stated ${plural(stated, "need")}, in place of ${count(replaced)}.`, ...notes].join(" ");
    } catch (refusal) {
      const doubt = questionIn(refusal);
      if (!doubt) throw withoutEncodingFlag(refusal);
      if (!asked.includes(doubt.question)) setAsked([...asked, doubt.question]);
      throw new Error(doubt.problem);
    }
  }
  const hint = "It replaces what the same projects of the same teams have stated.";
  return (
    <Action button="Import a CSV file" title="Import needs" action="Import" send={send} onOpen={() => setAsked([])}>
      <p class="wide">
        Its columns are <code>project</code>, <code>gpu_hours</code> and <code>deadline</code>, and any of{" "}
        <code>team</code>, <code>gpu_model</code>, <code>concurrency</code>, <code>gpu_memory</code>, <code>data</code>{" "}
        and <code>from</code>.
      </p>
      <Field key={choice} label="File" name="file" type="file" accept=".csv,.tsv,.txt,.gz" hint={hint} required wide />
      <Field
        label="Encoding"
        name="encoding"
        placeholder="UTF-8"
        hint="If it is not UTF-8: windows-1252, utf-16, …"
        wide
      />
      {asked.map((question) => (
        <OptionsField key={question} label={questions[question]} name={question} options={readings[question]} />
      ))}
    </Action>
  );
}
