export { expectedShape } from "./expected.ts";
export { type Format, openStored } from "./format.ts";
export { jobShape } from "./job.ts";
export { fieldsOf, type Shape, shared, word } from "./shape.ts";
export { attributesShape, contextShape, planShape, spanEventShape, spanShape } from "./spans.ts";
