// What a JSON Schema and a TypeScript type each allow, as comparable lines: `.runs[].id:string`, and `.runs!` if required.
import ts from "typescript";

/** Deeper than any answer, but for the parts that hold themselves. */
const MAX_DEPTH = 9;
const sorted = (lines: Iterable<string>) => [...new Set(lines)].sort();

export function pathsOfSchema(whole): string[] {
  function* walk(schema, at, depth) {
    if (depth > MAX_DEPTH) return;
    const values = "const" in schema ? [schema.const] : schema.enum;
    if (schema.$ref) yield* walk(whole.definitions[decodeURIComponent(schema.$ref.split("/").at(-1))], at, depth);
    else if (schema.anyOf) for (const one of schema.anyOf) yield* walk(one, at, depth);
    else if (values) yield* values.map((value) => (typeof value === "boolean" ? `${at}:boolean` : `${at}=${value}`));
    else if (schema.items) for (const one of [schema.items].flat()) yield* walk(one, `${at}[]`, depth + 1);
    else if (schema.type !== "object") yield* [schema.type].flat().map((type) => `${at}:${type}`);
    for (const name of schema.required ?? []) yield `${at}.${name}!`;
    for (const [name, field] of Object.entries(schema.properties ?? {})) yield* walk(field, `${at}.${name}`, depth + 1);
  }
  return sorted(walk(whole, "", 0));
}

/** Gives the lines of a type that this file of declarations exports, by its name. */
export function pathsOfTypesIn(file: string): (name: string) => string[] {
  const program = ts.createProgram([file], { strict: true, types: [], lib: ["lib.es2022.d.ts"] });
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
  const { BooleanLike, StringLike, NumberLike, Null } = ts.TypeFlags;
  const plain = Object.entries({ boolean: BooleanLike, string: StringLike, number: NumberLike, null: Null });
  function* walk(type, at, depth) {
    if (depth > MAX_DEPTH) return;
    const [kind] = plain.find(([, flags]) => type.flags & flags) ?? [];
    if (type.isUnion()) for (const one of type.types) yield* walk(one, at, depth);
    else if (kind) yield type.isLiteral() ? `${at}=${type.value}` : `${at}:${kind}`;
    else if (checker.isArrayType(type) || checker.isTupleType(type))
      for (const one of checker.getTypeArguments(type)) yield* walk(one, `${at}[]`, depth + 1);
    else
      for (const field of type.getProperties()) {
        if (!(field.flags & ts.SymbolFlags.Optional)) yield `${at}.${field.name}!`;
        yield* walk(checker.getTypeOfSymbol(field), `${at}.${field.name}`, depth + 1);
      }
  }
  return (name) => sorted(walk(checker.getDeclaredTypeOfSymbol(exported.find((one) => one.name === name)), "", 0));
}
