import type { components } from "../../generated/api";

/** A schema of the OpenAPI documents, by name. */
export type Schema<Name extends keyof components["schemas"]> = components["schemas"][Name];
