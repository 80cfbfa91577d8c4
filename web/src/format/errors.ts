import { sentence } from "./terms";

export const messageOf = (error: unknown) => sentence(error instanceof Error ? error.message : String(error));
