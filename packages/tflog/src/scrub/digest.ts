import { createHash } from "node:crypto";

/** Stands for text that must be compared but not revealed. */
export const digest = (text: string, hexDigits = 16): string =>
  createHash("sha256").update(text).digest("hex").slice(0, hexDigits);
