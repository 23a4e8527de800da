import which from "which";

export const quote = (text: string): string => `'${text.replaceAll("'", `'"'"'`)}'`;

/**
 * Debian's `sh` drops variables such as `TF_VAR_my-name`, and bash keeps them. Give it `-p`, which stops it from running
 * `BASH_ENV` and inherited functions.
 */
export const findBash = (): string | null =>
  which.sync("bash", { nothrow: true, path: "/bin:/usr/bin:/usr/local/bin" });
